"""The early universe: the CMB in compressed form, and nucleosynthesis."""

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.requirements import CMB, RECOMBINATION, Requirements
from ..cosmology.universe import Universe
from ..numerics.arrays import Array, vector
from ..numerics.covariance import covariance
from .base import DataSet, labels

LAST_SCATTERING = 1090.0  # the redshift that its rows are listed at


class Early(DataSet):
    """A Gaussian in some of theta_star, ombh2, ombch2 and omch2, which `kind` names row by row."""

    probe = "early"

    def __init__(
        self, kind: ArrayLike, value: ArrayLike, sigma: ArrayLike | None = None, *, cov: Array | None = None, name: str
    ) -> None:
        value = vector(value, "The value")
        z, noise = vector(np.full(len(value), LAST_SCATTERING), "z"), covariance(len(value), sigma, cov)
        super().__init__(name, z, value, noise, kind=labels(kind, "kind", len(value)))

    def _extent(self) -> str:
        return ", ".join(self.columns["kind"])

    @property
    def z_max(self) -> float:
        return 0.0

    @property
    def requires(self) -> Requirements:  # type: ignore[override]
        measures_matter = {"ombch2", "omch2"} & set(self.columns["kind"].tolist())
        return CMB if measures_matter else RECOMBINATION

    def predict(self, universe: Universe) -> Array:
        rows = np.empty((len(universe.E), len(self)))
        for row, kind in enumerate(self.columns["kind"].tolist()):
            rows[:, row : row + 1] = universe["ombch2"] - universe["ombh2"] if kind == "omch2" else universe[kind]
        return rows
