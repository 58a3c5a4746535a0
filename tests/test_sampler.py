"""The sampler, against closed forms, symmetries and direct integration. benchmarks/hard.py has many more cases."""

from dataclasses import replace
from math import lgamma

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad

import darksector as ds
from darksector.fitting.configuration import Configuration
from darksector.inference.sampler import finishing
from darksector.inference.sampler.components import Components
from darksector.inference.sampler.gaussian import sample_gaussian
from darksector.inference.sampler.mixture import DEGREES_OF_FREEDOM, Mixture
from darksector.inference.sampler.sheets import Flattened
from darksector.inference.sampler.smc import sample_smc
from darksector.inference.sampler.target import Target, ln_normal
from darksector.inference.sampler.tempering import Population, crank_nicolson, run_chains, temper
from darksector.numerics.chebyshev import MovingBasis
from darksector.numerics.weights import quantiles, resample

pytestmark = pytest.mark.filterwarnings("ignore::darksector.errors.FitWarning")

SEEDS = st.integers(0, 10_000)
C = 299_792.458


def target_of(residuals, dimensions):
    return Target(residuals, 0.0, np.zeros(dimensions, dtype=bool))


def banana(bend, width=0.01):
    """u[1] lies within `width` of bend * u[0]^2."""
    return lambda u, *_: (u[:, 1:2] - bend * u[:, :1] ** 2) / width


def ln_evidence_of_banana(bend, width=0.01):
    def integrand(x):
        return stats.norm.pdf(x) * stats.norm.pdf(bend * x**2, scale=np.hypot(1, width))

    return np.log(quad(integrand, -8, 8)[0] * width * np.sqrt(2 * np.pi))


def first_rung(target, rng):
    starts = rng.standard_normal((1000, target.dimensions))
    return sample_gaussian(target, starts[np.argsort(-target.ln_likelihood(starts))], 4000, rng)


def second_rung(target, rng):
    return sample_smc(target, 4000, rng, lambda _: None)


def share(posterior, condition):
    return posterior.weights[condition].sum()


def quantile(posterior, name, level):
    return quantiles(posterior.parameters[name][:, None], posterior.weights, [level])[0, 0]


