"""Best fits of histories whose parameters, like the three scales before them, have standard normal priors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics.arrays import Array
from ..numerics.gauss_newton import minimise
from ..physics.assumptions import SCALES
from ..physics.models import lcdm
from .joint import Likelihood
from .scales import Scales

# From parameters, and which problems of the batch they belong to, to ln E at the nodes and its Jacobian.
Family = Callable[[Array, Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Modes:
    """A batch of posterior peaks. Each row of `u` is three scales, then the history's own parameters."""

    u: Array
    residuals: Array
    jacobian: Array

    def spread(self) -> Array:
        """F, triangular, such that F F^T is the covariance of the Gaussian approximation."""
        batch, _, size = self.jacobian.shape
        with_prior = np.concatenate([self.jacobian, np.broadcast_to(np.eye(size), (batch, size, size))], axis=1)
        root = np.linalg.qr(with_prior, mode="r")
        # With a positive diagonal the factor is unique, so draws do not depend on the order of the rows.
        return np.linalg.inv(root * np.sign(np.diagonal(root, axis1=1, axis2=2))[..., None])


def find_modes(
    likelihood: Likelihood, scales: Scales, family: Family, start: Array, anchor: Array, noise: Array | None = None
) -> Modes:
    """Minimise chi^2 + |u - anchor|^2. `noise` gives each problem its own realisation of the data."""

    def linearise(u: Array, which: Array) -> tuple[Array, Array]:
        ln_E, by_parameters = family(u[:, 3:], which)
        residuals, by_ln_E, by_scales = likelihood.linearised(ln_E, *scales.values(u[:, :3]))
        jacobian = np.concatenate([by_scales * scales.slopes(u[:, :3])[:, None], by_ln_E @ by_parameters], axis=2)
        return residuals if noise is None else residuals + noise[which], jacobian

    return Modes(*minimise(linearise, start, anchor))


class LCDMFit:
    """Flat LCDM fitted to the data: the reference in plots, and the null hypothesis."""

    WIDTH = 20.0  # of the prior on the logit of Omega_m

    def __init__(self, likelihood: Likelihood, scales: Scales) -> None:
        self._scales, z = scales, likelihood.z

        def family(u: Array, _: Array) -> tuple[Array, Array]:
            omega_m = self._omega_m(u)
            E = lcdm(z, omega_m)
            return np.log(E), (((1 + z) ** 3 - 1) / (2 * E**2) * self.WIDTH * omega_m * (1 - omega_m))[..., None]

        self.mode = find_modes(likelihood, scales, family, np.zeros((1, 4)), np.zeros((1, 4)))
        self.best = self._named(self.mode.u[0])
        self.ln_E = np.log(lcdm(z, self.best["omega_m"]))
        self.chi2 = float(likelihood.chi2(self.ln_E, *(self.best[name] for name in SCALES))[0])

    def _omega_m(self, u: Array) -> Array:
        return (1 + np.tanh((self.WIDTH * u - 0.8) / 2)) / 2

    def _named(self, u: Array) -> dict[str, float]:
        scales = self._scales.values(u[None, :3])[:, 0].tolist()
        return {"omega_m": float(self._omega_m(u[3])), **dict(zip(SCALES, scales, strict=True))}

    def draw(self, rng: np.random.Generator) -> dict[str, float]:
        """Omega_m and the scales, drawn from the Gaussian approximation to their posterior."""
        return self._named(self.mode.u[0] + self.mode.spread()[0] @ rng.standard_normal(4))
