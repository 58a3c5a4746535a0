"""The hypothesis that H(z) itself is free."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from .early import radiation
from .grid import Grid
from .hypothesis import CURVE, Hypothesis
from .parameters import PARAMETERS, Parameter
from .priors import Values
from .requirements import Requirements
from .universe import Universe, curvature_and_radiation, matter_and_dark_energy


@dataclass(frozen=True)
class FreeH(Hypothesis):
    """ln E is the free curve.

    Where the data require the matter, the curve holds up to x = `join`. Beyond that, matter is conserved and whatever
    else is left keeps its density. Only the CMB measures that matter; without it, omega_de is assumed.
    """

    join: float

    name = "H"

    def parameters(self, required: Requirements) -> list[Parameter]:
        if required.cmb:
            return [PARAMETERS["omega_m"]]
        return [PARAMETERS["omega_de"]] if required.matter else []

    def ln_E(self, grid: Grid, values: Values) -> Array:
        return super().ln_E(grid, values) if grid.required.matter else np.asarray(values[CURVE])

    def universe(self, grid: Grid, values: Values) -> Universe:
        curve = np.asarray(values[CURVE])
        if not grid.required.matter:
            return Universe(grid, np.exp(curve), values)
        if not grid.required.cmb:
            omega_m = matter_and_dark_energy(values, grid.has_radiation) - values["omega_de"]
            values = {**values, "omega_m": omega_m}
        join = _join(grid, self.join)
        free = curve[:, : join.free_nodes]
        known = values["omega_m"] * (1 + join.z) ** 3 + curvature_and_radiation(values, join.z, join.radiation)
        known_at_join, known_beyond = np.split(np.atleast_2d(known), [1], axis=1)
        left_over = np.exp(2 * free @ join.interpolation) - known_at_join
        beyond = np.sqrt(known_beyond + left_over)
        before = np.broadcast_to(np.exp(free), (len(beyond), join.free_nodes))
        return Universe(grid, np.hstack([before, beyond]), values)


class _Join(NamedTuple):
    free_nodes: int  # the number of nodes before the join
    interpolation: Array  # from those to the join
    z: Array  # of the join, and of the nodes beyond it
    radiation: Array  # at those redshifts


@lru_cache(maxsize=16)
def _join(grid: Grid, x: float) -> _Join:
    free_nodes = int(np.searchsorted(grid.x, x))
    z = np.append(np.expm1(x), grid.z[free_nodes:])
    return _Join(
        free_nodes=free_nodes,
        interpolation=grid.late.matrix(np.array([x])).T[:free_nodes],
        z=z,
        radiation=radiation(z) if grid.has_radiation else np.zeros(len(z)),
    )
