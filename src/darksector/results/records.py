"""What a posterior remembers of its data and of its sampler."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..cosmology.curves import Curves
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..probes.base import with_cuts
from .residuals import Residuals
from .storage import saved


@saved
@dataclass(frozen=True, eq=False)
class Measured(Frozen):
    """A data set or a normal prior, without its covariance: enough to list, draw and cite it."""

    name: str
    probe: str
    z: Array
    value: Array
    sigma: Array
    kind: Array | None  # of each row, where they differ
    chi2: float  # at the best history
    citations: tuple[str, ...]
    cuts: tuple[str, ...] = ()
    residuals: Residuals | None = None

    @property
    def label(self) -> str:
        return with_cuts(self.name, self.cuts)


@saved
@dataclass(frozen=True, eq=False)
class Unfitted(Frozen):
    """Draws from the prior, beside which a band is seen to be narrow or not."""

    history: Curves
    parameters: Mapping[str, Array]


@saved
@dataclass(frozen=True, eq=False)
class Sampling(Frozen):
    """What a fit with proper priors adds. The first draw of its posterior, with no weight, is the best fit."""

    ln_evidence: float
    ln_evidence_error: float
    ranges: Mapping[str, tuple[float, float] | None]  # of each sampled parameter; None for a Gaussian prior
    chi2: Array  # of each draw
    dead: Array | None = None  # a nested run's points: the sampled parameters, ln L, and ln L at birth
    freedom: float | None = None  # the number of fitted parameters; for a free function, the effective number
    offsets: int = 0  # how many of those were solved for, and are at their best in `chi2`
    fixed: tuple[str, ...] = ()  # the parameters that the user or the recipe fixed
    pulls: Array | None = None  # the whitened residuals of the best fit
    holds_lcdm: bool = False  # whether LCDM is a regular point inside the priors, as Wilks's theorem needs
    by_amplitude: Mapping[str, float] = field(default_factory=dict)  # ln Z under other widths of a function's prior

    @property
    def chi2_min(self) -> float:
        return float(self.chi2[0])
