"""Both network ensembles."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import darksector as ds
from darksector.fitting.configuration import Configuration
from darksector.inference.ann import CalibratedANN
from darksector.published.recipes import adam

Z = [0, 0.3, 0.7, 1.3, 1.9]
SMALL = {"method": "ann", "recipe": "interaction", "width": 32, "steps": 1500}


def network(weights, t, activation):
    w, b, v = weights[:-1].reshape(3, -1)
    return activation(t[:, None] * w + b) @ v + weights[-1]


def plain(starts, t, targets, decay, steps, activation=jax.nn.softplus, batch=None):
    """Automatic differentiation at every data point, and Adam written out as in PyTorch."""

    def train(weights, y, key):
        def step(state, inputs):
            (weights, m, v), (n, key) = state, inputs
            rows = jax.random.permutation(key, len(t))[:batch] if batch else jnp.arange(len(t))
            gradient = jax.grad(lambda p: optax.huber_loss(network(p, t[rows], activation), y[rows]).mean())(weights)
            gradient += decay * weights
            m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
            rate = 0.1 * 1e-7 ** ((n - 1) / steps)
            return (weights - rate * m / (1 - 0.9**n) / (jnp.sqrt(v / (1 - 0.999**n)) + 1e-8), m, v), None

        inputs = jnp.arange(1, steps + 1), jax.random.split(key, steps)
        return jax.lax.scan(step, (weights, 0 * weights, 0 * weights), inputs)[0][0]

    t = jnp.asarray(t)
    return np.asarray(
        jax.vmap(train)(jnp.asarray(starts), jnp.asarray(targets), jax.random.split(jax.random.key(0), len(starts)))
    )


def problem(name, members, width, every=1):
    analysis = Configuration.to_fit(name, 0, {"method": "ann", "recipe": "interaction"}).analysis
    rng = np.random.default_rng(0)
    (z, _), y, noise = analysis.engine.convert(analysis.job(ds.load(name), 0)).observations
    z, targets = z[::every], np.array([y + noise.draw(rng) for _ in range(members)])[:, ::every]
    targets = (targets - targets.mean(axis=1, keepdims=True)) / targets.std(axis=1, keepdims=True)
    return np.array([adam.initial(width, rng) for _ in range(members)]), (z - z.mean()) / z.std(), targets


def curves(weights, t, sign=1):
    return np.array([adam.evaluate(one, np.linspace(t.min(), t.max(), 9), sign) for one in weights])


@pytest.mark.parametrize(("activation", "sign"), [(jax.nn.softplus, 1), (jax.nn.log_sigmoid, -1)])
@pytest.mark.parametrize(("name", "decay"), [("cc34", 0.005), ("pantheon+", 0.0005)])
def test_the_fast_trainer_follows_a_plain_one(name, decay, activation, sign):
    starts, t, targets = arguments = problem(name, 2, 64)
    assert_allclose(adam.evaluate(starts[0], t, sign), network(starts[0], t, activation), atol=1e-5)
    fast, slow = adam.train(*arguments, decay, 400, sign), plain(*arguments, decay, 400, activation)
    assert_allclose(curves(fast, t, sign), curves(slow, t, sign), atol=0.005)
    assert np.abs(fast - slow).mean() < 0.01 * np.abs(fast - starts).mean()
    assert (
        np.abs(curves(adam.train(starts, t, targets, 10 * decay, 400, sign), t, sign) - curves(slow, t, sign)).max()
        > 0.02
    )


def test_its_bands_agree_with_plain_minibatches():
    _, t, _ = arguments = problem("cc34", 40, 32)
    fast, slow = curves(adam.train(*arguments, 0.005, 4000, 1), t), curves(plain(*arguments, 0.005, 4000, batch=17), t)
    assert np.all(np.abs(fast.mean(axis=0) - slow.mean(axis=0)) < 2 * slow.std(axis=0) / np.sqrt(40))
    assert_allclose(fast.std(axis=0), slow.std(axis=0), rtol=2 / np.sqrt(80))


@pytest.mark.parametrize("names", ["cc34", "cc34 pantheon+"])
@pytest.mark.filterwarnings("ignore::darksector.errors.FitWarning")
def test_the_published_ensemble_has_exact_derivatives(names):
    posterior = ds.reconstruct(names.split(), members=10, **SMALL)
    bg = posterior.background([0.499, 0.5, 0.501])
    assert_allclose((bg.D_M[:, 2] - bg.D_M[:, 0]) / 0.002, 299_792.458 / bg.H[:, 1], rtol=1e-5)
    assert_allclose((bg.dH[:, 2] - bg.dH[:, 0]) / 0.002, bg.d2H[:, 1], rtol=1e-3, atol=1e-3)
    assert 80 < posterior.band("H", 0.5).value[0] < 110


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path):
    def interrupt(_, done, total):
        if done == 1:
            raise KeyboardInterrupt

    run, seen = partial(ds.reconstruct, "cc34", members=30, **SMALL), []
    with pytest.raises(KeyboardInterrupt):
        run(runner=ds.Runner(checkpoint=tmp_path, progress=interrupt))
    resumed = run(runner=ds.Runner(checkpoint=tmp_path, progress=lambda _, done, total: seen.append(done)))
    assert seen == [1, 2, 3]
    assert_array_equal(resumed.draws("Q", Z), run().draws("Q", Z))
    other = run(decay=0.05, runner=ds.Runner(checkpoint=tmp_path))
    assert not np.allclose(other.draws("Q", Z), resumed.draws("Q", Z))


def test_the_calibrated_networks_jacobian():
    engine, rng, x = CalibratedANN(width=8), np.random.default_rng(0), np.linspace(0, 1.2, 5)
    weights, step = rng.normal(size=(1, 25)), 1e-6 * rng.normal(size=25)
    ln_E, jacobian = engine.network(weights, x)
    assert ln_E[0, 0] == 0
    assert_allclose(engine.network(weights + step, x)[0] - ln_E, jacobian @ step, atol=1e-9)


def test_the_calibrated_ensemble_agrees_with_the_gaussian_process(data, posterior):
    networks = ds.reconstruct(data, "ann")
    for name in ("H", "q", "w_dm", "Q"):
        ours, theirs = networks.band(name, Z), posterior.band(name, Z)
        assert np.all(np.abs(ours.value - theirs.value) < theirs.sigma)
        assert np.all((ours.sigma > 0.6 * theirs.sigma) & (ours.sigma < 1.6 * theirs.sigma))


def test_the_calibrated_ensemble_holds_the_truth(data):
    """Too few mocks to measure coverage, but enough to catch bands of the wrong width."""

    def held(**settings):
        result = ds.calibrate(data, mocks=30, method="ann", members=50, **settings)
        return np.mean([one.within68 for one in result.coverage.values()])

    assert 0.6 < held() < 0.85
    with pytest.warns(ds.FitWarning, match="mocks raised a warning"):
        assert held(amplitude=0.3, sharpness=0.3) < 0.4
