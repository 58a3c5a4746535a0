"""A quantity along redshift."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..numerics.arrays import Array
from ..numerics.weights import moments
from ..physics.background import C
from ..physics.priors import Normal
from ..physics.quantities import QUANTITIES, QuantityLike
from ..probes.bao import OBSERVABLES
from .style import COLORS, axes, axis_label, legend, literal

if TYPE_CHECKING:
    from ..posterior.band import Band
    from ..posterior.posterior import Posterior

MOST_POINTS = 3000  # of one data set; more are thinned evenly
TAG = "darksector band"


def band(of: Band, ax: Axes | None = None, *, label: str | None = None, color: Any = None) -> Axes:
    """The value, the 68% and 95% bands, and LCDM. Bands drawn on the same axes take successive colours."""
    ax, order = axes(ax), np.argsort(of.z)
    earlier = sum(line.get_gid() == TAG for line in ax.lines)
    color, z, limits = color or COLORS[earlier % len(COLORS)], of.z[order], _limits(of)
    if earlier and limits:
        limits = min(limits[0], ax.get_ylim()[0]), max(limits[1], ax.get_ylim()[1])
    for low, high, alpha in ((of.lo95, of.hi95, 0.16), (of.lo68, of.hi68, 0.3)):
        ax.fill_between(z, low[order], high[order], color=color, alpha=alpha, linewidth=0)
    value = np.where(of.pole, np.nan, of.value)[order]
    ax.plot(
        z,
        value,
        color=color,
        linewidth=1.3,
        gid=TAG,
        label=literal(label) if label else "68%, 95%",
        marker="o" if len(z) == 1 else "",
    )
    if not earlier:
        ax.plot(z, of.lcdm[order], color="black", linestyle="--", linewidth=0.9, label=r"$\Lambda$CDM", zorder=3)
        marks = (
            (of.extrapolated, "no data", ""),
            (of.pole, "near a pole", "////"),
            (of.mostly_prior, "mostly prior", "..."),
        )
        for where, name, hatch in marks:
            if where.any():
                look: dict[str, Any] = {
                    "facecolor": "none" if hatch else "0.93",
                    "edgecolor": "0.82",
                    "hatch": hatch,
                    "linewidth": 0,
                }
                ax.fill_between(
                    z, 0, 1, where=where[order], transform=ax.get_xaxis_transform(), label=name, zorder=0, **look
                )
    ax.set(xlabel="$z$", ylabel=axis_label(of.name, of.unit))
    ax.margins(x=0)
    if limits:
        ax.set_ylim(limits)
    legend(ax)
    return ax


def points(of: Band, ax: Axes | None = None, *, label: str | None = None, color: Any = "black") -> Axes:
    """Averages in bins, or values at a few redshifts, with their 68% intervals."""
    ax, widths = axes(ax), None if of.edges is None else np.diff(of.edges) / 2
    errors = [of.value - of.lo68, of.hi68 - of.value]
    look: dict[str, Any] = {"markersize": 3, "elinewidth": 0.8, "zorder": 5}
    ax.errorbar(of.z, of.value, errors, widths, fmt="o", color=color, label=literal(label or "bins"), **look)
    ax.set(xlabel="$z$", ylabel=axis_label(of.name, of.unit))
    legend(ax)
    return ax


def _limits(of: Band) -> tuple[float, float] | None:
    """A range that shows where the quantity is measured, rather than where it runs away."""
    usable = np.isfinite(of.lo95 + of.hi95)
    calm = usable & ~of.pole if np.any(usable & ~of.pole) else usable
    if not calm.any():
        return None
    if of.name not in QUANTITIES or QUANTITIES[of.name].in_lcdm is not None or QUANTITIES[of.name].runs_away:
        calm &= of.sigma <= 5 * np.percentile(of.sigma[calm], 40)
    shown = np.concatenate([of.lo95[calm], of.hi95[calm], of.lcdm[calm]])
    low, high = np.nanmin(shown), np.nanmax(shown)
    return (low - 0.08 * (high - low), high + 0.08 * (high - low)) if high > low else None


def quantity(
    posterior: Posterior,
    which: QuantityLike | Band,
    z: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: Any = None,
    data: bool = True,
    simultaneous: bool = False,
    **assumed: Any,
) -> Axes:
    """A posterior's band, with the best fit if it has one, and the data that measure this quantity."""
    if isinstance(which, str) or callable(which):
        of = posterior.band(which, z, simultaneous=simultaneous, **assumed)
    else:  # one of its bands, made already
        of, which = which, which.name
    ax = band(of, ax, label=label, color=color)
    lines = [line for line in ax.lines if line.get_gid() == TAG]
    if posterior.sampling:
        best, order = posterior.weighted_draws(which, of.z, **assumed)[0], np.argsort(of.z)
        name = "best fit" if len(lines) == 1 else None
        ax.plot(of.z[order], best[order], color=lines[-1].get_color(), linestyle=":", linewidth=1.3, label=name)
    if data and len(lines) == 1 and isinstance(which, str):
        for index, (name, at, value, sigma) in enumerate(_measurements(posterior, which)):
            rows = np.flatnonzero((at >= of.z.min()) & (at <= of.z.max()))[:: 1 + len(at) // MOST_POINTS]
            if not len(rows):
                continue
            many = len(rows) > 200
            look: dict[str, Any] = {
                "color": ("0.35", COLORS[1], COLORS[2])[index % 3],
                "elinewidth": 0.3 if many else 0.6,
            }
            look |= {"markersize": 1 if many else 2.5, "alpha": 0.3 if many else 1, "zorder": 1 if many else 4}
            ax.errorbar(
                at[rows], value[rows], sigma[rows], fmt="os^"[index % 3], label=literal(name), rasterized=many, **look
            )
    legend(ax)
    return ax


def _measurements(posterior: Posterior, name: str) -> Iterator[tuple[str, Array, Array, Array]]:
    """Each data set that measures a quantity, converted with the fitted M_B and r_d."""
    scales = {scale: prior.value for scale, prior in posterior.assumptions.items() if isinstance(prior, Normal)}
    scales |= {scale: moments(draws, posterior.weights)[0] for scale, draws in posterior.parameters.items()}
    for one in posterior.data:
        z, relative = one.z, one.sigma / np.abs(one.value)
        distances: dict[str, Array] = {}
        if name == "fsigma8" and one.kind is not None:  # ShapeFit's sigma_s8 is within 2% of sigma8
            distances[name] = np.where(np.isin(one.kind, ("f_sigma8", "f_sigma_s8")), one.value, np.nan)
        elif one.probe == "hubble":
            distances["D_H"] = C / one.value
        elif one.probe == "bao" and "r_d" in scales:
            for target, powers in (("D_M", (1, 0)), ("D_H", (0, 1)), ("D_V", (2 / 3, 1 / 3))):
                distances[target] = np.full(len(z), np.nan)
                for kind, (transverse, radial, factor, *_) in OBSERVABLES.items():
                    if (power := transverse + radial) and (transverse / power, radial / power) == powers:
                        ratio = (one.value / factor(z)) ** (1 / power) * (np.cbrt(z) if target == "D_V" else 1)
                        distances[target][one.kind == kind] = scales["r_d"] * ratio[one.kind == kind]
        elif one.probe == "sn" and name in ("mu", "D_L", "D_M"):
            grid = np.geomspace(z.min(), z.max(), 50)
            gap = one.value - np.interp(np.log(z), np.log(grid), posterior.band("mu", grid).value)
            modulus = one.value - np.average(gap, weights=one.sigma**-2.0)
            if name == "mu":
                yield one.name, z, modulus, one.sigma
            relative = one.sigma * np.log(10) / 5
            distances = {"D_L": 10 ** (modulus / 5 - 5), "D_M": 10 ** (modulus / 5 - 5) / (1 + z)}
        if "D_H" in distances:
            distances["H"] = C / distances["D_H"]
        if name in distances and (rows := np.isfinite(distances[name])).any():
            yield one.name, z[rows], distances[name][rows], np.abs(distances[name] * relative)[rows]
