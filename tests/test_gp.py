"""The calibrated Gaussian process."""

from dataclasses import replace

import emcee
import numpy as np
import pytest
from compressed import chi2_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import darksector as ds
from darksector.cosmology.functions import stretched
from darksector.cosmology.quantities import jerk, q
from darksector.inference import features, gp
from darksector.inference.likelihood import grid_for
from darksector.inference.sampler import components
from darksector.numerics.kernels import KERNELS, Kernel, Points

Z = np.array([0, 0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.6, 1.9])


def sampled(data, steps=9000):
    """ln E, as a function of x, and H0 from emcee. The prior is built here anew, as a mixture of dense Gaussians."""
    settings, basis, chi2 = gp.CalibratedGP(), grid_for(data).late, chi2_of(data)
    x = basis.nodes
    t, covariances, ln_weights = stretched(np.append(0, x)), [], []
    slope, late = features.SLOPE_WIDTH * x, settings.late * (np.exp(x) ** -20 - 1)
    for length, length_weight in features.log_uniform(*settings.length):
        K = np.exp(-((t[:, None] - t) ** 2) / (2 * length**2))
        for amplitude, weight in features.log_uniform(*settings.amplitude):
            covariances.append(
                amplitude**2 * (K[1:, 1:] - K[:1, 1:] - K[1:, :1] + 1) + np.outer(slope, slope) + np.outer(late, late)
            )
            ln_weights.append(np.log(weight * length_weight))
    power, modes = np.linalg.eigh(np.mean(covariances, axis=0))
    modes = (modes * np.sqrt(np.abs(power)))[:, -9:]
    within = np.linalg.pinv(modes) @ covariances @ np.linalg.pinv(modes).T
    precisions, heights = np.linalg.inv(within), ln_weights - np.linalg.slogdet(within)[1] / 2

    def ln_posterior(points):
        ln_H0, ln_r_d, u = points[:, 0], points[:, 1], points[:, 2:]
        prior = (
            logsumexp(heights - np.einsum("ni,gij,nj->ng", u, precisions, u) / 2, axis=1) - (ln_H0**2 + ln_r_d**2) / 8
        )
        return prior - chi2(features.SLOPE * x + u @ modes.T, 70 * np.exp(ln_H0), 147 * np.exp(ln_r_d)) / 2

    moves = [(emcee.moves.DEMove(), 0.9), (emcee.moves.StretchMove(), 0.1)]
    sampler = emcee.EnsembleSampler(64, 11, ln_posterior, vectorize=True, moves=moves)
    start = emcee.State(
        0.01 * np.random.default_rng(0).normal(size=(64, 11)), random_state=np.random.RandomState(0).get_state()
    )
    sampler.run_mcmc(start, steps)
    chain = sampler.get_chain(discard=2000, thin=20, flat=True)
    return basis, features.SLOPE * x + chain[:, 2:] @ modes.T, 70 * np.exp(chain[:, 0])


def largest_gap(posterior, basis, ln_E, H0):
    """Between the posterior and the chain, in sigma, over the median and the 68% interval."""
    chain = replace(posterior, history=type(posterior.history)(basis, ln_E, H0), weights=np.full(len(H0), 1 / len(H0)))
    pairs = zip(*(one.bands(["H", "q", "w_dm", "Q"], Z, omega_de=0.68) for one in (posterior, chain)), strict=True)
    return max(
        np.max(np.abs(getattr(a, end) - getattr(b, end)) / b.sigma) for a, b in pairs for end in ("value", "sigma")
    )


@pytest.mark.parametrize("names", ["cc", "cc pantheon+ desi-dr2"])
def test_agrees_with_an_ordinary_sampler(names, monkeypatch):
    data = ds.load(*names.split())
    chain = sampled(data)
    gap = largest_gap(ds.reconstruct(data, draws=20_000), *chain)
    assert gap < 0.1
    assert largest_gap(ds.reconstruct(data, amplitude=0.1), *chain) > 0.3
    monkeypatch.setattr(components, "ENOUGH", 2.0)  # the path for posteriors far from Gaussian
    assert largest_gap(ds.reconstruct(data, draws=10_000), *chain) < 0.1


@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel_against_a_dense_process(name):
    """With precise H(z) the problem is linear in ln H, and each derivative has a closed form, however rough."""
    survey = ds.survey("hubble", np.linspace(0.05, 2, 30), 0.005, seed=1)
    posterior = ds.reconstruct(survey, kernel=name, amplitude=1, length=0.4, stretch=0.0, late=0, draws=40_000)
    kernel, x, z = Kernel(name, length=0.4), np.log1p(survey.z), np.array([0.0, 0.33, 1.21])
    unit, seen = kernel.at(np.zeros(1)), Points(x, np.zeros(30, dtype=int))
    total = kernel(seen, seen) / unit + 1e4 + np.outer(x, x) + np.diag((survey.sigma / survey.value) ** 2)
    derivatives = [lambda bg: (1 + bg.z) * bg.dE / bg.E, lambda bg: jerk(bg) - 2 * q(bg) ** 2 - q(bg)]
    for order, derivative in enumerate(derivatives[: int(min(2, kernel.shape.derivatives))], 1):
        at, slope = Points(np.log1p(z), np.full(3, order)), order == 1
        cross = kernel(at, seen) / unit + slope * x
        mean = slope * features.SLOPE + cross @ np.linalg.solve(total, np.log(survey.value) - features.SLOPE * x)
        sigma = np.sqrt(np.diag(kernel(at, at) / unit + slope - cross @ np.linalg.solve(total, cross.T)))
        band = posterior.band(derivative, z)
        assert np.all(np.abs(band.value - mean) < 0.1 * sigma)
        assert_allclose(band.sigma, sigma, rtol=0.05)


