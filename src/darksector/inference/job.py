"""One fit to make."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from ..cosmology.builtin import MODELS
from ..cosmology.grid import Grid
from ..cosmology.priors import Priors
from ..execution import Runner
from ..probes.base import Data
from .best_fit import LCDMFit, gaussian_evidence
from .likelihood import JointLikelihood, grid_for
from .whitened import Whitened


@dataclass(frozen=True, eq=False)
class Job:
    """`priors` are the recipe's, overridden by the user's. They are by key, and include what quantities assume."""

    data: Data
    priors: Priors
    seed: int
    runner: Runner
    mock: bool = False  # whether the result is only to be measured, and needs no residuals or prior samples

    fits_as_measured: ClassVar[bool] = True  # False under a recipe that converts the data first

    @cached_property
    def likelihood(self) -> JointLikelihood:
        """On the usual grid for these data."""
        return JointLikelihood(self.data, grid_for(self.data))

    def likelihood_on(self, grid: Grid, kinked: bool = False) -> JointLikelihood:
        if grid == self.likelihood.grid and not kinked:
            return self.likelihood
        return JointLikelihood(self.data, grid, kinked)

    @cached_property
    def lcdm(self) -> LCDMFit:
        """LCDM's best fit to these data. It measures omega_de, so any assumption on that is left out."""
        return LCDMFit(self.likelihood, {key: prior for key, prior in self.priors.items() if key != "omega_de"})

    def lcdm_evidence(self) -> float:
        """LCDM's ln Z under proper priors, in the Gaussian approximation."""
        whitened = Whitened(self.likelihood, MODELS["lcdm"], self.priors)
        return gaussian_evidence(whitened, whitened.start_near(self.lcdm.best)[None])

    def detached(self) -> "Job":
        """This job without its runner, so that it can be sent to a worker."""
        return replace(self, runner=Runner())
