"""The nodes of arXiv:2505.09470."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ...cosmology.nodes import Axis
from ...cosmology.priors import Normal, Priors
from ...errors import InputError
from ...inference.base import Job
from ...inference.nodes import Nodes
from ...numerics.covariance import WithModes
from ...probes.base import Data, DataSet
from ...probes.hubble import Hubble
from ...probes.supernovae import Supernovae
from ...results.posterior import Posterior
from .conversion import UNCALIBRATED, transverse_only


@dataclass(frozen=True)
class DmEosNodes(Nodes):
    """arXiv:2505.09470, section III.2. `hubble_offset`, in km/s/Mpc, is an error shared by all chronometers."""

    nodes: int | tuple[float, ...] | None = 5
    axis: Axis | None = "z"
    heights: tuple[float, float] | None = (-5.0, 5.0)
    hubble_offset: float = 3.0
    sampler: Literal["auto", "nested"] = field(default="nested", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.hubble_offset <= 1000:
            raise InputError(f"hubble_offset must lie between 0 and 1000 km/s/Mpc, not at {self.hubble_offset:g}.")

    def reach(self, data: Data) -> float:
        return 3.0

    def assumes(self, data: Data) -> Priors:
        """All of the matter evolves with w_DM, and r_d is fixed."""
        return {"omega_b": Normal(0.0)} | ({"r_d": Normal(149.3)} if any("r_d" in one.needs for one in data) else {})

    def rows(self, data: Data) -> Data:
        return transverse_only(data)

    def as_fitted(self, data: DataSet) -> DataSet:
        if isinstance(data, Hubble):
            return data.replacing(noise=WithModes(data.noise, np.full((len(data), 1), self.hubble_offset)))
        return data.replacing(columns={"z_hel": data.z}) if isinstance(data, Supernovae) else data

    def notes(self, job: Job) -> list[str]:
        return [UNCALIBRATED, *super().notes(job)]

    def _as_fitted(self, job: Job) -> Job:
        return replace(job, data=tuple(map(self.as_fitted, job.data)))

    def chi2(self, job: Job) -> float:
        return super().chi2(self._as_fitted(job))

    def statistic(self, job: Job) -> float:
        fitted = self._as_fitted(job)
        return fitted.lcdm.chi2 - super().chi2(fitted) if self.model else super().statistic(fitted)

    def fit(self, job: Job) -> Posterior:
        return super().fit(self._as_fitted(job))
