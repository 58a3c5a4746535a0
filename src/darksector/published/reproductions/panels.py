"""The panels of a paper's figures, each with the numbers that it shows."""

from collections.abc import Callable, Mapping
from functools import partial
from math import ceil
from typing import Any, NamedTuple

from astropy.table import Table
from matplotlib.axes import Axes

from ... import plots
from ...display.sections import Figure
from ...drawing.style import literal, on_panels
from ...results.band import stacked
from ...results.posterior import Posterior
from ...studies.scans import Scan


class Panel(NamedTuple):
    draw: Callable[[Axes], object]
    numbers: Table


def band_panel(
    posterior: Posterior, name: str, z: Any, limits: tuple[float, float] | None = None, **assumed: Any
) -> Panel:
    band = posterior.band(name, z, **assumed)
    numbers = band.to_table(cov=False)
    if posterior.sampling:
        numbers["best_fit"] = posterior.weighted_draws(name, z, **assumed)[0]
    return Panel(lambda ax: plots.quantity(posterior, band, ax=ax, **assumed).set_ylim(limits), numbers)


def scan_panel(scan: Scan, whiskers: bool = False) -> Panel:
    return Panel(partial(plots.whiskers if whiskers else plots.deviations, scan), scan.to_table(at=whiskers))


def figure_of(name: str, caption: str, columns: int, titled: Mapping[str, Panel]) -> Figure:
    """Titled panels, filled row by row. A legend that says nothing new is left out."""

    def draw(axes: Any) -> None:
        explained: set[str] = set()
        for ax, (title, panel) in zip(axes.flat, titled.items(), strict=False):
            panel.draw(ax)
            ax.set_title(literal(title))
            if legend := ax.get_legend():
                entries = {text.get_text() for text in legend.get_texts()}
                legend.set_visible(not entries <= explained)
                explained |= entries
        for ax in axes.flat[len(titled) :]:
            ax.remove()

    return Figure(name, caption, on_panels(draw, ceil(len(titled) / columns), columns, squeeze=False))


def numbers_of(titled: Mapping[str, Panel]) -> Table:
    """All that the panels show, in one table. They may differ in their unit, so that is a column."""
    tables = {title: panel.numbers.copy() for title, panel in titled.items()}
    for table in tables.values():
        table["unit"] = str(table["value"].unit or "")
        for column in table.itercols():
            column.unit = None
    return stacked("panel", tables.items())
