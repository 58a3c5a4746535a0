"""The nodes of arXiv:2505.09470."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.sets import Data, DataSet, Hubble, Supernovae
from ..engines.base import Job
from ..engines.nodes import Nodes
from ..errors import InputError
from ..likelihood.scales import involved
from ..numerics.covariance import WithModes
from ..physics.assumptions import Assumption, Assumptions
from ..physics.models import Model
from ..posterior.posterior import Posterior
from .conversion import UNCALIBRATED, transverse_only


@dataclass(frozen=True)
class DmEosNodes(Nodes):
    """arXiv:2505.09470, section III.2. `hubble_offset`, in km/s/Mpc, is an error shared by all chronometers."""

    heights: tuple[float, float] | None = (-5.0, 5.0)
    hubble_offset: float = 3.0

    notes = (UNCALIBRATED,)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.hubble_offset <= 1000:
            raise InputError(f"hubble_offset must lie between 0 and 1000 km/s/Mpc, not at {self.hubble_offset:g}.")

    def reach(self, data: Data) -> float:
        return 3.0

    def assumes(self, data: Data) -> Assumptions:
        """All of the matter evolves with w_DM, and r_d is fixed."""
        return {"omega_b": Assumption(0.0)} | ({"r_d": Assumption(149.3)} if "r_d" in involved(data) else {})

    def rows(self, data: Data) -> Data:
        return transverse_only(data)

    def as_fitted(self, data: DataSet) -> DataSet:
        if isinstance(data, Hubble):
            return data.replacing(noise=WithModes(data.noise, np.full((len(data), 1), self.hubble_offset)), _memo={})
        return data.replacing(columns={"z_hel": data.z}) if isinstance(data, Supernovae) else data

    def fit_model(self, model: Model, job: Job, *notes: str) -> Posterior:
        return super().fit_model(model, replace(job, data=tuple(map(self.as_fitted, job.data))), *notes)
