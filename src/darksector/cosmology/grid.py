"""Where histories are evaluated: a basis in x = ln(1+z) over the data, and a coarser tail where more is needed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..frozen import frozen
from ..limits import MAX_REDSHIFT
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .early import radiation

REACH = float(np.log1p(MAX_REDSHIFT))
RECOMBINATION = float(np.log(1095))  # puts the last node next to z_*
GROWTH_START = float(np.log(31))
JOIN = 2.5  # where there is a tail, the basis reaches this redshift at least
NODES = 40  # in a panel
PANEL = 1.26  # the widest panel
TAIL_NODES = 28


@dataclass(frozen=True)
class Grid:
    late: Basis
    tail: Basis | None = None
    early: bool = False  # whether the early universe is in the fit, and with it radiation

    @staticmethod
    @lru_cache(maxsize=64)
    def covering(
        z: float, early: bool, size: int = NODES, breaks: tuple[float, ...] = (), growth: bool = False
    ) -> "Grid":
        """`size` nodes in each panel up to `z`. `breaks` are the values of x where a history has kinks."""
        end = max(float(np.log1p(max(z, JOIN) if early or growth else z)), 0.05)
        return Grid.around(Basis.spanning(end, size, PANEL, breaks), early, breaks, growth)

    @staticmethod
    def around(late: Basis, early: bool, breaks: tuple[float, ...] = (), growth: bool = False) -> "Grid":
        """Its tail reaches recombination for the `early` universe, and else the start of `growth`."""
        end, size = (RECOMBINATION, TAIL_NODES) if early else (GROWTH_START, TAIL_NODES // 2)
        edges = (late.edges[-1], *sorted({x for x in breaks if late.edges[-1] < x < end}), end)
        return Grid(late, Basis(edges, size) if early or growth else None, early)

    @cached_property
    def x(self) -> Array:
        return frozen(np.append(self.late.nodes, self.tail.nodes if self.tail else ()))

    @cached_property
    def z(self) -> Array:
        return frozen(np.expm1(self.x))

    @cached_property
    def radiation(self) -> Array:
        """Times h^2, at each node."""
        return radiation(self.z) if self.early else np.zeros(len(self.z))

    def integrate(self, values: Array) -> Array:
        """The integral over x from today to each node."""
        if self.tail is None:
            return self.late.integrate(values)
        late, tail = np.split(values, [len(self.late.nodes)], axis=1)
        return np.hstack([self.late.integrate(late), (late @ self.late.weights)[:, None] + self.tail.integrate(tail)])

    @cached_property
    def to_distance(self) -> Array:
        """From 1/E at the late nodes to the integral of dz / E over x, which is smooth even at z = 0."""
        return self.late.integrate(np.diag(np.exp(self.late.nodes))) / self.late.nodes

    @cached_property
    def to_horizon(self) -> Array:
        """From 1/E to the integral of dz / E up to the last node."""
        return self.integrate(np.diag(1 + self.z))[:, -1:]


@lru_cache(maxsize=16)
def fine_basis(breaks: tuple[float, ...] = ()) -> Basis:
    """A basis out to the highest redshift allowed, fine enough for third derivatives of sharp features."""
    return Basis.spanning(REACH, 24, 1.0, [0.25, 0.5, 0.75, 1.0, 1.25, 1.5, *breaks])


def continued(late: Basis) -> Basis:
    """The same panels, and more of them out to the highest redshift allowed."""
    return Basis.spanning(REACH, late.size, 2.0, late.edges)
