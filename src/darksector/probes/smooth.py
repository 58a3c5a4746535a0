"""Data sets whose many rows sample one smooth function, and so can be compressed with no loss."""

from abc import abstractmethod

import numpy as np
from scipy.linalg import qr

from ..cosmology.priors import Value
from ..cosmology.universe import Universe
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .base import DataSet, Term


class Smooth(DataSet):
    """The forward model has two steps: a short `signal`, and a fixed linear map from that to the rows."""

    extra = 0  # numbers in the signal after its values at the nodes, which it may leave out when they do nothing

    @abstractmethod
    def signal(self, universe: Universe) -> Array:
        """The smooth function at the nodes of the late basis."""

    def spread(self, basis: Basis, signal: Array) -> Array:
        return basis.evaluate(signal[:, : len(basis.nodes)], np.log1p(self.z))

    def baseline(self) -> Value:
        """What the rows would be with no signal."""
        return 0.0

    def predict(self, universe: Universe) -> Array:
        return self.baseline() + self.spread(universe.grid.late, self.signal(universe))

    def term(self, basis: Basis, kinked: bool) -> Term:
        return CompressedTerm(self, basis)

    def residual(self, expected: Array) -> Array:
        residual = self.value - expected
        if not self.has_free_offset:
            return residual
        white, ones = self.noise.whiten(np.column_stack([residual, np.ones(len(self))])).T
        return residual - white @ ones / (ones @ ones)


class CompressedTerm(Term):
    """The whitened rows, split along the few axes that the signal can move and the rest, whose chi^2 is a constant."""

    def __init__(self, data: Smooth, basis: Basis) -> None:
        def compress() -> tuple[Array, Array]:
            white = data.noise.whiten(data.spread(basis, np.eye(len(basis.nodes) + data.extra)).T)
            return qr(np.asfortranarray(white), mode="economic", overwrite_a=True, check_finite=False)

        self._signal, (self._axes, self._matrix) = data.signal, data.remembered(basis, compress)
        white = data.noise.whiten((data.value - data.baseline())[:, None])[:, 0]
        self._y = white @ self._axes
        self._rest = white - self._axes @ self._y
        self.constant, self.rows = float(self._rest @ self._rest), len(self._y)
        if data.has_free_offset:  # project the zero point out
            offset = self._matrix[:, : len(basis.nodes)].sum(axis=1)
            blind = np.eye(self.rows) - np.outer(offset, offset) / (offset @ offset)
            self._matrix, self._y = blind @ self._matrix, blind @ self._y

    def residuals(self, universe: Universe) -> Array:
        signal = self._signal(universe)
        residuals = signal @ self._matrix[:, : signal.shape[1]].T
        residuals -= self._y
        return residuals

    def pulls(self, universe: Universe) -> Array:
        return self._rest + self._axes @ super().pulls(universe)
