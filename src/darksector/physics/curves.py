"""Expansion histories tabulated in x = ln(1+z), from which a Background follows at any redshift."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ..limits import MAX_REDSHIFT
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .background import Background

REACH = float(np.log1p(MAX_REDSHIFT))
STRETCH = 0.8
LATE = 0.012  # the prior width of the multiple of `late_change` in ln H

Variable = Literal["ln_E", "E", "D"]


@lru_cache(maxsize=16)
def fine_basis(breaks: tuple[float, ...] = ()) -> Basis:
    """A basis out to the highest redshift allowed, fine enough for third derivatives of sharp features."""
    return Basis.spanning(REACH, 24, 1.0, [0.25, 0.5, 0.75, 1.0, 1.25, 1.5, *breaks])


def stretched(x: Array, stretch: float = STRETCH) -> Array:
    """A blend of x and 1 - a, in which low redshifts, where dark energy acts, take up more room."""
    return (1 - stretch) * x - stretch * np.expm1(-x)


def late_change(x: Array) -> Array:
    """a^20 - 1: a step between z = 0.1 or so and today, too quick for a smooth prior to follow."""
    return np.expm1(-20 * x)


def distance(basis: Basis, inverse_E: Array, x: Array) -> Array:
    """D, the integral of dz / E, at `x` from 1/E at the nodes. Interpolating D / x keeps it exact near 0."""
    D = basis.evaluate(basis.integrate(inverse_E * np.exp(basis.nodes)) / basis.nodes, x)
    D *= x
    return D


@dataclass(frozen=True, eq=False)
class Curves:
    """One row of `values` for each draw: the `variable` at the nodes of `basis`."""

    basis: Basis
    values: Array
    H0: Array | None
    variable: Variable = "ln_E"
    too_rough: tuple[str, ...] = ()  # one reason for each derivative that does not exist

    def background(self, z: Array) -> Background:
        x = np.log1p(z)
        panels = 1 + int(np.searchsorted(self.basis.edges[1:-1], x.max()))
        basis = Basis(self.basis.edges[: panels + 1], self.basis.size)
        values = self.values[:, : len(basis.nodes)]
        scale = None if self.H0 is None else self.H0[:, None]

        # The chain rule from x to z. These arrays are large, so the work is done in place.
        f, slope, curvature, *third = basis.derivatives(values, x, range(4 if self.variable == "D" else 3))
        third = [(one - 3 * curvature + 2 * slope) / (1 + z) ** 3 for one in third]
        curvature -= slope
        curvature /= (1 + z) ** 2
        slope /= 1 + z
        if self.variable == "D":
            return Background.from_distance(z, [f, slope, curvature, *third], scale)
        if self.variable == "E":
            return Background(z, [f, slope, curvature], distance(basis, 1 / values, x), scale)
        f[:, z == 0] = 0
        E = np.exp(f, out=f)
        curvature += slope**2
        curvature *= E
        slope *= E
        expansion = [E, slope, curvature][: 3 - len(self.too_rough)]
        return Background(z, expansion, distance(basis, np.exp(-values), x), scale, self.too_rough)
