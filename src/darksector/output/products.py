"""The figures and tables that each kind of result leaves in its folder."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, singledispatch
from itertools import zip_longest
from typing import Any

import numpy as np
from astropy.table import Table

from .. import plots
from ..cosmology.quantities import OF_FUNCTION
from ..display import Grid, Study
from ..plots.studies import robustness_panels
from ..plots.style import literal
from ..results.band import Band, in_bins, stacked
from ..results.posterior import Posterior
from ..studies.calibration import Calibration
from ..studies.comparison import Comparison
from ..studies.consistency import Consistency
from ..studies.forecasts import Forecast
from ..studies.overlays import Overlay
from ..studies.reconstruction import Reconstruction
from ..studies.rivals import in_words
from ..studies.robustness import Robustness
from ..studies.scans import Scan
from ..studies.significance import Deviation, Significance
from .folder import Folder

PLANE = "The 68% and 95% contours of w0 and wa. The star is LCDM."


def write(folder: Folder, result: Study, *more: Any) -> None:
    folder.tell("Figures")
    _products(result, folder, *more)
    folder.tell("Tables", *result.tables())


def draw(
    folder: Folder, name: str, caption: str, plot: Callable[..., Any], rows: int = 1, columns: int = 1, **grid: Any
) -> None:
    """`plot` is given the axes of a new figure, as `ax`."""
    figure, ax = plots.panels(rows, columns, shown=False, **grid)
    with plots.journal():
        plot(ax=ax)
    folder.figure(name, figure, caption)


def _stems(names: Iterable[str]) -> list[str]:
    """Names for files, which are safe and differ on every system. q and Q would be one on macOS and Windows."""
    stems: list[str] = []
    for name in names:
        stem = "Q_interaction" if name == "Q" else re.sub(r"[^\w+.-]+", "_", name).strip("_.")[:80] or "unnamed"
        stems.append(f"{stem}_{len(stems) + 1}" if stem.lower() in map(str.lower, stems) else stem)
    return stems


def _by_stem(named: Mapping[str, Any]) -> Iterable[tuple[str, str, Any]]:
    return zip(_stems(named), named, named.values(), strict=True)


def _titled(name: str) -> str:
    return in_words(name).removeprefix("a ")


def _band(folder: Folder, stem: str, posterior: Posterior, band: Band, binned: Band | None = None) -> None:
    def plot(ax: Any) -> None:
        plots.quantity(posterior, band, ax=ax)
        if binned:
            plots.points(binned, ax)

    folder.table(stem, band.to_table())
    if binned:
        folder.table(f"{stem}_bins", binned.to_table())
    bands = f"{'simultaneous ' if band.simultaneous else ''}68% and 95% bands"
    draw(folder, stem, f"{band.name}(z) with its {bands}, beside LCDM fitted to the same data.", plot)


def _data(folder: Folder, posterior: Posterior) -> None:
    for stem, name, one in _by_stem({one.name: one for one in posterior.data if one.residuals}):
        columns = {field: column for field, column in vars(one.residuals).items() if column is not None}
        folder.table(f"data_{stem}", Table(columns))
        caption = f"{one.label} beside the best fit and LCDM{', in bins' if len(columns['z']) < len(one.z) else ''}."
        draw(
            folder,
            f"data_{stem}",
            caption,
            partial(plots.data, posterior, name),
            2 if np.ptp(one.z) else 1,
            sharex=True,
        )


def _functions(folder: Folder, posteriors: Mapping[str, Posterior]) -> None:
    def plot(ax: Any) -> None:
        for axes, (stem, name, one) in zip(ax.flat, _by_stem(posteriors), strict=False):
            folder.table(f"function_{stem}", (band := one.band(OF_FUNCTION[one.function])).to_table())
            plots.quantity(one, band, ax=axes).set_title(literal(name))
        for axes in ax.flat[len(posteriors) :]:
            axes.remove()

    if number := len(posteriors):
        caption = "Each free function with its 68% and 95% bands, beside LCDM."
        draw(folder, "functions", caption, plot, -(-number // 3), min(number, 3), squeeze=False)


def _planes(folder: Folder, posteriors: Mapping[str, Posterior], **options: Any) -> None:
    if fitted := {name: one for name, one in posteriors.items() if {"w0", "wa"} <= one.estimates.keys()}:
        draw(folder, "w0_wa", PLANE, partial(plots.plane, fitted, **options))


@singledispatch
def _products(result: Study, folder: Folder, *_: Any) -> None:
    raise NotImplementedError


@_products.register
def _(result: Reconstruction, folder: Folder) -> None:
    (posterior := result.posterior).save(folder.file("posterior.npz"))
    for stem, band, binned in zip_longest(_stems(band.name for band in result.bands), result.bands, result.bins):
        _band(folder, stem, posterior, band, binned)
    if result.bins:
        folder.latex("bins", in_bins({band.name: band for band in result.bins}))
    if posterior.sampling:
        posterior.save_chains(folder.file(f"chains/{posterior.settings['method']}"))
    if posterior.settings["method"] == "nodes":
        folder.figure("triangle_nodes", plots.triangle(posterior, shown=False), "The parameters of the nodes.")
    _data(folder, posterior)


@_products.register
def _(result: Comparison, folder: Folder) -> None:
    evidence, parameters = result.evidence_grid(), result.parameter_grid()
    folder.table("evidence", result.to_table())
    folder.table("parameters", result.parameter_table())
    folder.latex("evidence", Grid(evidence.header, [(_titled(name), *cells) for name, *cells in evidence.rows]))
    folder.latex("parameters", Grid(list(map(_titled, parameters.header)), parameters.rows))
    posteriors = {name: fit.posterior for name, fit in result.models.items()}
    for stem, _, posterior in _by_stem(posteriors):
        posterior.save(folder.file(f"posterior_{stem}.npz"))
        posterior.save_chains(folder.file(f"chains/{stem}"))
    _functions(folder, {name: one for name, one in posteriors.items() if one.function})
    _planes(folder, posteriors)
    for stem, name, posterior in _by_stem(posteriors):
        if posterior.settings["method"] != "gp":
            folder.figure(f"triangle_{stem}", plots.triangle(posterior, shown=False), f"The parameters of {name}.")


@_products.register
def _(result: Forecast, folder: Folder, reconstruction: Reconstruction) -> None:
    _products(reconstruction, folder)
    _products(result.comparison, folder)


@_products.register
def _(result: Overlay, folder: Folder) -> None:
    first, levels = next(iter(result.posteriors)), result.levels
    for stem, name, bands in _by_stem(result.bands):
        bins = result.bins.get(name)
        folder.table(stem, stacked("run", ((label, band.to_table(cov=False)) for label, band in bands.items())))
        if bins:
            folder.latex(f"{stem}_bins", in_bins(bins))
            folder.table(f"{stem}_bins", stacked("run", ((label, one.to_table()) for label, one in bins.items())))
        shown = " and ".join(f"{level}%" for level in levels) if levels else "" if levels is not None else "68% and 95%"
        caption = f"{name}(z). {f'The bands of {first} are {shown}.' if shown else 'The lines are medians.'}"
        if len(bands) > 1 and (bins or levels is None):
            caption += f" {'Points' if bins else 'Outlines'} are at 68%."
        draw(folder, stem, caption, partial(plots.overlay, bands, levels=levels, bins=bins, curves=result.curves))
    _planes(folder, result.posteriors, levels=levels or (68, 95))
    if result.parameters:
        triangle = plots.triangle(result.posteriors, result.parameters, levels=levels or (68, 95), shown=False)
        folder.figure("triangle", triangle, "The parameters, two at a time.")


@_products.register
def _(result: Scan, folder: Folder) -> None:
    folder.table("scan", result.to_table())
    folder.table("whiskers", result.to_table(at=True))
    name, z = result.at[0].name, result.at[0].z[0]
    draw(
        folder,
        "whiskers",
        f"{name} at z = {z:g}, with its 68% interval. LCDM is dashed.",
        partial(plots.whiskers, result),
    )
    caption = f"The local deviation of {name} from LCDM. One and two sigma are shaded."
    draw(folder, "deviations", caption, partial(plots.deviations, result))


@_products.register
def _(result: Calibration, folder: Folder) -> None:
    def plot(ax: Any) -> None:
        for row, (stem, _, coverage) in zip(ax, _by_stem(result.coverage), strict=True):
            folder.table(f"coverage_{stem}", coverage.to_table())
            plots.coverage(coverage, row)

    caption = "Coverage, bias and band width along z, with Monte Carlo errors."
    draw(folder, "calibration", caption, plot, len(result.coverage), 3, squeeze=False)


def deviation(folder: Folder, name: str, test: Deviation, caption: str) -> None:
    levels = np.quantile(test.mocks, [0.025, 0.975], axis=0)
    meta = {"local_sigma": test.local_sigma, "global_p": test.global_p, **test.rank.summary()}
    names = ("z", "observed", "mock_lo95", "mock_hi95")
    folder.table(name, Table([test.grid, test.observed, *levels], names=names, meta=meta))
    np.save(folder.file(f"{name}_mocks.npy"), test.mocks)
    draw(folder, name, caption, partial(plots.significance, test))


@_products.register
def _(result: Significance, folder: Folder) -> None:
    result.posterior.save(folder.file("posterior.npz"))
    rows = [
        (_titled(name), test.what, f"{test.statistic:z.2f}", *test.rank.words()) for name, test in result.tests.items()
    ]
    folder.latex("significance", Grid(("test", "statistic", "value", "global p", "global sigma"), rows))
    for stem, name, test in _by_stem(result.tests):
        if isinstance(test, Deviation):
            deviation(folder, f"significance_{stem}", test, f"The deviation of {name} from LCDM, among LCDM mocks.")
        else:
            meta = {"observed": test.statistic, "global_p": test.global_p, **test.rank.summary()}
            folder.table(f"significance_{stem}", Table({"statistic": test.in_mocks}, meta=meta))
            caption = f"The preference for {in_words(name)}, among those of LCDM mocks."
            draw(folder, f"significance_{stem}", caption, partial(plots.preference, test))


@_products.register
def robustness(result: Robustness, folder: Folder, name: str = "robustness") -> None:
    folder.table(name, result.to_table())
    folder.latex(name, result.grid())
    figure, ax = robustness_panels(result, shown=False)
    plots.robustness(result, ax)
    caption = f"{in_words(result.model)} against LCDM as one thing changes. Its gain rests on those in orange."
    folder.figure(name, figure, f"The fit of {caption}")


@_products.register
def _(result: Consistency, folder: Folder, quantities: Sequence[str]) -> None:
    result.posterior.save(folder.file("posterior.npz"))
    probes, z = result.probes, np.linspace(0, result.posterior.z_max, 101)
    rows = [(name, one.cost, one.p, one.rank.sigma, *one.rank.summary().values()) for name, one in probes.items()]
    names = ("data", "chi2_cost", "p", "sigma", "p_error", "p_upper", "is_bound", "mocks")
    folder.table("tension", Table(rows=rows, names=names))
    fits = {"all": result.posterior} | {f"without {name}": probe.without for name, probe in probes.items()}

    def left_out(bands: Mapping[str, Band], ax: Any) -> None:
        for axes, label in zip(ax[0], list(bands)[1:], strict=True):
            plots.overlay({shown: bands[shown] for shown in ("all", label)}, axes)

    def pulls(ax: Any) -> None:
        for axes, (name, probe) in zip(ax[0], probes.items(), strict=True):
            plots.residuals(probe.residuals, axes).set_title(literal(name))

    for stem, quantity in zip(_stems(quantities), quantities, strict=True):
        bands = {label: posterior.band(quantity, z) for label, posterior in fits.items()}
        tables = ((label, band.to_table(cov=False)) for label, band in bands.items())
        folder.table(f"leave_one_out_{stem}", stacked("data", tables))
        caption = f"{quantity}(z) from all the data, at 68% and 95%, and without each set, at 68%."
        draw(folder, f"leave_one_out_{stem}", caption, partial(left_out, bands), 1, len(probes), squeeze=False)
    folder.table("residuals", stacked("data", ((name, Table(p.residuals._asdict())) for name, p in probes.items())))
    caption = "Each point's pull on the joint reconstruction. One and two sigma are shaded."
    draw(folder, "residuals", caption, pulls, 1, len(probes), squeeze=False)
