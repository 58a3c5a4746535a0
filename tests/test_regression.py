"""The general Gaussian process against SymPy, dense algebra, scikit-learn and GaPP's numbers."""

from functools import cache

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.special import logsumexp
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import darksector as ds
from darksector.numerics.kernels import KERNELS, Kernel, Points

GRID = np.linspace(0, 2.3, 12)


@cache
def symbolic(name, n):
    """Derivative n, for r >= 0, of equations 15-18 of arXiv:2505.09470 with unit amplitude."""
    r, length, alpha = sp.symbols("r l alpha", positive=True)
    if name.startswith("matern"):
        p, f = int(name[-2]) // 2, sp.factorial
        s = sp.sqrt(2 * p + 1) * r / length
        k = sp.exp(-s) * f(p) / f(2 * p) * sum(f(p + i) / f(i) / f(p - i) * (2 * s) ** (p - i) for i in range(p + 1))
    else:
        forms = {"se": sp.exp(-(r**2) / 2 / length**2), "cauchy": length / (r**2 + length**2)}
        k = forms.get(name, (1 + r**2 / (2 * alpha * length**2)) ** -alpha)
    return sp.lambdify((r, length, alpha), k.diff(r, n))


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_and_their_derivatives(name):
    kernel, lag = Kernel(name, 3.0, 0.7, 1.3), np.array([-1.1, -0.2, 0.0, 0.4, 2.0])
    orders = range(1 + int(min(3, kernel.shape.derivatives)))
    for left in orders:
        for right in orders:
            n = left + right
            expected = 9 * (-1) ** right * np.where(lag < 0, -1, 1) ** n * symbolic(name, n)(np.abs(lag), 0.7, 1.3)
            assert_allclose(kernel.at(lag, left, right), expected, rtol=1e-9, atol=1e-8)


@cache
def distances(with_slopes):
    sn, cc = ds.load("pantheon+", "cc31")
    D = 10 ** ((sn.value + 19.42 - 25) / 5) / (1 + sn.z)
    cov = sn.cov * np.outer(D, D) * (np.log(10) / 5) ** 2
    if not with_slopes:
        return sn.z, D, cov, np.zeros(len(D), dtype=int)
    D_H = 299_792.458 / cc.value
    cov = block_diag(cov, np.diag((D_H * cc.sigma / cc.value) ** 2))
    return np.append(sn.z, cc.z), np.append(D, D_H), cov, np.repeat([0, 1], [len(D), len(D_H)])


@pytest.mark.parametrize("with_slopes", [False, True])
@pytest.mark.parametrize("name", KERNELS)
def test_pantheon_against_dense_algebra(name, with_slopes):
    x, y, cov, order = distances(with_slopes)
    gp = ds.GaussianProcess(x, y, cov=cov, order=order, kernel=name)
    kernel, points = gp.kernel, Points(x, order)
    factor = cho_factor(kernel(points, points) + cov)
    weights = cho_solve(factor, y)
    ln_likelihood = -y @ weights / 2 - np.log(np.diag(factor[0])).sum() - len(y) * np.log(2 * np.pi) / 2
    assert gp.ln_likelihood == pytest.approx(ln_likelihood, abs=0.005)
    for derivative in range(1 + int(min(3, kernel.shape.derivatives))):
        at = Points(GRID, np.full(len(GRID), derivative))
        cross = kernel(points, at)
        sigma = np.sqrt(np.diag(kernel(at, at) - cross.T @ cho_solve(factor, cross)))
        ours = gp.predict(GRID, derivative)
        assert np.all(np.abs(ours.mean - weights @ cross) < 0.01 * sigma)
        assert_allclose(ours.sigma, sigma, rtol=0.01)


def test_pantheon_reference():
    x, y, cov, _ = distances(False)
    gp = ds.GaussianProcess(x, y, cov=cov)
    assert gp.ln_likelihood == pytest.approx(-7837.1141, abs=2e-4)
    assert_allclose([gp.kernel.amplitude, gp.kernel.length], [6340, 1.97], rtol=0.005)


