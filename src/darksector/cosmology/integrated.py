"""Expansion histories that follow from one function of redshift by the continuity equations."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from .functions import Function, constants
from .grid import Grid
from .hypothesis import CURVE
from .priors import Values


def arguments(function: Callable[..., Any], skip: int = 1) -> dict[str, float]:
    """The names that a user's function takes after the first `skip`, each with its default or NaN."""
    taken = list(signature(function).parameters.values())[skip:]
    return {one.name: np.nan if one.default is one.empty else one.default for one in taken}


class Integrated(ABC):
    """Stands in a Model in place of a function E(z)."""

    function: Function

    @property
    def defaults(self) -> dict[str, float]:
        """Every parameter by name, with its value in LCDM where that is known."""
        return constants(self.function)

    @abstractmethod
    def curve(self, grid: Grid, values: Values) -> Array:
        """The function at the nodes, from the parameters by name."""


@dataclass(frozen=True)
class Formula(Integrated):
    """A function that is given as `formula(z, **parameters)`."""

    function: Function
    formula: Callable[..., Array]

    @cached_property
    def _arguments(self) -> dict[str, float]:
        return arguments(self.formula)

    @property
    def defaults(self) -> dict[str, float]:
        return self._arguments | constants(self.function)

    def curve(self, grid: Grid, values: Values) -> Array:
        z = np.append(0.0, grid.z)
        given = {name: values[name] for name in self._arguments}
        curve = np.atleast_2d(self.formula(z, **given) + np.zeros(len(z)))
        today, at_nodes = np.split(curve, [1], axis=1)
        return at_nodes / today if self.function == "rho_de" else at_nodes


@dataclass(frozen=True)
class Drawn(Integrated):
    """A function whose values an engine draws."""

    function: Function

    def curve(self, grid: Grid, values: Values) -> Array:
        return np.asarray(values[CURVE])
