"""What a parameter is, and the cosmology's own parameters.

Each parameter has an owner: the cosmology, the model or a probe. Values and priors are held under the parameter's
`key`. For the cosmology and the built-in probes that is its name, such as "H0" or "epsilon". For a model or a user's
probe it starts with the owner, as in "model.epsilon", so that no name of theirs can stand for another parameter.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, SupportsIndex, cast

from .priors import Broad, Normal, Prior, Uniform, Value
from .requirements import (
    BARYONS,
    CMB,
    DISTANCES,
    GROWTH_AMPLITUDE,
    GROWTH_RATE,
    MATTER,
    RECOMBINATION,
    SOUND_HORIZON,
    Requirements,
)

COSMOLOGY = "cosmology"
MODEL = "model"
HUBBLE = "km / (s Mpc)"


@dataclass(frozen=True)
class Parameter:
    """A number that a fit may vary, fix or derive.

    Attributes
    ----------
    name, latex, unit : str
        Its name as the user types it, its symbol, and its unit as Astropy writes it.
    owner : str
        COSMOLOGY, MODEL, or the name of a probe.
    fiducial : float
        Its value in a mock, unless the truth says otherwise.
    prior : Prior, optional
        Its default prior.
    broad : Broad, optional
        The default prior in a fit that gives no evidence, and so needs no narrow range.
    optional : bool
        Whether it describes an effect that is left out of a fit until the user gives it a prior or a value.
    limits : (float, float)
        A value beyond these is a mistake.
    in_lcdm : float, optional
        Its value, if flat LCDM must have that one.
    shared : bool
        Whether an argument of this name in a user's probe always means this parameter, even if the probe gives it a
        prior. For the arguments of a model, see `COSMOLOGICAL`.
    requires : Requirements
        What a user's probe requires by taking it.
    formula : callable, optional
        Its value in a Universe, where it is derived.
    derived_with : Requirements, optional
        In a fit that has these requirements it is derived, unless the model sets it.
    reported : bool
        Whether a fit that can derive it reports it without being asked.
    """

    name: str
    latex: str
    unit: str = ""
    owner: str = COSMOLOGY
    fiducial: float = 0.0
    prior: Prior | None = None
    broad: Broad | None = None
    optional: bool = False
    limits: tuple[float, float] = (-inf, inf)
    in_lcdm: float | None = None
    shared: bool = False
    requires: Requirements = DISTANCES
    formula: Callable[[Any], Value] | None = None
    derived_with: Requirements | None = None
    reported: bool = True

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}"

    @property
    def key(self) -> str:
        is_built_in = self.name in PARAMETERS and PARAMETERS[self.name].owner == self.owner
        return self.name if is_built_in else self.full_name

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A built-in parameter is pickled by its name, since its formula cannot be."""
        if PARAMETERS.get(self.name) is self:
            return _named, (self.name,)
        return super().__reduce_ex__(protocol)


PARAMETERS: dict[str, Parameter] = {}  # of the cosmology and of the built-in probes


def _named(name: str) -> Parameter:
    return PARAMETERS[name]


def built_in(name: str, latex: str, **details: Any) -> Parameter:
    """Declare a parameter of the cosmology or of a built-in probe. `details` are the attributes of a Parameter."""
    if name in PARAMETERS:
        raise ValueError(f"The parameter {PARAMETERS[name].full_name} exists already.")
    PARAMETERS[name] = Parameter(name, latex, **details)
    return PARAMETERS[name]


def upright(name: str) -> str:
    """The LaTeX for a name that has no symbol."""
    return r"\mathrm{" + re.sub(r"[\W_]", r"\\_", name) + "}"


def unit_text(unit: str) -> str:
    """A unit as it is printed after a number, with the space before it."""
    return f" {unit}".replace(HUBBLE, "km/s/Mpc").rstrip()


# Fiducial values are Planck's (arXiv:1807.06209). The ranges of H0 and omega_m are those of arXiv:2505.09470.
built_in(
    "H0",
    "H_0",
    unit=HUBBLE,
    fiducial=67.36,
    prior=Uniform(40, 90),
    broad=Broad(70, 2),
    limits=(10, 500),
    shared=True,
)
built_in("omega_k", r"\Omega_k", prior=Normal(0.0), limits=(-1, 1), in_lcdm=0.0, shared=True)
built_in(
    "r_d",
    r"r_\mathrm{d}",
    unit="Mpc",
    fiducial=147.09,
    prior=Uniform(100, 200),
    broad=Broad(147, 2),
    limits=(20, 1000),
    shared=True,
    requires=SOUND_HORIZON,
    formula=lambda universe: universe.recombination.r_d,
    derived_with=RECOMBINATION,
)
built_in(
    "h_r_d",
    r"h\,r_\mathrm{d}",
    unit="Mpc",
    limits=(20, 1000),
    shared=True,
    requires=SOUND_HORIZON,
    formula=lambda universe: universe["H0"] * universe["r_d"] / 100,
    derived_with=SOUND_HORIZON,
    reported=False,
)

