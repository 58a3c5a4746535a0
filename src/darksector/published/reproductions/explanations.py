"""Free functions on DESI DR2, the CMB and each sample of supernovae: their bands, evidence and significance."""

from collections.abc import Mapping, Sequence

from astropy.table import Table
from matplotlib.axes import Axes

import darksector as ds

from ... import plots
from ...display import Grid, listed
from ...results.band import stacked
from ...studies.comparison import Comparison
from ...studies.rivals import in_words
from .reproduction import Panel, Reproduction

SAMPLES = ("pantheon+", "union3", "des-dovekie")
TITLES = {"gp:w_de": "evolving dark energy", "gp:w_dm": "dark matter with pressure", "gp:xi": "an interaction"}
HEADER = ("supernovae", "what is free", "Delta chi^2", "ln B", "ln B by amplitude", "global p", "global sigma")


def _overlaid(posteriors: Mapping[str, ds.Posterior], name: str) -> Panel:
    def draw(ax: Axes) -> Table:
        bands = {label: one.band(name) for label, one in posteriors.items()}
        plots.overlay(bands, ax)
        return stacked("supernovae", ((label, band.to_table(cov=False)) for label, band in bands.items()))

    return draw


def explain(work: Reproduction, cmb: str, shown: Mapping[str, Sequence[str]]) -> dict[str, Comparison]:
    """`shown` has the quantities to draw for each free function."""
    rows, results, tests, models = [], {}, {}, [f"gp:{function}" for function in shown]
    for sample in SAMPLES:
        names = f"desi-dr2 {cmb} {sample}"
        found = ds.significance(work.load(names), models=models, mocks=work.mocks, **work.keywords())
        results[sample] = Comparison.of(
            {"lcdm": found[models[0]].fit.lcdm} | {m: found[m].fit.posterior for m in models}
        )
        for model, test in found.tests.items():
            tests[model, sample], fit, others = test, test.fit, test.fit.ln_bayes_by_amplitude.values()
            evidence = f"{fit.ln_bayes.value:+z.1f}", f"{min(others):+z.1f} to {max(others):+z.1f}"
            free = in_words(model).removeprefix("a free ")
            rows.append((sample, free, f"{fit.delta_chi2:+z.1f}", *evidence, *test.rank.words()))
            fit.posterior.save(work.folder.file(f"posterior_{model.replace(':', '_')}_{sample}.npz"))
            work.assumed += fit.posterior.premises
    panels = {
        f"{TITLES[model]}: {name}" if names[1:] else TITLES[model]: _overlaid(
            {s: results[s][model].posterior for s in SAMPLES}, name
        )
        for model, names in zip(models, shown.values(), strict=True)
        for name in names
    }
    caption = f"From desi-dr2, {cmb} and each sample. Filled bands are 68% and 95%; outlines are 68%."
    work.figure("free", caption, len(panels), panels)
    method = (
        "A positive ln B favours LCDM; its range is for priors from a quarter of the default width to twice it. "
        f"The global p is the share of {work.mocks:,} LCDM mocks with as high an evidence ratio."
    )
    work.table("free", f"Free functions against LCDM, with desi-dr2 and {cmb}", Grid(HEADER, rows), method)
    for model in models:
        each = (f"{tests[model, sample].rank.words()[1]} sigma with {sample}" for sample in SAMPLES)
        ln_B = [tests[model, sample].fit.ln_bayes.value for sample in SAMPLES]
        work.findings.append(
            f"With DESI DR2 and the CMB, the global significance of {in_words(model)} is {listed(each)}. "
            f"Its ln B runs from {min(ln_B):+z.1f} to {max(ln_B):+z.1f}, where a positive one favours LCDM."
        )
    return results
