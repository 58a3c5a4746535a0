"""One term of the likelihood for each probe."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..data.sets import BAO, DataSet, Hubble, Supernovae
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.compression import Compression
from ..physics.background import C

MAGNITUDES = 5 / np.log(10)  # per e-fold of distance


class State(NamedTuple):
    """A batch of universes, one in each row. The histories are values at the nodes of the basis."""

    ln_H: Array
    ln_I: Array  # ln(D_M / c x), with x = ln(1+z): smooth, even at z = 0
    M_B: Array
    ln_r_d: Array


class Term(ABC):
    """chi^2 = |residuals|^2 + constant."""

    y: Array  # the measurements, whitened and compressed
    constant = 0.0

    @abstractmethod
    def residuals(self, state: State) -> Array:
        """Prediction minus measurement, whitened and compressed: (batch, rows)."""

    @abstractmethod
    def slopes(self, state: State) -> dict[str, Array]:
        """The derivatives of the residuals, (batch, rows, columns), by each field of State that matters."""

    def pulls(self, state: State) -> Array:
        """Measurement minus prediction for the first universe, whitened, one for each row of the data."""
        return -self.residuals(state)[0]


class CompressedTerm(Term):
    """Measurements `y` of a smooth function at the data's redshifts."""

    def __init__(self, data: DataSet, basis: Basis, y: Array) -> None:
        self._compression = data.remembered(basis, lambda: Compression(basis.matrix(np.log1p(data.z)), data.noise))
        self.matrix = self._compression.matrix
        self.y, self._rest = self._compression.summarise(y)
        self.constant = float(self._rest @ self._rest)

    def pulls(self, state: State) -> Array:
        return np.asarray(self._rest + self._compression.axes @ super().pulls(state))


class HubbleTerm(CompressedTerm):
    def __init__(self, data: Hubble, basis: Basis) -> None:
        super().__init__(data, basis, data.value)

    def residuals(self, state: State) -> Array:
        return np.asarray(np.exp(state.ln_H) @ self.matrix.T - self.y)

    def slopes(self, state: State) -> dict[str, Array]:
        return {"ln_H": self.matrix * np.exp(state.ln_H)[:, None, :]}


class SupernovaTerm(CompressedTerm):
    """m = M_B + 25 + 5 log10[(1 + z_hel) D_M(z)]."""

    def __init__(self, data: Supernovae, basis: Basis) -> None:
        super().__init__(data, basis, data.value - 25 - MAGNITUDES * np.log((1 + data.z_hel) * C * np.log1p(data.z)))
        self.offset = self.matrix.sum(axis=1)  # what one magnitude more does to the residuals
        self.matrix = MAGNITUDES * self.matrix
        if data.moduli:  # their zero point is arbitrary and their own: project it out
            blind = np.eye(len(self.y)) - np.outer(self.offset, self.offset) / (self.offset @ self.offset)
            self.matrix, self.y, self.offset = blind @ self.matrix, blind @ self.y, 0 * self.offset

    def residuals(self, state: State) -> Array:
        residuals = state.ln_I @ self.matrix.T
        residuals += state.M_B * self.offset - self.y
        return np.asarray(residuals)

    def slopes(self, state: State) -> dict[str, Array]:
        return {"ln_I": self.matrix, "M_B": self.offset[:, None]}


class BAOTerm(Term):
    """Each observable is a product of powers, so its logarithm is linear in the State."""

    def __init__(self, data: BAO, basis: Basis) -> None:
        x = np.log1p(data.z)
        transverse, radial, factor = data.powers()
        at_data = data.remembered(basis, lambda: basis.matrix(x))
        self._powers = {
            "ln_I": transverse[:, None] * at_data,
            "ln_H": -radial[:, None] * at_data,
            "ln_r_d": -(transverse + radial)[:, None],
        }
        self._white = data.noise.whiten(np.diag(factor * (C * x) ** transverse * C**radial))
        self.y = data.noise.whiten(data.value[:, None])[:, 0]

    def _products(self, state: State) -> Array:
        return np.asarray(np.exp(sum(np.dot(getattr(state, name), power.T) for name, power in self._powers.items())))

    def residuals(self, state: State) -> Array:
        return np.asarray(self._products(state) @ self._white.T - self.y)

    def slopes(self, state: State) -> dict[str, Array]:
        outer = self._white * self._products(state)[:, None, :]
        return {name: outer @ power for name, power in self._powers.items()}


TERMS = {"hubble": HubbleTerm, "sn": SupernovaTerm, "bao": BAOTerm}
