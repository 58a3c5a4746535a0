"""Figures. Each function takes Matplotlib axes, or makes them, and returns them. docs/figures.md lists them."""

from .drawing.bands import band, curve, overlay, points, quantity
from .drawing.contours import plane, triangle
from .drawing.measurements import data
from .drawing.style import journal, panels
from .studies.calibration import plot_coverage as coverage
from .studies.consistency import plot_residuals as residuals
from .studies.robustness import plot_robustness as robustness
from .studies.scans import plot_deviations as deviations
from .studies.scans import plot_whiskers as whiskers
from .studies.statistics import plot_deviation as significance
from .studies.statistics import plot_preference as preference

__all__ = [
    "band",
    "coverage",
    "curve",
    "data",
    "deviations",
    "journal",
    "overlay",
    "panels",
    "plane",
    "points",
    "preference",
    "quantity",
    "residuals",
    "robustness",
    "significance",
    "triangle",
    "whiskers",
]
