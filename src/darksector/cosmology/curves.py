"""Expansion histories tabulated in x = ln(1+z). Quantities and users' probes alike get their Background from these."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis, MovingBasis
from .background import Background, transverse
from .early import radiation
from .grid import X_MAX, fine_basis
from .growth import GrowthHistory, GrowthParameters, GrowthSolver, MovingGrowthSolver, growth_solver
from .priors import Value

Variable = Literal["ln_E", "E", "D"]


class Tail(NamedTuple):
    """E at the nodes of a basis that carries on from where a history's own ends."""

    basis: Basis
    E: Array


@dataclass(frozen=True, eq=False)
class Curves(Frozen):
    """One row of `values` for each draw: the `variable` at the nodes of `basis`."""

    basis: Basis | MovingBasis
    values: Array
    H0: Array | None  # None where the data fix no absolute scale
    variable: Variable = "ln_E"  # the papers' networks give E or the distance D instead
    too_rough: tuple[str, ...] = ()  # one reason for each derivative that does not exist
    omega_k: Array | None = None  # None in flat space
    h: Array | None = None  # sets the density of radiation; None where that is neglected
    growth_parameters: GrowthParameters | None = None  # None where nothing says how much matter there is
    tail: Tail | None = None  # only during a fit; a posterior's own basis reaches the era of matter

    def background(self, z: Array) -> Background:
        x = np.log1p(z)
        basis, values = self._up_to(x.max())
        H0 = None if self.H0 is None else self.H0[:, None]
        if self.variable == "D":
            return Background.from_distance(z, _derivatives_in_z(basis, values, z, 3), H0)
        if self.variable == "E":
            return Background(z, _derivatives_in_z(basis, values, z, 2), distance(basis, 1 / values, x), H0)
        expansion = _exponentiated(_derivatives_in_z(basis, values, z, 2), today=z == 0)
        omega_k = 0.0 if self.omega_k is None else self.omega_k[:, None]
        return Background(
            z=z,
            expansion=expansion[: len(expansion) - len(self.too_rough)],
            D=transverse(distance(basis, np.exp(-values), x), omega_k),
            scale=H0,
            too_rough=self.too_rough,
            omega_k=omega_k,
            radiation=self._radiation(z),
            growth=partial(self.growth_at, x),
        )

    def _up_to(self, x: float) -> tuple[Basis | MovingBasis, Array]:
        """No more of the basis and the values than is needed to reach `x`."""
        if isinstance(self.basis, MovingBasis):
            return self.basis, self.values
        basis = self.basis.up_to(x)
        return basis, self.values[:, : len(basis.nodes)]

    def _radiation(self, z: Array) -> list[Array]:
        """Its density today, and then at `z` with two derivatives."""
        if self.h is None:
            return []
        at_nodes = radiation(np.expm1(fine_basis().nodes))
        along_z = _derivatives_in_z(fine_basis(), at_nodes[None], z, 2)
        return [part / self.h[:, None] ** 2 for part in (radiation(np.zeros(1)), *along_z)]

    @cached_property
    def _solver(self) -> GrowthSolver:
        if isinstance(self.basis, MovingBasis):
            return MovingGrowthSolver(self.basis.ending_by(X_MAX))
        return growth_solver(self.basis)

    @cached_property
    def growth(self) -> GrowthHistory:
        if self.growth_parameters is None:
            raise InputError("Growth needs the amount of matter. Add growth data, such as sdss-rsd, or the CMB (cmb).")
        solver = self._solver
        ln_E = self.values
        if isinstance(self.basis, MovingBasis):
            ln_E = self.basis.evaluate(self.values, solver.late.nodes)
        late_E = np.exp(ln_E)
        E = np.hstack([late_E, self._far_E(late_E)])
        return solver.solve(E, self._curvature_and_radiation(solver.z), self.growth_parameters)

    def _far_E(self, late_E: Array) -> Array:
        """E at the solver's far nodes. With no tail, all but curvature and radiation dilutes there as matter does."""
        solver = self._solver
        if self.tail:
            return np.exp(np.log(self.tail.E) @ _interpolation(self.tail.basis, solver.far))
        z_last = np.expm1(solver.late.nodes[..., -1:])
        z_far = np.expm1(solver.far.nodes)
        matter_last = late_E[:, -1:] ** 2 - self._curvature_and_radiation(z_last)
        matter_far = matter_last * ((1 + z_far) / (1 + z_last)) ** 3
        return np.sqrt(matter_far + self._curvature_and_radiation(z_far))

    def _curvature_and_radiation(self, z: Array) -> Value:
        density: Value = 0.0
        if self.h is not None:
            density = radiation(z) / self.h[:, None] ** 2
        if self.omega_k is not None:
            density = density + self.omega_k[:, None] * (1 + z) ** 2
        return density

    def growth_at(self, x: Array, name: str) -> Array:
        """The quantity that `name` names, f or fsigma8, at x = ln(1+z)."""
        if name == "fsigma8" and self.growth_parameters and not self.growth_parameters.has_amplitude:
            raise InputError("fsigma8 needs an amplitude. Add growth data, such as sdss-rsd, or the CMB (cmb).")
        return self._solver.late.evaluate(getattr(self.growth, name), x)


def distance(basis: Basis | MovingBasis, inverse_E: Array, x: Array) -> Array:
    """D, the integral of dz / E, at `x` from 1/E at the nodes. Interpolating D / x keeps it exact near 0."""
    D = basis.evaluate(basis.integrate(inverse_E * np.exp(basis.nodes)) / basis.nodes, x)
    D *= x
    return D


def _derivatives_in_z(basis: Basis | MovingBasis, values: Array, z: Array, highest: int) -> list[Array]:
    """A function and its first two or three derivatives. The arrays are large, so the chain rule works in place."""
    f, first, second, *third = basis.derivatives(values, np.log1p(z), range(highest + 1))
    third = [(in_x - 3 * second + 2 * first) / (1 + z) ** 3 for in_x in third]
    second -= first
    second /= (1 + z) ** 2
    first /= 1 + z
    return [f, first, second, *third]


def _exponentiated(derivatives: list[Array], today: Array) -> list[Array]:
    """From ln E and its derivatives to E and its derivatives, in place. E is exactly 1 in the columns of `today`."""
    ln_E, first, second = derivatives
    ln_E[:, today] = 0
    E = np.exp(ln_E, out=ln_E)
    second += first**2
    second *= E
    first *= E
    return [E, first, second]


@lru_cache(maxsize=16)
def _interpolation(source: Basis, target: Basis) -> Array:
    return source.matrix(target.nodes).T
