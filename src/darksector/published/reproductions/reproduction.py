"""What both reproductions share: fits that resume, figures with their numbers, and claims held against results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Table
from matplotlib.axes import Axes

import darksector as ds

from ... import plots
from ...display import Grid, Section, Study
from ...inference.sampling import Sampled
from ...output import products
from ...output.folder import Folder
from ...plots.style import literal
from ...results.band import stacked
from ...studies.comparison import Comparison
from ...studies.scans import Scan

Panel = Callable[[Axes], Table]  # draws itself, and returns its numbers


class Claim(NamedTuple):
    """A statement of the paper in our words, our number for it, and the range that we take its words to mean."""

    text: str
    ours: float
    low: float
    high: float

    @property
    def agrees(self) -> bool:
        return self.low <= self.ours <= self.high

    def row(self) -> tuple[str, ...]:
        limits = f"above {self.low:g}" if self.high == np.inf else f"{self.low:g} to {self.high:g}"
        return self.text, limits, f"{self.ours:z.2f}", verdict(self.agrees)


def verdict(agrees: bool) -> str:
    return "agrees" if agrees else "differs"


def peak(band: ds.Band, low: float = 0.0, high: float = np.inf) -> float:
    """The deviation of the largest size, with its sign, between two redshifts."""
    within = np.nan_to_num(band.deviation[(band.z >= low) & (band.z <= high)])
    return float(within[np.abs(within).argmax()])


def band_panel(
    posterior: ds.Posterior, name: str, z: Any, limits: tuple[float, float] | None = None, **assumed: Any
) -> Panel:
    def draw(ax: Axes) -> Table:
        posterior.plot(name, z, ax, **assumed).set_ylim(limits)
        table = posterior.band(name, z, **assumed).to_table(cov=False)
        if posterior.sampling:
            table["best_fit"] = posterior.weighted_draws(name, z, **assumed)[0]
        return table

    return draw


def scan_panel(scan: Scan, whiskers: bool = False) -> Panel:
    def draw(ax: Axes) -> Table:
        (plots.whiskers if whiskers else plots.deviations)(scan, ax)
        return scan.to_table(at=whiskers)

    return draw


@dataclass(repr=False)
class Reproduction(Study):
    folder: Folder
    runner: ds.Runner
    seed: int
    quick: bool
    citations: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)

    question = "Do the published results come out again?"

    @property
    def finding(self) -> str:
        quick = "This is a quick run, with less sampling than a full one: its numbers are noisier."
        return "\n".join([quick, *self.findings] if self.quick else self.findings)

    @property
    def premises(self) -> list[str]:
        return list(dict.fromkeys(self.assumed))

    def tables(self) -> list[Section]:
        """They are in the report alone, among its figures."""
        return []

    @property
    def mocks(self) -> int:
        return 200 if self.quick else 1000

    def keywords(self) -> dict[str, Any]:
        return {"seed": self.seed, "runner": self.runner}

    def load(self, names: str) -> Any:
        data = ds.load(*names.split())
        self.citations += [key for one in data for key in one.origin.citations]
        return data

    def fit(self, names: str, **options: Any) -> ds.Posterior:
        posterior = ds.reconstruct(self.load(names), **options, **self.keywords())
        if posterior.warnings:
            self.folder.tell(Section(f"A caution on the next fit of {names}", posterior.warnings))
        return posterior

    def compare(self, names: str, models: Any, **options: Any) -> Comparison:
        self.citations += Sampled.citations
        return ds.compare(self.load(names), models, **options, **self.keywords())

    def figure(self, number: str, caption: str, columns: int, titled: Mapping[str, Panel]) -> None:
        """A figure of titled panels, filled row by row, and a table of all that they show."""
        tables = []

        def plot(ax: Any) -> None:
            keyed = set[str]()
            for one, (title, draw) in zip(ax.flat, titled.items(), strict=False):
                tables.append((title, draw(one)))
                one.set_title(literal(title))
                if (key := one.get_legend()) and (entries := {text.get_text() for text in key.get_texts()}):
                    key.set_visible(not entries <= keyed)  # once is enough
                    keyed |= entries
            for one in ax.flat[len(titled) :]:
                one.remove()

        caption = f"Figure {number}. {caption}" if number[-1].isdigit() else caption
        products.draw(
            self.folder, f"figure_{number}", caption, plot, -(-len(titled) // columns), columns, squeeze=False
        )
        for _, table in tables:
            table["unit"] = str(table["value"].unit or "")  # panels may differ in it
            for column in table.itercols():
                column.unit = None
        self.folder.table(f"figure_{number}", stacked("panel", tables))

    def table(self, name: str, title: str, grid: Grid, *remarks: str) -> None:
        self.folder.table(name, Table(rows=grid.rows, names=grid.header))
        self.folder.latex(name, grid)
        self.folder.tell(Section(title, [grid, *remarks]))

    def claims(self, name: str, claims: Sequence[Claim]) -> str:
        """Show the claims, and say how many hold."""
        grid = Grid(("The paper finds", "read as", "ours", "verdict"), [claim.row() for claim in claims])
        reading = "Most are made in words or in figures, so the ranges are our reading. A signed sigma is from LCDM."
        self.table(f"claims_{name}", "The paper's statements beside our numbers", grid, reading)
        return f"{sum(claim.agrees for claim in claims)} of {len(claims)}"

    def significance(
        self, quantity: str, cases: Mapping[str, tuple[str, dict[str, Any]]], shown: Sequence[str]
    ) -> dict[str, Any]:
        """The local and global significance of each case: its data, and its pipeline."""
        shared = {"mocks": self.mocks, **self.keywords()}
        tests = {
            label: ds.significance(self.load(names), quantity, **options, **shared)[quantity]
            for label, (names, options) in cases.items()
        }
        rows = [(label, f"{t.local_sigma:.1f}", f"{t.z:.2f}", *t.rank.words()) for label, t in tests.items()]
        grid = Grid(("analysis", "local sigma", "at z", "global p", "global sigma"), rows)
        method = (
            f"The global p is the share of {self.mocks:,} LCDM mocks, analysed alike, that deviate as far at any z."
        )
        self.table("significance", f"The largest deviation of {quantity} from LCDM", grid, method)
        for number, label in enumerate(shown, 1):
            products.deviation(
                self.folder, f"significance_{number}", tests[label], f"{quantity} among LCDM mocks: {label}."
            )
        return tests
