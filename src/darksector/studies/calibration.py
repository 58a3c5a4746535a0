"""How often a pipeline's bands hold the truth."""

import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.background import redshift_grid
from ..cosmology.builtin import model
from ..cosmology.models import Model
from ..cosmology.quantities import OF_FUNCTION, Quantity, QuantityLike
from ..data.loading import Sources, gather
from ..display import Displayed, Grid, Section, Study
from ..errors import InputError
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..probes.base import has_growth, reach
from ..results.band import COLUMNS
from ..results.ensembles import summary
from ..results.places import Places
from .mocks import Campaign, Mock, Truth
from .targets import identity, quantities_of

HEADER = ("in 68% band", "in 95% band", "mean pull", "bias", "sigma")
REDSHIFTS = (0, 0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.6, 1.9)

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Frozen, Displayed):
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
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # the campaign reports NaN
            pull, bias = np.where(sigma <= exact, 0.0, (value - truth) / sigma), value - truth
            columns = (*_mean(in68), *_mean(in95), *_mean(pull), *_median(bias), *_median(sigma))
        return cls(name, z, truth, *columns, float(np.mean(~in95.all(axis=1))))

    def columns(self) -> dict[str, Array]:
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}

    def to_table(self) -> "Table":
        from astropy.table import Table

        return Table(self.columns(), meta={"quantity": self.name, "leaves95": self.leaves95})

    def cells(self, i: int) -> tuple[str, ...]:
        return (
            f"{self.within68[i]:.1%} ± {100 * self.within68_error[i]:.1f}",
            f"{self.within95[i]:.1%} ± {100 * self.within95_error[i]:.1f}",
            f"{self.pull[i]:+z.2f} ± {self.pull_error[i]:.2f}",
            f"{self.bias[i]:+z.3g}",
            f"{self.width[i]:.3g}",
        )

    def describe(self) -> list[Section]:
        grid = Grid(("z", *HEADER), [(f"{z:.3g}", *self.cells(i)) for i, z in enumerate(self.z)])
        return [Section(self.name, [grid, f"The truth leaves the 95% band somewhere in {self.leaves95:.0%} of mocks."])]


def _mean(values: Array) -> tuple[Array, Array]:
    return np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1) / np.sqrt(len(values))


def _median(values: Array) -> tuple[Array, Array]:
    """The median, and its error from the binomial scatter of its rank."""
    low, middle, high = np.nanquantile(values, 0.5 + np.array([-0.5, 0, 0.5]) / np.sqrt(len(values)), axis=0)
    return middle, (high - low) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Frozen, Study):
    coverage: Mapping[str, Coverage]
    parameters: Mapping[str, Coverage]  # the fitted ones that the truth has; each has one row
    truth: str
    mocks: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    question = "Do the bands hold the truth as often as they say?"

    def __getitem__(self, name: str) -> Coverage:
        return {**self.parameters, **self.coverage}[name]

    @property
    def finding(self) -> str:
        said = [f"These are {self.mocks:,} mocks of {self.truth}."]
        for level, nominal in ((68, 0.6827), (95, 0.95)):
            share, name, z = min(
                (held, one.name, z)
                for one in self.coverage.values()
                for held, z in zip(getattr(one, f"within{level}"), one.z, strict=True)
            )
            short = share < nominal - 3 * np.sqrt(nominal * (1 - nominal) / self.mocks)
            said.append(
                f"The {level}% bands hold the truth at least {share:.0%} of the time ({name} at z = {z:.2g}), "
                f"which is {'too seldom' if short else 'enough, for this number of mocks'}."
            )
        return " ".join(said)

    @property
    def premises(self) -> list[str]:
        return ["The mocks have the redshifts and the covariances of the data.", *self.notes]

    def tables(self) -> list[Section]:
        heading = [f"{self.mocks:,} mocks of {self.truth}; ± is the Monte Carlo error.", *self.notes]
        sections = [Section("Calibration", [*heading, *(f"Warning: {text}" for text in self.warnings)])]
        if rows := [(name, *one.cells(0)) for name, one in self.parameters.items()]:
            sections.append(Section("Parameters", [Grid(("parameter", *HEADER), rows)]))
        return [*sections, *(section for one in self.coverage.values() for section in one.describe())]


def _bands(
    quantities: Sequence[Quantity], places: Places, simultaneous: bool, names: Sequence[str], mock: Mock
) -> Arrays:
    """The columns of each band, and of each parameter's interval: NaN for one that is not measured."""
    posterior = mock.fit()
    bands = [
        [getattr(band, column) for column in COLUMNS[1:]]
        for band in mock.bands(posterior, quantities, places, simultaneous)
    ]
    intervals, measured = np.full((len(COLUMNS) - 1, len(names)), np.nan), np.isin(names, list(posterior.estimates))
    if measured.any():
        draws = np.column_stack([posterior.parameters[name] for name in compress(names, measured)])
        intervals[:, measured] = summary(draws, posterior.weights)
    return {"bands": np.array(bands), "parameters": intervals}


def calibrate(
    data: Sources,
    truth: str | Model = "lcdm",
    quantities: QuantityLike | Sequence[QuantityLike] | None = None,
    z: ArrayLike | None = None,
    mocks: int = 1000,
    seed: int = 0,
    *,
    bins: ArrayLike | None = None,
    simultaneous: bool = False,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Calibration:
    """Send mocks of `truth` through the pipeline that `options` describe, as they would for `reconstruct`.

    The bands may be `simultaneous`, and may be averages between the edges `bins` in place of values at `z`.
    """
    analysis, truth = Analysis.of(**options), model(truth)
    job = analysis.job(gather(data), seed, runner)
    if z is not None and bins is not None:
        raise InputError("Give redshifts or bins, not both.")
    z = redshift_grid([at for at in REDSHIFTS if at <= reach(job.data)] if z is None else z)
    places = Places(z) if bins is None else Places.bins(bins)
    if quantities is None:
        free = {OF_FUNCTION[analysis.settings.get("function", "H")]} - {"H", "w_dm"}
        quantities = ["H" if job.lcdm.space.absolute or "H0" in job.priors else "E", "q", *free, "w_dm", "Q"]
        quantities += ["fsigma8"] if has_growth(job.data) else []
    wanted, universe = quantities_of(quantities), Truth.of(job.data, truth)
    with np.errstate(all="ignore"):
        bg, true = universe.universe.curves().background(places.z), universe.assumptions(job.priors)
        truths, z = [places.mean(one(bg, true)[0]) for one in wanted], places.centres
    for one, values in zip(wanted, truths, strict=True):
        if np.isnan(values).any():
            raise InputError(
                f"{one.name} is NaN in the true universe at z = {z[np.isnan(values)][0]:g}. Leave that out."
            )
    names = list(universe.values)
    campaign = Campaign(analysis, job, universe, partial(_bands, wanted, places, simultaneous, names), mocks)
    found = campaign.run(lambda: f"{identity(wanted, places.z)} {simultaneous}")
    bands, intervals = found.arrays["bands"], found.arrays["parameters"]
    coverage = {one.name: Coverage.of(one.name, z, truths[i], bands[:, i]) for i, one in enumerate(wanted)}
    parameters = {
        name: Coverage.of(name, np.zeros(1), np.array([true[name]]), intervals[..., [i]])
        for i, name in enumerate(names)
        if not np.isnan(intervals[..., i]).all()
    }
    warn(found.warnings)
    notes = (*campaign.premises(wanted), *found.notes)
    return Calibration(coverage, parameters, str(truth), mocks, notes, found.warnings)
