"""Where a quantity passes through a value."""

from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.estimate import Estimate
from .ensembles import summary


class Crossing(NamedTuple):
    """`z` is the median and half the 68% interval, among the draws that cross; None if none does."""

    probability: float
    z: Estimate | None

    @classmethod
    def of(cls, z: Array, gap: Array, denominator: Array | None, weights: Array) -> "Crossing":
        """`gap` is each draw less the value. A change of sign through a pole, where `denominator` has one, is none.

        Of a draw's crossings, the one counts that is nearest to where most draws have theirs.
        """
        crosses = (gap[:, 1:] > 0) != (gap[:, :-1] > 0)
        crosses &= np.isfinite(gap[:, 1:] + gap[:, :-1])
        if denominator is not None:
            crosses &= denominator[:, 1:] * denominator[:, :-1] > 0
        rows = np.flatnonzero(crosses.any(axis=1) & (weights > 0))
        if not len(rows):
            return cls(0.0, None)
        usual = z[np.argmax(np.convolve(weights @ crosses, np.hanning(1 + len(z) // 10 * 2), "same"))]
        step = np.where(crosses[rows], np.abs(z[:-1] - usual), np.inf).argmin(axis=1)
        before, after = gap[rows, step], gap[rows, step + 1]
        value, sigma, *_ = summary((z[step] + np.diff(z)[step] * before / (before - after))[:, None], weights[rows])
        return cls(min(1.0, float(weights[rows].sum())), Estimate(float(value[0]), float(sigma[0])))
