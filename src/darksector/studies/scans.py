"""One quantity, as one choice in the analysis is varied."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from ..cosmology.background import redshift_grid
from ..cosmology.parameters import ASSUMED
from ..cosmology.priors import Uniform
from ..cosmology.quantities import Quantity, QuantityLike, quantity
from ..data.loading import Sources, gather, load
from ..display import Grid, Section, Study
from ..errors import InputError, count
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..limits import MAX_SCAN
from ..numerics.arrays import Array
from ..probes.base import Data, fingerprint, reach
from ..published.recipes.conversion import UNCALIBRATED
from ..results.band import Band, stacked, with_error
from ..results.places import Places
from ..results.posterior import Posterior
from .targets import identity

if TYPE_CHECKING:
    from astropy.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Study):
    """For each of the `values` of `over`: the band along z, and the quantity at the one redshift `at`."""

    over: str
    values: Sequence[str]
    bands: Sequence[Band]
    at: Sequence[Band]
    notes: Sequence[str]

    question = "How much does the result depend on one choice?"

    def to_table(self, at: bool = False) -> "Table":
        """Every band, or with `at` every value at the one redshift."""
        return stacked(
            self.over,
            zip(self.values, (band.to_table(cov=False) for band in (self.at if at else self.bands)), strict=True),
        )

    @property
    def finding(self) -> str:
        value, sigma = np.array([(one.value[0], one.sigma[0]) for one in self.at]).T
        low, high, first = int(np.argmin(value)), int(np.argmax(value)), self.at[0]
        ends = (f"{with_error(value[i], sigma[i])} with {self.over} = {self.values[i]}" for i in (low, high))
        spread = f", a change of {np.ptp(value) / np.median(sigma):.1f} times its usual error" if sigma.all() else ""
        return f"{first.name} at z = {first.z[0]:g} goes from {' to '.join(ends)}{spread}."

    @property
    def premises(self) -> list[str]:
        assumed = [f"{key} = {text}" for key, text in self.at[0].assumed.items() if key != self.over]
        return [*([f"{self.at[0].name} assumes {', '.join(assumed)}."] if assumed else []), *self.notes]

    def tables(self) -> list[Section]:
        rows = []
        for value, band, point in zip(self.values, self.bands, self.at, strict=True):
            largest = f"{band.deviation[band.peak]:+z.1f}", f"{band.z[band.peak]:.2f}"
            rows.append((value, with_error(point.value[0], point.sigma[0]), f"{point.deviation[0]:+z.1f}", *largest))
        name, z = self.at[0].name, self.at[0].z[0]
        grid = Grid((self.over, f"{name}({z:g})", "deviation", "largest", "at z"), rows)
        return [
            Section(f"{name} over {self.over}", [grid, "Deviations are from LCDM, in local sigma.", *self.premises])
        ]


@dataclass(frozen=True, repr=False)
class _Step:
    analysis: Analysis
    data: Data | None  # None for the data that the whole scan shares

    def __repr__(self) -> str:
        return f"{self.analysis.identity()} {self.data and fingerprint(self.data)}"


def _notes(recipe: str, doubts: Iterable[str]) -> list[str]:
    return [*([] if recipe == "calibrated" else [UNCALIBRATED]), *(f"Warning: {text}" for text in doubts)]


def _bands(of: Quantity, grids: Sequence[Array], shared: Data, seed: int, runner: Runner, step: _Step) -> Arrays:
    """The columns of a band on each grid, end to end."""
    posterior = step.analysis(step.data or shared, seed, runner)
    bands = [posterior.quiet_bands([of], Places(z))[0] for z in grids]
    doubts = [*posterior.warnings, *filter(None, (band.doubt for band in bands))]
    words = {"assumed": list(bands[0].assumed.items()), "doubts": doubts}
    names = [name for name, column in vars(bands[0]).items() if isinstance(column, np.ndarray)]
    columns = {name: np.concatenate([getattr(band, name) for band in bands]) for name in names}
    columns["cov"] = block_diag(*(band.cov for band in bands))
    return columns | {name: np.array(texts, dtype=str) for name, texts in words.items()}


def _label(over: str, value: Any) -> str:
    if isinstance(value, Uniform):
        return str(value)
    if over == "data":
        return " ".join(one.label for one in value)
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
    notes = _notes(posterior.settings["recipe"], posterior.warnings)
    return Scan(over, [_label(over, value) for value in values], bands, points, notes)


def scan(
    data: Sources | Posterior,
    over: str,
    values: Iterable[Any],
    which: QuantityLike = "w_dm",
    z: ArrayLike | None = None,
    at: float = 0.0,
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Scan:
    """Repeat an analysis `over` a prior, an assumption, a setting or "data". Assumptions reuse one fit.

    Over "data", each value is one or more data sets, which are added to `data` (it may then be empty).
    Over an assumption, `data` may be a Posterior.
    """
    values, of, runner = list(values), quantity(which), Runner.of(runner)
    count(len(values), "The number of values to scan", 1, MAX_SCAN)
    matters = over in of.assumes or (over == "omega_de" and "omega_m" in of.assumes)
    nothing = InputError(f"{of.name} does not depend on {over}, so there is nothing to scan.")
    if isinstance(data, Posterior):
        if over in ASSUMED and not matters:
            raise nothing
        return _reread(data, over, values, of, z, at, options)
    if over == "data":
        shared = load(data)
        values = [gather(value) for value in values]
        steps = [_Step(Analysis.of(**options), gather([*shared, *value])) for value in values]
        for name, reason in steps[0].analysis.refusals(steps[0].data or ()).items():
            if all(name in step.analysis.refusals(step.data or ()) for step in steps):
                raise InputError(reason)
        steps = [_Step(step.analysis.concerning(step.data or ()), step.data) for step in steps]
    else:
        shared, steps = gather(data), [_Step(Analysis.of(**options | {over: value}), None) for value in values]
        if over in (refused := steps[0].analysis.refusals(shared)):
            raise InputError(f"There is nothing to scan. {refused[over]}")
        if over in ASSUMED and over not in steps[0].analysis.parameters(shared):
            if not matters:
                raise nothing
            warn((posterior := steps[0].analysis(shared, seed, runner)).warnings)
            return _reread(posterior, over, values, of, z, at, {})
    highest = min(reach(step.data or shared) for step in steps)
    grids = redshift_grid(np.linspace(0, highest, 101) if z is None else z), redshift_grid(at)[:1]

    def key() -> str:
        return f"{[identity([of], grid) for grid in grids]} {fingerprint(shared)} {seed}"

    results = runner.map(
        partial(_bands, of, grids, shared, seed, Runner(checkpoint=runner.checkpoint)), steps, "fits", key
    )
    doubts = dict.fromkeys(text for result in results for text in result.pop("doubts").tolist())
    notes = list(dict.fromkeys(note for step in steps for note in _notes(step.analysis.recipe, doubts)))
    assumed = [dict(result.pop("assumed").tolist()) for result in results]
    covariances = [result.pop("cov") for result in results]
    warn(doubts)

    def band(result: Arrays, cov: Array, told: dict[str, str], part: slice) -> Band:
        columns: dict[str, Any] = {name: column[part] for name, column in result.items()}
        return Band(of.name, **columns, spread=cov[part, part].copy, unit=of.unit, assumed=told)

    def cut(part: slice) -> list[Band]:
        return [band(*one, part) for one in zip(results, covariances, assumed, strict=True)]

    return Scan(over, [_label(over, value) for value in values], cut(slice(-1)), cut(slice(-1, None)), notes)
