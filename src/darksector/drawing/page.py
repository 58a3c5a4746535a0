"""The figures that darksector makes itself."""

from typing import Any

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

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


class Page(Figure):
    """A figure in the style of a journal."""

    def draw(self, renderer: RendererBase) -> None:
        with mpl.rc_context(JOURNAL):  # ticks are made as they are drawn
            super().draw(renderer)


def page(size: tuple[float, float], shown: bool, layout: Any = "constrained") -> Figure:
    """`size` is in inches. Only a figure that may be `shown` is known to pyplot."""
    if not shown:
        return Page(size, 200, layout=layout)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, dpi=200, layout=layout, FigureClass=Page)
