"""What every method of fitting provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ..cosmology.free_expansion import FreeH
from ..cosmology.hypothesis import Hypothesis
from ..cosmology.priors import Priors
from ..probes.base import Data
from ..results.posterior import Posterior
from .job import Job
from .likelihood import grid_for


def free_H(data: Data) -> FreeH:
    """The hypothesis that H(z) is free over these data."""
    return FreeH(join=grid_for(data).late.edges[-1])


@dataclass(frozen=True)
class Engine(ABC):
    """Takes a Job to a Posterior. An engine's fields are its settings."""

    citations: ClassVar[tuple[str, ...]] = ()
    mocks_at_once: ClassVar[int] = 1  # in a piece of work

    @abstractmethod
    def fit(self, job: Job) -> Posterior: ...

    def hypothesis(self, data: Data) -> Hypothesis:
        return free_H(data)

    def chi2(self, job: Job) -> float:
        """At the best history, with normal priors counted."""
        return sum(summary.chi2 for summary in self.fit(job).data)

    def statistic(self, job: Job) -> float:
        """How much better than LCDM it does. Mocks rank this, so it need only be found in the same way each time."""
        return job.lcdm.chi2 - self.chi2(job)

    def cited(self) -> tuple[str, ...]:
        """The keys of what to cite for it, with these settings."""
        return self.citations

    def identity(self, priors: Priors) -> str:
        """Words that change with anything here that changes a fit under these priors."""
        return repr(self)

    def for_mocks(self) -> "Engine":
        """The same procedure, with any settings that only reduce sampling noise turned down."""
        return self

    # The papers' recipes override the rest.

    def rows(self, data: Data) -> Data:
        """The rows that this recipe uses."""
        return data

    def assumes(self, data: Data) -> Priors:
        """The priors and assumptions of this recipe unless it is told otherwise."""
        return {}

    def prepared(self, job: Job) -> Job:
        """The job as this recipe needs it. One that it cannot do is refused."""
        return job

    def acceptable(self, mock: Data) -> Data:
        """Mock data, adapted to this recipe."""
        return mock
