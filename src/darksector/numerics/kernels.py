"""Stationary kernels, as in equations 15-18 of arXiv:2505.09470, and their derivatives of any order.

In s = |x - x'| / length each kernel is P(s) w(s), where P is a polynomial and w'/w = N/D is a ratio of
polynomials. Its n-th derivative is then P_n w / D^n, with P_(n+1) = P_n' D + P_n (N - n D').
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from math import factorial, inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial as poly

from ..errors import InputError, choose
from .arrays import Array


class Shape(NamedTuple):
    """Polynomials are listed from the constant term up."""

    w: Callable[[Array], Array]
    N: tuple[float, ...]
    D: tuple[float, ...] = (1,)
    P: tuple[float, ...] = (1,)
    derivatives: float = inf  # how many a draw has
    length_power: int = 0  # the variance is amplitude^2 length^this


def _matern(p: int, _alpha: float) -> Shape:
    rate = sqrt(2 * p + 1)
    P = tuple(
        factorial(p) / factorial(2 * p) * factorial(2 * p - k) / factorial(p - k) / factorial(k) * (2 * rate) ** k
        for k in range(p + 1)
    )
    return Shape(lambda s: np.exp(-rate * s), N=(-rate,), P=P, derivatives=p)


KERNELS: dict[str, Callable[[float], Shape]] = {
    "se": lambda _: Shape(lambda s: np.exp(-(s**2) / 2), N=(0, -1)),
    "matern32": partial(_matern, 1),
    "matern52": partial(_matern, 2),
    "matern72": partial(_matern, 3),
    "matern92": partial(_matern, 4),
    "cauchy": lambda _: Shape(lambda s: 1 / (1 + s**2), N=(0, -2), D=(1, 0, 1), length_power=-1),
    "rq": lambda a: Shape(lambda s: np.exp(-a * np.log1p(s**2 / (2 * a))), N=(0, -1), D=(1, 0, 1 / (2 * a))),
}


@lru_cache(maxsize=256)
def _numerator(name: str, alpha: float, n: int) -> Array:
    shape = KERNELS[name](alpha)
    if n == 0:
        return np.array(shape.P, dtype=float)
    P = _numerator(name, alpha, n - 1)
    factor = poly.polysub(shape.N, (n - 1) * poly.polyder(shape.D))
    return poly.polyadd(poly.polymul(poly.polyder(P), shape.D), poly.polymul(P, factor))


class Points(NamedTuple):
    """RedshiftsOrBins, each with the order of the derivative taken there."""

    x: Array
    order: Array


@dataclass(frozen=True)
class Kernel:
    """A kernel with its hyperparameters. Only `rq` uses `alpha`."""

    name: str
    amplitude: float = 1.0
    length: float = 1.0
    alpha: float = 2.0

    def __post_init__(self) -> None:
        choose(self.name, KERNELS, "kernel")

    @property
    def shape(self) -> Shape:
        return KERNELS[self.name](self.alpha)

    def lacks(self, highest: int) -> tuple[str, ...]:
        """One message for each derivative, up to the `highest`, that a draw does not have."""
        return tuple(self._too_rough(order) for order in range(highest + 1) if order > self.shape.derivatives)

    def _too_rough(self, order: int) -> str:
        smooth = [name for name in KERNELS if Kernel(name).shape.derivatives >= order]
        return (
            f"This needs derivative {order} of the reconstructed function, and the {self.name} kernel "
            f"is too rough to have one. Use one of: {', '.join(smooth)}."
        )

    def at(self, lag: Array, left: int = 0, right: int = 0) -> Array:
        """The covariance of derivative `left` at x with derivative `right` at x - lag."""
        shape, n = self.shape, left + right
        if max(left, right) > shape.derivatives:
            raise InputError(self._too_rough(max(left, right)))
        s = np.abs(lag) / self.length
        scale = (-1) ** right * self.amplitude**2 * self.length ** (shape.length_power - n)
        value = poly.polyval(s, scale * _numerator(self.name, self.alpha, n)) * shape.w(s)
        if n and len(shape.D) > 1:
            value /= poly.polyval(s, shape.D) ** n
        return np.asarray(value * np.sign(lag) if n % 2 else value)

    def __call__(self, a: Points, b: Points) -> Array:
        """The covariance matrix between two sets of points."""
        if not (a.order.any() or b.order.any()):
            return self.at(a.x[:, None] - b.x)
        matrix = np.empty((len(a.x), len(b.x)))
        for left in np.unique(a.order).tolist():
            for right in np.unique(b.order).tolist():
                rows, columns = a.order == left, b.order == right
                matrix[np.ix_(rows, columns)] = self.at(a.x[rows, None] - b.x[columns], left, right)
        return matrix
