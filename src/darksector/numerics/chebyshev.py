"""Functions held as their values at Chebyshev points, panel by panel.

Interpolation, derivatives and integrals are then matrices. A kink costs no accuracy at a panel's edge.
"""

from collections.abc import Iterable, Iterator, Sequence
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


def _polynomials(t: Array, size: int) -> Array:
    if len(t) > 200:  # from here the recurrence is quicker than cosines
        return chebyshev.chebvander(t.clip(-1, 1), size - 1)
    angles = np.outer(np.arccos(t.clip(-1, 1)), np.arange(size))
    return np.cos(angles, out=angles)


@cache
def _running_integral(size: int) -> Array:
    """From values on [-1, 1] to their integral up to each point, and lastly up to 1."""
    return _polynomials(np.append(chebyshev.chebpts1(size), 1.0), size + 1) @ _series(size, -1)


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

    @cached_property
    def weights(self) -> Array:
        """From values at the nodes to their whole integral."""
        return np.outer(self._half_widths, _running_integral(self.size)[-1]).ravel()

    def _panels(self, x: Array) -> Iterator[tuple[Array, slice, float, Array]]:
        """For each panel in use: its rows of `x`, its nodes, its half width, and the polynomials at those rows."""
        panels = np.searchsorted(self.edges[1:-1], x)
        for panel in np.flatnonzero(np.bincount(panels)):
            rows, half = np.flatnonzero(panels == panel), self._half_widths[panel]
            polynomials = _polynomials((x[rows] - self.edges[panel]) / half - 1, self.size)
            yield rows, slice(panel * self.size, (panel + 1) * self.size), half, polynomials

    def matrix(self, x: Array) -> Array:
        """From values at the nodes to values at `x`."""
        matrix = np.zeros((len(x), len(self.nodes)))
        for rows, nodes, _, polynomials in self._panels(x):
            matrix[rows, nodes] = polynomials @ _series(self.size, 0)
        return matrix

    def derivatives(self, values: Array, x: Array, orders: Sequence[int]) -> list[Array]:
        """The derivatives of these `orders` at `x`, a row for each row of `values`. A NaN stays in its own panel."""
        results = [np.empty((len(x), len(values))) for _ in orders]
        for rows, nodes, half, polynomials in self._panels(x):
            for result, order in zip(results, orders, strict=True):
                series = _series(self.size, order) / half**order
                result[rows] = np.linalg.multi_dot([polynomials[:, : len(series)], series, values[:, nodes].T])
        return [result.T for result in results]

    def evaluate(self, values: Array, x: Array, order: int = 0) -> Array:
        return self.derivatives(values, x, [order])[0]

    def integrate(self, values: Array) -> Array:
        """The integral from the first edge to each node."""
        return _integrate(values, self._half_widths, self.size)

    def up_to(self, x: float) -> "Basis":
        """The panels that are needed to reach `x`."""
        panels = 1 + int(np.searchsorted(self.edges[1:-1], x))
        return Basis(self.edges[: panels + 1], self.size)


@dataclass(frozen=True, eq=False)
class MovingBasis:
    """A basis with other edges for each row of values, for functions whose kinks are at different places.

    `edges` has the shape (rows, panels + 1).
    """

    edges: Array
    size: int

    @classmethod
    def cutting(cls, edges: Sequence[float], cuts: Array, size: int) -> "MovingBasis":
        """The same `edges` for every row, and that row's `cuts`, of the shape (rows, cuts), as further edges."""
        margin = 1e-9  # no panel at either end may be empty
        cuts = cuts.clip(edges[0] + margin, edges[-1] - margin)
        shared = np.broadcast_to(edges, (len(cuts), len(edges)))
        return cls(np.sort(np.hstack([shared, cuts]), axis=1), size)

    @cached_property
    def _half_widths(self) -> Array:
        return np.diff(self.edges, axis=1) / 2

    @cached_property
    def nodes(self) -> Array:
        offsets = self._half_widths[..., None] * (chebyshev.chebpts1(self.size) + 1)
        return (self.edges[:, :-1, None] + offsets).reshape(len(self.edges), -1)

    @cached_property
    def weights(self) -> Array:
        """Of the quadrature over all the panels, a row for each row of edges."""
        in_a_panel = _running_integral(self.size)[-1]
        return (self._half_widths[..., None] * in_a_panel).reshape(len(self.edges), -1)

    def ending_by(self, x: float) -> "MovingBasis":
        """With no edge beyond `x`. The panels that lay beyond it become empty."""
        return MovingBasis(np.minimum(self.edges, x), self.size)

    def derivatives(self, values: Array, x: Array, orders: Sequence[int]) -> list[Array]:
        """The derivatives of these `orders` at `x`, which may have a row for each row of `values`."""
        rows, panels = self._half_widths.shape
        panel = np.sum(x > self.edges.T[1:-1, :, None], axis=0)  # (rows, len(x))
        panel += panels * np.arange(rows)[:, None]  # now numbered through all the rows
        half_width = self._half_widths.take(panel)
        t = (x - self.edges[:, :-1].take(panel)) / half_width - 1
        by_panel = values.reshape(-1, self.size).T
        return [_clenshaw(_series(self.size, order) @ by_panel, panel, t) / half_width**order for order in orders]

    def evaluate(self, values: Array, x: Array) -> Array:
        return self.derivatives(values, x, [0])[0]

    def integrate(self, values: Array) -> Array:
        """The integral from the first edge to each node."""
        return _integrate(values, self._half_widths, self.size)


def _integrate(values: Array, half_widths: Array, size: int) -> Array:
    running = values.reshape(-1, size) @ _running_integral(size).T
    running = running.reshape(len(values), -1, size + 1) * half_widths[..., None]
    running[:, 1:] += np.cumsum(running[:, :-1, -1:], axis=1)
    return running[..., :-1].reshape(values.shape)


def _clenshaw(series: Array, which: Array, t: Array) -> Array:
    """Clenshaw's recurrence: at each of `t`, the Chebyshev series in the column of `series` that `which` names."""
    twice_t = 2 * t
    current = np.zeros(t.shape)
    previous = np.zeros(t.shape)
    for coefficients in series[:0:-1]:
        following = coefficients.take(which)
        following += twice_t * current
        following -= previous
        previous, current = current, following
    return series[0].take(which) + t * current - previous