@settings(max_examples=3)
@given(SEEDS, st.integers(1, 6))
def test_both_rungs_solve_a_linear_problem(seed, dimensions):
    rng = np.random.default_rng(seed)
    design = rng.standard_normal((dimensions, dimensions)) * 10 ** rng.uniform(-1, 3, (dimensions, 1))
    measured = design @ rng.standard_normal(dimensions) + rng.standard_normal(dimensions)
    target = target_of(lambda u: u @ design.T - measured, dimensions)

    covariance = np.linalg.inv(design.T @ design + np.eye(dimensions))
    mean = covariance @ design.T @ measured
    of_data = np.eye(dimensions) + design @ design.T
    ln_evidence = -(measured @ np.linalg.solve(of_data, measured) + np.linalg.slogdet(of_data)[1]) / 2
    for sample in (first_rung(target, rng), second_rung(target, rng)):
        whitened = (sample.u - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
        assert not sample.failure
        assert sample.ln_evidence == pytest.approx(ln_evidence, abs=0.05)
        assert_allclose(sample.weights @ whitened, 0, atol=0.07)
        assert_allclose((whitened.T * sample.weights) @ whitened, np.eye(dimensions), atol=0.1)


@pytest.mark.parametrize(
    "residuals",
    [banana(1.5), lambda u: (u[:, :1] ** 2 - 1) / 0.05, lambda u: np.sqrt(4 * np.log1p(400 * u[:, :1] ** 2))],
    ids=["a curved ridge", "two peaks", "a long tail"],
)
def test_the_first_rung_declines_what_is_not_one_gaussian_peak(residuals):
    assert first_rung(target_of(residuals, 2), np.random.default_rng(0)) is None


@settings(max_examples=3)
@given(SEEDS, st.floats(0.3, 2))
def test_the_second_rung_and_slices_follow_a_thin_curved_ridge(seed, bend):
    rng = np.random.default_rng(seed)
    components = Components.climbed(banana(bend), np.zeros(1), np.zeros((1, 3)))
    exact = ln_evidence_of_banana(bend)
    assert second_rung(target_of(banana(bend), 3), rng).ln_evidence == pytest.approx(exact, abs=0.05)
    assert components.sample_in_slices(0, 4000, rng).sample.ln_evidence == pytest.approx(exact, abs=0.05)
    assert abs(components.ln_parts[0] - exact) > 0.08  # the Gaussian approximation alone is not enough


@given(SEEDS, st.booleans())
def test_bending_undoes_flattening(seed, exact):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((500, 3))
    x[:, 1] = x[:, 0] ** 2 + 0.01 * x[:, 1]
    flattened = Flattened.fitted(target_of(banana(1.0), 3), x, np.ones(500), exact)
    assert flattened.flatten(x)[:, 1].std() == pytest.approx(0.01, rel=0.2)
    anywhere = 3 * rng.standard_normal((50, 3))
    assert_allclose(flattened.bend(flattened.flatten(anywhere)), anywhere, atol=1e-6)


@given(SEEDS)
def test_a_mixture_has_the_density_of_its_student_components(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((200, 3)) ** 3
    mixture = Mixture.fitted(x, rng.random(200), 4, rng).guarded()
    parts = zip(mixture.shares, mixture.means, mixture.covariances, strict=True)
    density = sum(part * stats.multivariate_t(mean, shape, DEGREES_OF_FREEDOM).pdf(x) for part, mean, shape in parts)
    assert_allclose(mixture.ln_density(x), np.log(density), atol=1e-6)


def test_tempering_reaches_a_skewed_target():
    class LogGamma:
        """The logarithm of a Gamma(20) variable, far out in the tail of a standard normal prior."""

        def ln_densities(self, u):
            return ln_normal(u), 20 * u[:, 0] - np.exp(u[:, 0]) + u[:, 0] ** 2 / 2

    def renew(population, weights, beta):
        starts = population.take(resample(weights, 8000, rng))
        return run_chains(LogGamma(), starts, beta, [crank_nicolson], 36, rng)[-1]

    rng = np.random.default_rng(0)
    population, ln_evidence = temper(Population.at(LogGamma(), rng.normal(size=(8000, 1))), renew)
    assert ln_evidence == pytest.approx(lgamma(20) - np.log(2 * np.pi) / 2, abs=0.15)
    assert np.exp(population.x).mean() == pytest.approx(20, abs=0.3)
    assert np.exp(population.x).var() == pytest.approx(20, rel=0.1)


def test_replicas_that_found_different_peaks_have_not_converged():
    rng = np.random.default_rng(0)
    target = target_of(lambda u: (u**2 - 1) / 1e-4, 1)

    def cloud(*peaks):
        return rng.choice(peaks, (2000, 1)) + 5e-5 * rng.standard_normal((2000, 1))

    assert not finishing.finish(target, [cloud(-1, 1) for _ in range(4)], 4000, 1.0, rng).failure
    sample = finishing.finish(target, [cloud(-1, 1), cloud(-1, 1), cloud(1), cloud(1)], 4000, 1.0, rng)
    assert "independent runs disagree" in sample.failure


def test_bao_alone_keep_the_tail_of_cpl():
    """The numbers are from direct integration."""
    posterior = ds.fit("desi-dr2", "cpl")
    assert share(posterior, posterior.parameters["omega_m"] < 0.25) == pytest.approx(0.031, abs=0.008)
    assert quantile(posterior, "wa", 0.95) == pytest.approx(0.41, abs=0.15)


def test_the_cmb_alone_keeps_the_whole_of_its_ridge():
    """The numbers are from direct integration."""
    wcdm = ds.fit("cmb", "wcdm")
    assert share(wcdm, wcdm.parameters["H0"] < 60) == pytest.approx(0.17, abs=0.02)
    assert wcdm.sampling.ln_evidence == pytest.approx(-15.12, abs=0.05)
    curved = ds.fit(["cmb", "pantheon+"], "cpl", omega_k=ds.Uniform(-0.3, 0.3))
    assert curved.sampling.ln_evidence == pytest.approx(-722.60, abs=0.05)
    assert share(curved, curved.parameters["H0"] > 85.3) == pytest.approx(0.025, abs=0.01)


def test_a_ring_is_symmetric_and_has_the_evidence_of_its_radius():
    def ring(z, omega_m, a, b):
        return np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) * (1 + z) ** (a**2 + b**2 - 1))

    data = ds.load("desi-dr2", "cmb", "union3")
    posterior = ds.fit(data, ds.Model("ring", ring, {"omega_m": (0.1, 0.5), "a": (-2, 2), "b": (-2, 2)}))
    angle = np.arctan2(posterior.parameters["a"], posterior.parameters["b"])
    assert_allclose(np.histogram(angle, 6, (-np.pi, np.pi), weights=posterior.weights)[0], 1 / 6, atol=0.025)
    # The exponent is 3 (1 + w). Its prior has the density pi / 16 here, and 1 / 9 in wcdm.
    of_wcdm = ds.fit(data, "wcdm").sampling.ln_evidence
    assert posterior.sampling.ln_evidence == pytest.approx(of_wcdm + np.log(9 * np.pi / 16), abs=0.05)


