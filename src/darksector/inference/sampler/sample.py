"""What the sampler gives back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.weights import effective_size, resample

REPLICAS = 4  # independent runs, whose evidences must agree
LARGEST_ERROR = 0.1  # of ln Z, in a sample that has converged

Report = Callable[[float], None]  # is told the share of the work that is done


class Unreachable(Exception):
    """The posterior is so small a part of the prior that the sampler cannot get there."""


class Sample(NamedTuple):
    """Weighted draws of the whitened parameters, and the evidence. `failure` says why it has not converged, if so."""

    u: Array
    weights: Array
    ln_evidence: float
    error: float
    failure: str = ""

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    def thinned(self, size: int, rng: np.random.Generator) -> "Sample":
        """No more draws than `size`, with whole numbers for weights."""
        chosen, counts = np.unique(resample(self.weights, size, rng), return_counts=True)
        return self._replace(u=self.u[chosen], weights=counts.astype(float))
