"""A function of redshift that is described by its heights at a few nodes."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from ..numerics.arrays import Array
from .functions import IN_LCDM, Function, constants
from .grid import Grid
from .integrated import Integrated
from .parameters import PARAMETERS
from .priors import Values

Join = Literal["gp", "linear", "bins"]
Axis = Literal["z", "ln"]
FADE = 0.5  # in ln(1+z)


@dataclass(frozen=True)
class NodeCurve(Integrated):
    """A `function` through nodes at the redshifts `at`. The first node of rho_de is today's, where it is 1.

    Beyond the redshift `fades`, the curve returns to its value in LCDM, so that recombination is as usual.
    """

    function: Function
    at: tuple[float, ...]
    join: Join
    axis: Axis  # along which the Gaussian process is stationary: z, or ln(1+z)
    length: float  # of that process
    fades: float | None = None

    @cached_property
    def names(self) -> list[str]:
        return [f"{self.function}_{number + 1}" for number in range(self.function == "rho_de", len(self.at))]

    @property
    def kinks(self) -> tuple[float, ...]:
        at = np.array(self.at)
        return tuple({"gp": at[:0], "linear": at, "bins": (at[1:] + at[:-1]) / 2}[self.join].tolist())

    def weights(self, z: Array) -> Array:
        """The curve's departure from its LCDM value is those of the nodes times this matrix, (nodes, len(z))."""
        at, identity = np.array(self.at), np.eye(len(self.at))
        if self.join == "linear":
            return np.array([np.interp(z, at, row) for row in identity])
        if self.join == "bins":
            return identity[:, np.searchsorted(self.kinks, z)]
        if self.axis == "ln":
            at, z = np.log1p(at), np.log1p(z)
        gram, cross = (np.exp(-(((at[:, None] - points) / self.length) ** 2) / 2) for points in (at, z))
        return np.linalg.solve(gram + 1e-10 * identity, cross)

    @property
    def defaults(self) -> dict[str, float]:
        heights = dict.fromkeys(self.names, IN_LCDM[self.function])
        return {"omega_m": PARAMETERS["omega_m"].fiducial} | heights | constants(self.function)

    def curve(self, grid: Grid, values: Values) -> Array:
        usual = IN_LCDM[self.function]
        heights = np.column_stack(np.broadcast_arrays(*(values[name] for name in self.names)))
        return usual + (heights - usual) @ _weights(self, grid)


@lru_cache(maxsize=16)
def _weights(curve: NodeCurve, grid: Grid) -> Array:
    weights = curve.weights(grid.z)[-len(curve.names) :]
    if curve.fades is None:
        return weights
    return weights * np.exp(-(((grid.x - np.log1p(curve.fades)).clip(0) / FADE) ** 2))
