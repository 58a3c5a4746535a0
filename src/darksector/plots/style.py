"""What all figures share. Those that darksector makes have one style; a user's own axes keep the user's."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ..cosmology.parameters import PARAMETERS
from ..cosmology.quantities import HUBBLE, QUANTITIES

COLUMN = (3.5, 2.7)  # inches: one column of a journal
# Safe for colour-blind readers.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#555555")
LCDM = r"$\Lambda$CDM"
DASHED: Any = {"color": "black", "linestyle": "--", "linewidth": 0.8}  # how LCDM is drawn
JOURNAL: Any = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 10,
    "legend.fontsize": 8,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "savefig.dpi": "figure",
}


def color_at(place: int) -> str:
    return COLORS[place % len(COLORS)]


def marker_at(place: int) -> str:
    return "os^Dv<>p"[place % len(COLORS)]


def journal() -> AbstractContextManager[None]:
    """That style, for what you add to a figure yourself."""
    return mpl.rc_context(JOURNAL)


class Page(Figure):
    """A figure in that style."""

    def draw(self, renderer: RendererBase) -> None:
        with journal():  # ticks are made as they are drawn
            super().draw(renderer)


def page(size: tuple[float, float], shown: bool, layout: Any = "constrained") -> Figure:
    """Only a figure that may be `shown` is known to pyplot."""
    if not shown:
        return Page(size, 200, layout=layout)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, dpi=200, layout=layout, FigureClass=Page)


def panels(rows: int = 1, columns: int = 1, *, shown: bool = True, **grid: Any) -> tuple[Figure, Any]:
    """A figure whose panels are each one column wide, and its axes, as from `pyplot.subplots`."""
    figure = page((COLUMN[0] * columns, COLUMN[1] * (0.85 * rows if rows > 1 else 1)), shown)
    with journal():
        axes = figure.subplots(rows, columns, **grid)
    for ax in figure.axes:
        ax.locator_params(nbins=6)  # ticks that changed with the layout could push a label off the page
    return figure, axes


def _style_of(ax: Axes) -> AbstractContextManager[None]:
    return journal() if isinstance(ax.figure, Page) else nullcontext()


@contextmanager
def drawing(ax: Axes | None) -> Iterator[Axes]:
    """These axes, or new ones, with their style in force."""
    with _style_of(ax := ax or panels()[1]):
        yield ax


@contextmanager
def drawing_on(axes: Sequence[Axes] | None, rows: int, columns: int, **grid: Any) -> Iterator[list[Axes]]:
    """The same, for a plot of several panels."""
    listed = np.ravel(panels(rows, columns, **grid)[1] if axes is None else np.array(axes)).tolist()
    with _style_of(listed[0]):
        yield listed


def literal(text: str) -> str:
    """A user's words, safe from being read as mathematics or hidden from a legend."""
    escaped = text.replace("$", r"\$").replace(" >= ", " \N{GREATER-THAN OR EQUAL TO} ")
    escaped = escaped.replace(" <= ", " \N{LESS-THAN OR EQUAL TO} ")
    return f" {escaped}" if text.startswith("_") else escaped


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
    """Of all that has a label, with any shading and then LCDM last."""
    labelled = zip(*ax.get_legend_handles_labels(), strict=True)
    entries = sorted(labelled, key=lambda entry: (entry[1] == LCDM, isinstance(entry[0], PolyCollection)))
    look = {"frameon": True, "framealpha": 0.8, "edgecolor": "none", "handlelength": 1.8, "labelspacing": 0.25}
    if entries:
        ax.legend(*zip(*entries, strict=True), **look | options)
