"""Expansion histories tabulated in x = ln(1+z), from which a Background follows at any redshift."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from ..errors import InputError
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .background import Background, transverse
from .early import radiation
from .grid import fine_basis
from .growth import Grown, Seeds, path_from

Variable = Literal["ln_E", "E", "D"]


def distance(basis: Basis, inverse_E: Array, x: Array) -> Array:
    """D, the integral of dz / E, at `x` from 1/E at the nodes. Interpolating D / x keeps it exact near 0."""
    D = basis.evaluate(basis.integrate(inverse_E * np.exp(basis.nodes)) / basis.nodes, x)
    D *= x
    return D


def _derivatives(basis: Basis, values: Array, z: Array, highest: int) -> list[Array]:
    """A function and its derivatives in z. These arrays are large, so the chain rule is applied in place."""
    f, slope, curvature, *third = basis.derivatives(values, np.log1p(z), range(highest + 1))
    third = [(one - 3 * curvature + 2 * slope) / (1 + z) ** 3 for one in third]
    curvature -= slope
    curvature /= (1 + z) ** 2
    slope /= 1 + z
    return [f, slope, curvature, *third]


@dataclass(frozen=True, eq=False)
class Curves(Frozen):
    """One row of `values` for each draw: the `variable` at the nodes of `basis`."""

    basis: Basis
    values: Array
    H0: Array | None
    variable: Variable = "ln_E"
    too_rough: tuple[str, ...] = ()  # one reason for each derivative that does not exist
    omega_k: Array | None = None  # None in flat space
    h: Array | None = None  # sets the density of radiation; None where that is neglected
    seeds: Seeds | None = None  # None where nothing says how much matter there is

    def background(self, z: Array) -> Background:
        x = np.log1p(z)
        panels = 1 + int(np.searchsorted(self.basis.edges[1:-1], x.max()))
        basis = Basis(self.basis.edges[: panels + 1], self.basis.size)
        values = self.values[:, : len(basis.nodes)]
        scale = None if self.H0 is None else self.H0[:, None]
        if self.variable == "D":
            return Background.from_distance(z, _derivatives(basis, values, z, 3), scale)
        f, slope, curvature = _derivatives(basis, values, z, 2)
        if self.variable == "E":
            return Background(z, [f, slope, curvature], distance(basis, 1 / values, x), scale)
        f[:, z == 0] = 0
        E = np.exp(f, out=f)
        curvature += slope**2
        curvature *= E
        slope *= E
        expansion = [E, slope, curvature][: 3 - len(self.too_rough)]
        omega_k = 0.0 if self.omega_k is None else self.omega_k[:, None]
        D = transverse(distance(basis, np.exp(-values), x), omega_k)
        return Background(z, expansion, D, scale, self.too_rough, omega_k, self._radiation(z), partial(self._growth, x))

    @cached_property
    def _grown(self) -> Grown:
        """Between the end of the basis and the start of growth, all but curvature and radiation dilutes as matter."""
        if self.seeds is None:
            raise InputError("Growth needs the amount of matter. Add growth data, such as sdss-rsd, or the CMB (cmb).")
        path, nodes = path_from(self.basis), len(self.basis.nodes)
        z, E = np.expm1(path.x), np.exp(self.values)
        uniform = np.zeros((1, len(z))) if self.h is None else radiation(z) / self.h[:, None] ** 2
        uniform = uniform if self.omega_k is None else uniform + self.omega_k[:, None] * (1 + z) ** 2
        rest = (E[:, -1:] ** 2 - uniform[:, [nodes - 1]]) * ((1 + z[nodes:]) / (1 + z[nodes - 1])) ** 3
        return path.grow(np.hstack([E, np.sqrt(rest + uniform[:, nodes:])]), uniform, self.seeds)

    def _growth(self, x: Array, name: str) -> Array:
        if name == "fsigma8" and self.seeds and self.seeds.sigma8 is None and self.seeds.primordial is None:
            raise InputError("fsigma8 needs an amplitude. Add growth data, such as sdss-rsd, or the CMB (cmb).")
        return self.basis.evaluate(getattr(self._grown, name), x)

    def _radiation(self, z: Array) -> list[Array]:
        """Its density today, and then at `z` with two derivatives."""
        if self.h is None:
            return []
        along = _derivatives(fine_basis(), radiation(np.expm1(fine_basis().nodes))[None], z, 2)
        return [part / self.h[:, None] ** 2 for part in (radiation(np.zeros(1)), *along)]
