"""The expansion history at chosen redshifts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..frozen import frozen
from ..limits import MAX_GRID, MAX_REDSHIFT
from ..numerics.arrays import Array, RowError, vector
from .priors import Value

C = 299_792.458  # km/s

NO_SCALE = (
    "These data fix no absolute scale, so H0 is unconstrained. Add chronometers (cc), the CMB (cmb) or a prior on H0, "
    "M_B or r_d (such as --assume H0=73.04+-1.04), or ask for a dimensionless quantity such as E or q."
)


def transverse(distance: Array, omega_k: Value, unit: Value = 1.0) -> Array:
    """H0 D_M / c from the integral of dz / E. Both are in multiples of `unit`."""
    if not np.any(omega_k):
        return distance
    angle = (np.sqrt(np.abs(omega_k)) * distance * unit).clip(1e-30)
    return distance * np.where(omega_k > 0, np.sinh(angle), np.sin(angle)) / angle


@dataclass(frozen=True, eq=False)
class Background:
    """H, its derivatives in z, and the transverse comoving distance, each of shape (draws, len(z)).

    They are held without dimensions, so that whatever needs no H0 works where the data give none.
    """

    z: Array
    expansion: Sequence[Array]  # E = H / H0, then as many of E' and E'' as exist
    D: Array  # H0 D_M / c
    scale: Array | None = None  # H0 in km/s/Mpc, of shape (draws, 1)
    too_rough: Sequence[str] = ()  # why each missing derivative is missing
    omega_k: Value = 0.0
    radiation: Sequence[Array] = ()  # its density today, then at z with two derivatives; empty where it is neglected
    growth: Callable[[str], Array] | None = None  # gives f or fsigma8

    def __post_init__(self) -> None:
        for array in (self.z, *self.expansion, self.D, self.scale, self.omega_k):
            frozen(array)

    @classmethod
    def from_distance(
        cls, z: Array, distance: Sequence[Array], scale: Array | None, too_rough: Sequence[str] = ()
    ) -> "Background":
        """From D and up to three of its derivatives, by E = 1 / D'."""
        D, slope, *higher = distance
        E = 1 / slope
        expansion = [E]
        if higher:
            expansion.append(-higher[0] * E**2)
        if higher[1:]:
            expansion.append(2 * expansion[1] ** 2 / E - higher[1] * E**2)
        return cls(z, expansion, D, scale, too_rough)

    def _derivative(self, order: int) -> Array:
        if order >= len(self.expansion):
            raise InputError(self.too_rough[order - len(self.expansion)])
        return self.expansion[order]

    @property
    def E(self) -> Array:
        return self._derivative(0)

    @property
    def dE(self) -> Array:
        return self._derivative(1)

    @property
    def d2E(self) -> Array:
        return self._derivative(2)

    @property
    def H0(self) -> Array:
        if self.scale is None:
            raise InputError(NO_SCALE)
        return self.scale

    @property
    def H(self) -> Array:
        return self.H0 * self.E

    @property
    def dH(self) -> Array:
        return self.H0 * self.dE

    @property
    def d2H(self) -> Array:
        return self.H0 * self.d2E

    @property
    def D_M(self) -> Array:
        return C / self.H0 * self.D

    def _of_growth(self, name: str) -> Array:
        if self.growth is None:
            raise InputError(f"The papers' recipes do not give {name}. Use the default recipe.")
        return self.growth(name)

    @property
    def f(self) -> Array:
        return self._of_growth("f")

    @property
    def fsigma8(self) -> Array:
        return self._of_growth("fsigma8")

    def _without_uniform_parts(self, total: Value, curvature: Value, radiation: int) -> Any:
        if np.any(self.omega_k):
            total = total - self.omega_k * curvature
        return frozen(total - self.radiation[radiation] if self.radiation else total)

    @cached_property
    def density(self) -> Array:
        """That of matter and dark energy, over today's critical density: E^2 less curvature and radiation."""
        return self._without_uniform_parts(self.E**2, (1 + self.z) ** 2, 1)

    @cached_property
    def d_density(self) -> Array:
        return self._without_uniform_parts(2 * self.E * self.dE, 2 * (1 + self.z), 2)

    @cached_property
    def d2_density(self) -> Array:
        return self._without_uniform_parts(2 * (self.dE**2 + self.E * self.d2E), 2.0, 3)

    @property
    def density_today(self) -> Value:
        return self._without_uniform_parts(1.0, 1.0, 0)


def redshift_grid(z: ArrayLike) -> Array:
    """Check the redshifts at which a result is asked for."""
    try:
        z = vector(z, "z")
    except RowError:
        raise InputError("The redshifts asked for must be finite.") from None
    if len(z) > MAX_GRID:
        raise InputError(f"{len(z):,} redshifts are past the limit of {MAX_GRID:,}. Ask for a coarser grid.")
    if np.any((z < 0) | (z > MAX_REDSHIFT)):
        raise InputError(f"Ask for redshifts from 0 to {MAX_REDSHIFT:g}, not {z.min():g} to {z.max():g}.")
    return z
