"""What the reproductions share: a report that is built up as the fits are made, and claims held against results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import darksector as ds

from ...display.cells import Cell, Joined, Maths, Prose, number, span
from ...display.sections import Figure, Section
from ...display.tables import Column, Table
from ...fitting.configuration import Provenance
from ...probes.base import Data
from ...studies.base import Study
from ...studies.comparison import Comparison
from ...studies.statistics import Deviation
from .panels import Panel, figure_of, numbers_of

QUICK = "This is a quick run, with less sampling than a full one: its numbers are noisier."


class Claim(NamedTuple):
    """A statement of the paper in our words, our number for it, and the range that we take its words to mean."""

    text: str
    ours: float
    low: float
    high: float

    @property
    def agrees(self) -> bool:
        return self.low <= self.ours <= self.high

    def row(self) -> tuple[Any, ...]:
        low = number(self.low, "g")
        read_as: Cell = Joined("above ", low) if self.high == np.inf else span(low, number(self.high, "g"))
        return Prose(self.text), read_as, self.ours, verdict(self.agrees)


def verdict(agrees: bool) -> str:
    return "agrees" if agrees else "differs"


def as_printed(digits: str) -> Maths:
    """A published number, with just the digits that it was printed with."""
    return Maths(digits, digits)


def column(heading: str, spec: str = "") -> Column:
    """In the tables of a reproduction, a column's key is its heading."""
    return Column(heading, heading, spec)


def peak(band: ds.Band, low: float = 0.0, high: float = np.inf) -> float:
    """The deviation of the largest size, with its sign, between two redshifts."""
    within = np.nan_to_num(band.deviation[(band.z >= low) & (band.z <= high)])
    return float(within[np.abs(within).argmax()])


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Study):
    findings: Sequence[str]
    assumed: Sequence[str]
    body: Sequence[str | Section | Figure]
    files: Mapping[str, Any]

    question = "Do the published results come out again?"

    @property
    def finding(self) -> str:
        return "\n".join(self.findings)

    @property
    def premises(self) -> Sequence[str]:
        return self.assumed

    def sections(self) -> list[Section]:
        return [part for part in self.body if isinstance(part, Section)]

    def figures(self) -> Iterator[Figure]:
        return (part for part in self.body if isinstance(part, Figure))

    def attachments(self) -> Mapping[str, Any]:
        return self.files

    def report(self) -> list[str | Section | Figure]:
        return list(self.body)

    def describe(self) -> list[Section]:
        """Its tables are too many for a terminal."""
        return [Section("Finding", self.findings)]


@dataclass
class Work:
    """A reproduction in progress."""

    runner: ds.Runner
    seed: int
    quick: bool
    findings: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)
    body: list[str | Section | Figure] = field(default_factory=list)
    files: dict[str, Any] = field(default_factory=dict)

    def finished(self) -> Reproduction:
        return Reproduction(
            findings=[QUICK, *self.findings] if self.quick else self.findings,
            assumed=list(dict.fromkeys(self.assumed)),
            body=self.body,
            files=self.files,
            provenance=Provenance(run_file={"seed": self.seed}, citations=tuple(self.citations)),
        )

    # Fitting.

    @property
    def mocks(self) -> int:
        return 200 if self.quick else 1000

    def keywords(self) -> dict[str, Any]:
        return {"seed": self.seed, "runner": self.runner}

    def load(self, names: str) -> Data:
        data = ds.load(*names.split())
        self.citations += [key for one in data for key in one.origin.citations]
        return data

    def fit(self, names: str, **options: Any) -> ds.Posterior:
        posterior = ds.reconstruct(self.load(names), **options, **self.keywords())
        if posterior.warnings:
            self.add(Section(f"A caution on the next fit of {names}", posterior.warnings))
        return posterior

    def compare(self, names: str, models: Any, **options: Any) -> Comparison:
        comparison = ds.compare(self.load(names), models, **options, **self.keywords())
        self.citations += comparison.provenance.citations
        return comparison

    # Reporting.

    def add(self, *parts: str | Section | Figure) -> None:
        """Add to the report. A string is a heading."""
        self.body += parts

    def figure(self, number: str, caption: str, columns: int, titled: Mapping[str, Panel]) -> None:
        """A figure of titled panels, and a table of all that they show. `number` is the paper's, or a word."""
        if number[-1].isdigit():
            caption = f"Figure {number}. {caption}"
        self.add(figure_of(f"figure_{number}", caption, columns, titled))
        self.files[f"figure_{number}.ecsv"] = numbers_of(titled)

    def claims(self, name: str, claims: Sequence[Claim]) -> str:
        """Show the claims, and say how many hold."""
        columns = [column("The paper finds"), column("read as"), column("ours", "z.2f"), column("verdict")]
        table = Table(columns, [claim.row() for claim in claims], f"claims_{name}")
        reading = "Most are made in words or in figures, so the ranges are our reading. A signed sigma is from LCDM."
        self.add(Section("The paper's statements beside our numbers", [table, reading]))
        return f"{sum(claim.agrees for claim in claims)} of {len(claims)}"

    def significance(
        self, quantity: str, cases: Mapping[str, tuple[str, dict[str, Any]]], drawn: Sequence[str]
    ) -> dict[str, Deviation]:
        """The local and global significance of each case: its data, and its options. Some are `drawn`."""
        tests: dict[str, Deviation] = {}
        for label, (names, options) in cases.items():
            result = ds.significance(self.load(names), quantity, mocks=self.mocks, **options, **self.keywords())
            tests[label] = result[quantity]
        columns = [
            column("analysis"),
            column("local sigma", ".1f"),
            column("at z", ".2f"),
            column("global p"),
            column("global sigma"),
        ]
        rows = [(Prose(label), test.local_sigma, test.z, *test.rank.cells()) for label, test in tests.items()]
        method = (
            f"The global p is the share of {self.mocks:,} LCDM mocks, analysed alike, that deviate as far at any z."
        )
        self.add(
            Section(f"The largest deviation of {quantity} from LCDM", [Table(columns, rows, "significance"), method])
        )
        for place, label in enumerate(drawn, 1):
            name = f"significance_{place}"
            self.add(tests[label].figure(name)._replace(caption=f"{quantity} among LCDM mocks: {label}."))
            self.files |= tests[label].attachments(name)
        return tests
