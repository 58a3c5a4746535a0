"""Pairs of data and model whose posteriors are hard to sample."""

from typing import NamedTuple

import numpy as np

import darksector as ds

MATTER = {"omega_m": (0.1, 0.5)}
CURVED = {"omega_k": ds.Uniform(-0.3, 0.3)}

DIRECT = "direct integration"
ON_THE_SHEET = "direct integration, with theta_* solved for"
NAUTILUS = "nautilus"


class Case(NamedTuple):
    data: str
    model: str | ds.Model
    reference: str  # how hard_references.py finds the right answer
    priors: dict = {}  # noqa: RUF012

    @property
    def name(self):
        model = getattr(self.model, "name", self.model)
        curved = ", curved" if "omega_k" in self.priors else ""
        return f"{model}{curved} on {self.data}"


def power_law(z, omega_m, exponent):
    """Matter, and dark energy whose density goes as (1+z)^exponent."""
    return np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) * (1 + z) ** exponent)


def ring(z, omega_m, a, b):
    """The data ask for an exponent near 0, and so for a and b on the unit circle."""
    return power_law(z, omega_m, a**2 + b**2 - 1)


def branches(z, omega_m, a):
    """Two peaks, at a = -1 and 2. The first is twice as wide as the second."""
    return power_law(z, omega_m, np.where(a < 0.5, -a - 1, 2 * (a - 2)))


def ripple(z, omega_m, k):
    """A peak at each frequency that happens to suit the data."""
    return power_law(z, omega_m, 0) * (1 + 0.02 * np.sin(k * np.log1p(z)))


RING = ds.Model("ring", ring, MATTER | {"a": (-2, 2), "b": (-2, 2)})
BRANCHES = ds.Model("branches", branches, MATTER | {"a": (-3, 3)})
RIPPLE = ds.Model("ripple", ripple, MATTER | {"k": (0, 40)})

CASES = [
    # Thin, curved ridges of the CMB.
    Case("cmb", "wcdm", ON_THE_SHEET),
    Case("cmb", "cpl", ON_THE_SHEET),
    Case("cmb", "wdm", NAUTILUS),
    Case("cmb", "interacting", NAUTILUS),
    Case("cmb", "thawing", ON_THE_SHEET),
    Case("cmb", "mirage", ON_THE_SHEET),
    Case("cmb", "emergent", ON_THE_SHEET),
    Case("cmb", "running-vacuum", NAUTILUS),
    Case("desi-dr2 cmb", "cpl", NAUTILUS),
    Case("bbn theta-star", "lcdm", DIRECT),
    Case("desi-dr2 bbn theta-star", "cpl", NAUTILUS),
    # Weak data, and long tails.
    Case("desi-dr2", "cpl", NAUTILUS),
    Case("desi-dr2 pantheon+", "cpl", NAUTILUS),
    Case("cc", "wdm", DIRECT),
    Case("cc", "chaplygin", DIRECT),
    Case("cc", "interacting-dm+w", DIRECT),
    Case("union3", "interacting-dm", DIRECT),
    Case("union3", "ba", DIRECT),
    Case("desi-dr2", "wdm+w", NAUTILUS),
    Case("desi-dr2 union3", "interacting+w", NAUTILUS),
    Case("desi-dr1", "jbp", DIRECT),
    Case("sdss", "logarithmic", DIRECT),
    Case("pantheon+", "exponential", DIRECT),
    Case("gold2018", "wcdm", DIRECT),
    # Curvature.
    Case("cmb", "lcdm", NAUTILUS, CURVED),
    Case("desi-dr2", "cpl", NAUTILUS, CURVED),
    Case("cmb pantheon+", "cpl", ON_THE_SHEET, CURVED),
    # Rings, separate branches and steps.
    Case("desi-dr2 cmb union3", RING, ON_THE_SHEET),
    Case("desi-dr2 cmb union3", BRANCHES, ON_THE_SHEET),
    Case("desi-dr2", RIPPLE, DIRECT),
    Case("cmb pantheon+", "sign-switch", ON_THE_SHEET),
    Case("desi-dr2 cmb", "sign-switch", ON_THE_SHEET),
    Case("cc desi-dr2", "sign-switch", DIRECT),
    # Nodes with the CMB.
    Case("desi-dr2 cmb pantheon+", "nodes:w_de", NAUTILUS),
    Case("desi-dr2 cmb pantheon+", "nodes:xi", NAUTILUS),
    Case("desi-dr2 cmb pantheon+", "nodes:rho_de", NAUTILUS),
    Case("desi-dr2 cmb pantheon+", "nodes:w_dm", NAUTILUS),
]
