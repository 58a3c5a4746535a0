"""Best fits."""

from functools import cached_property

import numpy as np

from ..cosmology.builtin import MODELS
from ..cosmology.parameters import PARAMETERS
from ..cosmology.priors import Priors, Values
from ..cosmology.universe import Universe
from ..numerics.arrays import Array
from ..numerics.gauss_newton import Peaks, by_differences, minimise
from .likelihood import Likelihood
from .whitened import Space

LOOSE = 100.0  # a prior that is no measurement is made this much wider, so that it does not pull on a best fit


def best_fit(space: Space, starts: Array, iterations: int = 300, curve: Array | None = None) -> Peaks:
    """The lowest chi^2 within the priors from each start, with normal priors counted."""
    scale = np.where(space.measured, 1.0, LOOSE)
    linearise = by_differences(lambda u, _: space.residuals(u, curve))

    def scaled(v: Array, which: Array) -> tuple[Array, Array]:
        residuals, jacobian = linearise(v * scale, which)
        return residuals, jacobian * scale

    peaks = minimise(scaled, starts / scale, iterations=iterations)
    return Peaks(peaks.u * scale, peaks.residuals, peaks.jacobian / scale, peaks.converged)


def gaussian_evidence(space: Space, starts: Array) -> float:
    """ln Z of the highest peak that is reached from these starts."""
    peaks = minimise(by_differences(lambda u, _: space.residuals(u)), starts, iterations=100, tolerance=1e-3)
    return float(peaks[[int(np.argmin(peaks.cost))]].ln_evidence[0]) - space.likelihood.constant / 2


class LCDMFit:
    """LCDM fitted to the data, with the run's priors: the reference in plots, and the null hypothesis."""

    def __init__(self, likelihood: Likelihood, given: Priors) -> None:
        priors = {"omega_m": PARAMETERS["omega_m"].default(broad=True), **given}
        self.space = Space(likelihood, MODELS["lcdm"], priors, broad=True)
        self.peak = best_fit(self.space, np.zeros((1, len(self.space.names))))
        self.u = self.peak.u[0]
        self.chi2 = float(self.space.misfit(self.peak.residuals)[0] + self.space.prior_chi2(self.u))

    @cached_property
    def best(self) -> dict[str, float]:
        return self._named(self.u)

    @cached_property
    def pulls(self) -> list[Array]:
        """The whitened residuals of each data set."""
        return self.space.pulls(self.u)[0]

    def _named(self, u: Array) -> dict[str, float]:
        values = self.space.values(u[None])
        return {name: float(np.ravel(values[name])[0]) for name in self.space.priors}

    def draw(self, rng: np.random.Generator) -> dict[str, float]:
        """The parameters, drawn from the Gaussian approximation to their posterior."""
        return self._named(self.u + self.peak.spread[0] @ rng.standard_normal(len(self.u)))

    def interval(self, name: str) -> tuple[float, float]:
        """One standard deviation either side of a parameter's best value."""
        index, prior = self.space.names.index(name), self.space.priors[name]
        sigma = np.linalg.norm(self.peak.spread[0, index])
        return float(prior.at(self.u[index] - sigma)), float(prior.at(self.u[index] + sigma))

    def universe(self, values: Values) -> Universe:
        return self.space.hypothesis.universe(self.space.likelihood.grid, values)