@pytest.mark.parametrize(
    ("name", "hyperparameters", "today", "slope"),
    [
        ("se", (133.56, 1.926, -132.5995), (67.448, 4.753), (71.768, 9.543)),
        ("matern52", (128.20, 2.651, -132.3058), (68.901, 5.437), (79.136, 13.000)),
        ("matern92", (126.88, 2.155, -132.4499), (68.528, 5.060), (75.283, 10.670)),
        ("cauchy", (204.55, 2.764, -132.3322), (69.577, 5.251), (77.738, 11.309)),
    ],
)
def test_gapp_on_the_chronometers(name, hyperparameters, today, slope):
    (cc,) = ds.load("cc31")
    gp = ds.GaussianProcess(cc.z, cc.value, cc.sigma, kernel=name)
    assert_allclose([gp.kernel.amplitude, gp.kernel.length], hyperparameters[:2], rtol=1e-3)
    assert gp.ln_likelihood == pytest.approx(hyperparameters[2], abs=1e-4)
    assert_allclose(np.ravel([gp.predict(0), gp.predict(1, 1)]), [*today, *slope], atol=0.005)
    if name == "se":
        assert_allclose(np.ravel([gp.predict(1), gp.predict(0, 1)]), [124.091, 4.750, 34.828, 19.058], atol=0.01)


@pytest.mark.parametrize(
    ("name", "theirs", "waves"),
    [
        ("se", sk.RBF(0.1), 40),
        ("se", sk.RBF(0.3), 3),
        ("matern32", sk.Matern(0.3), 9),
        ("rq", sk.RationalQuadratic(0.3), 9),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_against_scikit_learn(name, theirs, waves):
    """The fastest wave is too fine for the first compression, which must notice."""
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 2.3, 300)
    y = np.sin(waves * x) + 0.1 * rng.normal(size=300)
    other = GaussianProcessRegressor(sk.ConstantKernel() * theirs, alpha=0.01)
    mean, sigma = other.fit(x[:, None], y).predict(GRID[:, None], return_std=True)
    gp = ds.GaussianProcess(x, y, 0.1, kernel=name)
    assert gp.ln_likelihood == pytest.approx(other.log_marginal_likelihood_value_, abs=0.01)
    assert np.all(np.abs(gp.predict(GRID).mean - mean) < 0.02 * sigma)
    assert_allclose(gp.predict(GRID).sigma, sigma, rtol=0.02)


def test_mixed_orders_a_mean_and_joint_draws():
    x, order = np.linspace(0, 3, 40), np.arange(40) % 4
    y = np.sin(x + order * np.pi / 2) + np.exp(x)
    cov = 1e-4 * (np.eye(40) + 0.5)  # correlated across orders
    gp = ds.GaussianProcess(x, y, cov=cov, order=order, mean=[np.exp] * 4)
    mean, joint = gp.joint(GRID, [0, 3])
    assert_allclose(mean, [np.sin(GRID) + np.exp(GRID), np.exp(GRID) - np.cos(GRID)], atol=0.02)
    assert_allclose(np.sqrt(np.diag(joint[1, :, 1])), gp.predict(GRID, 3).sigma, rtol=1e-5)
    draws = gp.draws(GRID, [0, 3], size=20_000)
    assert_allclose(np.cov(draws.reshape(20_000, -1).T), joint.reshape(24, 24), atol=0.04 * joint.max())


def test_marginalising_equals_a_brute_force_sum():
    (cc,) = ds.load("cc31")
    data, ranges = (cc.z, cc.value, cc.sigma), {"amplitude": (30, 1000), "length": (0.3, 10)}
    grids = [np.geomspace(*ranges[name], 41)[1::2] for name in ranges]
    fits = [ds.GaussianProcess(*data, amplitude=a, length=length) for a in grids[0] for length in grids[1]]
    weights = np.exp((ln := np.array([fit.ln_likelihood for fit in fits])) - logsumexp(ln))
    means, sigmas = np.transpose([fit.predict(GRID, 1) for fit in fits], (1, 0, 2))
    mean = weights @ means
    sigma = np.sqrt(weights @ (sigmas**2 + (means - mean) ** 2))
    ours = ds.GaussianProcess(*data, **ranges, marginalise=True)
    assert np.all(np.abs(ours.predict(GRID, 1).mean - mean) < 0.03 * sigma)
    assert_allclose(ours.predict(GRID, 1).sigma, sigma, rtol=0.04)
    assert_allclose(ours.draws(GRID, [1], size=20_000)[:, 0].std(axis=0), sigma, rtol=0.06)
    assert not np.allclose(ds.GaussianProcess(*data).predict(GRID, 1).sigma, sigma, rtol=0.04)


@pytest.mark.parametrize(
    ("options", "order", "words"),
    [
        ({"kernel": "matern52"}, 3, "matern72, matern92"),
        ({"kernel": "gauss"}, 0, "Unknown kernel"),
        ({"length": -1}, 0, "positive"),
        ({"order": 1.5}, 0, "0, 1, 2 or 3"),
        ({"mean": np.sin}, 1, "that of the mean"),
    ],
)
def test_mistakes_are_named(options, order, words):
    with pytest.raises(ds.InputError, match=words):
        ds.GaussianProcess([0, 1, 2], [1, 2, 2], 0.1, **options).predict(1, order)
