"""A table whose values keep their types, so that every format is written from the numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import TYPE_CHECKING, Any, NamedTuple

from ..numerics.estimate import Estimate
from .cells import Cell, Joined, Maths, Prose, number, plus_minus, with_error

if TYPE_CHECKING:
    from astropy.table import Table as AstropyTable


class Column(NamedTuple):
    """
    Attributes
    ----------
    heading : str or cell, optional
        What a reader sees, where a string is our prose. With none, the column is only in files of numbers.
    key : str, optional
        Its name in ECSV and JSON. With none, the column is only for readers.
    spec : str
        The format of its numbers. With none, an Estimate is rounded to the second digit of its error.
    """

    heading: Cell | None
    key: str | None = None
    spec: str = ""


@dataclass(frozen=True)
class Table:
    """A value in `rows` is a cell, a number, an Estimate, or None for a blank.

    A table with a `name` is written to NAME.tex and, if any column has a key, to NAME.ecsv and to JSON.
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    name: str | None = None

    def shown(self) -> list[list[Cell]]:
        """The headings and then the rows, as a reader sees them."""
        places = [place for place, column in enumerate(self.columns) if column.heading is not None]
        headings = [_heading(self.columns[place]) for place in places]
        return [headings, *([_cell(row[place], self.columns[place].spec) for place in places] for row in self.rows)]

    def records(self) -> list[dict[str, Any]]:
        """Each row by the columns' keys. An Estimate has its error under KEY_error."""
        return [self._record(row) for row in self.rows]

    def to_astropy(self) -> "AstropyTable":
        from astropy.table import Table as AstropyTable

        return AstropyTable(rows=self.records())

    def _record(self, row: Sequence[Any]) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for column, value in zip(self.columns, row, strict=True):
            if column.key is None:
                continue
            if isinstance(value, Estimate):
                record |= {column.key: value.value, f"{column.key}_error": value.sigma}
            elif isinstance(value, Maths | Prose | Joined):
                record[column.key] = str(value)
            else:
                record[column.key] = nan if value is None else value
        return record


def _heading(column: Column) -> Cell:
    return Prose(column.heading) if isinstance(column.heading, str) else column.heading or ""


def _cell(value: Any, spec: str) -> Cell:
    if isinstance(value, Cell):
        return value
    if isinstance(value, Estimate):
        if not spec:
            return with_error(*value)
        return plus_minus(number(value.value, spec), number(value.sigma, spec.removeprefix("+")))
    if value is None or isnan(value):
        return ""
    return number(value, spec)
