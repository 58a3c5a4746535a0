"""What a posterior remembers of its data and of its sampler."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Measured:
    """A data set without its covariance: enough to list, draw and cite it."""

    name: str
    probe: str
    z: Array
    value: Array
    sigma: Array
    kind: Array | None  # of each BAO row
    chi2: float  # at the best history
    citations: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Sampling:
    """The outcome of nested sampling. The first draw of its posterior, with no weight, is the best fit."""

    ln_evidence: float
    ln_evidence_error: float
    ranges: Mapping[str, tuple[float, float] | None]  # of each sampled parameter; None for a Gaussian prior
    chi2: Array  # of each draw
    dead: Array  # the nested run's points: the sampled parameters, ln L, and ln L at birth

    @property
    def chi2_min(self) -> float:
        return float(self.chi2[0])
