"""The commands."""

import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Exit, Option, Typer

import darksector as ds

from ..data.catalogue import CATALOGUE
from ..data.loading import gather, read
from ..display import as_text
from ..errors import InputError, choose
from ..physics.quantities import QUANTITIES
from ..posterior.places import Places
from ..probes.base import has_growth
from ..studies.rivals import Catalogue
from . import documents, parsing, run_file
from . import options as o
from .session import Session, command, say

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

SHOWN_AT = (0, 0.25, 0.5, 1, 1.5, 2)
OWN = {"rho_de": ["f_de", "w_de"], "w_de": ["w_de", "f_de"], "w_dm": ["w_dm"], "xi": ["xi", "Q"]}  # by free function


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
    names = []
    for name in defaults:
        try:
            posterior.quiet_bands([name], Places(np.zeros(1)))
            names.append(name)
        except InputError as error:
            print(f"{name} is left out. {error}", file=sys.stderr)
    return names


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
    own = OWN.get(run.keywords.get("function", "H"), ["w_de", "w_dm", "Q"])
    run.record["quantity"] = names = names or _available(
        posterior, ["H" if posterior.H0 else "E", "q", *own, *(["fsigma8"] if has_growth(run.data) else [])]
    )
    bands = posterior.bands(names, grid, simultaneous=simultaneous)
    binned = [] if edges is None else [posterior.bins(name, edges, simultaneous=simultaneous) for name in names]
    shown = bands
    if grid is None and not simultaneous:  # a simultaneous band belongs to its whole grid
        shown = posterior.bands(names, [at for at in SHOWN_AT if at <= posterior.z_max])
    events = None
    if analysis.recipe == "calibrated":
        events = ds.events(run.data, seed=run.options.seed, posterior=posterior, analysis=analysis)
    told = [posterior, *filter(None, [events])]
    document = documents.reconstruction(posterior, bands, binned, events)
    run.deliver(
        [*told, *shown, *binned],
        document,
        lambda make, to: make.reconstruction(to, posterior, told, bands, shown, binned),
    )


@app.command()
@command(without=("method", "function", "members"))
def compare(run: Session, model: o.Models = None) -> None:
    """Weigh models and free functions against LCDM, by their evidence and their best fits."""
    result = ds.compare(run.data, run.rivals(model or ("lcdm", "wcdm", "cpl")), **run.execution)
    run.deliver([result], documents.comparison(result), lambda make, to: make.comparison(to, result))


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
    if name == "data":
        run.record["over"] = parsing.rooted_scan(values, Path.cwd())
        values = [run.credit(gather(value)) for value in values]
    result = ds.scan(run.data, name, values, quantity, parsing.redshifts(z), at, **run.varied(), **run.execution)
    run.deliver([result], documents.scan(result), lambda make, to: make.scan(to, result))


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
    result = ds.significance(run.data, None, parsing.redshifts(z), mocks, truth=true, plan=plan, **run.execution)
    run.deliver([result], documents.significance(result), lambda make, to: make.significance(to, result))


@app.command()
@command(without=("method", "function", "members"), parallel=True)
def robustness(
    run: Session, model: Annotated[str, Option(help="A model or a free function, as for compare.")] = "gp:w_de"
) -> None:
    """Show what a preference over LCDM rests on, by leaving out data and changing choices one at a time."""
    result = ds.robustness(run.data, run.rivals([model]), **run.execution)
    run.deliver([result], documents.robustness(result), lambda make, to: make.robustness(to, result))


@app.command()
@command(parallel=True)
def calibrate(
    run: Session,
    truth: Annotated[str, Option(help="A model, with any parameters: cpl:w0=-0.75,wa=-0.86.")] = "lcdm",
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
    run.deliver([result], documents.calibration(result), lambda make, to: make.calibration(to, result))


@app.command()
@command(parallel=True)
def consistency(run: Session, quantity: o.Quantities = None, mocks: o.Mocks = 200) -> None:
    """Test whether each data set, and each normal prior, agrees with the rest."""
    names = _checked(quantity)
    result = ds.consistency(run.data, mocks, analysis=run.analysis(), **run.execution)
    run.record["quantity"] = names = names or _available(result.posterior, ["q", "w_dm"])
    run.deliver([result], documents.consistency(result), lambda make, to: make.consistency(to, result, names))


@app.command()
@command(without=("data", "method", "recipe", "assume", "settings", "json", *o.SHORTCUTS), parallel=True)
def reproduce(
    run: Session,
    paper: Annotated[str, Argument(help="dm-eos (arXiv:2505.09470) or interaction (arXiv:2505.04336).")],
    quick: Annotated[bool, Option("--quick", help="Fewer networks and mocks; the report says so.")] = False,
) -> None:
    """Recompute a paper's tables and figures, and ask its question again under the calibrated recipe."""
    from ..papers import reproduce as reproduce_paper

    assert run.folder
    result = reproduce_paper(paper, run.folder, run.runner, run.options.seed, quick)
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal with no ±
    try:
        app(arguments, prog_name="darksector")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Terminated:
        os._exit(128 + signal.SIGTERM)  # an orderly exit can hang on the queues of workers that were terminated too
