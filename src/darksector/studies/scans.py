"""One quantity, as one choice in the analysis is varied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.loading import Sources, gather, load
from ..data.sets import Data, fingerprint
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis
from ..errors import InputError, count
from ..execution import Arrays, Runner
from ..likelihood.joint import highest_redshift
from ..likelihood.scales import involved
from ..limits import MAX_SCAN
from ..numerics.arrays import Array
from ..physics.assumptions import DEFAULTS, SCALES
from ..physics.background import redshift_grid
from ..physics.quantities import Quantity, QuantityLike, quantity
from ..posterior.band import Band, stacked, with_error
from ..posterior.posterior import Posterior
from ..recipes.conversion import UNCALIBRATED
from .targets import identity

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Displayed):
    """For each of the `values` of `over`: the band along z, and the quantity at the one redshift `at`."""

    over: str
    values: Sequence[str]
    bands: Sequence[Band]
    at: Sequence[Band]
    notes: Sequence[str]

    def to_table(self, at: bool = False) -> "Table":
        """Every band, or with `at` every value at the one redshift."""
        return stacked(
            self.over, zip(self.values, (band.to_table() for band in (self.at if at else self.bands)), strict=True)
        )

    def describe(self) -> list[Section]:
        rows = []
        for value, band, point in zip(self.values, self.bands, self.at, strict=True):
            peak = np.nan_to_num(np.abs(band.deviation)).argmax()
            largest = f"{band.deviation[peak]:+z.1f}", f"{band.z[peak]:.2f}"
            rows.append((value, with_error(point.value[0], point.sigma[0]), f"{point.deviation[0]:+z.1f}", *largest))
        name, z = self.at[0].name, self.at[0].z[0]
        grid = Grid((self.over, f"{name}({z:g})", "deviation", "largest", "at z"), rows)
        return [Section(f"{name} over {self.over}", [grid, "Deviations are from LCDM, in local sigma.", *self.notes])]


@dataclass(frozen=True, repr=False)
class _Step:
    analysis: Analysis
    data: Data | None  # None for the data that the whole scan shares

    def __repr__(self) -> str:
        return f"{self.analysis} {self.data and fingerprint(self.data)}"


def _notes(posterior: Posterior) -> list[str]:
    published = [UNCALIBRATED] * (UNCALIBRATED in posterior.notes)
    return [*published, *(f"Warning: {text}" for text in posterior.warnings)]


def _band(of: Quantity, z: Array, shared: Data, seed: int, runner: Runner, step: _Step) -> Arrays:
    posterior = step.analysis(step.data or shared, seed, runner)
    band = posterior.band(of, z)
    words = {"assumed": list(band.assumed.values()), "notes": _notes(posterior)}
    columns = {name: column for name, column in vars(band).items() if isinstance(column, np.ndarray)}
    return columns | {name: np.array(texts, dtype=str) for name, texts in words.items()}


def _label(over: str, value: Any) -> str:
    if over == "data":
        return " ".join(one.name for one in value)
    return " ± ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in np.ravel(value).tolist())


def _reread(
    posterior: Posterior,
    over: str,
    values: list[Any],
    of: Quantity,
    z: ArrayLike | None,
    at: float,
    assumed: dict[str, Any],
) -> Scan:
    bands, points = ([posterior.band(of, grid, **assumed | {over: value}) for value in values] for grid in (z, at))
    return Scan(over, [_label(over, value) for value in values], bands, points, _notes(posterior))


def scan(
    data: Sources | Posterior,
    over: str,
    values: Iterable[Any],
    which: QuantityLike = "w_dm",
    z: ArrayLike | None = None,
    at: float = 0.0,
    seed: int = 0,
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Scan:
    """Repeat an analysis `over` a prior, an assumption, a setting or "data". Assumptions reuse one fit.

    Over "data", each value is one or more data sets, which are added to `data` (it may then be empty).
    Over an assumption, `data` may be a Posterior.
    """
    values, of, runner = list(values), quantity(which), runner or Runner()
    count(len(values), "The number of values to scan", 1, MAX_SCAN)
    if over in DEFAULTS and over not in of.assumes and options.get("method") != "nodes":
        raise InputError(f"{of.name} does not depend on {over}, so there is nothing to scan.")
    if isinstance(data, Posterior):
        return _reread(data, over, values, of, z, at, options)
    if over == "data":
        shared = load(data)
        values = [gather(value) for value in values]
        steps = [_Step(Analysis.of(**options), gather([*shared, *value])) for value in values]
    else:
        shared, analyses = gather(data), [Analysis.of(**options | {over: value}) for value in values]
        if over in DEFAULTS and not analyses[0].engine.fits:
            return _reread(analyses[0](shared, seed, runner), over, values, of, z, at, {})
        if over in SCALES and over not in involved(shared):
            raise InputError(f"None of these data depends on {over}, so there is nothing to scan.")
        steps = [_Step(analysis, None) for analysis in analyses]
    reach = min(highest_redshift(step.data or shared) for step in steps)
    z = np.append(redshift_grid(np.linspace(0, reach, 101) if z is None else z), redshift_grid(at)[0])

    task = partial(_band, of, z, shared, seed, Runner(checkpoint=runner.checkpoint))
    results = runner.map(task, steps, "fits", lambda: f"{identity([of], z)} {fingerprint(shared)} {seed}")
    notes = list(dict.fromkeys(note for result in results for note in result.pop("notes").tolist()))
    assumed = [dict(zip(of.assumes, result.pop("assumed").tolist(), strict=True)) for result in results]

    def cut(part: slice) -> list[Band]:
        return [
            Band(name=of.name, unit=of.unit, assumed=told, **{name: column[part] for name, column in result.items()})
            for result, told in zip(results, assumed, strict=True)
        ]

    return Scan(over, [_label(over, value) for value in values], cut(slice(-1)), cut(slice(-1, None)), notes)
