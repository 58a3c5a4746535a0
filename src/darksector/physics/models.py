"""Parametric models: the rivals in a comparison, and the truths behind mocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter, signature

import numpy as np

from ..errors import InputError, choose
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .assumptions import DEFAULTS, SCALES
from .background import Background
from .curves import Curves, fine_basis
from .quantities import Value

Values = Mapping[str, Value]

OMEGA_M = 1 - DEFAULTS["omega_de"].value
OMEGA_B = DEFAULTS["omega_b"].value
OMEGA_M_PRIOR = (0.1, 0.5)  # arXiv:2505.09470, section III.2
FIDUCIAL = {"H0": 67.36, "M_B": -19.42, "r_d": 147.09}  # the scales of a mock unless stated


class Integrated(ABC):
    """An E(z) that has no closed form, and is found by integrating on a basis."""

    @property
    @abstractmethod
    def defaults(self) -> dict[str, float]:
        """Every parameter, with its value in LCDM."""

    @abstractmethod
    def on(self, basis: Basis, values: Values) -> Array:
        """E at the nodes of the basis."""


@dataclass(frozen=True, eq=False)
class Model:
    """An expansion history `E(z, **parameters)`, with a uniform prior (low, high) on each free parameter.

    `E` must broadcast: z has shape (points,) and each parameter (batch, 1). Where it is NaN or not
    positive, the history is unphysical. `values` fixes parameters; the others take the defaults of `E`.
    """

    name: str
    E: Callable[..., Array] | Integrated
    priors: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    values: Mapping[str, float] = field(default_factory=dict)
    kinks: tuple[float, ...] = ()  # redshifts where E or one of its derivatives jumps

    def __post_init__(self) -> None:
        for name in self.values:
            choose(name, [*self._defaults, *SCALES], f"parameter of {self.name}")
        for name, prior in self.priors.items():
            choose(name, self._defaults, f"parameter of {self.name}")
            if np.shape(prior) != (2,) or not -np.inf < prior[0] < prior[1] < np.inf:
                raise InputError(f"The prior on {name} must be a finite range (low, high), not {prior!r}.")

    def __str__(self) -> str:
        values = self.complete({}) | dict(self.values)
        return f"{self.name} ({', '.join(f'{name} = {value:g}' for name, value in values.items())})"

    @cached_property
    def _defaults(self) -> dict[str, float]:
        if isinstance(self.E, Integrated):
            return self.E.defaults
        arguments = list(signature(self.E).parameters.values())[1:]
        return {a.name: np.nan if a.default is Parameter.empty else a.default for a in arguments}

    @property
    def breaks(self) -> tuple[float, ...]:
        return tuple(np.log1p(self.kinks).tolist())

    def fixing(self, **values: float) -> "Model":
        """This model with some parameters fixed. H0, M_B and r_d set the scales of its mocks."""
        priors = {name: prior for name, prior in self.priors.items() if name not in values}
        return replace(self, priors=priors, values={**self.values, **values})

    def complete(self, values: Values) -> dict[str, Value]:
        """Every argument of E: as given, else as fixed, else its default."""
        return {name: values.get(name, self.values.get(name, default)) for name, default in self._defaults.items()}

    def scale(self, name: str) -> float:
        return self.values.get(name, FIDUCIAL[name])

    def ln_E(self, basis: Basis, values: Values) -> Array:
        """ln E at the nodes, a row for each set of parameters; not finite where unphysical."""
        values = self.complete(values)
        with np.errstate(all="ignore"):
            E = self.E.on(basis, values) if isinstance(self.E, Integrated) else self.E(np.expm1(basis.nodes), **values)
            return np.atleast_2d(np.log(E))

    def assumed(self, values: Values) -> dict[str, Value]:
        """The assumptions that this model's parameters settle."""
        values = self.complete(values)
        settled = {name: values[name] for name in DEFAULTS if name in values}
        return settled | ({"omega_de": 1 - values["omega_m"]} if "omega_m" in values else {})

    def check(self, free: Values) -> None:
        """Refuse a model that lacks a value, or whose E(0) is not 1 with these `free` parameters."""
        values = self.complete(free)
        if missing := [name for name, value in values.items() if np.isnan(value).any()]:
            raise InputError(f"Model {self.name} has no value for {', '.join(missing)}. Give a prior or fix it.")
        today = self.ln_E(Basis((0.0, 1e-12), 2), free)
        if np.any(np.abs(today[np.isfinite(today)]) > 1e-3):
            raise InputError(f"Model {self.name} must have E(0) = 1: return H(z) / H0.")

    def background(self, z: Array) -> Background:
        """The one history that the fixed and default parameters give."""
        basis = fine_basis(self.breaks)
        return Curves(basis, self.ln_E(basis, {}), np.array([self.scale("H0")])).background(np.asarray(z, float))


