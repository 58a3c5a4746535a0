"""The figures of scans, calibration, significance and consistency."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from ..limits import MAX_REDSHIFT
from .style import COLORS, axes, axis_label, legend, literal, parameter_label, symbol

if TYPE_CHECKING:
    from ..studies.calibration import Coverage
    from ..studies.consistency import Residuals
    from ..studies.robustness import Robustness
    from ..studies.scans import Scan
    from ..studies.significance import Deviation, Preference

FROM_LCDM = r"from $\Lambda$CDM [$\sigma$]"


def whiskers(scan: Scan, ax: Axes | None = None) -> Axes:
    """The 68% interval at the scan's chosen redshift, for each of its values."""
    ax, rows, first = axes(ax), np.arange(len(scan.values)), scan.at[0]
    value, low, high, lcdm = (
        np.array([getattr(b, name)[0] for b in scan.at]) for name in ("value", "lo68", "hi68", "lcdm")
    )
    ax.errorbar(value, rows, xerr=[value - low, high - value], fmt="o", color=COLORS[0], markersize=3.5, capsize=2)
    ax.plot(np.repeat(lcdm, 2), np.repeat(rows, 2) + np.tile([-0.5, 0.5], len(rows)), "k--", linewidth=0.9)
    step = 1 + len(rows) // 20
    ax.set_yticks(rows[::step], [literal(text) for text in scan.values[::step]])
    ax.set(ylabel=parameter_label(scan.over), ylim=(-0.5, len(rows) - 0.5))
    ax.set_xlabel(f"{axis_label(first.name, first.unit)} at $z = {first.z[0]:g}$")
    return ax


