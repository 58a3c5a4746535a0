"""How often a pipeline's bands hold the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.loading import Sources, gather
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis
from ..execution import Arrays, Runner
from ..numerics.arrays import Array
from ..physics.models import Model, model
from ..physics.quantities import Quantity, QuantityLike
from ..posterior.band import COLUMNS
from .mocks import Always, Campaign, Mock, Universe
from .targets import identity, quantities_of, redshifts_of

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Displayed):
    """One quantity over many mocks. Each `_error` is a Monte Carlo error."""

    name: str
    z: Array
    truth: Array
    within68: Array
    within68_error: Array
    within95: Array
    within95_error: Array
    pull: Array  # the mean of (value - truth) / sigma
    pull_error: Array
    bias: Array  # the median of value - truth
    bias_error: Array
    width: Array  # the median sigma
    width_error: Array
    leaves95: float  # the share of mocks in which the truth is outside the 95% band at some redshift

    @classmethod
    def of(cls, name: str, z: Array, truth: Array, bands: Array) -> "Coverage":
        """`bands` is (mocks, the columns of a Band after z, redshifts)."""
        value, sigma, lo68, hi68, lo95, hi95 = bands.swapaxes(0, 1)
        exact = 1e-9 * np.abs(truth)  # E(0) is 1 and D_M(0) is 0 in every draw
        in68, in95 = ((low - exact <= truth) & (truth <= high + exact) for low, high in ((lo68, hi68), (lo95, hi95)))
        with np.errstate(all="ignore"):
            pull, bias = np.where(sigma > exact, (value - truth) / sigma, 0.0), value - truth
            columns = (*_mean(in68), *_mean(in95), *_mean(pull), *_median(bias), *_median(sigma))
        return cls(name, z, truth, *columns, float(np.mean(~in95.all(axis=1))))

    def columns(self) -> dict[str, Array]:
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}

    def to_table(self) -> "Table":
        from astropy.table import Table

        return Table(self.columns(), meta={"quantity": self.name, "leaves95": self.leaves95})

    def describe(self) -> list[Section]:
        rows = [
            (
                f"{self.z[i]:.3g}",
                f"{self.within68[i]:.1%} ± {100 * self.within68_error[i]:.1f}",
                f"{self.within95[i]:.1%} ± {100 * self.within95_error[i]:.1f}",
                f"{self.pull[i]:+z.2f} ± {self.pull_error[i]:.2f}",
                f"{self.bias[i]:+z.3g}",
                f"{self.width[i]:.3g}",
            )
            for i in range(len(self.z))
        ]
        grid = Grid(("z", "in 68% band", "in 95% band", "mean pull", "bias", "sigma"), rows)
        return [Section(self.name, [grid, f"The truth leaves the 95% band somewhere in {self.leaves95:.0%} of mocks."])]


def _mean(values: Array) -> tuple[Array, Array]:
    return values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))


def _median(values: Array) -> tuple[Array, Array]:
    """The median, and its error from the binomial scatter of its rank."""
    low, middle, high = np.quantile(values, 0.5 + np.array([-0.5, 0, 0.5]) / np.sqrt(len(values)), axis=0)
    return middle, (high - low) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Displayed):
    coverage: Mapping[str, Coverage]
    truth: str
    mocks: int

    def __getitem__(self, name: str) -> Coverage:
        return self.coverage[name]

    def describe(self) -> list[Section]:
        heading = Section("Calibration", [f"{self.mocks:,} mocks of {self.truth}; ± is the Monte Carlo error."])
        return [heading, *(section for one in self.coverage.values() for section in one.describe())]


def _bands(quantities: Sequence[Quantity], z: Array, mock: Mock) -> Arrays:
    bands = mock.analysis(mock.data, mock.seed).bands(quantities, z)
    return {"bands": np.array([[getattr(band, column) for column in COLUMNS[1:]] for band in bands])}


def calibrate(
    data: Sources,
    truth: str | Model = "lcdm",
    quantities: QuantityLike | Sequence[QuantityLike] | None = None,
    z: ArrayLike | None = None,
    mocks: int = 1000,
    seed: int = 0,
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Calibration:
    """Send mocks of `truth` through the pipeline that `options` describe, as they would for `reconstruct`."""
    analysis, truth = Analysis.of(**options), model(truth)
    truth.check({})
    job = analysis.job(gather(data), seed, runner)
    z = redshifts_of(job.data, z, [0, 0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.6, 1.9])
    if quantities is None:
        quantities = ["H" if job.scales.absolute else "E", "q", "w_dm", "Q"]
    wanted, universe = quantities_of(quantities), Universe.of(job, truth)
    with np.errstate(all="ignore"):
        truths = [one(truth.background(z), universe.true)[0] for one in wanted]
    campaign = Campaign(analysis, job, Always(universe), partial(_bands, wanted, z), mocks)
    bands = campaign.run(f"calibrate {identity(wanted, z, *truths, *universe.means)} {universe.true}")["bands"]
    coverage = {one.name: Coverage.of(one.name, z, truths[i], bands[:, i]) for i, one in enumerate(wanted)}
    return Calibration(coverage, str(truth), mocks)
