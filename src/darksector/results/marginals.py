"""One parameter as a paper's table gives it."""

from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.weights import quantiles
from .band import rounded, with_errors
from .ensembles import ONE_SIGMA

OPEN = np.exp(-2)  # a density this high at the prior's edge, beside its peak, leaves that side open (as in GetDist)


class Marginal(NamedTuple):
    """The median with its 68% errors. `limit` is "<" or ">" where the data bound one side only, "none" where they
    bound neither, and otherwise empty; the one-sided limits at 68% and 95% go with it.
    """

    best: float
    median: float
    lower: float
    upper: float
    limit: str
    limit68: float
    limit95: float

    @classmethod
    def of(cls, draws: Array, weights: Array, prior: tuple[float, float] | None) -> "Marginal":
        """The first draw is the best fit."""
        levels = (0.5, ONE_SIGMA, 1 - ONE_SIGMA, 0.68, 0.95, 0.32, 0.05)
        median, low, high, *limits = quantiles(draws[:, None], weights, levels)[:, 0].tolist()
        limit = ""
        if prior:
            density, edges = np.histogram(draws, 20, weights=weights)
            at_edges = np.abs(edges[[0, -1]] - prior) < edges[1] - edges[0]
            open_low, open_high = at_edges & (density[[0, -1]] > OPEN * density.max())
            limit = ("", "<", ">", "none")[open_low + 2 * open_high]
        bounds = {"<": limits[:2], ">": limits[2:]}.get(limit, [np.nan, np.nan])
        return cls(float(draws[0]), median, median - low, high - median, limit, bounds[0], bounds[1])

    def rounded(self, value: float) -> str:
        return rounded(value, min(self.lower, self.upper))

    def __str__(self) -> str:
        if self.limit == "none":
            return "unconstrained"
        if self.limit:
            return f"{self.limit} {self.rounded(self.limit95)} (95%)"
        return with_errors(self.median, self.upper, self.lower)
