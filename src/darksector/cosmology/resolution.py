"""Making a grid finer where the histories on it need that."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .grid import Grid

TOLERANCE = 1e-6  # of the interpolation of E, relative
NARROWEST = 1e-6  # panel: a jump is then located well enough
SMALL_PANEL = 16  # nodes in each panel of a basis that had to be cut

Expansion = Callable[[Grid], Array]  # E for some histories


def _cut(basis: Basis, panels: Array, pieces: int, size: int) -> Basis:
    edges = np.array(basis.edges)
    inner = np.linspace(edges[:-1][panels], edges[1:][panels], pieces + 1)[1:-1]
    return Basis(tuple(np.union1d(edges, inner).tolist()), size)


@lru_cache(maxsize=16)
def finer(grid: Grid) -> Grid:
    """Every panel cut in four."""
    late, tail = (one and _cut(one, np.arange(len(one.edges) - 1), 4, one.size) for one in (grid.late, grid.tail))
    return Grid(late or grid.late, tail, grid.required)


def refined(grid: Grid, expansion: Expansion, tolerance: float = TOLERANCE) -> Grid:
    """The grid with each panel cut in four where interpolation misses E; with no such panel, the grid itself."""
    fine = finer(grid)
    coarse = np.split(expansion(grid), [len(grid.late.nodes)], axis=1)
    exact = np.split(expansion(fine), [len(fine.late.nodes)], axis=1)

    def improved(basis: Basis, check: Basis, coarse: Array, exact: Array) -> Basis:
        with np.errstate(all="ignore"):
            error = np.abs(basis.evaluate(np.log(coarse), check.nodes) - np.log(exact))
        missed = (error > tolerance).reshape(len(exact), len(basis.edges) - 1, -1).any(axis=(0, 2))
        missed &= np.diff(basis.edges) > NARROWEST
        return _cut(basis, missed, 4, SMALL_PANEL if missed.all() else basis.size) if missed.any() else basis

    tail = grid.tail and fine.tail and improved(grid.tail, fine.tail, coarse[1], exact[1])
    return Grid(improved(grid.late, fine.late, coarse[0], exact[0]), tail, grid.required)


def resolved(grid: Grid, expansion: Expansion, most: int = 3000, tolerance: float = TOLERANCE) -> Grid:
    """`refined` until nothing changes, or until the next grid would have more than the `most` nodes."""
    while (better := refined(grid, expansion, tolerance)) != grid and len(better.x) <= most:
        grid = better
    return grid