def deviations(scan: Scan, ax: Axes | None = None) -> Axes:
    """The local deviation from LCDM along z, for each of a scan's values."""
    from matplotlib import colormaps

    ax, many = axes(ax), len(scan.bands) > len(COLORS)
    colors = colormaps["viridis"](np.linspace(0, 0.9, len(scan.bands))) if many else COLORS
    for index, (band, value) in enumerate(zip(scan.bands, scan.values, strict=True)):
        named = index % (1 + len(scan.bands) // 13) == 0
        ax.plot(band.z, band.deviation, color=colors[index], linewidth=1.1, label=literal(value) if named else None)
    _sigma_levels(ax)
    ax.set(xlabel="$z$", ylabel=f"{symbol(scan.bands[0].name)} {FROM_LCDM}")
    legend(
        ax,
        title=parameter_label(scan.over),
        title_fontsize="small",
        fontsize="x-small",
        ncols=1 + len(scan.bands) // 4,
    )
    return ax


def _sigma_levels(ax: Axes) -> None:
    for level in (1, 2):
        ax.axhspan(-level, level, color="black", alpha=0.05, linewidth=0, zorder=0)
    ax.margins(x=0, y=0.2)


def coverage(of: Coverage, ax: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """On three axes: coverage, mean pull and band width."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(1, 3, figsize=(11, 3), layout="constrained")[1]
    held, pull, width = map(axes, ax)
    levels = ((0.6827, of.within68, of.within68_error), (0.95, of.within95, of.within95_error))
    for color, (nominal, share, error) in zip(cycle(COLORS), levels):
        held.errorbar(of.z, share, error, fmt="o-", markersize=3, color=color, label=f"{nominal:.0%} band")
        held.axhline(nominal, color=color, linestyle="--", linewidth=0.8)
    pull.errorbar(of.z, of.pull, of.pull_error, fmt="o-", markersize=3, color=COLORS[0])
    pull.axhline(0, color="black", linestyle="--", linewidth=0.8)
    width.errorbar(
        of.z, np.where(of.width > 0, of.width, np.nan), of.width_error, fmt="o-", markersize=3, color=COLORS[0]
    )
    held.set(xlabel="$z$", ylabel=f"holds the true {symbol(of.name)}", ylim=(min(0.5, of.within68.min() - 0.05), 1.02))
    pull.set(xlabel="$z$", ylabel=r"mean pull [$\sigma$]")
    width.set(xlabel="$z$", ylabel=rf"$\sigma$({symbol(of.name)})", yscale="log" if np.any(of.width > 0) else "linear")
    legend(held)
    return ax


def significance(of: Deviation, ax: Axes | None = None) -> Axes:
    """The observed deviation among those of LCDM mocks."""
    ax = axes(ax)
    ax.plot(of.grid, of.mocks[:100].T, color="0.5", linewidth=0.4, alpha=0.4)[0].set_label(r"$\Lambda$CDM mocks")
    ax.plot(of.grid, of.observed, color=COLORS[1], linewidth=1.8, label="data")
    threshold = np.quantile(np.abs(of.mocks).max(axis=1), 0.95)
    for sign, label in ((1, "global 95%"), (-1, None)):
        ax.axhline(sign * threshold, color="black", linestyle="--", linewidth=0.8, label=label)
    p, _ = of.rank.words()
    ax.set_title(
        rf"local {of.local_sigma:.1f}$\sigma$ at $z = {of.z:.2f}$; global $p$ {'' if of.rank.bound else '= '}{p}"
    )
    ax.set(xlabel="$z$", ylabel=f"{symbol(of.name)} {FROM_LCDM}")
    ax.margins(x=0, y=0.15)
    legend(ax, ncols=3, loc="lower center", columnspacing=0.8)
    return ax


def preference(of: Preference, ax: Axes | None = None) -> Axes:
    """The statistic of the data among those of LCDM mocks."""
    ax = axes(ax)
    ax.hist(of.in_mocks[np.isfinite(of.in_mocks)], 40, color="0.7", log=True, label=r"$\Lambda$CDM mocks")
    ax.axvline(of.statistic, color=COLORS[1], linewidth=1.8, label="data")
    ax.set_title(f"{literal(of.name)}: global $p$ {'' if of.rank.bound else '= '}{of.rank.words()[0]}")
    ax.set(xlabel=r"$\ln(Z/Z_{\Lambda\mathrm{CDM}})$" if of.by_evidence else r"$-\Delta\chi^2$", ylabel="mocks")
    legend(ax)
    return ax


def robustness(of: Robustness, ax: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """On two axes: the change in chi^2 and ln B, for each variation."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(1, 2, figsize=(8, 1 + 0.22 * len(of.rows)), layout="constrained")[1]
    rows, places = list(of.rows.values()), np.arange(len(of.rows))
    colors = [COLORS[name in of.rests_on] for name in of.rows]
    for one, field, label in zip(
        map(axes, ax), ("delta_chi2", "ln_bayes"), (r"$\Delta\chi^2$", r"$\ln B$"), strict=True
    ):
        values = [getattr(row, field) for row in rows]
        one.axvline(values[0], color="0.6", linewidth=0.8)
        one.axvline(0, color="black", linestyle="--", linewidth=0.8)
        one.scatter(values, places, 14, colors, zorder=3)
        for place in (place for place in places[1:] if rows[place].group != rows[place - 1].group):
            one.axhline(place - 0.5, color="0.85", linewidth=0.6)
        one.set_yticks(places, [literal(name) if field == "delta_chi2" else "" for name in of.rows], fontsize="small")
        one.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    return ax


def residuals(of: Residuals, ax: Axes | None = None) -> Axes:
    """Each row's pull on the joint reconstruction."""
    ax, many = axes(ax), len(of.z) > 200
    late = bool(np.all(of.z <= MAX_REDSHIFT))  # the early universe and priors have rows, but no redshifts
    ax.plot(
        of.z if late else np.arange(1, len(of.z) + 1).astype(str),
        of.pull,
        "o",
        color=COLORS[0],
        markersize=1.5 if many else 3.5,
        alpha=0.5 if many else 1,
        rasterized=many,
    )
    _sigma_levels(ax)
    ax.margins(x=0.03 if late else 0.3)
    ax.set(xlabel="$z$" if late else "row", ylabel=r"pull [$\sigma$]")
    return ax
