"""Data sets whose many rows sample one smooth function, and so can be compressed with no loss."""

from abc import abstractmethod
from typing import final

import numpy as np

from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.compression import Compression
from ..physics.priors import Value
from ..physics.universe import Universe
from .base import DataSet, Term


class Smooth(DataSet):
    """The forward model has two steps: a short `signal`, and a fixed linear map from that to the rows."""

    extra = 0  # numbers in the signal after its values at the nodes, which it may leave out when they do nothing
    floating = False  # whether the values have an arbitrary zero point of their own

    @abstractmethod
    def signal(self, universe: Universe) -> Array:
        """The smooth function at the nodes of the late basis."""

    def spread(self, basis: Basis, signal: Array) -> Array:
        return basis.evaluate(signal[:, : len(basis.nodes)], np.log1p(self.z))

    def baseline(self) -> Value:
        """What the rows would be with no signal."""
        return 0.0

    @final
    def predict(self, universe: Universe) -> Array:
        return self.baseline() + self.spread(universe.grid.late, self.signal(universe))

    def term(self, basis: Basis) -> Term:
        return CompressedTerm(self, basis)

    def residual(self, expected: Array) -> Array:
        residual = self.value - expected
        if not self.floating:
            return residual
        white, ones = self.noise.whiten(np.column_stack([residual, np.ones(len(self))])).T
        return residual - white @ ones / (ones @ ones)


class CompressedTerm(Term):
    def __init__(self, data: Smooth, basis: Basis) -> None:
        def compress() -> Compression:
            return Compression(data.spread(basis, np.eye(len(basis.nodes) + data.extra)).T, data.noise)

        self._signal, self._compression = data.signal, data.remembered(basis, compress)
        self._matrix = self._compression.matrix
        self._y, self._rest = self._compression.summarise(data.value - data.baseline())
        self.constant, self.rows = float(self._rest @ self._rest), len(self._y)
        if data.floating:  # project the zero point out
            offset = self._matrix[:, : len(basis.nodes)].sum(axis=1)
            blind = np.eye(self.rows) - np.outer(offset, offset) / (offset @ offset)
            self._matrix, self._y = blind @ self._matrix, blind @ self._y

    def residuals(self, universe: Universe) -> Array:
        signal = self._signal(universe)
        residuals = signal @ self._matrix[:, : signal.shape[1]].T
        residuals -= self._y
        return residuals

    def pulls(self, universe: Universe) -> Array:
        return self._rest + self._compression.axes @ super().pulls(universe)
