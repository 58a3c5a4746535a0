"""Parametric models: the rivals in a comparison, and the truths behind mocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import signature
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, choose
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.streams import code_of, digest, stream
from .background import Background, redshift_grid
from .functions import Function, constants, evolve
from .grid import Grid, fine_basis
from .growth import Clusters
from .parameters import PARAMETERS, SHARED, declared_priors
from .priors import Normal, Prior, Value, Values
from .quantities import QuantityLike, quantity
from .resolution import resolved
from .universe import Hypothesis, Universe, closure, true_assumptions, uniform_parts

DENSITIES = ("omega_m", "omega_b", "omega_de", "omega_k")
TODAY = Grid(Basis((0.0, 1e-12), 2))


def arguments(function: Callable[..., Any], skip: int = 1) -> dict[str, float]:
    """The names that a user's function takes, each with its default or NaN."""
    taken = list(signature(function).parameters.values())[skip:]
    return {one.name: np.nan if one.default is one.empty else one.default for one in taken}


class Integrated(ABC):
    """An E(z) that follows from one function of redshift by the continuity equations."""

    function: Function

    @property
    def defaults(self) -> dict[str, float]:
        """Every parameter, with its value in LCDM where that is known."""
        return constants(self.function)

    @abstractmethod
    def curve(self, grid: Grid, values: Values) -> Array:
        """The function at the nodes."""


@dataclass(frozen=True)
class Formula(Integrated):
    function: Function
    formula: Callable[..., Array]

    @cached_property
    def _own(self) -> dict[str, float]:
        return arguments(self.formula)

    @property
    def defaults(self) -> dict[str, float]:
        return self._own | constants(self.function)

    def curve(self, grid: Grid, values: Values) -> Array:
        z = np.append(0.0, grid.z)
        curve = np.atleast_2d(self.formula(z, **{name: values[name] for name in self._own}) + 0 * z)
        return curve[:, 1:] / curve[:, :1] if self.function == "rho_de" else curve[:, 1:]


@dataclass(frozen=True)
class Drawn(Integrated):
    """A function whose values an engine draws."""

    function: Function

    def curve(self, grid: Grid, values: Values) -> Array:
        return np.asarray(values["curve"])


