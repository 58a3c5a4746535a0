"""Where histories are evaluated: a basis in x = ln(1+z) over the data, and a coarser tail where more is required."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..frozen import frozen
from ..limits import MAX_BAO_ROWS, MAX_REDSHIFT
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .early import radiation
from .requirements import DISTANCES, Requirements

X_MAX = float(np.log1p(MAX_REDSHIFT))
X_RECOMBINATION = float(np.log(1095))  # puts the last node next to z_*
X_GROWTH_START = float(np.log(31))
TAIL_START = 2.5  # the lowest redshift at which a tail may start
NODES = 40  # in a panel
PANEL = 1.26  # the widest panel
TAIL_NODES = 28


@dataclass(frozen=True)
class Grid:
    """The nodes at which a batch of universes is computed, and what is `required` of those universes."""

    late: Basis
    tail: Basis | None = None
    required: Requirements = DISTANCES

    @staticmethod
    @lru_cache(maxsize=64)
    def covering(z_max: float, required: Requirements, size: int = NODES, breaks: tuple[float, ...] = ()) -> "Grid":
        """`size` nodes in each panel up to `z_max`. `breaks` are the values of x where a history has kinks."""
        if required.matter:
            z_max = max(z_max, TAIL_START)
        end = max(float(np.log1p(z_max)), 0.05)
        return Grid.around(Basis.spanning(end, size, PANEL, breaks), required, breaks)

    @staticmethod
    def around(late: Basis, required: Requirements, breaks: tuple[float, ...] = ()) -> "Grid":
        """A late basis with the tail that is required: to recombination, or to where growth starts, or none."""
        if not required.matter:
            return Grid(late, None, required)
        start = late.edges[-1]
        end = X_RECOMBINATION if required.recombination else X_GROWTH_START
        size = TAIL_NODES if required.recombination else TAIL_NODES // 2
        inner = sorted({x for x in breaks if start < x < end})
        return Grid(late, Basis((start, *inner, end), size), required)

    @property
    def has_radiation(self) -> bool:
        return self.required.recombination

    @property
    def edges(self) -> tuple[float, ...]:
        return self.late.edges + (self.tail.edges[1:] if self.tail else ())

    @cached_property
    def x(self) -> Array:
        return frozen(np.append(self.late.nodes, self.tail.nodes if self.tail else ()))

    @cached_property
    def z(self) -> Array:
        return frozen(np.expm1(self.x))

    @cached_property
    def radiation(self) -> Array:
        """Its density times h^2, at each node."""
        return radiation(self.z) if self.has_radiation else np.zeros(len(self.z))

    def integrate(self, values: Array) -> Array:
        """The integral over x from today to each node."""
        if self.tail is None:
            return self.late.integrate(values)
        late, tail = np.split(values, [len(self.late.nodes)], axis=1)
        up_to_tail = (late @ self.late.weights)[:, None]
        return np.hstack([self.late.integrate(late), up_to_tail + self.tail.integrate(tail)])

    @cached_property
    def to_distance(self) -> Array:
        """From 1/E at the late nodes to the integral of dz / E over x, which is smooth even at z = 0."""
        return self.late.integrate(np.diag(np.exp(self.late.nodes))) / self.late.nodes

    @cached_property
    def to_distance_at_last_node(self) -> Array:
        """From 1/E to the integral of dz / E up to the last node."""
        return self.integrate(np.diag(1 + self.z))[:, -1:]


class Redshifts:
    """The redshifts of a data set, to which histories are interpolated again and again."""

    def __init__(self, z: Array) -> None:
        self.x = np.log1p(z)
        self._matrices: dict[Basis, Array] = {}

    def interpolate(self, basis: Basis, values: Array) -> Array:
        """From values at the nodes, with a row for each history, to values at these redshifts."""
        if len(self.x) > MAX_BAO_ROWS:  # a matrix would take too much memory
            return basis.evaluate(values, self.x)
        if basis not in self._matrices:
            self._matrices[basis] = basis.matrix(self.x)
        return (self._matrices[basis] @ values.T).T


@lru_cache(maxsize=16)
def fine_basis(breaks: tuple[float, ...] = ()) -> Basis:
    """A basis out to the highest redshift allowed, fine enough for third derivatives of sharp features."""
    return Basis.spanning(X_MAX, 24, 1.0, [0.25, 0.5, 0.75, 1.0, 1.25, 1.5, *breaks])


def continued(late: Basis) -> Basis:
    """The same panels, and more of them out to the highest redshift allowed."""
    return Basis.spanning(X_MAX, late.size, 2.0, late.edges)
