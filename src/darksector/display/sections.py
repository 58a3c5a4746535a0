"""Sections and figures, and results that show themselves in a terminal or a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from .cells import Cell, Prose
from .tables import Table

if TYPE_CHECKING:
    import matplotlib.figure


class Section(NamedTuple):
    """A string in its body is a paragraph of our prose."""

    title: str
    body: Sequence[str | Table]


class Figure(NamedTuple):
    """A figure that is drawn only if it is to be written, as NAME.pdf and NAME.png."""

    name: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]


class Displayed(ABC):
    @abstractmethod
    def describe(self) -> list[Section]: ...

    def __repr__(self) -> str:
        return as_text(self.describe())

    def _repr_html_(self) -> str:
        return as_html(self.describe(), lambda cell: escape(str(cell)))


def as_text(sections: Iterable[Section]) -> str:
    """The writer for a terminal."""

    def text(section: Section) -> str:
        lines = [line for part in section.body for line in (_aligned(part) if isinstance(part, Table) else [part])]
        return "\n".join([section.title, *(f"  {line}".rstrip() for line in lines)])

    return "\n\n".join(map(text, sections))


def as_html(sections: Iterable[Section], typeset: Callable[[Cell], str]) -> str:
    """The writer for HTML. `typeset` turns one cell into HTML."""

    def html(part: str | Table) -> str:
        if isinstance(part, str):
            return f"<p>{typeset(Prose(part))}</p>"
        headings, *rows = part.shown()
        body = "".join(row_html(row, "td") for row in rows)
        return f"<table><thead>{row_html(headings, 'th')}</thead><tbody>{body}</tbody></table>"

    def row_html(cells: Sequence[Cell], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{typeset(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(f"<h3>{typeset(Prose(title))}</h3>{''.join(map(html, body))}" for title, body in sections)


def _aligned(table: Table) -> list[str]:
    """The first column is flush left, and the others flush right."""
    rows = [[str(cell) for cell in row] for row in table.shown()]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
