"""The compressed likelihood against reference values and dense algebra."""

import dense
import numpy as np
import pytest
from compressed import chi2_of
from numpy.testing import assert_allclose

import darksector as ds
from darksector.inference.best_fit import LCDMFit
from darksector.inference.likelihood import JointLikelihood, grid_for
from darksector.numerics.gauss_newton import by_differences
from darksector.probes.bao import OBSERVABLES

# Flat LCDM with distances from astropy.cosmology: rows; chi^2 at Omega_m = 0.3, H0 = 70, h r_d = 100; the best fit.
REFERENCE = {
    "pantheon+": (1590, 1406.068, 0.3316, 1402.919),
    "des-dovekie": (1820, 1635.555, 0.3303, 1631.421),
    "union3": (22, 28.658, 0.3559, 23.958),
    "desi-dr1": (12, 22.318, 0.2939, 12.741),
    "desi-dr2": (13, 33.772, 0.2975, 10.271),
    "cc": (33, 14.340, 0.309, 14.318),
    "cc31": (31, 14.979, 0.320, 14.494),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_chi2(name):
    rows, chi2, omega_m, least = REFERENCE[name]
    data = ds.load(name)
    fit, z = LCDMFit(JointLikelihood(data, grid_for(data)), {}), grid_for(data).z
    assert len(data[0]) == rows
    assert chi2_of(data)(np.log(0.3 * (1 + z) ** 3 + 0.7) / 2, 70, 100 / 0.7)[0] == pytest.approx(chi2, abs=0.002)
    assert fit.best["omega_m"] == pytest.approx(omega_m, abs=6e-4)
    assert fit.chi2 == pytest.approx(least, abs=0.002)


@pytest.mark.parametrize("names", ["cc pantheon+ desi-dr2", "cc34 des-dovekie sdss", "union3 desi-dr1"])
@pytest.mark.parametrize("waves", [5, 12, 20])
def test_compression_loses_nothing_on_wiggly_histories(names, waves):
    def E(z):
        return np.sqrt(0.3 * (1 + z) ** 3 + 0.7) * (1 + 0.05 * np.sin(waves * np.log1p(z)))

    data = ds.load(*names.split())
    M_B = -19.3 if "pantheon+" in names else None
    ours = chi2_of(data, M_B)(np.log(E(grid_for(data).z)), 69, 146)[0]
    assert ours == pytest.approx(dense.chi2(data, lambda z: 69 * E(z), M_B, 146), abs=1e-3)


def test_every_bao_observable_with_correlations():
    def H(z):
        return 68 * np.sqrt(0.33 * (1 + z) ** 3 + 0.67)

    kinds = [kind for kind, observable in OBSERVABLES.items() if not observable.grows]
    z = np.linspace(0.3, 2.2, len(kinds))
    values = ds.survey("bao", z, 0.02, kind=kinds).value
    cov = np.outer(values, values) * 4e-4 * (0.7 * np.eye(len(z)) + 0.3)
    data = ds.load(ds.BAO(z, values, kinds, cov=cov))
    assert_allclose(chi2_of(data)(np.log(H(grid_for(data).z) / 68), 68, 144), dense.chi2(data, H, r_d=144), rtol=1e-8)


def test_a_batch_equals_its_members_and_unphysical_ones_are_excluded(data):
    chi2, rng = chi2_of(data), np.random.default_rng(0)
    ln_E, H0 = np.outer(rng.uniform(0.8, 1.1, 700), grid_for(data).x), rng.uniform(65, 75, 700)
    ln_E[3, 5] = np.nan
    batch = chi2(ln_E, H0, 147)
    assert batch[3] == np.inf
    assert_allclose(batch[[0, 699]], [chi2(ln_E[i], H0[i], 147)[0] for i in (0, 699)])


def test_differences_give_the_derivative():
    u, matrices = np.random.default_rng(0).normal(size=(700, 3)), np.random.default_rng(1).normal(size=(700, 5, 3))

    def phases(points, which):
        return (matrices[which] @ points[..., None])[..., 0]

    residuals, jacobian = by_differences(lambda *point: np.sin(phases(*point)))(u, np.arange(700))
    assert_allclose(residuals, np.sin(phases(u, ...)))
    assert_allclose(jacobian, np.cos(phases(u, ...))[..., None] * matrices, atol=1e-4)