def lcdm(z: Array, omega_m: Value = OMEGA_M) -> Array:
    return np.sqrt(omega_m * ((1 + z) ** 3 - 1) + 1)


def lcdm_background(z: Array, omega_m: float, H0: float) -> Background:
    basis = fine_basis()
    return Curves(basis, np.log(lcdm(np.expm1(basis.nodes), omega_m))[None], np.array([H0])).background(z)


def cpl(z: Array, omega_m: Value = OMEGA_M, w0: Value = -1.0, wa: Value = 0.0) -> Array:
    """w_DE = w0 + wa z / (1+z)."""
    dark_energy = np.exp(3 * (1 + w0 + wa) * np.log1p(z) - 3 * wa * z / (1 + z))
    return np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) * dark_energy)


def wcdm(z: Array, omega_m: Value = OMEGA_M, w_de: Value = -1.0) -> Array:
    return cpl(z, omega_m, w_de)


def friedmann(z: Array, omega_b: Value, dark_matter: Array, dark_energy: Value) -> Array:
    """E from the densities; NaN where dark matter's is negative."""
    return np.sqrt(omega_b * (1 + z) ** 3 + np.where(dark_matter < 0, np.nan, dark_matter) + dark_energy)


def wdm(z: Array, omega_m: Value = OMEGA_M, w_dm: Value = 0.0, omega_b: Value = OMEGA_B) -> Array:
    """Dark matter with a constant equation of state, and a cosmological constant."""
    return friedmann(z, omega_b, (omega_m - omega_b) * (1 + z) ** (3 * (1 + w_dm)), 1 - omega_m)


def interacting(z: Array, omega_m: Value = OMEGA_M, xi: Value = 0.0, omega_b: Value = OMEGA_B) -> Array:
    """A vacuum fed by dark matter at the rate Q = 3 xi H rho_DE, so that rho_DE ~ (1+z)^(-3 xi)."""
    vacuum, lost = (1 - omega_m) * (1 + z) ** (-3 * xi), xi / (1 + xi)
    dark_matter = (omega_m - omega_b + lost * (1 - omega_m)) * (1 + z) ** 3 - lost * vacuum
    return friedmann(z, omega_b, dark_matter, vacuum)


MODELS = {
    model.name: model
    for model in (
        Model("lcdm", lcdm, {"omega_m": OMEGA_M_PRIOR}),
        Model("wcdm", wcdm, {"omega_m": OMEGA_M_PRIOR, "w_de": (-3, 0)}),
        Model("cpl", cpl, {"omega_m": OMEGA_M_PRIOR, "w0": (-3, 1), "wa": (-3, 2)}),
        Model("wdm", wdm, {"omega_m": OMEGA_M_PRIOR, "w_dm": (-1, 1)}),
        Model("interacting", interacting, {"omega_m": OMEGA_M_PRIOR, "xi": (-0.5, 0.5)}),
    )
}


def model(which: str | Model, **values: float) -> Model:
    """A built-in model by name, with any of its parameters fixed."""
    found = which if isinstance(which, Model) else MODELS[choose(which, MODELS, "model")]
    return found.fixing(**values) if values else found
