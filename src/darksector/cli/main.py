"""The commands."""

import atexit
import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import darksector as ds

from ..cosmology.quantities import QUANTITIES
from ..data.catalogue import CATALOGUE
from ..data.loading import gather, read
from ..display import as_text
from ..errors import InputError, choose, count
from ..limits import MAX_RUNS
from ..studies.forecasts import FUTURE, expected
from ..studies.overlays import Overlay, labels, saved_in
from ..studies.reconstruction import Reconstruction, lacking, usual_quantities
from ..studies.rivals import Catalogue
from . import documents, parsing, run_file
from . import options as o
from .session import Session, command, say

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _version(asked: bool) -> None:
    if asked:
        print(ds.__version__)
        raise Exit


@app.callback()
def darksector(version: Annotated[bool, Option("--version", callback=_version, is_eager=True)] = False) -> None:
    """Reconstruct the expansion history without assuming a model, and test the dark sector against LCDM."""


def _checked(names: list[str] | None) -> list[str]:
    return [choose(name, QUANTITIES, "quantity") for name in dict.fromkeys(names or ())]


def _available(posterior: ds.Posterior, defaults: list[str]) -> list[str]:
    """The default quantities, less any that these data or this kernel cannot give."""
    reasons = lacking(posterior, defaults)
    for name, reason in reasons.items():
        print(f"{name} is left out. {reason}", file=sys.stderr)
    return [name for name in defaults if name not in reasons]


@app.command()
@command()
def reconstruct(
    run: Session,
    quantity: o.Quantities = None,
    z: o.Redshifts = None,
    bins: o.Bins = None,
    simultaneous: o.Simultaneous = False,
) -> None:
    """Reconstruct H(z), q(z), w_DE(z), w_DM(z) and Q(z), or the quantities asked for."""
    names, grid, edges, analysis = _checked(quantity), parsing.redshifts(z), parsing.redshifts(bins), run.analysis()
    posterior = ds.reconstruct(run.data, analysis=analysis, **run.execution)
    run.record["quantity"] = names = names or _available(posterior, usual_quantities(posterior))
    events = None
    if analysis.recipe == "calibrated":
        events = ds.events(run.data, seed=run.options.seed, posterior=posterior, analysis=analysis)
    run.deliver(Reconstruction.of(posterior, names, grid, edges, simultaneous, events))


@app.command()
@command(without=("method", "function", "members"))
def compare(run: Session, model: o.Models = None) -> None:
    """Weigh models and free functions against LCDM, by their evidence and their best fits."""
    run.deliver(ds.compare(run.data, run.rivals(model or ("lcdm", "wcdm", "cpl")), **run.execution))


@app.command()
@command()
def scan(
    run: Session,
    over: Annotated[str, Option(help="Such as r_d=135:153:10, kernel=se,rq or data=pantheon+,union3.")],
    quantity: Annotated[str, Option("--quantity", "-q", help="The quantity to follow.")] = "w_dm",
    z: o.Redshifts = None,
    at: Annotated[float, Option(help="The redshift of the whisker plot.")] = 0.0,
) -> None:
    """Follow one quantity as a prior, an assumption, a setting or the data are varied."""
    name, values = parsing.scanned(over)
    if name == "data":  # which brings its own
        run.data = run.credit(ds.load(run.sources(())))
        run.record["over"] = parsing.rooted_scan(values, Path.cwd())
        values = [run.credit(gather(value)) for value in values]
    run.deliver(ds.scan(run.data, name, values, quantity, parsing.redshifts(z), at, **run.varied(), **run.execution))


