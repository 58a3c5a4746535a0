"""Where a band is taken: at redshifts, or averaged over bins."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike

from ..cosmology.background import redshift_grid
from ..errors import InputError
from ..numerics.arrays import Array

POINTS = 16  # of the quadrature in a bin
MAX_BINS = 100


class RedshiftsOrBins(NamedTuple):
    """`z` is where the quantity is computed."""

    z: Array
    edges: Array | None = None

    @classmethod
    def bins(cls, edges: ArrayLike) -> "RedshiftsOrBins":
        edges = redshift_grid(edges)
        if not 1 < len(edges) <= MAX_BINS + 1 or np.any(np.diff(edges) <= 0):
            raise InputError(f"The edges of bins must rise, and there must be from 2 to {MAX_BINS + 1} of them.")
        return cls((edges[:-1, None] + np.outer(np.diff(edges), (leggauss(POINTS)[0] + 1) / 2)).ravel(), edges)

    @property
    def centres(self) -> Array:
        return self.z if self.edges is None else (self.edges[1:] + self.edges[:-1]) / 2

    def mean(self, values: Array) -> Array:
        """Along the last axis, from one for each of `z` to one for each row of the band."""
        return (
            values if self.edges is None else values.reshape(*values.shape[:-1], -1, POINTS) @ leggauss(POINTS)[1] / 2
        )

    def any(self, marks: Array) -> Array:
        return marks if self.edges is None else np.asarray(marks.reshape(-1, POINTS).any(axis=1))
