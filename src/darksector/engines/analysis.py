"""Choosing an engine and its settings, and running it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib import import_module
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..data.loading import Sources, gather
from ..data.sets import Data
from ..errors import FitWarning, InputError, choose, count
from ..execution import Runner
from ..limits import MAX_SEED
from ..numerics.threads import one_thread
from ..physics.assumptions import RANGES, Assumptions, assumptions
from ..posterior.posterior import Posterior
from .base import Engine, Job

# By module and class, so that a run imports the one engine that it uses.
ENGINES = {
    "gp": {
        "calibrated": "engines.gp.CalibratedGP",
        "dm-eos": "recipes.gp.DmEosGP",
        "interaction": "recipes.gp.InteractionGP",
    },
    "nodes": {"calibrated": "engines.nodes.Nodes", "dm-eos": "recipes.nodes.DmEosNodes"},
    "ann": {"calibrated": "engines.ann.CalibratedANN", "interaction": "recipes.ann.InteractionANN"},
}


@dataclass(frozen=True)
class Analysis:
    """A pipeline, to be sent real data and mocks alike."""

    method: str
    recipe: str
    engine: Engine
    assumed: Assumptions

    @classmethod
    def of(cls, method: str = "gp", recipe: str = "calibrated", **options: Any) -> "Analysis":
        """`options` are assumptions and the engine's settings. None stands for the default."""
        recipes = ENGINES[choose(method, ENGINES, "method")]
        module, name = recipes[choose(recipe, recipes, f"recipe for method {method}")].rsplit(".", 1)
        engine = getattr(import_module(f"..{module}", __package__), name)
        hints = get_type_hints(engine)
        types = {field.name: hints[field.name] for field in fields(engine)}
        options = {name: value for name, value in options.items() if value is not None}
        for name in options:
            choose(name, [*types, *RANGES], f"setting for method {method} with recipe {recipe}:")
        settings = {name: _typed(name, value, types[name]) for name, value in options.items() if name in types}
        assumed = assumptions({name: value for name, value in options.items() if name not in types})
        return cls(method, recipe, engine(**settings), assumed)

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self.engine, field.name) for field in fields(self.engine)}

    def for_mocks(self) -> "Analysis":
        return replace(self, engine=self.engine.for_mocks())

    def job(self, data: Data, seed: int, runner: Runner | None = None) -> Job:
        if fitted := [name for name in self.assumed if name in self.engine.fits]:
            raise InputError(f"Method {self.method} fits {fitted[0]}, so it cannot be assumed. Leave it out.")
        data, seed = self.engine.rows(data), count(seed, "seed", 0, MAX_SEED)
        assumed = {**self.engine.assumes(data), **self.assumed}
        return Job(data, assumed, seed, runner or Runner(), self.engine.normalises)

    @one_thread()
    def __call__(self, data: Data, seed: int = 0, runner: Runner | None = None) -> Posterior:
        posterior = self.engine.fit(self.job(data, seed, runner))
        settings = {"method": self.method, "recipe": self.recipe, **self.settings, **posterior.settings}
        return replace(posterior, settings=settings)


def reconstruct(
    data: Sources,
    method: str = "gp",
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Posterior:
    """Reconstruct the expansion history.

    `options` are priors (H0, M_B, r_d), assumptions (omega_de, omega_b, w_de), each a number or
    (value, sigma), and the engine's settings, such as `kernel` or `members`.
    """
    posterior = Analysis.of(method, recipe, **options)(gather(data), seed, runner)
    warn(posterior)
    return posterior


def warn(posterior: Posterior) -> None:
    for text in posterior.warnings:
        warnings.warn(text, FitWarning, stacklevel=3)


def _typed(name: str, value: Any, hint: Any) -> Any:
    """A setting, checked against its type annotation."""
    origin, arguments = get_origin(hint), get_args(hint)
    listed = isinstance(value, tuple | list | np.ndarray)
    if origin is Literal:
        return choose(value, arguments, name)
    if origin in (Union, UnionType):
        choices = [choice for choice in arguments if choice is not NoneType]
        return _typed(name, value, choices[-1 if listed else 0])
    if origin is tuple:
        items = tuple(value) if listed else (value, value)
        if arguments[-1] is not ... and len(items) != len(arguments):
            raise InputError(f"{name} must be {len(arguments)} numbers, not {value!r}.")
        return tuple(_typed(name, item, arguments[0]) for item in items)
    kinds: Mapping[type, tuple[type, str]] = {
        bool: (bool, "true or false"),
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
        str: (str, "a name"),
    }
    kind, words = kinds[hint]
    if not isinstance(value, kind) or (isinstance(value, bool) and hint is not bool) or value != value:
        raise InputError(f"{name} must be {words}, not {value!r}.")
    return hint(value)
