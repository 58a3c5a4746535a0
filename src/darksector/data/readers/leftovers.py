"""No column that could change the answer is passed over: it is used, or the user is asked."""

import re
from itertools import pairwise

import numpy as np

from ...numerics.arrays import Array
from . import names
from .columns import Columns


def _is_our_error(found: Columns, column: int, used: Array) -> bool:
    """Whether it is named like an error, and is neither another column's nor a part that the total includes."""
    subject = names.subject_of_error(found.names[column])
    if subject is None or re.search("raw|vpec|lens|diag|bias", subject):
        return False
    size = np.nanmedian(found.table.numbers(column, blanks=True)[0])
    if "stat" in found.names[column] and size < 1.05 * np.median(used):  # every error includes the statistical one
        return False
    others = {name for i, name in enumerate(found.names) if i not in found.values and name}
    return not any(
        name in subject or (subject and name.startswith(subject))
        for name in others
        if len(name) > 1 or name == subject[:1]
    )


def refuse_leftovers(found: Columns, probe: str, used: Array | None) -> None:
    """`used` are the errors that were taken from the table, unless a matrix replaces them."""
    table, ignored = found.table, found.ignored()
    left = [
        column for column in found.unused() if column not in ignored and set(table.texts(column)) - {"", "0", "0.0"}
    ]
    for column in left if found.names else ():
        name, texts = found.names[column], table.texts(column)
        skip = f"add ,ignore={column + 1} to pass it over"
        if used is not None and table.is_numeric(column) and _is_our_error(found, column, used):
            raise found.refuse(
                f"{table.title(column)} looks like an error, and is not used. Name the errors with ,sigma=COLUMN "
                f"or, to add them in quadrature, ,sigma=COLUMN+COLUMN; or {skip}."
            )
        if probe in ("bao", "growth") and "fid" in name and "r_d_fid" not in found.options:
            option = "r_d_fid=MPC" if probe == "bao" else "omega_m_fid=COLUMN"
            raise found.refuse(
                f"{table.title(column)} looks like a fiducial value. Add ,{option} to use it, or {skip}."
            )
        if probe != "sn" and names.find([name], "kind") and len(set(texts)) > 1:
            usual = max(set(texts), key=texts.count)
            row = next(row for row, text in enumerate(texts) if text != usual)
            raise table.error(
                row, f"{table.title(column)} says that row {row + 1} is of another type. Remove it, or {skip}."
            )
    unnamed = [] if found.names else [column for column in left if table.is_numeric(column)]
    if len(unnamed) >= 2 and len(found.values) == 1:
        sizes = [np.nanmedian(table.numbers(column, blanks=True)[0]) for column in (*found.values, *unnamed)]
        if any(0 < z < 20 and 0.4 < size / sizes[0] < 2.5 and probe != "growth" for z, size in pairwise(sizes[1:])):
            raise found.refuse(
                f"from {table.title(unnamed[0])} on, it looks like a second table beside the first. Put its rows "
                f"below the first's, or add ,ignore={'+'.join(str(column + 1) for column in unnamed)}."
            )
    if unnamed and probe == "growth":
        raise found.refuse(
            f"{table.title(unnamed[0])} may be a fiducial Omega_m. Add ,omega_m_fid={unnamed[0] + 1} to use it, "
            f"or ,ignore={unnamed[0] + 1}."
        )
