"""What all figures share. Those that darksector makes have one style; a user's own axes keep the user's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from ..cosmology.model_parameters import SYMBOLS
from ..cosmology.parameters import HUBBLE, PARAMETERS
from ..cosmology.quantities import QUANTITIES

if TYPE_CHECKING:  # Matplotlib is slow to import, so it waits until something is drawn
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN = (3.5, 2.7)  # inches: one column of a journal
# Safe for colour-blind readers.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#555555")
LCDM = r"$\Lambda$CDM"
DASHED: Any = {"color": "black", "linestyle": "--", "linewidth": 0.8}  # how LCDM is drawn
FROM_LCDM = rf"from {LCDM} [$\sigma$]"


def color_at(place: int) -> str:
    return COLORS[place % len(COLORS)]


def marker_at(place: int) -> str:
    return "os^Dv<>p"[place % len(COLORS)]


def journal() -> AbstractContextManager[None]:
    """The style of darksector's figures, for what you add to one yourself: `with plots.journal(): ...`."""
    from matplotlib import rc_context

    from .page import JOURNAL

    return rc_context(JOURNAL)


def panels(
    rows: int = 1, columns: int = 1, *, height: float | None = None, shown: bool = True, **grid: Any
) -> tuple[Figure, Any]:
    """A figure whose panels are each one column wide, and its axes, as from `pyplot.subplots`.

    `height` is that of the whole figure, in inches. Only a figure that may be `shown` is known to pyplot.
    """
    from .page import page

    width, usual_height = COLUMN
    if rows > 1:
        usual_height *= 0.85 * rows
    figure = page((width * columns, height or usual_height), shown)
    with journal():
        axes = figure.subplots(rows, columns, **grid)
    for ax in figure.axes:
        ax.locator_params(nbins=6)  # ticks that changed with the layout could push a label off the page
    return figure, axes


def on_panels(draw: Callable[[Any], object], rows: int = 1, columns: int = 1, **layout: Any) -> Callable[[], Figure]:
    """What makes a figure for a file: `draw` is given the axes of new `panels`."""

    def make() -> Figure:
        figure, axes = panels(rows, columns, shown=False, **layout)
        with journal():
            draw(axes)
        return figure

    return make


def _style_of(ax: Axes) -> AbstractContextManager[None]:
    from .page import Page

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
    if name in PARAMETERS:
        return _with_unit(f"${PARAMETERS[name].latex}$", PARAMETERS[name].unit)
    return f"${SYMBOLS[name]}$" if name in SYMBOLS else literal(name)


def shade_sigma_levels(ax: Axes) -> None:
    for level in (1, 2):
        ax.axhspan(-level, level, color="black", alpha=0.05, linewidth=0, zorder=0)
    ax.margins(x=0, y=0.2)


def legend(ax: Axes, **options: Any) -> None:
    """Of all that has a label, with any shading and then LCDM last."""
    from matplotlib.collections import PolyCollection

    labelled = zip(*ax.get_legend_handles_labels(), strict=True)
    entries = sorted(labelled, key=lambda entry: (entry[1] == LCDM, isinstance(entry[0], PolyCollection)))
    look = {"frameon": True, "framealpha": 0.8, "edgecolor": "none", "handlelength": 1.8, "labelspacing": 0.25}
    if entries:
        ax.legend(*zip(*entries, strict=True), **look | options)
