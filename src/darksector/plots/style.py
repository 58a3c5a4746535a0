"""What all figures share."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..physics.parameters import PARAMETERS
from ..physics.quantities import HUBBLE, QUANTITIES

COLUMN = (3.5, 2.7)  # inches: one column of a journal
COLORS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6a3d9a",
    "#555555",
)  # safe for colour-blind readers

JOURNAL: Any = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 10,
    "legend.fontsize": 8,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "text.usetex": False,
    "pdf.fonttype": 3,
    "savefig.dpi": 200,
}


def journal() -> AbstractContextManager[None]:
    """The style of the figures that commands write. A user's own axes keep the user's style."""
    return mpl.rc_context(JOURNAL)


def panels(rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    """A figure outside pyplot, and its axes as an array of that shape."""
    figure = Figure(
        figsize=(COLUMN[0] * columns, COLUMN[1] * (rows if rows == 1 else 0.85 * rows)), layout="constrained"
    )
    return figure, figure.subplots(rows, columns, squeeze=False)


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(5.5, 3.8), layout="constrained")[1]
    ax.tick_params(direction="in", top=True, right=True)
    return ax


def literal(text: str) -> str:
    """A user's words, safe from being read as mathematics or hidden from a legend."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def symbol(name: str) -> str:
    return QUANTITIES[name].label if name in QUANTITIES else literal(name)


def _with_unit(label: str, unit: str) -> str:
    shown = r"km s$^{-1}$ Mpc$^{-1}$" if unit == HUBBLE else unit
    return f"{label} [{shown}]" if unit else label


def axis_label(name: str, unit: str) -> str:
    return _with_unit(symbol(name), unit)


def parameter_label(name: str) -> str:
    return _with_unit(f"${PARAMETERS[name].label}$", PARAMETERS[name].unit) if name in PARAMETERS else literal(name)


def legend(ax: Axes, **options: Any) -> None:
    ax.legend(
        **{"frameon": True, "framealpha": 0.75, "edgecolor": "none", "handlelength": 1.6, "labelspacing": 0.25}
        | options
    )
