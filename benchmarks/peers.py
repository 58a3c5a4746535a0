"""The same tasks, done the usual way with other libraries."""

import os
import time
from contextlib import contextmanager

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import minimize

C = 299_792.458


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class DenseLikelihood:
    """chi^2 by products with each inverse covariance, with the supernova offset at its best value."""

    def __init__(self, data):
        self.data, self.z = data, np.linspace(0, 2.4, 500)
        self.inverses = [np.linalg.inv(one.cov) for one in data]
        self.sums = [inverse.sum(axis=0) for inverse in self.inverses]

    def _at(self, values, z):
        index, share = np.divmod(z / self.z[1], 1)
        return values[..., index.astype(int)] * (1 - share) + values[..., index.astype(int) + 1] * share

    def __call__(self, E, H0, r_d):
        D_M, total = C / H0 * cumulative_trapezoid(1 / E, self.z, initial=0), 0
        for one, inverse, sums in zip(self.data, self.inverses, self.sums, strict=True):
            if one.probe == "hubble":
                residual = one.value - H0 * self._at(E, one.z)
            elif one.probe == "sn":
                residual = one.value - 5 * np.log10((1 + one.z_hel) * self._at(D_M, one.z))
                residual -= (residual @ sums / sums.sum())[..., None]
            else:
                M, H = self._at(D_M, one.z) / r_d, C / H0 / self._at(E, one.z) / r_d
                V = np.cbrt(one.z * M**2 * H)
                residual = one.value - np.where(one.kind == "DM_over_rs", M, np.where(one.kind == "DH_over_rs", H, V))
            total = total + np.sum(residual @ inverse * residual, axis=-1)
        return total


def dynesty_nodes(data, live=2000):
    """The dm-eos node model, with enough live points for an error of 0.1: seconds, ln Z and its error."""
    from dynesty import NestedSampler

    from darksector.published.recipes.nodes import DmEosNodes

    recipe = DmEosNodes()
    dense = DenseLikelihood([recipe.converted(one) for one in recipe.rows(data)])
    z, at = dense.z, np.linspace(0, 3, 5)
    join = np.linalg.solve(np.exp(-((at[:, None] - at) ** 2) / 2), np.exp(-((at[:, None] - z) ** 2) / 2))
    growth = 3 * cumulative_trapezoid(join / (1 + z), z, initial=0)
    low, high = np.array([(40, 90), (0.1, 0.5), *[(-5, 5)] * 5]).T

    def ln_likelihood(point):
        H0, omega_m, *heights = point
        return -dense(np.sqrt(omega_m * (1 + z) ** 3 * np.exp(heights @ growth) + 1 - omega_m), H0, 149.3) / 2

    start = time.perf_counter()
    sampler = NestedSampler(
        ln_likelihood, lambda u: low + (high - low) * u, 7, nlive=live, sample="rwalk", rstate=np.random.default_rng(0)
    )
    sampler.run_nested(print_progress=False)
    run = sampler.results
    return time.perf_counter() - start, run.logz[-1], np.sqrt(run.information[-1] / live)


def tinygp_fit(z, y, cov, name, grid):
    """One gradient-based fit from a good start, and the function alone on the grid: ln L and seconds."""
    import jax
    import jax.numpy as jnp
    import tinygp

    jax.config.update("jax_enable_x64", True)
    kernels = tinygp.kernels

    class Matern(kernels.Kernel):
        length: jax.Array

        def evaluate(self, a, b):
            rate, terms = {"matern72": (7, [1 / 15, 2 / 5, 1, 1]), "matern92": (9, [1 / 105, 2 / 21, 3 / 7, 1, 1])}[
                name
            ]
            s = np.sqrt(rate) * jnp.abs(a - b) / self.length
            return jnp.polyval(jnp.array(terms), s) * jnp.exp(-s)

    def build(theta):
        amplitude, length, alpha = jnp.exp(theta)
        euclid = kernels.distance.L2Distance()
        shape = {
            "se": lambda: kernels.ExpSquared(length),
            "matern32": lambda: kernels.Matern32(length),
            "matern52": lambda: kernels.Matern52(length),
            "cauchy": lambda: kernels.RationalQuadratic(length / np.sqrt(2), euclid, alpha=1.0) * (1 / length),
            "rq": lambda: kernels.RationalQuadratic(length, euclid, alpha=alpha),
        }.get(name, lambda: Matern(length))()
        return tinygp.GaussianProcess(amplitude**2 * shape, z, noise=tinygp.noise.Dense(cov))

    start = time.perf_counter()
    cost = jax.jit(jax.value_and_grad(lambda theta: -build(theta).log_probability(y)))
    fit = minimize(
        cost, np.log([y.max(), np.ptp(z), 1.0]), jac=True, method="L-BFGS-B", bounds=[(5, 13), (-2, 6), (-7, 11)]
    )
    np.asarray(build(fit.x).condition(y, grid).gp.variance)
    return -float(fit.fun), time.perf_counter() - start


def refann_fit(z, y, sigma):
    import refann
    import torch

    torch.set_num_threads(1)
    network = refann.ANN(np.column_stack([z, y, sigma]), mid_node=1024, loss_func="SmoothL1")
    network.print_info = False
    network.train()
