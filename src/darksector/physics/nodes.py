"""Models in which one function of redshift is free, and is described by its heights at a few nodes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .models import OMEGA_B, OMEGA_M, Integrated, Values, friedmann

Function = Literal["w_dm", "w_de", "xi"]
Join = Literal["gp", "linear", "bins"]

IN_LCDM = {"w_dm": 0.0, "w_de": -1.0, "xi": 0.0}


@dataclass(frozen=True)
class NodeCurve(Integrated):
    """A `function` through nodes at the redshifts `at`. xi is the coupling in Q = 3 xi H rho_DE."""

    function: Function
    at: tuple[float, ...]
    join: Join
    length: float  # of the Gaussian process, in z

    @property
    def names(self) -> list[str]:
        return [f"{self.function}_{number}" for number in range(1, len(self.at) + 1)]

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
        gram, cross = (np.exp(-(((at[:, None] - points) / self.length) ** 2) / 2) for points in (at, z))
        return np.linalg.solve(gram + 1e-10 * identity, cross)

    @property
    def defaults(self) -> dict[str, float]:
        background = {} if self.function == "w_de" else {"w_de": -1.0}
        heights = dict.fromkeys(self.names, IN_LCDM[self.function])
        return {"omega_m": OMEGA_M, **heights, "omega_b": OMEGA_B, **background}

    def on(self, basis: Basis, values: Values) -> Array:
        """Each density follows its continuity equation. Baryons are kept apart, and are always cold."""
        function, (z, weights, integral) = self.function, _tables(self, basis)
        heights = np.column_stack(np.broadcast_arrays(*(values[n] for n in self.names))) - IN_LCDM[function]
        growth = np.exp(heights @ integral)
        omega_m, omega_b, volume = values["omega_m"], values["omega_b"], (1 + z) ** 3
        dark_matter = (omega_m - omega_b) * volume
        dark_energy = (1 - omega_m) * volume ** (1 + values.get("w_de", -1.0))
        if function == "w_dm":
            dark_matter = dark_matter * growth
        elif function == "w_de":
            dark_energy = dark_energy * growth
        else:
            dark_energy = dark_energy / growth
            dark_matter = dark_matter + volume * basis.integrate(3 * (heights @ weights) * dark_energy / volume)
        return friedmann(z, omega_b, dark_matter, dark_energy)


@lru_cache(maxsize=16)
def _tables(curve: NodeCurve, basis: Basis) -> tuple[Array, Array, Array]:
    """At the nodes of a basis: z, the curve's weights, and three times their integral over ln(1+z)."""
    weights = curve.weights(z := np.expm1(basis.nodes))
    return z, weights, 3 * basis.integrate(weights)
