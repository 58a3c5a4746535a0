"""The compressed likelihood against reference values and dense algebra."""

import dense
import numpy as np
import pytest
from numpy.testing import assert_allclose

import darksector as ds
from darksector.data.sets import OBSERVABLES
from darksector.likelihood.joint import Likelihood
from darksector.likelihood.modes import LCDMFit
from darksector.likelihood.scales import Scales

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
    likelihood = Likelihood(data)
    fit = LCDMFit(likelihood, Scales(data, {}))
    assert len(data[0]) == rows
    assert likelihood.chi2(np.log(0.3 * (1 + likelihood.z) ** 3 + 0.7) / 2, 70, None, 100 / 0.7)[0] == pytest.approx(
        chi2, abs=0.002
    )
    assert fit.best["omega_m"] == pytest.approx(omega_m, abs=6e-4)
    assert fit.chi2 == pytest.approx(least, abs=0.002)


@pytest.mark.parametrize("names", ["cc pantheon+ desi-dr2", "cc34 des-dovekie sdss", "union3 desi-dr1"])
@pytest.mark.parametrize("waves", [5, 12, 20])
def test_compression_loses_nothing_on_wiggly_histories(names, waves):
    def E(z):
        return np.sqrt(0.3 * (1 + z) ** 3 + 0.7) * (1 + 0.05 * np.sin(waves * np.log1p(z)))

    data = ds.load(*names.split())
    likelihood, M_B = Likelihood(data), -19.3 if "pantheon+" in names else None
    ours = likelihood.chi2(np.log(E(likelihood.z)), 69, M_B, 146)[0]
    assert ours == pytest.approx(dense.chi2(data, lambda z: 69 * E(z), M_B, 146), abs=1e-3)


def test_every_bao_observable_with_correlations():
    def H(z):
        return 68 * np.sqrt(0.33 * (1 + z) ** 3 + 0.67)

    z, kinds = np.linspace(0.3, 2.2, len(OBSERVABLES)), list(OBSERVABLES)
    values = ds.survey("bao", z, 0.02, kind=kinds).value
    cov = np.outer(values, values) * 4e-4 * (0.7 * np.eye(len(z)) + 0.3)
    data = ds.load(ds.BAO(z, values, kinds, cov=cov))
    likelihood = Likelihood(data)
    assert_allclose(likelihood.chi2(np.log(H(likelihood.z) / 68), 68, r_d=144), dense.chi2(data, H, r_d=144), rtol=1e-8)


def test_a_batch_equals_its_members_and_unphysical_ones_are_excluded(data):
    likelihood, rng = Likelihood(data), np.random.default_rng(0)
    ln_E, H0 = np.outer(rng.uniform(0.8, 1.1, 700), np.log1p(likelihood.z)), rng.uniform(65, 75, 700)
    ln_E[3, 5] = np.nan
    batch = likelihood.chi2(ln_E, H0)
    assert batch[3] == np.inf
    assert_allclose(batch[[0, 699]], [likelihood.chi2(ln_E[i], H0[i])[0] for i in (0, 699)])


def test_the_jacobian_is_the_derivative(data):
    likelihood, step = Likelihood(data), 1e-6
    ln_E, scales = np.log1p(likelihood.z)[None], np.array([[70.0], [-19.3], [147.0]])
    residuals, by_ln_E, by_scales = likelihood.linearised(ln_E, *scales)
    bump = np.sin(3 * likelihood.z)
    assert_allclose(likelihood.linearised(ln_E + step * bump, *scales)[0] - residuals, step * by_ln_E @ bump, atol=1e-9)
    moved = likelihood.linearised(ln_E, *(scales + step * np.array([[70.0], [2], [3 * 147.0]])))[0]
    assert_allclose(moved - residuals, step * by_scales @ [1, 2, 3], atol=1e-8)
