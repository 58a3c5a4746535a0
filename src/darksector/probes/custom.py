"""The user's own measurement."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.builtin import varied_universes
from ..cosmology.models import arguments
from ..cosmology.parameters import SHARED, declared_priors
from ..cosmology.priors import Normal, Prior
from ..cosmology.universe import Universe
from ..errors import InputError, choose
from ..frozen import frozen
from ..numerics.arrays import Array, numbers, unit_of, vector
from ..numerics.covariance import Covariance, covariance
from ..numerics.streams import code_of, digest
from .base import DataSet, redshifts


class Probe(DataSet):
    """`predict(bg, **parameters)` gives the `value`s without noise, as (draws, rows), from a Background at `z`.

    Its further arguments name parameters: its own, whose priors are in `parameters`, or shared ones such as r_d.
    A row may draw on several redshifts, so `z` need not be as long as `value`.
    """

    probe = "custom"
    _function: Callable[..., Array]
    _at: Array
    _priors: Mapping[str, Prior]
    _names: tuple[str, ...]
    _rows: int

    def __init__(
        self,
        predict: Callable[..., Array],
        z: ArrayLike,
        value: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        cov: ArrayLike | Covariance | None = None,
        modes: ArrayLike | None = None,
        parameters: Mapping[str, Any] = {},
        name: str = "probe",
    ) -> None:
        at, unit, taken = redshifts(z, today=True), unit_of(value), arguments(predict)
        value, priors = vector(value, "The value", unit=unit), declared_priors(parameters)
        for given in priors:
            choose(given, taken, f"parameter of {name}")
        for own in taken.keys() - priors.keys() - SHARED.keys():
            if np.isnan(taken[own]):
                raise InputError(f"{name} needs a prior on {own}: add parameters={{'{own}': (low, high)}}.")
            priors[own] = Normal(taken[own])
        z = at if len(at) == len(value) else frozen(np.full(len(value), at.max()))
        super().__init__(name, z, value, covariance(len(z), sigma, cov, modes, unit), row=np.arange(len(z)))
        needs = tuple(name for name in taken if name in SHARED)
        vars(self).update(_function=predict, _at=at, _priors=priors, _names=tuple(taken), _rows=len(z), needs=needs)

    @property
    def reach(self) -> float:
        return float(self._at.max())

    def declared(self, broad: bool) -> dict[str, Prior]:
        return super().declared(broad) | {name: self._priors[name] for name in self._names if name in self._priors}

    def predict(self, universe: Universe) -> Array:
        bg = universe.curves().background(self._at)
        rows = numbers(self._function(bg, **{name: universe[name] for name in self._names}), self.name)
        draws = len(universe.E)
        try:
            rows = np.broadcast_to(
                rows[:, None] if rows.shape == (draws,) and self._rows == 1 else rows, (draws, self._rows)
            )
        except ValueError:
            raise InputError(f"{self.name} must predict an array of shape (draws, {self._rows}).") from None
        return rows[:, self.columns["row"]]

    def identity(self) -> str:
        with np.errstate(all="ignore"):
            predicted = self.predict(varied_universes(self.declared(False)))
        return digest(super().identity(), self._priors, code_of(self._function), predicted)
