"""Legends that show a band as a band, whoever asks for the legend."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerBase
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..errors import InputError
from .style import color_at

FILL = {68: 0.3, 95: 0.16}
OUTLINE = {68: "-", 95: "--"}
THIN = 0.55
Levels = int | Sequence[int] | None


class Look(NamedTuple):
    """How one of the results on some axes is drawn."""

    color: Any
    levels: Sequence[int]
    filled: bool

    @classmethod
    def next_on(cls, ax: Axes, color: Any, levels: Levels, fill: bool | None) -> "Look":
        """Each takes the next colour. The first band is filled, and the rest are outlined, by default at 68%."""
        earlier = [line.look for line in results_on(ax)]
        filled = not any(one.levels for one in earlier) if fill is None else fill
        if levels is None:
            levels = (68, 95) if filled else 68
        if not set(levels := [levels] if isinstance(levels, int) else levels) <= FILL.keys():
            raise InputError(f"levels may hold 68, 95, both or neither, not {levels}.")
        return cls(color or color_at(len(earlier)), sorted(set(levels), reverse=True), filled)


class Result(Line2D):
    """The line that stands for a result. `extent` is the range of y that it needs."""

    def __init__(self, x: Any, y: Any, look: Look, extent: tuple[float, float] | None = None, **line: Any) -> None:
        super().__init__(x, y, color=look.color, linewidth=1.2, **line)
        self.look, self.extent = look, extent


def results_on(ax: Axes) -> list[Result]:
    return [line for line in ax.lines if isinstance(line, Result)]


class _Key(HandlerBase):
    def create_artists(self, legend: Legend, result: Any, left: float, bottom: float, *box: Any) -> list[Artist]:
        (width, height, _, transform), (color, levels, filled) = box, result.look
        x, middle, parts = [-left, width - left], height / 2 - bottom, list[Artist]()
        for level in levels:
            half = height * (0.65 if level == levels[0] else 0.3)
            if filled:
                parts.append(Rectangle((x[0], middle - half), width, 2 * half, color=color, alpha=FILL[level], lw=0))
            else:
                parts += [
                    Line2D(x, [middle + side * half] * 2, lw=THIN, ls=OUTLINE[level], c=color) for side in (-1, 1)
                ]
        if len(result.get_xdata()):
            parts.append(Line2D(x, [middle] * 2, color=color, linewidth=result.get_linewidth()))
        for part in parts:
            part.set_transform(transform)
        return parts


Legend.update_default_handler_map({Result: _Key()})
