"""Reconstruction by nodes: the heights of a free function are parameters, sampled with the rest."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..data.sets import Data
from ..errors import InputError, count
from ..likelihood.joint import highest_redshift
from ..limits import MAX_REDSHIFT
from ..physics.assumptions import DEFAULTS
from ..physics.models import OMEGA_M_PRIOR, Model
from ..physics.nodes import Function, Join, NodeCurve
from ..posterior.posterior import Posterior
from .base import Engine, Job
from .nested import sample

MAX_NODES = 20
HEIGHTS = {"w_dm": (-2.0, 2.0), "w_de": (-3.0, 1.0), "xi": (-2.0, 2.0)}


@dataclass(frozen=True)
class Nodes(Engine):
    """`nodes` is their number, to be spread evenly in z over the data, or their redshifts.

    `heights` is the range of their uniform prior. `length` is that of the Gaussian process that joins
    them; by default it is 4/3 of their spacing. `draws` is the effective number of draws to reach.
    """

    function: Function = "w_dm"
    nodes: int | tuple[float, ...] = 5
    join: Join = "gp"
    heights: tuple[float, float] | None = None
    length: float | None = None
    live: int = 100
    draws: int = 4000

    fits = ("omega_de",)
    citations: ClassVar[tuple[str, ...]] = ("Speagle2020", "Lewis2019")
    notes: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        count(self.nodes if isinstance(self.nodes, int) else len(self.nodes), "The number of nodes", 1, MAX_NODES)
        if isinstance(self.nodes, tuple) and not np.all(np.diff([-0.01, *self.nodes, MAX_REDSHIFT + 0.01]) >= 0.01):
            raise InputError(f"The redshifts of the nodes must rise, by 0.01 at least, from 0 to {MAX_REDSHIFT:g}.")
        if self.length is not None and not 0.01 <= self.length <= 100:
            raise InputError(f"length must lie between 0.01 and 100, not at {self.length:g}.")
        count(self.live, "live", 50, 10_000)
        count(self.draws, "draws", 100, 50_000)

    def for_mocks(self) -> Engine:
        return replace(self, draws=min(self.draws, 2000))

    def reach(self, data: Data) -> float:
        return max(highest_redshift(data), 0.05)

    def model(self, job: Job) -> Model:
        at = np.linspace(0, self.reach(job.data), self.nodes) if isinstance(self.nodes, int) else np.array(self.nodes)
        length = self.length or (4 / 3 * float(np.diff(at).mean()) if len(at) > 1 else 1.0)
        curve = NodeCurve(self.function, tuple(at.tolist()), self.join if len(at) > 1 else "bins", length)
        priors = {"omega_m": OMEGA_M_PRIOR} | dict.fromkeys(curve.names, self.heights or HEIGHTS[self.function])
        return Model("nodes", curve, priors, kinks=curve.kinks)

    def fit(self, job: Job) -> Posterior:
        model = self.model(job)
        where = ", ".join(f"{z:.3g}" for z in model.E.at)  # type: ignore[union-attr]
        return self.fit_model(model, job, f"{self.function} is free, with nodes at z = {where}.")

    def fit_model(self, model: Model, job: Job, *notes: str) -> Posterior:
        """Any model, on this recipe's likelihood. Assumptions fix those of its parameters that have no prior."""
        settled = {}
        for name in model.complete({}).keys() & DEFAULTS.keys() & job.assumed.keys() - model.priors.keys():
            settled[name], sigma = job.assumed[name]
            if sigma:
                raise InputError(f"{name} shapes the history of model {model.name}. Assume a number with no error.")
        return sample(model.fixing(**settled), job, self.live, self.draws, (*self.notes, *notes))
