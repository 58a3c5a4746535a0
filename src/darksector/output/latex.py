"""The writer for LaTeX: tables to paste into a paper. They need no package."""

from collections.abc import Collection

from ..display.cells import Cell, Maths
from ..display.tables import Table
from .symbols import text_and_maths

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "±": r"$\pm$"}
    | {"<": "$<$", ">": "$>$", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def as_latex(cell: Cell, verbatim: Collection[str] = ()) -> str:
    """`verbatim` are a user's names, which stay text."""
    parts = text_and_maths(cell, verbatim)
    return "".join(f"${part.latex}$" if isinstance(part, Maths) else part.translate(ESCAPES) for part in parts)


def tabular(table: Table, verbatim: Collection[str] = ()) -> str:
    """An empty column is left out."""
    columns = [column for column in zip(*table.shown(), strict=True) if any(map(str, column[1:]))]
    lines = []
    for row in zip(*columns, strict=True):
        line = " & ".join(as_latex(cell, verbatim) for cell in row)
        has_stacked_errors = "^{+" in line
        lines.append(rf"{line} \\[3pt]" if has_stacked_errors else rf"{line} \\")
    headings, *rows = lines
    begin = rf"\begin{{tabular}}{{l{'c' * (len(columns) - 1)}}}"
    return "\n".join([begin, r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])
