"""One parameter as a paper's table gives it."""

from typing import NamedTuple

import numpy as np

from ..display.cells import Cell, Joined, Maths, bound, rounded, with_errors
from ..numerics.arrays import Array
from ..numerics.weights import quantiles
from .ensembles import ONE_SIGMA

OPEN = np.exp(-2)  # a density this high at the prior's edge, beside its peak, leaves that side open (as in GetDist)
WITHOUT_NUMBERS = {"none": "unconstrained", "unconverged": "not converged"}


class Marginal(NamedTuple):
    """The median with its 68% errors.

    `limit` is "<" or ">" where the data bound one side only, and the one-sided limits at 68% and 95% then go with it.
    It is "none" where they bound neither side, "unconverged" where the fit cannot say, and otherwise empty.
    """

    best: float
    median: float
    lower: float
    upper: float
    limit: str
    limit68: float = np.nan
    limit95: float = np.nan

    @classmethod
    def of(cls, draws: Array, weights: Array, prior: tuple[float, float] | None) -> "Marginal":
        """The first draw is the best fit. `prior` is the range of a uniform prior."""

        def at(*levels: float) -> list[float]:
            found: list[float] = quantiles(draws[:, None], weights, levels)[:, 0].tolist()
            return found

        median, low, high = at(0.5, ONE_SIGMA, 1 - ONE_SIGMA)
        limit = _limit(draws, weights, prior) if prior else ""
        limits = {"<": at(0.68, 0.95), ">": at(0.32, 0.05)}[limit] if limit in ("<", ">") else []
        return cls(float(draws[0]), median, median - low, high - median, limit, *limits)

    def without_limits(self, reason: str) -> "Marginal":
        return self._replace(limit=reason, limit68=np.nan, limit95=np.nan)

    def rounded(self, value: float) -> Maths:
        return rounded(value, min(self.lower, self.upper))

    def cell(self) -> Cell:
        if self.limit in WITHOUT_NUMBERS:
            return WITHOUT_NUMBERS[self.limit]
        if self.limit:
            return Joined(bound(self.limit, self.rounded(self.limit95)), " (95%)")
        return with_errors(self.median, self.upper, self.lower)

    def __str__(self) -> str:
        return str(self.cell())


def _limit(draws: Array, weights: Array, prior: tuple[float, float]) -> str:
    density, edges = np.histogram(draws, 20, weights=weights)
    reaches_prior = np.abs(edges[[0, -1]] - prior) < edges[1] - edges[0]
    open_below, open_above = reaches_prior & (density[[0, -1]] > OPEN * density.max())
    if open_below and open_above:
        return "none"
    if open_below:
        return "<"
    return ">" if open_above else ""
