"""One quantity, as one choice in the analysis is varied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.loading import Sources, gather
from ..data.sets import Data, fingerprint
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis
from ..errors import InputError, count
from ..execution import Arrays, Runner
from ..likelihood.joint import highest_redshift
from ..limits import MAX_SCAN
from ..numerics.arrays import Array
from ..physics.assumptions import DEFAULTS, SCALES
from ..physics.background import redshift_grid
from ..physics.quantities import Quantity, QuantityLike, quantity
from ..posterior.band import Band, with_error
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

    def to_table(self) -> "Table":
        from astropy.table import vstack

        tables = [band.to_table() for band in self.bands]
        for table, value in zip(tables, self.values, strict=True):
            table.add_column(value, name=self.over, index=0)
            table.meta["assumed"].pop(self.over, None)
        return vstack(tables, metadata_conflicts="silent")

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
    """One fit, and each set of assumptions under which to read it."""

    analysis: Analysis
    data: Data | None  # None for the data that the whole scan shares
    readings: Sequence[dict[str, Any]]

    def __repr__(self) -> str:
        return f"{self.analysis} {self.data and fingerprint(self.data)} {self.readings}"


def _bands(of: Quantity, z: Array, shared: Data, seed: int, runner: Runner | None, step: _Step) -> Arrays:
    posterior = step.analysis(step.data or shared, seed, runner)
    bands = [posterior.band(of, z, **assumed) for assumed in step.readings]
    names = [name for name, column in vars(bands[0]).items() if isinstance(column, np.ndarray)]
    return {name: np.array([getattr(band, name) for band in bands]) for name in names} | {
        "assumed": np.array([list(band.assumed.values()) for band in bands], dtype=str),
        "notes": np.array([*posterior.notes[:1], *(f"Warning: {text}" for text in posterior.warnings)], dtype=str),
    }


def _label(over: str, value: Any) -> str:
    if over == "data":
        return " ".join(one.name for one in value)
    return " ± ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in np.ravel(value).tolist())


def scan(
    data: Sources,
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
    """
    values, of, runner = list(values), quantity(which), runner or Runner()
    count(len(values), "The number of values to scan", 1, MAX_SCAN)
    if over == "data":
        shared = () if isinstance(data, list | tuple) and not data else gather(data)
        values = [gather(value) for value in values]
        steps = [_Step(Analysis.of(**options), gather([*shared, *value]), [{}]) for value in values]
    else:
        shared, analyses = gather(data), [Analysis.of(**options | {over: value}) for value in values]
        if over in DEFAULTS and not analyses[0].engine.fits:
            steps = [_Step(Analysis.of(**options), None, [{over: value} for value in values])]
        else:
            steps = [_Step(analysis, None, [{}]) for analysis in analyses]
        job = analyses[0].job(shared, seed)
        unused = over not in job.scales.involved if over in SCALES else over not in of.assumes and len(steps) == 1
        if over in (*SCALES, *DEFAULTS) and unused:
            raise InputError(f"{of.name} from these data does not depend on {over}, so there is nothing to scan.")
    reach = min(highest_redshift(step.data or shared) for step in steps)
    z = np.append(redshift_grid(np.linspace(0, reach, 101) if z is None else z), redshift_grid(at)[0])

    if len(steps) == 1:  # the engine itself may then use the workers
        results = [_bands(of, z, shared, seed, runner, steps[0])]
    else:
        task = partial(_bands, of, z, shared, seed, Runner(checkpoint=runner.checkpoint))
        results = runner.map(task, steps, "fits", lambda: f"{identity([of], z)} {fingerprint(shared)} {seed}")

    def cut(part: slice) -> list[Band]:
        return [
            Band(
                name=of.name,
                unit=of.unit,
                assumed=dict(zip(of.assumes, assumed.tolist(), strict=True)),
                **{name: column[i, part] for name, column in result.items() if name not in ("assumed", "notes")},
            )
            for result in results
            for i, assumed in enumerate(result["assumed"])
        ]

    notes = list(dict.fromkeys(note for result in results for note in result["notes"].tolist()))
    return Scan(over, [_label(over, value) for value in values], cut(slice(-1)), cut(slice(-1, None)), notes)
