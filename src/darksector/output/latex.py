"""A comparison's tables, to paste into a paper. They need no package."""

from collections.abc import Sequence

from ..physics.parameters import parameter
from ..studies.comparison import Comparison

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)
COLUMNS = (r"\chi^2_\mathrm{min}", r"\Delta\chi^2", r"\sigma", *(rf"\Delta\mathrm{{{c}IC}}" for c in "ABD"), r"\ln B")


def _math(text: str) -> str:
    return "$" + text.replace("±", r"\pm") + "$" if text else ""


def _tabular(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *rest = (" & ".join(row) + r" \\" for row in (header, *rows))
    lines = [rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}", r"\hline", first, r"\hline", *rest, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def evidence(result: Comparison) -> str:
    rows = [(name.translate(ESCAPES), *map(_math, cells)) for name, *cells in result.evidence_grid().rows]
    return _tabular(("Model", *map(_math, COLUMNS)), rows)


def parameters(result: Comparison) -> str:
    """A column for each model: medians with 68% errors, or limits."""
    marginals = [fit.marginals for fit in result.models.values()]
    rows = [
        (_math(parameter(name).label), *(one[name].latex() if name in one else "" for one in marginals))
        for name in dict.fromkeys(name for one in marginals for name in one)
    ]
    return _tabular(("Parameter", *(name.translate(ESCAPES) for name in result.models)), rows)
