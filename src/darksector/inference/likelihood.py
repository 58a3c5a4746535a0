"""The likelihood of all the data together, for a batch of universes at a time."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..cosmology.grid import NODES, Grid
from ..cosmology.universe import Universe
from ..numerics.arrays import Array
from ..probes.base import Data, highest_redshift, requirements


class JointLikelihood:
    """chi^2 = |residuals|^2 + constant, for universes on `grid`. They are `kinked` if they have moving kinks."""

    def __init__(self, data: Data, grid: Grid, kinked: bool = False) -> None:
        self.data = data
        self.grid = grid
        self._terms = [one.term_on(grid.late, kinked) for one in data]
        self.constant = sum(term.constant for term in self._terms)
        self.memo: dict[Hashable, Any] = {}  # for work that every hypothesis shares

    def residuals(self, universe: Universe) -> Array:
        """Prediction minus measurement, whitened and compressed: (batch, rows)."""
        return np.concatenate([term.residuals(universe) for term in self._terms], axis=1)

    def pulls(self, universe: Universe) -> list[Array]:
        """For the first universe, the whitened residuals of each data set."""
        return [term.pulls(universe) for term in self._terms]


def grid_for(data: Data, size: int = NODES, breaks: tuple[float, ...] = ()) -> Grid:
    return Grid.covering(highest_redshift(data), requirements(data), size, breaks)
