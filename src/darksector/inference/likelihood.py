"""The likelihood of all the data together, for a batch of universes at a time."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..cosmology.grid import NODES, Grid
from ..cosmology.universe import Universe
from ..numerics.arrays import Array
from ..probes.base import Data, has_growth, is_early, reach


class Likelihood:
    """chi^2 = |residuals|^2 + constant, for universes on `grid`."""

    def __init__(self, data: Data, grid: Grid) -> None:
        self.data, self.grid = data, grid
        self._terms = [one.term_on(grid.late) for one in data]
        self.rows = sum(term.rows for term in self._terms)  # after compression
        self.constant = sum(term.constant for term in self._terms)
        self.memo: dict[Hashable, Any] = {}  # for work that every hypothesis shares

    def residuals(self, universe: Universe) -> Array:
        """Prediction minus measurement, whitened and compressed: (batch, rows)."""
        return np.concatenate([term.residuals(universe) for term in self._terms], axis=1)

    def pulls(self, universe: Universe) -> list[Array]:
        """For the first universe, the whitened residuals of each data set."""
        return [term.pulls(universe) for term in self._terms]


def grid_for(data: Data, size: int = NODES, breaks: tuple[float, ...] = ()) -> Grid:
    return Grid.covering(reach(data), is_early(data), size, breaks, has_growth(data))
