"""Triangle plots, through GetDist."""

from __future__ import annotations

import contextlib
import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from ..errors import InputError, choose
from ..physics.parameters import parameter
from .style import COLORS, literal

if TYPE_CHECKING:
    from ..posterior.posterior import Posterior


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """GetDist prints and logs as it goes."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(before)


def triangle(posteriors: Posterior | Mapping[str, Posterior], parameters: Sequence[str] | None = None) -> Figure:
    """One posterior, or several by label, overlaid. By default it shows the sampled parameters they all have."""
    from getdist import MCSamples, plots

    labelled = dict(posteriors) if isinstance(posteriors, Mapping) else {"": posteriors}
    varied = [[name for name, draws in one.parameters.items() if np.ptp(draws) > 0] for one in labelled.values()]
    common = [name for name in varied[0] if all(name in names for names in varied)]
    first = next(iter(labelled.values())).sampling
    sampled = [name for name in common if first is None or name in first.ranges]
    names = sampled if parameters is None else [choose(name, common, "parameter") for name in parameters]
    if not names:
        raise InputError("These posteriors have no fitted parameter in common. Use method nodes, or compare.")
    with _quiet():
        samples = [
            MCSamples(
                samples=np.column_stack([one.parameters[name] for name in names]),
                weights=one.weights,
                names=names,
                labels=[parameter(name).label for name in names],
                ranges={n: limits for n, limits in (one.sampling.ranges if one.sampling else {}).items() if limits},
                sampler="nested",
            )
            for one in labelled.values()
        ]
        plotter = plots.get_subplot_plotter(width_inch=min(9.0, 2 + 1.2 * len(names)))
        plotter.settings.figure_legend_frame = False
        labels = [literal(label) for label in labelled] if len(labelled) > 1 else []
        colors = list(COLORS[: len(samples)])
        plotter.triangle_plot(samples, names, filled=True, legend_labels=labels, contour_colors=colors)
    figure: Figure = plotter.fig
    return figure
