"""How a data set lies beside LCDM and beside the fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..frozen import Frozen
from ..numerics.arrays import Array
from ..probes.base import DataSet

if TYPE_CHECKING:
    from astropy.table import Table

BINS, UNBINNED = 18, 60  # so many bins in z for each kind of row, in a set with more than so many rows
SOFT = 0.01  # bins are even in ln(z + SOFT)


@dataclass(frozen=True, eq=False)
class Residuals(Frozen):
    """The rows of a data set, or bins of them. `data` and `fit` are the measurement and the best fit, less LCDM's."""

    z: Array
    kind: Array
    value: Array
    sigma: Array
    data: Array
    fit: Array | None  # None under a recipe that fits converted values

    @classmethod
    def of(cls, one: DataSet, from_lcdm: Array, from_fit: Array | None) -> "Residuals":
        """From whitened residuals. Bins are fitted together, with the full covariance."""
        bins, white, cov = one.remembered("bins", lambda: _binned(one))
        weights, data = 1 / one.noise.variance, cov @ (from_lcdm @ white)
        means = (np.bincount(bins, weights * x) / np.bincount(bins, weights) for x in (np.log(one.z + SOFT), one.value))
        ln_z, value = means
        fit = None if from_fit is None else data - cov @ (from_fit @ white)
        first = np.unique(bins, return_index=True)[1]
        return cls(np.exp(ln_z) - SOFT, one.kinds[first], value, np.sqrt(np.diagonal(cov)), data, fit)

    def to_table(self) -> "Table":
        from astropy.table import Table

        return Table({name: column for name, column in vars(self).items() if column is not None})


def _binned(one: DataSet) -> tuple[Array, Array, Array]:
    """Each row's bin, the whitened matrix from bins to rows, and the covariance of the bins."""
    bins = np.arange(len(one))
    if len(one) > UNBINNED:
        x = np.log(one.z + SOFT)
        along_z = np.digitize(x, np.linspace(x.min(), x.max(), BINS + 1)[1:-1])
        bins = np.unique(along_z + BINS * np.unique(one.kinds, return_inverse=True)[1], return_inverse=True)[1]
    white = one.noise.whiten(np.eye(bins.max() + 1)[bins])
    return bins, white, np.linalg.inv(white.T @ white)
