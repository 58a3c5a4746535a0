"""What background data cannot measure and the user must therefore state."""

from collections.abc import Mapping
from math import isfinite
from typing import Any, NamedTuple

from ..errors import InputError, choose


class Assumption(NamedTuple):
    """A Gaussian; with no `sigma`, a fixed number."""

    value: float
    sigma: float = 0.0

    def __str__(self) -> str:
        return f"{self.value:g} ± {self.sigma:g}" if self.sigma else f"{self.value:g}"


Assumptions = Mapping[str, Assumption]

# These enter only the quantities, so changing them needs no new fit. Planck 2018, arXiv:1807.06209.
DEFAULTS = {"omega_de": Assumption(0.6847, 0.0073), "omega_b": Assumption(0.0493), "w_de": Assumption(-1.0)}

# These enter the fit, and are free unless a prior is given.
SCALES = ("H0", "M_B", "r_d")

RANGES = {
    "omega_de": (0, 1, ""),
    "omega_b": (0, 1, ""),
    "w_de": (-10, 10, ""),
    "H0": (10, 500, " km/s/Mpc"),
    "M_B": (-25, -15, " mag"),
    "r_d": (20, 1000, " Mpc"),
}


def assumptions(given: Mapping[str, Any]) -> dict[str, Assumption]:
    """Check assumptions given as numbers or as (value, sigma)."""
    checked = {}
    for name, stated in given.items():
        low, high, unit = RANGES[choose(name, RANGES, "assumption")]
        try:
            parts = stated if isinstance(stated, tuple | list) else [stated]
            checked[name] = value, sigma = Assumption(*map(float, parts))
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a number or (value, sigma), not {stated!r}.") from None
        if not low <= value <= high:
            raise InputError(f"{name} must lie between {low} and {high}{unit}, not at {value:g}.")
        if not (isfinite(sigma) and 0 <= sigma <= high - low):
            raise InputError(f"The error of {name} must lie between 0 and {high - low}{unit}, not at {sigma:g}.")
    return checked