@dataclass(frozen=True, eq=False)
class Model(Frozen, Hypothesis):
    """An expansion history `E(z, **parameters)`, with a prior on each free parameter: (low, high), or a Normal.

    `E` must broadcast: z has shape (points,) and each parameter (batch, 1). If it is not `vectorised`, each is one
    number. Where E is NaN or not positive, the history is unphysical. `values` fixes parameters; the others take
    the defaults of `E`. Each of `derived` is a function of parameters, by name, to be reported with them.

    E is written without radiation and, unless it names `omega_k`, without curvature: `universe` adds them.
    `clusters` says what grows: conserved matter, or dark matter that has pressure (w_dm) or trades energy (xi).
    """

    name: str
    E: Callable[..., Array] | Integrated
    priors: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, float] = field(default_factory=dict)
    kinks: tuple[float, ...] = ()  # redshifts where E or one of its derivatives jumps
    derived: Mapping[str, Callable[..., Value]] = field(default_factory=dict)
    vectorised: bool = True
    clusters: Clusters = "matter"

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.E, Integrated) and self.E.function in get_args(Clusters):
            vars(self)["clusters"] = self.E.function
        choose(self.clusters, get_args(Clusters), "value of clusters:")
        known = {**self._defaults, **SHARED}
        for name in (*self.values, *self._priors, *(n for f in self.derived.values() for n in arguments(f, 0))):
            choose(name, known, f"parameter of {self.name}")
        if taken := self.derived.keys() & {*known, *DENSITIES, "ombch2", "h_r_d", "w_de"}:
            raise InputError(f"{min(taken)} is a parameter already. Give the derived one another name.")

    @classmethod
    def of(
        cls, function: Function, formula: Callable[..., Array], priors: Mapping[str, Any] = {}, **options: Any
    ) -> "Model":
        """A model from `formula(z, **parameters)` for w_de, w_dm, xi or rho_de. It gains the parameter omega_m."""
        choose(function, get_args(Function), "function")
        name = options.pop("name", getattr(formula, "__name__", function).replace("<lambda>", function))
        return cls(name, Formula(function, formula), {"omega_m": PARAMETERS["omega_m"].prior, **priors}, **options)

    def __str__(self) -> str:
        values = self._defaults | dict(self.values)
        return f"{self.name} ({', '.join(f'{name} = {value:g}' for name, value in values.items())})"

    @property
    def label(self) -> str:
        """Its name, with the values that it has been given."""
        given = ", ".join(f"{name} = {value:g}" for name, value in self.values.items())
        return f"{self.name} ({given})" if given else self.name

    @cached_property
    def _defaults(self) -> dict[str, float]:
        own = self.E.defaults if isinstance(self.E, Integrated) else arguments(self.E)
        return own | {name: SHARED[name].fiducial for name in own.keys() & SHARED.keys() if np.isnan(own[name])}

    @cached_property
    def _priors(self) -> dict[str, Prior]:
        return declared_priors(self.priors)

    @property
    def breaks(self) -> tuple[float, ...]:
        return tuple(np.log1p(self.kinks).tolist())

    def names(self, parameter: str) -> bool:
        return parameter in self._defaults

    def fixing(self, **values: float) -> "Model":
        """This model with some parameters fixed: its own, or those that any model has, such as H0 and omega_k."""
        priors = {name: prior for name, prior in self.priors.items() if name not in values}
        return replace(self, priors=priors, values={**self.values, **values})

    def identity(self) -> str:
        """A hash of what it computes, at fixed draws from its priors."""
        draws = {name: prior.at(stream(0, name).standard_normal((16, 1))) for name, prior in self._priors.items()}
        universe = self.universe(Grid.around(fine_basis(), True), self.fiducial(["ombh2"]) | draws)
        derived = [(name, code_of(function)) for name, function in self.derived.items()]
        return digest(
            self.name, self._priors, self.values, self.kinks, self.clusters, universe.E, code_of(self.E), *derived
        )

    def declared(self, early: bool) -> dict[str, Prior]:
        if early and (computed := {"r_d", "omega_b"} & {*self.values, *self.priors}):
            raise InputError(f"With early-universe data {min(computed)} is computed, so {self.name} cannot set it.")
        own: dict[str, Prior] = {
            name: SHARED[name].default() if name in SHARED and SHARED[name].prior else Normal(default)
            for name, default in self._defaults.items()
            if not (early and name in ("omega_b", "r_d"))
        }
        return own | self._priors | {name: Normal(value) for name, value in self.values.items()}

    def implied(self, early: bool) -> list[str]:
        closure = ["omega_de"] if self.names("omega_m") and not self.names("omega_de") else []
        early_ones = (name for name in super().implied(early) if name != "omega_m" or not self.names(name))
        return [*early_ones, *closure, *self.derived]

    def derive(self, universe: Universe, name: str) -> Value:
        if name not in self.derived:
            return universe[name]
        function = self.derived[name]
        given = {one: universe[one] for one in arguments(function, 0)}
        return (function if self.vectorised else np.vectorize(function))(**given)

    def universe(self, grid: Grid, values: Values) -> Universe:
        """Curvature and radiation take their share of today's density from all that E describes.

        E is given densities relative to what is left, so this is exact for any fluids that ignore each other.
        """
        values = {**self._defaults, **self.values, **values}
        if grid.early:
            values["omega_b"] = values["ombh2"] * (100 / values["H0"]) ** 2
        added = {**values, "omega_k": 0.0} if self.names("omega_k") else values
        with np.errstate(all="ignore"):
            if not grid.early and not np.any(added["omega_k"]):
                return Universe(grid, self._expansion(grid, values), values, self.clusters)
            share = closure(added, grid.early)
            E = self._expansion(grid, values | {name: values[name] / share for name in DENSITIES if self.names(name)})
            return Universe(
                grid, np.sqrt(share * E**2 + uniform_parts(added, grid.z, grid.radiation)), values, self.clusters
            )

    def _expansion(self, grid: Grid, values: Values) -> Array:
        def evaluate(given: Values) -> Array:
            if isinstance(self.E, Integrated):
                return evolve(self.E.function, grid, self.E.curve(grid, given), given)
            return self.E(grid.z.copy(), **{name: given[name] for name in self._defaults})

        if self.vectorised:
            E = evaluate(values)
        else:
            table = np.column_stack(np.broadcast_arrays(0.0, *(values[name] for name in self._defaults)))
            distinct, rows = np.unique(table, axis=0, return_inverse=True)
            E = np.full((len(distinct), len(grid.z)), np.nan)
            for row, (_, *point) in zip(E, distinct.tolist(), strict=True):
                found = np.ravel(evaluate(dict(zip(self._defaults, point, strict=True))))
                row[: len(found)] = found  # a solver that gives up returns fewer
            E = E[rows]
        batch = max(np.shape(value)[0] if np.ndim(value) else 1 for value in values.values())
        return np.broadcast_to(
            np.where(E <= 0, np.nan, E) if np.any(E <= 0) else np.asarray(E, float), (batch, len(grid.z))
        )

    def check(self, free: Values) -> None:
        """Refuse a model that lacks a value, cannot be evaluated, or has no E(0) = 1 with these `free` parameters."""
        values = self.fiducial() | dict(free)
        if missing := [name for name, value in values.items() if np.isnan(value).any()]:
            raise InputError(f"Model {self.name} has no value for {', '.join(missing)}. Give a prior or fix it.")
        try:
            today = self.universe(TODAY, values).E
        except (TypeError, ValueError) as error:
            cure = " If it takes one set of parameters at a time, add vectorised=False." if self.vectorised else ""
            raise InputError(f"Model {self.name} cannot be evaluated ({error}).{cure}") from error
        if np.any(np.abs(today - 1) > 1e-3):
            raise InputError(f"Model {self.name} must have E(0) = 1: return H(z) / H0.")

    def fiducial(self, shared: Iterable[str] = ()) -> dict[str, Value]:
        """The one point that the fixed and default parameters give, with these `shared` ones."""
        needed = {name: SHARED[name].fiducial for name in ("H0", "omega_k", *shared)}
        fixed = {name: value for name, value in self.values.items() if name in needed or name not in SHARED}
        return {**needed, **self._defaults, **fixed}

    def truth(self, values: Values, early: bool = False, growth: bool = False) -> Universe:
        """The universe at one point, on a grid fine enough for it."""
        start = Grid.around(fine_basis(self.breaks), early, self.breaks, growth)
        return self.universe(resolved(start, lambda grid: self.universe(grid, values).E), values)

    def background(self, z: Array) -> Background:
        """The one history that the fixed and default parameters give."""
        return self.truth(self.fiducial()).curves().background(np.asarray(z, float))

    def curve(self, which: QuantityLike, z: ArrayLike) -> Array:
        """A quantity in that history, given its own densities."""
        self.check({})
        values: Any = self.fiducial(["sigma8"])
        with np.errstate(all="ignore"):
            bg = self.truth(values).curves().background(redshift_grid(z))
            return quantity(which)(bg, true_assumptions(values, False, {}))[0]
