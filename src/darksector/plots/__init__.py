"""Figures. Each function takes Matplotlib axes, or makes them, and returns them."""

from .bands import band, points, quantity
from .studies import coverage, deviations, preference, residuals, robustness, significance, whiskers
from .triangles import triangle

__all__ = [
    "band",
    "coverage",
    "deviations",
    "points",
    "preference",
    "quantity",
    "residuals",
    "robustness",
    "significance",
    "triangle",
    "whiskers",
]
