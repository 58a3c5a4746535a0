"""From a history to an error bar: by quantiles of its draws, unless the history has a way of its own."""

from abc import ABC, abstractmethod
from statistics import NormalDist

import numpy as np

from ..numerics.arrays import Array
from ..numerics.streams import stream
from ..numerics.weights import quantiles
from ..physics.background import Background
from ..physics.priors import Prior, Value

TAIL = 0.025
ONE_SIGMA = NormalDist().cdf(-1)


def summary(values: Array, weights: Array) -> list[Array]:
    """For each column: the median, sigma, and the ends of the 68% and 95% intervals."""
    median, *ends = quantiles(values, weights, (0.5, ONE_SIGMA, 1 - ONE_SIGMA, TAIL, 1 - TAIL))
    return [median, np.where(ends[0] >= ends[1], 0, ends[1] - ends[0]) / 2, *ends]


class Ensemble(ABC):
    """Some histories, from whose values of a quantity its band follows."""

    bg: Background

    @abstractmethod
    def assume(self, name: str, prior: Prior) -> Value:
        """The value of an uncertain assumption for each history."""

    @abstractmethod
    def summarise(self, values: Array) -> list[Array]:
        """The value, sigma, and the ends of the 68% and 95% intervals."""

    @abstractmethod
    def often_negative(self, values: Array) -> Array: ...

    @abstractmethod
    def share(self, where: Array) -> Array:
        """The probability of a condition, at each redshift."""


class Propagated(ABC):
    """A history that is not a set of draws."""

    H0: float | None

    @abstractmethod
    def ensemble(self, z: Array) -> Ensemble: ...

    @abstractmethod
    def drawn(self, z: Array, size: int, seed: int) -> Background: ...


class Draws(Ensemble):
    """Weighted draws of the history, and of each uncertain assumption."""

    def __init__(self, bg: Background, weights: Array, seed: int) -> None:
        self.bg, self._weights, self._seed = bg, weights, seed

    def assume(self, name: str, prior: Prior) -> Value:
        return prior.at(stream(self._seed, name).standard_normal((len(self._weights), 1)))

    def summarise(self, values: Array) -> list[Array]:
        return summary(values, self._weights)

    def often_negative(self, values: Array) -> Array:
        return np.asarray(self.share(values <= 0) >= TAIL)

    def share(self, where: Array) -> Array:
        return self._weights @ where if where.any() else np.zeros(where.shape[1])
