"""A quantity along redshift, with its uncertainty."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ..display import Displayed, Grid, Section
from ..frozen import Frozen, frozen
from ..numerics.arrays import Array

if TYPE_CHECKING:
    from astropy.table import Table

COLUMNS = ("z", "value", "sigma", "lo68", "hi68", "lo95", "hi95")
EXTRAS = ("lcdm", "deviation", "extrapolated", "pole", "undefined", "prior_share")
MOSTLY_PRIOR = 0.7  # the data then remove less than half of the variance
ROUNDING = 1e-6  # the width of a dimensionless band that a model fixes, such as w_dm in LCDM
MARKS = {
    "*": "outside the data",
    "!": "near a pole: a density crosses zero",
    "?": "undefined in some draws",
    "~": "mostly prior",
}


@dataclass(frozen=True, eq=False, repr=False)
class Band(Frozen, Displayed):
    """`value` is the median and `sigma` half the 68% interval.

    Under a published Gaussian-process recipe they are the plug-in value and the linearly propagated error.
    """

    name: str
    z: Array
    value: Array
    sigma: Array
    lo68: Array
    hi68: Array
    lo95: Array
    hi95: Array
    lcdm: Array  # the same quantity in LCDM fitted to the same data
    extrapolated: Array  # True outside the redshifts of the data
    pole: Array  # True where the density in the denominator is negative in at least 2.5% of the draws
    undefined: Array  # the share of the draws in which it is NaN; from 2.5%, so is the band
    prior_share: Array  # sigma over that under the prior; NaN where the posterior keeps no prior
    spread: Callable[[], Array]  # gives `cov`, which few callers need
    unit: str = ""
    assumed: Mapping[str, str] = field(default_factory=dict)
    simultaneous: bool = False  # whether its intervals hold the whole curve, and not each point
    edges: Array | None = None  # of the bins that it is averaged over; `z` is then their centres

    @cached_property
    def cov(self) -> Array:
        """Between redshifts. Its diagonal is sigma^2."""
        return frozen(self.spread())

    @property
    def mostly_prior(self) -> Array:
        return self.prior_share > MOSTLY_PRIOR

    @property
    def deviation(self) -> Array:
        """The distance from LCDM in sigma. It is local: `significance` accounts for looking along z."""
        exact = self.sigma <= np.where(np.isin(self.lcdm, (-1, 0, 1)), ROUNDING, 1e-10 * np.abs(self.value))
        with np.errstate(all="ignore"):
            return np.where(exact, 0.0, (self.value - self.lcdm) / self.sigma)

    @property
    def doubt(self) -> str:
        """Where there is no band and why, if anywhere."""
        if not (lost := np.isnan(self.value)).any():
            return ""
        where = f"z = {self.z[lost].min():.3g} to {self.z[lost].max():.3g}"
        return (
            f"{self.name} is NaN in up to {self.undefined.max():.0%} of the draws at {where}, so it has no band there."
        )

    @property
    def _assuming(self) -> str:
        return ", ".join(f"{name} = {text}" for name, text in self.assumed.items() if text != "fitted")

    @property
    def premises(self) -> list[str]:
        return [f"{self.name} assumes {self._assuming}."] if self._assuming else []

    @property
    def peak(self) -> int:
        """The row with the largest deviation, poles and extrapolation aside."""
        return int(np.nan_to_num(np.abs(self.deviation) * ~(self.pole | self.extrapolated), nan=-1).argmax())

    def to_table(self, cov: bool = True) -> "Table":
        """An Astropy table, with units. Its column `cov` holds a row of the covariance."""
        from astropy.table import Table

        table = Table(
            {name: getattr(self, name) for name in (*COLUMNS, *EXTRAS)},
            units=dict.fromkeys((*COLUMNS[1:], "lcdm"), self.unit or None),
            meta={"quantity": self.name, "assumed": dict(self.assumed), "simultaneous": self.simultaneous},
        )
        if self.edges is not None:
            table.add_columns([self.edges[:-1], self.edges[1:]], [1, 1], ["z_low", "z_high"])
        if cov:
            table["cov"] = self.cov
        return table

    def describe(self, rows: int = 11) -> list[Section]:
        shown = np.unique(
            np.linspace(0, len(self.z) - 1, rows if self.edges is None else len(self.z)).round().astype(int)
        )
        grid = Grid(
            ("z", "value", "sigma", "95% interval", "LCDM", "deviation", ""),
            [self._row(i) for i in shown],
        )
        title = f"{self.name} [{self.unit}]" if self.unit else self.name
        if self.edges is not None:
            title += ", averaged in bins"
        if self.simultaneous:
            title += ", with simultaneous intervals"
        if self._assuming:
            title += f", assuming {self._assuming}"
        key = "   ".join(
            f"{mark} {words}" for mark, words in MARKS.items() if any(mark in row[-1] for row in grid.rows)
        )
        return [Section(title, [grid, key] if key else [grid])]

    def place(self, i: int) -> str:
        return f"{self.z[i]:.3g}" if self.edges is None else f"{self.edges[i]:g} to {self.edges[i + 1]:g}"

    def _row(self, i: int) -> tuple[str, ...]:
        value, sigma, low, high, lcdm = (
            rounded(column[i], self.sigma[i]) for column in (self.value, self.sigma, self.lo95, self.hi95, self.lcdm)
        )
        marks = "".join(compress(MARKS, (self.extrapolated[i], self.pole[i], self.undefined[i], self.mostly_prior[i])))
        return self.place(i), value, sigma, f"{low} to {high}", lcdm, f"{self.deviation[i]:+z.1f}", marks


def stacked(column: str, tables: Iterable[tuple[str, "Table"]]) -> "Table":
    """Labelled tables as one, with the labels in a first `column`. Only metadata that all share are kept."""
    from astropy.table import vstack

    labelled = list(tables)
    shared = {
        key: value for key, value in labelled[0][1].meta.items() if all(t.meta.get(key) == value for _, t in labelled)
    }
    for label, table in labelled:
        table.add_column(label, name=column, index=0)
        table.meta = shared
    return vstack([table for _, table in labelled], metadata_conflicts="silent")


def in_bins(bands: Mapping[str, Band]) -> Grid:
    """Bands with the same bins, a column for each: medians with their 68% errors."""

    def cell(of: Band, i: int) -> str:
        return with_errors(of.value[i], of.hi68[i] - of.value[i], of.value[i] - of.lo68[i])

    first = next(iter(bands.values()))
    return Grid(
        ("z", *bands), [(first.place(i), *(cell(one, i) for one in bands.values())) for i in range(len(first.z))]
    )


def rounded(value: float, sigma: float) -> str:
    """A number to the second significant digit of its error."""
    if not (1e-9 < sigma < 1e7 and abs(value) < 1e9):
        return f"{value:z.4g}"
    return f"{value:z.{max(0, 1 - int(np.floor(np.log10(sigma))))}f}"


def with_error(value: float, sigma: float) -> str:
    return f"{rounded(value, sigma)} ± {rounded(sigma, sigma)}"


def with_errors(value: float, upper: float, lower: float) -> str:
    return "{} +{} -{}".format(*(rounded(number, min(upper, lower)) for number in (value, upper, lower)))
