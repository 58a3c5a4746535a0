"""The two ways from a history to an error bar: quantiles of draws, and linear propagation."""

from statistics import NormalDist
from zlib import crc32

import numpy as np

from ..numerics.arrays import Array
from ..numerics.weights import quantiles
from ..physics.assumptions import DEFAULTS
from ..physics.background import Background
from ..physics.curves import Curves
from .process import Process

TAIL = 0.025
ONE_SIGMA, WIDE = NormalDist().cdf(-1), NormalDist().inv_cdf(1 - TAIL)


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, independent of those for any other."""
    return np.random.default_rng([seed, crc32(purpose.encode())])


class Draws:
    """Weighted draws of the history, and of each uncertain assumption."""

    def __init__(self, history: Curves | Process, weights: Array, seed: int, z: Array) -> None:
        self._weights, self._seed = weights, seed
        if isinstance(history, Curves):
            self.bg = history.background(z)
        else:
            rank, background = history.around(z)
            self.bg = background(stream(seed, "process").standard_normal((rank, len(weights))).T)

    def deviates(self, assumption: str) -> Array:
        return stream(self._seed, assumption).standard_normal((len(self._weights), 1))

    def summarise(self, values: Array) -> list[Array]:
        """The value, sigma, and the ends of the 68% and 95% intervals."""
        median, *ends = quantiles(values, self._weights, (0.5, ONE_SIGMA, 1 - ONE_SIGMA, TAIL, 1 - TAIL))
        return [median, np.where(ends[0] >= ends[1], 0, ends[1] - ends[0]) / 2, *ends]

    def often_negative(self, values: Array) -> Array:
        return np.asarray(self._weights @ (values <= 0) >= TAIL)


class Stencil:
    """The mean history, then a small step forward and one back along each independent source of error."""

    STEP = 1e-4

    def __init__(self, history: Process, z: Array) -> None:
        rank, background = history.around(z)
        forward = self.STEP * np.eye(rank + len(DEFAULTS))
        self._steps = np.vstack([0 * forward[:1], forward, -forward])
        self.bg: Background = background(self._steps[:, len(DEFAULTS) :])

    def deviates(self, assumption: str) -> Array:
        return self._steps[:, [list(DEFAULTS).index(assumption)]]

    def summarise(self, values: Array) -> list[Array]:
        forward, back = np.split(values[1:], 2)
        value, sigma = values[0], np.linalg.norm(forward - back, axis=0) / (2 * self.STEP)
        return [value, sigma, value - sigma, value + sigma, value - WIDE * sigma, value + WIDE * sigma]

    def often_negative(self, values: Array) -> Array:
        return np.asarray(self.summarise(values)[4] <= 0)