@app.command()
@command(parallel=True)
def significance(
    run: Session,
    model: o.Models = None,
    quantity: o.Quantities = None,
    z: o.Redshifts = None,
    truth: Annotated[str | None, Option(help="A model to find the power for: cpl:w0=-0.75,wa=-0.86.")] = None,
    mocks: o.Mocks = 1000,
) -> None:
    """How often LCDM favours a model as much, or deviates as far. By default: --model gp:w_dm and -q w_dm."""
    plan, true = run.plan(_checked(quantity) or None, model), None
    if truth:
        true, run.record["truth"] = run.model(truth, "--truth")
    run.deliver(ds.significance(run.data, None, parsing.redshifts(z), mocks, truth=true, plan=plan, **run.execution))


@app.command()
@command(without=("method", "function", "members"), parallel=True)
def robustness(
    run: Session, model: Annotated[str, Option(help="A model or a free function, as for compare.")] = "gp:w_de"
) -> None:
    """Show what a preference over LCDM rests on, by leaving out data and changing choices one at a time."""
    run.deliver(ds.robustness(run.data, run.rivals([model]), **run.execution))


@app.command()
@command(parallel=True)
def calibrate(
    run: Session,
    truth: o.Truth = "lcdm",
    quantity: o.Quantities = None,
    z: o.Redshifts = None,
    bins: o.Bins = None,
    simultaneous: o.Simultaneous = False,
    mocks: o.Mocks = 1000,
) -> None:
    """Measure on mocks how often the bands hold the truth."""
    names, grid = _checked(quantity) or None, parsing.redshifts(z)
    model, run.record["truth"] = run.model(truth, "--truth")
    kind: dict[str, Any] = {"bins": parsing.redshifts(bins), "simultaneous": simultaneous, "analysis": run.analysis()}
    result = ds.calibrate(run.data, model, names, grid, mocks, **kind | run.execution)
    run.record["quantity"] = list(result.coverage)
    run.deliver(result)


@app.command()
@command(parallel=True)
def consistency(run: Session, quantity: o.Quantities = None, mocks: o.Mocks = 200) -> None:
    """Test whether each data set, and each normal prior, agrees with the rest."""
    names = _checked(quantity)
    result = ds.consistency(run.data, mocks, analysis=run.analysis(), **run.execution)
    run.record["quantity"] = names = names or _available(result.posterior, ["q", "w_dm"])
    run.deliver(result, names)


@app.command()
@command(without=("recipe",))
def forecast(
    run: Session,
    truth: o.Truth = "lcdm",
    model: o.Models = None,
    quantity: o.Quantities = None,
    z: o.Redshifts = None,
    bins: o.Bins = None,
) -> None:
    """What surveys would measure. DATA may also be desi-y5, rubin or a table of errors. Default: desi-y5 rubin cmb."""
    names, grid, edges = _checked(quantity), parsing.redshifts(z), parsing.redshifts(bins)
    true, run.record["truth"] = run.model(truth, "--truth")
    run.data = run.credit(expected(run.sources(FUTURE), true))
    result = ds.forecast(run.data, true, plan=run.plan(["q"], model or ["cpl"]), **run.execution)
    run.record["quantity"] = names = names or _available(result.posterior, usual_quantities(result.posterior))
    run.deliver(result, Reconstruction.of(result.posterior, names, grid, edges))