@pytest.fixture
def nothing_converges(monkeypatch):
    monkeypatch.setattr(finishing, "LARGEST_ERROR", 0.0)
    monkeypatch.setattr("darksector.inference.sampler.smc.ESCALATION", 0.5)


def test_an_unconverged_fit_gives_no_verdict_and_no_limit(nothing_converges, cli):
    with pytest.warns(ds.FitWarning, match="The fit of cpl has not converged"):
        comparison = ds.compare("union3", "cpl")
    fit = comparison["cpl"]
    assert np.isnan(fit.ln_bayes.value)
    assert fit.verdict == "no verdict on cpl, since the fit of cpl has not converged"
    assert {str(marginal) for marginal in fit.marginals.values()} == {"not converged"}
    assert "<" not in str(comparison)

    printed = cli("compare union3 --model cpl --json").json()["models"]["cpl"]
    assert not printed["converged"]
    assert printed["ln_bayes"]["value"] is None


@settings(max_examples=20)
@given(st.floats(1.0, 3.0) | st.sampled_from([1.321, 1.484, 2.33]), st.sampled_from([-1e-6, 1e-6]))
def test_a_step_has_the_right_chi2_even_beside_a_datum(z_switch, offset):
    (bao,) = data = ds.load("desi-dr2")
    model = ds.model("sign-switch")
    z_switch += offset

    def hubble_distance(z):
        return C / (68 * 147 * model.E(np.array(z), 0.31, z_switch))

    def predicted(z, kind):
        D_M = quad(hubble_distance, 0, z, points=[z_switch] if z_switch < z else None)[0]
        D_H = hubble_distance(z)
        return {"DM_over_rs": D_M, "DH_over_rs": D_H, "DV_over_rs": np.cbrt(z * D_M**2 * D_H)}[kind]

    residuals = bao.value - list(map(predicted, bao.z, bao.kind))
    analysis = Configuration.to_fit(data, 0, {"H0": 68, "r_d": 147, "omega_m": 0.31}, model).analysis
    whitened = analysis.engine.whitened(analysis.job(data, 0))
    ours = whitened.residuals(np.zeros((1, 1)), changed={"model.z_switch": np.array([[z_switch]])})
    assert whitened.chi2_of(ours)[0] == pytest.approx(residuals @ np.linalg.solve(bao.cov, residuals), abs=1e-3)


@settings(max_examples=10)
@given(st.floats(1.0, 3.0), st.sampled_from([(), ("cmb",)]))
def test_growth_across_a_moving_step_equals_that_across_a_fixed_one(z_switch, early):
    data = ds.load("gold2018", *early)
    moving = ds.model("sign-switch", z_switch=z_switch)
    fixed = replace(moving, kinks=(z_switch,))
    (ours, *_), (expected, *_) = (ds.mock(data, model, noise=False) for model in (moving, fixed))
    assert_allclose(ours.value, expected.value, rtol=1e-4)


def test_sign_switch_is_fitted_at_its_default_priors():
    """ln Z is from direct integration."""
    posterior = ds.fit(["cmb", "pantheon+"], "sign-switch")
    assert posterior.sampling.converged
    assert posterior.sampling.ln_evidence == pytest.approx(-717.90, abs=0.05)


@given(st.lists(st.floats(-0.5, 2.5), min_size=1, max_size=4))
def test_a_moving_basis_integrates_across_each_rows_own_step(steps):
    steps = np.array(steps)[:, None]
    basis = MovingBasis.cutting((0.0, 1.0, 2.0), steps, 12)
    x = np.linspace(0.013, 1.99, 7)
    integral = basis.evaluate(basis.integrate(np.exp(basis.nodes) * (basis.nodes > steps)), x)
    assert_allclose(integral, (np.exp(x) - np.exp(steps.clip(0))).clip(0), atol=1e-7)


def test_live_points_ask_for_nested_sampling_and_its_citations():
    def engine(**settings):
        return Configuration.to_fit("cc", 0, settings, "wcdm").analysis.engine

    assert (engine(live=200).sampler, engine(sampler="nested").live) == ("nested", 500)
    assert "Speagle2020" in set(engine(live=200).cited()) - set(engine().cited())
    with pytest.raises(ds.InputError, match="live has no effect"):
        engine(sampler="auto", live=200)