# The early universe.
built_in(
    "ombh2",
    r"\Omega_\mathrm{b}h^2",
    fiducial=0.02237,
    prior=Uniform(0.01, 0.04),
    broad=Broad(0.0224, 0.3),
    limits=(0.005, 0.1),
    shared=True,
    requires=BARYONS,
)
built_in(
    "ombch2",
    r"\Omega_\mathrm{bc}h^2",
    limits=(0.01, 1),
    shared=True,
    requires=RECOMBINATION,
    formula=lambda universe: universe.early_matter,
    derived_with=RECOMBINATION,
)
built_in(
    "theta_star",
    r"\theta_*",
    limits=(0.001, 0.1),
    shared=True,
    requires=RECOMBINATION,
    formula=lambda universe: universe.acoustic_angle,
    derived_with=RECOMBINATION,
    reported=False,
)

# The densities today, and dark energy.
built_in(
    "omega_b",
    r"\Omega_\mathrm{b}",
    fiducial=0.0493,
    prior=Normal(0.0493),
    limits=(0, 1),
    shared=True,
    formula=lambda universe: universe["ombh2"] * (100 / universe["H0"]) ** 2,
    derived_with=BARYONS,
)
built_in(
    "omega_m",
    r"\Omega_\mathrm{m}",
    fiducial=0.3153,
    prior=Uniform(0.1, 0.5),
    broad=Broad(0.3, 1),
    limits=(0, 3),
    shared=True,
    requires=MATTER,
    formula=lambda universe: universe.matter_today,
    derived_with=MATTER,
)
# This prior is not a published measurement. It is wide enough to cover the fits of both LCDM and w0-wa, since LCDM's
# value is biased if dark energy evolves.
built_in(
    "omega_de",
    r"\Omega_\mathrm{DE}",
    fiducial=0.6847,
    prior=Normal(0.685, 0.03),
    limits=(0, 1),
    shared=True,
    requires=MATTER,
    formula=lambda universe: universe.dark_energy_today,
    derived_with=MATTER,
    reported=False,
)
built_in("w_de", r"w_\mathrm{DE}", fiducial=-1.0, prior=Normal(-1.0), limits=(-10, 10), in_lcdm=-1.0, shared=True)

# The growth of structure. The priors of ln_A_s and n_s are from arXiv:2302.12911.
built_in(
    "sigma8",
    r"\sigma_8",
    fiducial=0.811,
    prior=Uniform(0.3, 1.5),
    broad=Broad(0.8, 1),
    limits=(0.01, 5),
    shared=True,
    requires=GROWTH_AMPLITUDE,
    formula=lambda universe: universe.growth.sigma8,
    derived_with=GROWTH_AMPLITUDE | CMB,
)
built_in(
    "growth_ratio",
    r"\sigma_8/\sigma_8^\mathrm{CMB}",
    fiducial=1.0,
    prior=Uniform(0.4, 2),
    broad=Broad(1, 1),
    limits=(0.01, 5),
    shared=True,
    requires=GROWTH_AMPLITUDE,
)
built_in(
    "ln_A_s",
    r"\ln(10^{10}A_\mathrm{s})",
    fiducial=3.0276,
    prior=Normal(3.0276, 0.0175),
    limits=(1, 5),
    shared=True,
)
built_in("n_s", r"n_\mathrm{s}", fiducial=0.9648, prior=Normal(0.9648, 0.0047), limits=(0.5, 1.5), shared=True)
built_in("gamma", r"\gamma", fiducial=0.55, optional=True, limits=(-3, 3), requires=GROWTH_RATE)

PRIMORDIAL = ("ln_A_s", "n_s")
SCALES = ("H0", "M_B", "r_d")  # the data may measure only combinations of these


def default_prior(name: str) -> Prior:
    """The default prior of a built-in parameter."""
    prior = PARAMETERS[name].prior
    assert prior is not None
    return prior


# What quantities assume where a fit does not measure it.
ASSUMED = {name: cast(Normal, default_prior(name)) for name in ("omega_de", "omega_b", "w_de")}


def required_parameters(required: Requirements) -> list[Parameter]:
    """The cosmology's parameters that come with these requirements, whether they are then free or derived."""
    names = ["H0", "omega_k"]
    if required.sound_horizon:
        names += ["r_d"]
    if required.baryons:
        names += ["ombh2"]
    if required.growth_amplitude:
        names += ["sigma8"]
    if required.growth_rate:
        names += ["gamma"]
    if required.growth_amplitude and required.cmb:
        names += ["growth_ratio", *PRIMORDIAL]
    return [PARAMETERS[name] for name in names]


def derivable_parameters(required: Requirements) -> list[Parameter]:
    """The built-in parameters that follow from the others in a fit with these requirements."""
    with_formula = [(one, one.derived_with) for one in PARAMETERS.values() if one.derived_with]
    return [one for one, needed in with_formula if required.include(needed)]