@app.command()
@command(without=("data", "method", "recipe", "settings", "seed", "workers", "scheduler", *o.SHORTCUTS))
def plot(
    run: Session,
    runs: Annotated[list[Path], Argument(help="Output folders, or saved posteriors. The first is filled.")],
    quantity: o.Quantities = None,
    z: o.Redshifts = None,
    bins: o.Bins = None,
    simultaneous: o.Simultaneous = False,
    levels: Annotated[str | None, Option(help="The bands to draw: 68, 95, 68,95 or none.")] = None,
    label: Annotated[list[str] | None, Option(help="Repeatable: one for each posterior.")] = None,
    curve: Annotated[list[str] | None, Option(help="Repeatable: a model to draw, as cpl:w0=-0.75,wa=-0.86.")] = None,
    parameter: Annotated[list[str] | None, Option("--parameter", "-p", help="Repeatable: for a triangle.")] = None,
) -> None:
    """Draw saved results again, or overlay several, with no new fit."""
    paths = [path for one in runs for path in saved_in(one)]
    count(len(paths), "The number of posteriors", 1, MAX_RUNS)
    saved = {path: ds.Posterior.load(path) for path in paths}
    if label and not len(label) == len(set(label)) == len(saved):
        raise InputError(f"There are {len(saved)} posteriors here. Give each its own --label, or give none.")
    models = [run.model(text, "--curve") for text in curve or ()]
    run.record |= {"runs": [str(one.absolute()) for one in runs], "curve": [words for _, words in models] or None}
    run.record_priors(run.keywords)
    run.files += map(str, saved)
    run.citations += [key for one in saved.values() for measured in one.data for key in measured.citations]
    run.keep([*(label or ()), *(measured.name for one in saved.values() for measured in one.data)])
    posteriors = dict(zip(label or labels(saved), saved.values(), strict=True))
    places = _checked(quantity), parsing.redshifts(z), parsing.redshifts(bins)
    drawn: Any = {
        "curves": [ds.model(one) for one, _ in models],
        "levels": parsing.levels(levels),
        "parameters": parameter,
    }
    run.deliver(Overlay.of(posteriors, *places, run.keywords | {"simultaneous": simultaneous}, **drawn))


@app.command()
@command(without=("data", "method", "recipe", "assume", "settings", "json", *o.SHORTCUTS), parallel=True)
def reproduce(
    run: Session,
    paper: Annotated[str, Argument(help="desi-dr2, dm-eos (arXiv:2505.09470) or interaction (arXiv:2505.04336).")],
    quick: Annotated[bool, Option("--quick", help="Fewer networks and mocks; the report says so.")] = False,
) -> None:
    """Recompute a paper's tables and figures, and ask its question again with calibrated free functions."""
    from ..published.reproductions import reproduce as reproduce_paper

    assert run.folder
    run.result = result = reproduce_paper(paper, run.folder, run.runner, run.options.seed, quick)
    run.citations += result.citations
    run.show(repr(result))


@app.command()
def datasets(data: o.Data = None, json: o.Json = False) -> None:
    """Describe the bundled data sets, or show how a file is understood."""
    sets = tuple(map(read, data or CATALOGUE))
    say(documents.dumps(documents.datasets(sets)) if json else "\n\n".join(map(as_text, sets)))


@app.command()
def models(json: o.Json = False) -> None:
    """List the built-in models with their priors, and the free functions."""
    say(documents.dumps(documents.models()) if json else repr(Catalogue()))


@app.command()
def run(
    file: Annotated[Path, Argument(help="A run file, such as the settings.yaml of an earlier run.")],
    allow_code: Annotated[bool, Option("--allow-code", help="Let it run the Python files that it names.")] = False,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """Do what a YAML run file says."""
    given = {"workers": workers, "scheduler": scheduler, "out": out, "force": force or None, "json": json or None}
    commands = {one.callback.__name__: one.callback for one in app.registered_commands if one.callback}
    del commands["run"]
    overrides = {name: str(value) for name, value in given.items() if value is not None}
    arguments, remarks = run_file.arguments(file, commands, overrides, allow_code)
    for remark in remarks:
        print(remark, file=sys.stderr)
    app(arguments, prog_name="darksector")


class Terminated(BaseException):
    """Unwinds a run, so that it tidies up."""


def _terminated(*_: object) -> None:
    raise Terminated


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # this is the whole process
        if sys.getfilesystemencoding() == "ascii":  # a locale that cannot even name most files
            os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "darksector", *sys.argv[1:]])
        signal.signal(signal.SIGTERM, _terminated)
        gc.set_threshold(100_000)  # collecting among the libraries' objects would take a sixth of a short run
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal with no ±
    try:
        app(arguments, prog_name="darksector")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Terminated:
        os._exit(128 + signal.SIGTERM)  # an orderly exit can hang on the queues of workers that were terminated too
