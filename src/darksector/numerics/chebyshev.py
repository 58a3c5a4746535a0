"""Functions held as their values at Chebyshev points, panel by panel.

Interpolation, derivatives and integrals are then matrices. A kink costs no accuracy at a panel's edge.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from .arrays import Array


@cache
def _series(size: int, order: int) -> Array:
    """From values on [-1, 1] to the series of their derivative, or for order -1 their integral."""
    series = np.linalg.inv(chebyshev.chebvander(chebyshev.chebpts1(size), size - 1))
    return chebyshev.chebint(series, lbnd=-1) if order < 0 else chebyshev.chebder(series, order)


def _operator(t: Array, size: int, order: int) -> Array:
    series = _series(size, order)
    return chebyshev.chebvander(t, len(series) - 1) @ series


@cache
def _running_integral(size: int) -> Array:
    """From values on [-1, 1] to their integral up to each point, and lastly up to 1."""
    return _operator(np.append(chebyshev.chebpts1(size), 1.0), size, -1)


@dataclass(frozen=True)
class Basis:
    """`size` points in each panel between consecutive `edges`."""

    edges: tuple[float, ...]
    size: int

    @classmethod
    def spanning(cls, end: float, size: int, width: float, breaks: Iterable[float] = ()) -> "Basis":
        """Panels from 0 to `end`, none wider than `width`, with an edge at each of `breaks`."""
        corners = [0.0, *sorted({b for b in breaks if 0 < b < end * (1 - 1e-6)}), end]
        pieces = [np.linspace(a, b, int(np.ceil((b - a) / width)) + 1)[1:] for a, b in pairwise(corners)]
        return cls((0.0, *np.concatenate(pieces).tolist()), size)

    @cached_property
    def _half_widths(self) -> Array:
        return np.diff(self.edges) / 2

    @cached_property
    def nodes(self) -> Array:
        offsets = np.outer(self._half_widths, chebyshev.chebpts1(self.size) + 1)
        return (np.array(self.edges[:-1])[:, None] + offsets).ravel()

    def _blocks(self, x: Array, order: int) -> Iterator[tuple[Array, slice, Array]]:
        """For each panel in use: its rows of `x`, its nodes, and the matrix between them."""
        panels = np.searchsorted(self.edges[1:-1], x)
        for panel in np.unique(panels):
            rows, half = np.flatnonzero(panels == panel), self._half_widths[panel]
            block = _operator((x[rows] - self.edges[panel]) / half - 1, self.size, order)
            block /= half**order
            yield rows, slice(panel * self.size, (panel + 1) * self.size), block

    def matrix(self, x: Array) -> Array:
        """From values at the nodes to values at `x`."""
        matrix = np.zeros((len(x), len(self.nodes)))
        for rows, nodes, block in self._blocks(x, 0):
            matrix[rows, nodes] = block
        return matrix

    def evaluate(self, values: Array, x: Array, order: int = 0) -> Array:
        """The derivative of this `order` at `x`. A NaN stays within its own panel."""
        result = np.empty((len(x), len(values)))
        for rows, nodes, block in self._blocks(x, order):
            result[rows] = block @ values[:, nodes].T
        return result.T

    def integrate(self, values: Array) -> Array:
        """The integral from the first edge to each node."""
        running = values.reshape(-1, self.size) @ _running_integral(self.size).T
        running = running.reshape(len(values), -1, self.size + 1) * self._half_widths[:, None]
        running[:, 1:] += np.cumsum(running[:, :-1, -1:], axis=1)
        return running[..., :-1].reshape(values.shape)
