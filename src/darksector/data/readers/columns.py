"""Which column of a table plays which role, and the measurements that follow."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...errors import InputError, choose
from ...numerics.arrays import Array
from . import COLUMNS, names
from .tables import Table


class Errors(NamedTuple):
    """Each is None where the table has none."""

    total: Array | None
    statistical: Array | None


class Columns:
    """Hands out a table's columns by role, and remembers each choice so that it can be shown."""

    def __init__(self, table: Table, options: Mapping[str, str]) -> None:
        self.table, self.options = table, options
        self.names = [names.plain(name) for name in table.header or ()]
        self._roles: dict[int, str] = {}
        # With no header: the redshift, the value and the error, in that order.
        self._unnamed = [] if table.header else [i for i in range(table.width) if table.is_numeric(i)]

    def refuse(self, problem: str) -> InputError:
        return InputError(f"{self.table.path}: {problem}")

    def notes(self) -> list[str]:
        unused = [self.table.title(i) for i in range(self.table.width) if i not in self._roles]
        shown = ", ".join(unused[:8]) + f" and {len(unused) - 8} more" * (len(unused) > 8)
        return [f"{self.table.title(i)}: {role}" for i, role in sorted(self._roles.items())] + [
            f"unused: {shown}"
        ] * bool(unused)

    def use(self, column: int, role: str) -> int:
        if self._roles.setdefault(column, role) != role:
            raise self.refuse(f"{self.table.title(column)} cannot be both the {self._roles[column]} and the {role}.")
        return column

    def _chosen(self, option: str) -> int | None:
        """The column that the user named, by its name or its number."""
        if (given := self.options.get(option)) is None:
            return None
        numbered = [str(i + 1) for i in range(self.table.width)]
        if names.plain(given) in self.names and given not in (self.table.header or ()):
            return self.names.index(names.plain(given))
        known = [*(self.table.header or ()), *numbered]
        return known.index(choose(given, known, f"column of {self.table.path}")) % self.table.width

    def find(self, role: str, option: str = "") -> int | None:
        if (chosen := self._chosen(option)) is not None:
            return chosen
        found = names.find(self.names, role)
        if len(found) > 1 and option:
            raise self.refuse(
                f"{' and '.join(map(self.table.title, found))} could each be the {option}. Add ,{option}=COLUMN."
            )
        return found[0] if found else None

    def _next_unnamed(self) -> int | None:
        taken = {*self._roles, *map(self._chosen, COLUMNS)}
        return next((column for column in self._unnamed if column not in taken), None)

    def need(self, option: str, description: str, *roles: str) -> int:
        """The first of the roles that has a column."""
        for column in (*(self.find(role, option) for role in roles), self._next_unnamed()):
            if column is not None:
                return self.use(column, description)
        listed = ", ".join(self.table.header or ())[:200]
        raise self.refuse(
            f"no column looks like the {description}{listed and f' among: {listed}'}. Add ,{option}=COLUMN."
        )

    def labels(self) -> int | None:
        """The column that says what each BAO row measures."""
        for column in range(self.table.width):
            if any(map(names.kind_of, set(self.table.texts(column)[:20]))):
                return column
        return None

    def probe(self) -> str:
        present = [
            probe for probe in ("hubble", "sn") if (i := self.find(probe)) is not None and self.table.is_numeric(i)
        ]
        if (
            self.labels() is not None
            or "kind" in self.options
            or any(self.find(kind) is not None for kind in names.KINDS)
        ):
            present.append("bao")
        if len(present) != 1:
            raise InputError(
                f"{self.table.path} does not say what it measures. Write hubble:PATH for H(z), sn:PATH for supernovae, "
                "or bao:PATH,kind=DH_over_rs (or another kind) for BAO."
            )
        return present[0]

    def measurement(self, column: int, stems: str, unit: str, blanks: bool = False) -> tuple[Array, Errors]:
        """The values in a column, and their errors, whose names may hold the column's or one of `stems`."""
        values, in_cells = self.table.numbers(column, blanks, unit)
        chosen = self._chosen("sigma")
        if chosen is None and in_cells.any():
            self._roles[column] += " and its error"
            return values, Errors(in_cells, in_cells)
        if chosen is None:
            chosen = self._next_unnamed()
        found = {("total", "both"): chosen} if chosen is not None else self._error_columns(column, stems)
        parts: dict[str, Array] = {}
        for part in ("total", "stat", "sys"):
            sides = [side for side in ("both", "up", "down") if (part, side) in found]
            if sides and sides[0] != "both" and len(sides) < 2:
                raise self.refuse(
                    f"{self.table.title(found[part, sides[0]])} has no partner. Add ,sigma=COLUMN to use it alone."
                )
            if sides:
                sides = ["both"] if "both" in sides else sides
                read = [self._error(found[part, side], part, side, blanks, unit, values) for side in sides]
                parts[part] = np.mean(read, axis=0)
        statistical = parts.get("stat", parts.get("total"))
        if "sys" in parts and statistical is not None and not {"total", "stat"} <= parts.keys():
            total = np.where(statistical < 0, statistical, np.hypot(statistical, parts["sys"]))
            return values, Errors(total, statistical)
        return values, Errors(parts.get("total", statistical), statistical)

    def _error(self, column: int, part: str, side: str, blanks: bool, unit: str, values: Array) -> Array:
        words = {"stat": "statistical ", "sys": "systematic ", "up": "upper ", "down": "lower "}
        self.use(column, f"{words.get(side, '')}{words.get(part, '')}error")
        relative = unit != "mag" and self.table.units.get(column) == "%"
        errors = self.table.numbers(column, blanks, "" if relative else unit)[0] * (np.abs(values) if relative else 1)
        return np.abs(errors) if side == "down" else errors

    def _error_columns(self, column: int, stems: str) -> dict[tuple[str, str], int]:
        """Errors that name their quantity, or failing that, plain ones. In a wide table those follow their value."""
        if not self.names:
            return {}
        values = sorted(i for kind in names.KINDS for i in names.find(self.names, kind))
        end = next((i for i in values if i > column), len(self.names))
        near = range(column, end) if len(values) > 1 else range(len(self.names))
        found: dict[tuple[str, str], int] = {}
        for pattern, among in ((f"{self.names[column] or stems}|{stems}", range(len(self.names))), ("", near)):
            fresh: dict[tuple[str, str], int] = {}
            for i in among:
                role = None if i in self._roles or i in values else names.error_role(self.names[i], pattern)
                if role and role not in found and fresh.setdefault(role, i) != i:
                    both = f"{self.table.title(fresh[role])} and {self.table.title(i)}"
                    raise self.refuse(f"{both} could each be the error. Add ,sigma=COLUMN.")
            found |= fresh
        return found
