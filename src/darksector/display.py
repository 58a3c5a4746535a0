"""What a result says of itself, written once and shown as text, in a notebook or in a report."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Section(NamedTuple):
    title: str
    body: Sequence[str | Grid]


def _aligned(grid: Grid) -> str:
    rows = [grid.header, *grid.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def _section_text(section: Section) -> str:
    parts = (_aligned(part) if isinstance(part, Grid) else f"  {part}" for part in section.body)
    return "\n".join([section.title, *parts])


def _table(grid: Grid) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in grid.rows)
    return f"<table><thead>{row(grid.header, 'th')}</thead><tbody>{body}</tbody></table>"


def as_html(sections: Iterable[Section]) -> str:
    return "\n".join(
        f"<h3>{escape(title)}</h3>" + "".join(_table(p) if isinstance(p, Grid) else f"<p>{escape(p)}</p>" for p in body)
        for title, body in sections
    )


class Displayed(ABC):
    @abstractmethod
    def describe(self) -> list[Section]: ...

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self.describe())


def as_text(result: Displayed) -> str:
    return "\n\n".join(map(_section_text, result.describe()))
