"""The engines by method and recipe, and the checks on their settings."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..errors import InputError, choose
from ..inference.ann import CalibratedANN
from ..inference.engine import Engine
from ..inference.gp import CalibratedGP
from ..inference.nodes import Nodes
from ..inference.parametric import Parametric
from ..published.recipes.ann import InteractionANN
from ..published.recipes.gp import DmEosGP, InteractionGP
from ..published.recipes.nodes import DmEosNodes, DmEosParametric

PARAMETRIC = "parametric"  # the method of every model
METHODS = ("gp", "nodes", "ann")  # for a free function
ENGINES: dict[str, dict[str, type[Engine]]] = {
    "gp": {"calibrated": CalibratedGP, "dm-eos": DmEosGP, "interaction": InteractionGP},
    "nodes": {"calibrated": Nodes, "dm-eos": DmEosNodes},
    "ann": {"calibrated": CalibratedANN, "interaction": InteractionANN},
    PARAMETRIC: {"calibrated": Parametric, "dm-eos": DmEosParametric},
}
SIMPLE_TYPES: Mapping[type, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "a name"),
}


def engine_class(method: str, recipe: str) -> type[Engine]:
    what = "recipe for a model" if method == PARAMETRIC else f"recipe for method {method}"
    return ENGINES[method][choose(recipe, ENGINES[method], what)]


def setting_names(engine: Engine | type[Engine]) -> list[str]:
    return [field.name for field in fields(engine) if field.name != "model"]


def checked_settings(engine: type[Engine], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each of this engine's settings, checked against its type."""
    hints = get_type_hints(engine)
    return {name: typed(name, value, hints[name]) for name, value in settings.items()}


def typed(name: str, value: Any, hint: Any) -> Any:
    """A value, checked against a type annotation."""
    origin = get_origin(hint)
    arguments = get_args(hint)
    is_list = isinstance(value, tuple | list | np.ndarray)
    if origin is Literal:
        return choose(value, arguments, name)
    if origin in (Union, UnionType):  # written with the type of one value first, and that of several last
        choices = [choice for choice in arguments if choice is not NoneType]
        return typed(name, value, choices[-1 if is_list else 0])
    if origin is tuple:
        items = tuple(value) if is_list else (value, value)  # one number is a range of no width
        if arguments[-1] is not ... and len(items) != len(arguments):
            raise InputError(f"{name} must be {len(arguments)} numbers, not {value!r}.")
        return tuple(typed(name, item, arguments[0]) for item in items)
    accepted, words = SIMPLE_TYPES[hint]
    is_misplaced_bool = isinstance(value, bool) and hint is not bool
    if not isinstance(value, accepted) or is_misplaced_bool or value != value:
        raise InputError(f"{name} must be {words}, not {value!r}.")
    return hint(value)
