"""The tables and figures that each kind of result leaves in its folder."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np
from astropy.table import Table

from .. import plots
from ..display import Displayed
from ..physics.quantities import OF_FUNCTION
from ..plots.style import literal, panels
from ..posterior.band import Band, stacked
from ..posterior.posterior import Posterior
from ..studies.calibration import Calibration
from ..studies.comparison import Comparison
from ..studies.consistency import Consistency
from ..studies.robustness import Robustness
from ..studies.scans import Scan
from ..studies.significance import Deviation, Significance
from . import latex
from .folder import Folder

BANDS = "with its 68% and 95% bands, beside LCDM fitted to the same data"


def _stem(quantity: str) -> str:
    """A name for files: q and Q would be the same one on macOS and Windows."""
    return "Q_interaction" if quantity == "Q" else quantity


def _summary(folder: Folder, result: Displayed) -> None:
    folder.tell("Summary", *result.describe(), "Figures")


def _stems(names: Iterable[str]) -> list[str]:
    """Names for files, which are safe and differ on every system."""
    stems: list[str] = []
    for name in names:
        stem = re.sub(r"[^\w+.-]+", "_", name).strip("_.")[:80] or "model"
        stems.append(f"{stem}_{len(stems) + 1}" if stem.lower() in map(str.lower, stems) else stem)
    return stems


def _band(folder: Folder, stem: str, posterior: Posterior, band: Band, binned: Band | None = None) -> None:
    figure, ax = panels()
    plots.quantity(posterior, band, ax=ax[0, 0])
    folder.table(stem, band.to_table())
    if binned:
        plots.points(binned, ax[0, 0])
        folder.table(f"{stem}_bins", binned.to_table())
    folder.figure(stem, figure, f"{band.name}(z) {BANDS}{'; the bands are simultaneous' if band.simultaneous else ''}.")


def reconstruction(
    folder: Folder,
    posterior: Posterior,
    told: Sequence[Displayed],
    bands: Sequence[Band],
    shown: Sequence[Band],
    bins: Sequence[Band],
) -> None:
    """`shown` are the bands at the few redshifts that are printed."""
    posterior.save(folder.file("posterior.npz"))
    folder.tell("Summary", *(section for one in told for section in one.describe()), "Quantities")
    for band, brief, binned in zip_longest(bands, shown, bins):
        folder.tell(*brief.describe(), *(binned.describe() if binned else ()))
        _band(folder, _stem(band.name), posterior, band, binned)
    if posterior.sampling:
        posterior.save_chains(folder.file(f"chains/{posterior.settings['method']}"))
    if posterior.settings["method"] == "nodes":
        folder.figure("triangle_nodes", plots.triangle(posterior), "The parameters of the nodes.")


def comparison(folder: Folder, result: Comparison) -> None:
    _summary(folder, result)
    folder.table("evidence", result.to_table())
    folder.table("parameters", result.parameter_table())
    folder.text("evidence.tex", latex.evidence(result))
    folder.text("parameters.tex", latex.parameters(result))
    for (name, fit), stem in zip(result.models.items(), _stems(result.models), strict=True):
        fit.posterior.save(folder.file(f"posterior_{stem}.npz"))
        fit.posterior.save_chains(folder.file(f"chains/{stem}"))
        if function := fit.posterior.settings.get("function"):
            _band(folder, f"function_{stem}", fit.posterior, fit.posterior.band(OF_FUNCTION[function]))
        if fit.posterior.settings["method"] != "gp":
            folder.figure(f"triangle_{stem}", plots.triangle(fit.posterior), f"The parameters of {name}.")


def scan(folder: Folder, result: Scan) -> None:
    _summary(folder, result)
    folder.table("scan", result.to_table())
    folder.table("whiskers", result.to_table(at=True))
    name = result.at[0].name
    for file, plot, caption in (
        ("whiskers", plots.whiskers, f"{name} at z = {result.at[0].z[0]:g}, with its 68% interval. LCDM is dashed."),
        ("deviations", plots.deviations, f"The local deviation of {name} from LCDM. One and two sigma are shaded."),
    ):
        figure, ax = panels()
        plot(result, ax[0, 0])
        folder.figure(file, figure, caption)


def calibration(folder: Folder, result: Calibration) -> None:
    _summary(folder, result)
    figure, ax = panels(len(result.coverage), 3)
    for row, (name, coverage) in zip(ax, result.coverage.items(), strict=True):
        folder.table(f"coverage_{_stem(name)}", coverage.to_table())
        plots.coverage(coverage, row)
    folder.figure("calibration", figure, "Coverage, bias and band width along z, with Monte Carlo errors.")


def deviation(folder: Folder, name: str, test: Deviation, caption: str) -> None:
    levels = np.quantile(test.mocks, [0.025, 0.975], axis=0)
    meta = {"local_sigma": test.local_sigma, "global_p": test.global_p, **test.rank.summary()}
    folder.table(
        name, Table([test.grid, test.observed, *levels], names=("z", "observed", "mock_lo95", "mock_hi95"), meta=meta)
    )
    np.save(folder.file(f"{name}_mocks.npy"), test.mocks)
    figure, ax = panels()
    plots.significance(test, ax[0, 0])
    folder.figure(name, figure, caption)


def significance(folder: Folder, result: Significance) -> None:
    _summary(folder, result)
    for (name, test), stem in zip(result.tests.items(), _stems(map(_stem, result.tests)), strict=True):
        if isinstance(test, Deviation):
            deviation(folder, f"significance_{stem}", test, f"The deviation of {name} from LCDM, among LCDM mocks.")
            continue
        meta = {"observed": test.statistic, "global_p": test.global_p, **test.rank.summary()}
        folder.table(f"significance_{stem}", Table({"statistic": test.in_mocks}, meta=meta))
        figure, ax = panels()
        plots.preference(test, ax[0, 0])
        folder.figure(f"significance_{stem}", figure, f"The preference for {name}, among those of LCDM mocks.")


def robustness(folder: Folder, result: Robustness) -> None:
    _summary(folder, result)
    folder.table("robustness", result.to_table())
    figure, ax = panels(1, 2)
    figure.set_figheight(0.8 + 0.17 * len(result.rows))
    plots.robustness(result, ax[0])
    folder.figure("robustness", figure, f"{result.model} against LCDM as one thing changes. It rests on those in red.")


def consistency(folder: Folder, result: Consistency, quantities: Sequence[str]) -> None:
    _summary(folder, result)
    rows = [
        (name, probe.cost, probe.p, probe.rank.sigma, *probe.rank.summary().values())
        for name, probe in result.probes.items()
    ]
    folder.table(
        "tension",
        Table(rows=rows, names=("data", "chi2_cost", "p", "sigma", "p_error", "p_upper", "is_bound", "mocks")),
    )
    fits = {"all": result.posterior} | {f"without {name}": probe.without for name, probe in result.probes.items()}
    z = np.linspace(0, result.posterior.z_max, 101)
    for quantity in quantities:
        figure, ax = panels(1, len(result.probes))
        bands = {label: posterior.band(quantity, z) for label, posterior in fits.items()}
        for axes, label in zip(ax[0], list(bands)[1:], strict=True):
            for shown in ("all", label):
                plots.band(bands[shown], axes, label=shown)
        folder.table(
            f"leave_one_out_{_stem(quantity)}",
            stacked("data", ((label, b.to_table(cov=False)) for label, b in bands.items())),
        )
        folder.figure(
            f"leave_one_out_{_stem(quantity)}", figure, f"{quantity}(z) from all the data, and without each set."
        )
    figure, ax = panels(1, len(result.probes))
    for axes, (name, probe) in zip(ax[0], result.probes.items(), strict=True):
        plots.residuals(probe.residuals, axes).set_title(literal(name))
    folder.table(
        "residuals", stacked("data", ((name, Table(p.residuals._asdict())) for name, p in result.probes.items()))
    )
    folder.figure("residuals", figure, "Each point's pull on the joint reconstruction. One and two sigma are shaded.")
