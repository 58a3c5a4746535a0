"""Figures. Each function takes Matplotlib axes, or makes them, and returns them."""

from .bands import band, quantity
from .studies import coverage, deviations, residuals, significance, whiskers
from .triangles import triangle

__all__ = ["band", "coverage", "deviations", "quantity", "residuals", "significance", "triangle", "whiskers"]
