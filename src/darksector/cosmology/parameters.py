"""The one table of parameters, and the checks on the priors that users give them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

from ..errors import InputError
from ..numerics.arrays import numbers
from .priors import Broad, Flat, Normal, Prior, Uniform


@dataclass(frozen=True)
class Parameter:
    """`fiducial` is its value in a mock. With no `prior` it is fixed there, until the user frees it.

    An evidence needs the proper `prior`; a fit that gives none takes the `broad` one where there is one.
    """

    name: str
    label: str  # in LaTeX
    fiducial: float = 0.0
    prior: Prior | None = None
    broad: Broad | None = None
    unit: str = ""
    limits: tuple[float, float] = (-inf, inf)  # a value beyond them is a mistake
    null: bool = False  # whether the fiducial value is the one that flat LCDM must have

    def default(self, broad: bool = False) -> Prior:
        return (self.broad if broad else None) or self.prior or Normal(self.fiducial)


# Any model may be given these. Fiducial values are Planck's (arXiv:1807.06209); H0's range is arXiv:2505.09470's.
SHARED = {
    one.name: one
    for one in (
        Parameter("H0", "H_0", 67.36, Uniform(40, 90), Broad(70, 2), "km / (s Mpc)", (10, 500)),
        Parameter("M_B", "M_B", -19.42, Flat(-19.3), Broad(-19.3, 10, log=False), "mag", (-25, -15)),
        Parameter("r_d", r"r_\mathrm{d}", 147.09, Uniform(100, 200), Broad(147, 2), "Mpc", (20, 1000)),
        Parameter("omega_k", r"\Omega_k", limits=(-1, 1), null=True),
        Parameter("ombh2", r"\Omega_\mathrm{b}h^2", 0.02237, Uniform(0.01, 0.04), Broad(0.0224, 0.3), "", (0.005, 0.1)),
        Parameter("mag_step", r"\Delta m", unit="mag", limits=(-5, 5)),
        Parameter("step_z", r"z_\mathrm{step}", 0.1, limits=(0, 20)),
        Parameter("sigma8", r"\sigma_8", 0.811, Uniform(0.3, 1.5), Broad(0.8, 1), limits=(0.01, 5)),
        Parameter(
            "growth_ratio", r"\sigma_8/\sigma_8^\mathrm{CMB}", 1.0, Uniform(0.4, 2), Broad(1, 1), limits=(0.01, 5)
        ),
        Parameter(
            "ln_A_s", r"\ln(10^{10}A_\mathrm{s})", 3.0276, Normal(3.0276, 0.0175), limits=(1, 5)
        ),  # arXiv:2302.12911
        Parameter("n_s", r"n_\mathrm{s}", 0.9648, Normal(0.9648, 0.0047), limits=(0.5, 1.5)),  # the same
        Parameter("gamma", r"\gamma", limits=(-3, 3)),  # fixed at 0, it stands for the equations of growth
        Parameter("epsilon", r"\epsilon", limits=(-5, 5)),
    )
}
PARAMETERS = SHARED | {
    one.name: one
    for one in (
        Parameter("omega_m", r"\Omega_\mathrm{m}", 0.3153, Uniform(0.1, 0.5), Broad(0.3, 1), limits=(0, 3)),
        Parameter("omega_de", r"\Omega_\mathrm{DE}", 0.6847, limits=(0, 1)),
        Parameter("omega_b", r"\Omega_\mathrm{b}", 0.0493, limits=(0, 1)),
        Parameter("ombch2", r"\Omega_\mathrm{bc}h^2", limits=(0.01, 1)),
        Parameter("h_r_d", r"h\,r_\mathrm{d}", unit="Mpc"),
        Parameter("w_de", r"w_\mathrm{DE}", -1.0, limits=(-10, 10), null=True),
        Parameter("w_dm", r"w_\mathrm{DM}", null=True),
        Parameter("rho_de", r"f_\mathrm{DE}", 1.0, null=True),
        Parameter("xi", r"\xi", null=True),
        Parameter("w0", "w_0", -1.0, null=True),
        Parameter("wa", "w_a", null=True),
        Parameter("z_switch", r"z_\dagger"),
        *(Parameter(name, f"\\{name}") for name in ("alpha", "nu")),
        Parameter("delta", r"\Delta"),
    )
}
PRIMORDIAL = ("ln_A_s", "n_s")
SCALES = ("H0", "M_B", "r_d")  # the data may measure only combinations of these

# What quantities assume where a fit does not measure it. The range of omega_de is no measurement: it spans
# what LCDM and evolving dark energy find, since a value from LCDM is wrong just when there is something to find.
ASSUMED = {"omega_de": Normal(0.685, 0.03), "omega_b": Normal(0.0493), "w_de": Normal(-1.0)}


def parameter(name: str) -> Parameter:
    """The table's entry, or one made up for a node's height or for a user's own parameter."""
    stem, _, node = name.rpartition("_")
    if stem in PARAMETERS and node.isdigit():
        of = PARAMETERS[stem]
        return Parameter(name, f"{{{of.label}}}^{{({node})}}", of.fiducial, null=of.null)
    return PARAMETERS.get(name) or Parameter(name, r"\mathrm{" + re.sub(r"[\W_]", r"\\_", name) + "}")


def unit_text(name: str) -> str:
    """The unit, to follow a number."""
    return f" {parameter(name).unit}".replace("km / (s Mpc)", "km/s/Mpc").rstrip()


def checked_prior(name: str, stated: Any) -> Normal | Uniform:
    """A prior that is given as a number, as (value, sigma), or as a Normal or a Uniform."""
    (low, high), unit = parameter(name).limits, unit_text(name)
    if not isinstance(stated, Uniform):
        try:
            parts = stated if isinstance(stated, tuple | list) else [stated]
            stated = Normal(*(float(numbers(part, name, parameter(name).unit)) for part in parts))
        except (TypeError, ValueError):
            forms = "a number, (value, sigma), a Normal or a Uniform"
            raise InputError(f"{name} must be {forms}{unit and f', in{unit}'}, not {stated!r}.") from None
        if not (isfinite(stated.sigma) and 0 <= stated.sigma <= high - low):
            raise InputError(f"The error of {name} must lie between 0 and {high - low}{unit}, not at {stated.sigma:g}.")
    for value in stated if isinstance(stated, Uniform) else stated[:1]:
        if not (isfinite(value) and low <= value <= high):
            raise InputError(f"{name} must lie between {low} and {high}{unit}, not at {value:g}.")
    return stated


def declared_priors(stated: Mapping[str, Any]) -> dict[str, Prior]:
    """The priors that a model or a probe declares. There, a plain pair is a range (low, high)."""
    priors: dict[str, Prior] = {}
    for name, prior in stated.items():
        try:
            priors[name] = checked_prior(name, prior) if isinstance(prior, Normal | Uniform) else Uniform(*prior)
        except TypeError:
            raise InputError(f"The prior on {name} must be a finite range (low, high) or a Normal.") from None
    return priors