@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel_finds_the_same_history(data, posterior, name):
    ours, default = ds.reconstruct(data, kernel=name).band("H", Z), posterior.band("H", Z)
    assert np.all(np.abs(ours.value - default.value) < ours.sigma)


def test_a_rough_kernel_is_refused_with_those_that_would_do():
    rough = ds.reconstruct("cc", kernel="matern32")
    assert np.isfinite(rough.band("w_dm", 0.5).sigma).all()
    with pytest.raises(ds.InputError, match=r"too rough.*se, matern52, matern72"):
        rough.band("Q")


def test_the_default_bands_are_narrow(data):
    q, Q = ds.reconstruct(data, draws=40_000).bands(["q", "Q"], 0.5)
    assert q.sigma[0] <= 0.05
    assert Q.sigma[0] <= 0.16


@pytest.mark.parametrize("truth", [ds.model("lcdm"), ds.model("cpl", w0=-0.75, wa=-0.86)], ids=["lcdm", "cpl"])
def test_bands_hold_the_truth(data, truth):
    """The limits allow for the noise of 300 mocks. benchmarks/calibration.py is the full measurement."""
    for coverage in ds.calibrate(data, truth, mocks=300).coverage.values():
        assert coverage.within68.min() > 0.6
        assert coverage.within95.min() > 0.905
        assert np.abs(coverage.pull).max() < 0.4


def test_the_late_term_covers_a_quick_change_today(data):
    def E(z, omega_m=0.3153):  # w_DE = -1 - 0.5 / (1+z)^10
        return np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) * np.exp(-0.15 * (1 - (1 + z) ** -10.0)))

    default, without = (ds.calibrate(data, ds.Model("late", E), mocks=200, **how)["Q"] for how in ({}, {"late": 0}))
    assert default.within68[0] > 0.6 > without.within68[0]


def test_a_stiff_prior_misses_the_truth(data):
    with pytest.warns(ds.FitWarning, match="50 of 50 mocks raised a warning.*fitted poorly"):
        assert ds.calibrate(data, mocks=50, amplitude=0.02, length=1.0)["q"].within95.min() < 0.5


def test_without_a_scale_only_dimensionless_quantities_exist():
    posterior = ds.reconstruct(["pantheon+", "desi-dr2"])
    assert posterior.H0 is None
    assert posterior.band("q", 0.2).hi95[0] < 0
    assert posterior.estimates["h_r_d"].value == pytest.approx(100, abs=2)
    for quantity in ("H", "D_M", lambda bg: bg.H / (1 + bg.z)):
        with pytest.raises(ds.InputError, match="Add chronometers"):
            posterior.band(quantity)


def test_priors_set_the_scale():
    data = ds.load("pantheon+", "desi-dr2")
    assert_allclose(ds.reconstruct(data, H0=(73, 1)).H0, (73, 1), atol=0.05)
    assert_allclose(ds.reconstruct(data, H0=70).H0, (70, 0), atol=1e-9)
    assert ds.reconstruct(data, M_B=(-19.253, 0.027)).H0.value == pytest.approx(73.3, abs=1)  # SH0ES
    assert ds.reconstruct(data, r_d=(147.09, 0.26)).H0.value == pytest.approx(67.7, abs=1)  # the inverse ladder
    with pytest.raises(ds.InputError, match="distance moduli"):
        ds.reconstruct("union3", M_B=-19.25)


@settings(max_examples=8)
@given(st.randoms(use_true_random=False), st.floats(-0.5, 0.5))
def test_row_order_and_zero_point_change_nothing(random, offset):
    cc, sn = ds.load("cc", "union3")
    a, b = (random.sample(range(len(one)), len(one)) for one in (cc, sn))
    shuffled = [
        ds.Supernovae(sn.z[b], sn.value[b] + offset, cov=sn.cov[np.ix_(b, b)]),
        ds.Hubble(cc.z[a], cc.value[a], cov=cc.cov[np.ix_(a, a)]),
    ]
    assert_allclose(*(ds.reconstruct(data).band("w_dm", Z).value for data in (shuffled, (cc, sn))), atol=1e-5)


def test_the_seed_decides_everything():
    first, again, other = (ds.reconstruct("cc", seed=seed).draws("w_dm", Z) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("row", [0, 10, 32])
@pytest.mark.parametrize("factor", [10, 1e4, -10])
def test_a_wild_outlier_is_reported(row, factor):
    (cc,) = ds.load("cc")
    wild = ds.Hubble(cc.z, np.where(np.arange(33) == row, factor, 1) * cc.value, cov=cc.cov)
    with pytest.warns(ds.FitWarning) as caught:
        ds.reconstruct(wild)
    assert any("outliers" in str(warning.message) for warning in caught)


def test_a_poor_fit_blames_the_method_when_lcdm_fits(data):
    with pytest.warns(ds.FitWarning, match="cause lies in this recipe"):
        ds.reconstruct(data, amplitude=0.001, length=5)


def test_one_point_gives_wide_bands_and_says_so():
    with pytest.warns(ds.FitWarning, match="prior alone"):
        assert ds.reconstruct(ds.Hubble([0.5], [90], 5)).band("q", 0.5).sigma[0] > 0.5


def test_low_rank_errors_equal_their_dense_matrix():
    thin = ds.survey("sn", (0.02, 1.5), 0.15, size=400, modes=lambda z: 0.02 * np.cos(np.outer(z, range(4))))
    full = ds.Supernovae(thin.z, thin.value, cov=thin.cov)
    assert_allclose(*(ds.reconstruct(one).band("q", [0.2, 0.8]).value for one in (thin, full)), atol=1e-6)
