"""The functions of redshift that may be left free, and the expansion that follows from each."""

from typing import Literal

import numpy as np
from scipy.special import erfc

from ..numerics.arrays import Array
from .grid import Grid
from .parameters import PARAMETERS
from .priors import Value, Values

Function = Literal["w_dm", "w_de", "xi", "rho_de"]  # rho_de is over its value today; xi is in Q = 3 xi H rho_DE
IN_LCDM = {"w_dm": 0.0, "w_de": -1.0, "xi": 0.0, "rho_de": 1.0}

STRETCH = 0.8
LATE = 0.012  # the prior width of the multiple of `late_change` in ln H


def stretched(x: Array, stretch: float = STRETCH) -> Array:
    """A blend of x and 1 - a, in which low redshifts, where dark energy acts, take up more room."""
    return (1 - stretch) * x - stretch * np.expm1(-x)


def late_change(x: Array) -> Array:
    """a^20 - 1: a step between z = 0.1 or so and today, too quick for a smooth prior to follow."""
    return np.expm1(-20 * x)


def taper(x: Array, z: float) -> Array:
    """1 at low redshift, 1/2 at `z`, and 0 at recombination."""
    return erfc((x - np.log1p(z)) / 0.4) / 2


def friedmann(z: Array, omega_b: Value, dark_matter: Array, dark_energy: Value) -> Array:
    """E from the densities; NaN where dark matter's is negative."""
    return np.sqrt(omega_b * (1 + z) ** 3 + np.where(dark_matter < 0, np.nan, dark_matter) + dark_energy)


def constants(function: Function) -> dict[str, float]:
    """The numbers that go with a free function, at their values in LCDM."""
    names = ("omega_m", "omega_b", "w_de") if function in ("w_dm", "xi") else ("omega_m",)
    return {name: PARAMETERS[name].fiducial for name in names}


def evolve(function: Function, grid: Grid, curve: Array, values: Values) -> Array:
    """E, from the function at the nodes. Each density follows its continuity equation; baryons are always cold."""
    omega_m, volume = values["omega_m"], (1 + grid.z) ** 3
    if function == "rho_de":
        return np.sqrt(omega_m * volume + (1 - omega_m) * curve)
    growth = np.exp(3 * grid.integrate(curve))
    if function == "w_de":
        return np.sqrt(volume * (omega_m + (1 - omega_m) * growth))
    dark_matter, dark_energy = (omega_m - values["omega_b"]) * volume, (1 - omega_m) * volume ** (1 + values["w_de"])
    if function == "w_dm":
        return friedmann(grid.z, values["omega_b"], dark_matter * growth, dark_energy)
    dark_energy = dark_energy / growth
    dark_matter = dark_matter + volume * grid.integrate(3 * curve * dark_energy / volume)
    return friedmann(grid.z, values["omega_b"], dark_matter, dark_energy)
