"""From a file of any format to a Table."""

import warnings
from collections.abc import Collection
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_ROWS, MAX_TABLE_BYTES
from .content import content, text
from .layout import Layout
from .tables import Table


def read_table(path: Path, named: Collection[str] = ()) -> Table:
    """`named` are column names that the user has mentioned, which help to find the header."""
    found = content(path, MAX_TABLE_BYTES)
    if found.startswith(b"SIMPLE  ="):
        return _described(path, BytesIO(found), "fits")
    lines = text(path, found).splitlines()
    if len(lines) > MAX_ROWS:
        raise InputError(f"{path} has {len(lines):,} lines; the limit is {MAX_ROWS:,}.")
    if lines and lines[0].startswith("# %ECSV"):
        return _described(path, lines, "ascii.ecsv")
    return Layout(path, lines, named).table()


def _described(path: Path, source: Any, format: str) -> Table:
    """A format that says what its columns are."""
    from astropy import table, units

    try:
        with warnings.catch_warnings(action="ignore"):
            read = table.Table.read(source, format=format)
            flat = [name for name in read.colnames if read[name].ndim == 1]
            columns = [np.ma.filled(np.ma.asarray(read[name]).astype(str), "").tolist() for name in flat]
            # FITS is strict about how a unit is spelled, and a redshift is a pure number.
            stated = {i: str(read[name].unit or "").removeprefix("redshift") for i, name in enumerate(flat)}
            carried = {i: units.Unit(unit, parse_strict="silent") for i, unit in stated.items() if unit}
    except Exception as error:  # Astropy raises a dozen kinds for a damaged file
        raise InputError(f"{path} is damaged or cut off: {str(error).partition(chr(10))[0][:200]}") from None
    if not columns or not columns[0]:
        raise InputError(f"{path} has no rows.")
    return Table(path, flat, [[cell.strip() for cell in row] for row in zip(*columns, strict=True)], None, [], carried)
