"""The commands."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import darksector as ds

from ..data.catalogue import CATALOGUE
from ..data.loading import gather, read
from ..display import as_text
from ..errors import InputError, choose
from ..execution import cores
from ..physics.models import MODELS
from ..physics.quantities import QUANTITIES
from . import documents, parsing, run_file
from . import options as o
from .session import session

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

SHOWN_AT = (0, 0.25, 0.5, 1, 1.5, 2)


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
            posterior.band(name, 0.0)
            names.append(name)
        except InputError as error:
            print(f"{name} is left out. {error}", file=sys.stderr)
    return names


# fmt: off
@app.command()
def reconstruct(
    data: o.Data = None, quantity: o.Quantities = None, z: o.Redshifts = None,
    method: o.Method = "gp", recipe: o.Recipe = "calibrated", kernel: o.Kernel = None, members: o.Members = None,
    assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Reconstruct H(z), q(z), w_DE(z), w_DM(z) and Q(z), or the quantities asked for."""
    with session("reconstruct", locals()) as run:
        names, grid = _checked(quantity), parsing.redshifts(z)
        posterior = ds.reconstruct(run.data, **run.keywords())
        defaults = ["H" if posterior.H0 else "E", "q", "w_de", "w_dm", "Q"]
        run.given["quantity"] = names = names or _available(posterior, defaults)
        bands = posterior.bands(names, grid)
        shown = posterior.bands(names, [at for at in SHOWN_AT if at <= posterior.z_max]) if grid is None else bands
        document = documents.reconstruction(posterior, bands)
        run.deliver([posterior, *shown], document, lambda make, to: make.reconstruction(to, posterior, bands, shown))


@app.command()
def compare(
    data: o.Data = None,
    model: Annotated[list[str] | None, Option(help=f"Repeatable: {', '.join(MODELS)}, nodes.")] = None,
    recipe: o.Recipe = "calibrated", assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Compare models with LCDM by their Bayesian evidence."""
    with session("compare", locals()) as run:
        run.given["model"] = models = list(dict.fromkeys(model or ("lcdm", "wcdm", "cpl")))
        result = ds.compare(run.data, models, **run.keywords())
        run.deliver([result], documents.comparison(result), lambda make, to: make.comparison(to, result))


@app.command()
def scan(
    over: Annotated[str, Option(help="Such as r_d=135:153:10, kernel=se,rq or data=pantheon+,union3.")],
    data: o.Data = None,
    quantity: Annotated[str, Option("--quantity", "-q", help="The quantity to follow.")] = "w_dm",
    z: o.Redshifts = None, at: Annotated[float, Option(help="The redshift of the whisker plot.")] = 0.0,
    method: o.Method = "gp", recipe: o.Recipe = "calibrated", kernel: o.Kernel = None, members: o.Members = None,
    assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Follow one quantity as a prior, an assumption, a setting or the data are varied."""
    with session("scan", locals(), default_data=not over.startswith("data")) as run:
        name, values = parsing.scanned(over)
        if name == "data":
            run.given["over"] = parsing.rooted_scan(values, Path.cwd())
            values = [gather(value) for value in values]
            run.cite(sum(values, ()))
        result = ds.scan(run.data, name, values, quantity, parsing.redshifts(z), at, **run.keywords())
        run.deliver([result], documents.scan(result), lambda make, to: make.scan(to, result))


@app.command()
def significance(
    data: o.Data = None, quantity: o.Quantities = None, z: o.Redshifts = None, mocks: o.Mocks = 1000,
    method: o.Method = "gp", recipe: o.Recipe = "calibrated", kernel: o.Kernel = None, members: o.Members = None,
    assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Find the largest deviation from LCDM, and how often LCDM itself gives one as large."""
    with session("significance", locals(), cores()) as run:
        run.given["quantity"] = names = _checked(quantity) or ["w_dm"]
        result = ds.significance(run.data, names, parsing.redshifts(z), mocks, **run.keywords())
        run.deliver([result], documents.significance(result), lambda make, to: make.significance(to, result))


@app.command()
def calibrate(
    data: o.Data = None,
    truth: Annotated[str, Option(help="A model, with any parameters: cpl:w0=-0.75,wa=-0.86.")] = "lcdm",
    quantity: o.Quantities = None, z: o.Redshifts = None, mocks: o.Mocks = 1000,
    method: o.Method = "gp", recipe: o.Recipe = "calibrated", kernel: o.Kernel = None, members: o.Members = None,
    assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Measure on mocks how often the bands hold the truth."""
    with session("calibrate", locals(), cores()) as run:
        names = _checked(quantity) or None
        result = ds.calibrate(run.data, parsing.truth(truth), names, parsing.redshifts(z), mocks, **run.keywords())
        run.given["quantity"] = list(result.coverage)
        run.deliver([result], documents.calibration(result), lambda make, to: make.calibration(to, result))


@app.command()
def consistency(
    data: o.Data = None, quantity: o.Quantities = None, mocks: o.Mocks = 200,
    method: o.Method = "gp", recipe: o.Recipe = "calibrated", kernel: o.Kernel = None, members: o.Members = None,
    assume: o.Assume = None, settings: o.Settings = None, seed: o.Seed = 0,
    workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False, json: o.Json = False,
) -> None:
    """Test whether each data set agrees with the rest."""
    with session("consistency", locals(), cores()) as run:
        names = _checked(quantity)
        result = ds.consistency(run.data, mocks, **run.keywords())
        run.given["quantity"] = names = names or _available(result.posterior, ["q", "w_dm"])
        run.deliver([result], documents.consistency(result), lambda make, to: make.consistency(to, result, names))


@app.command()
def reproduce(
    paper: Annotated[str, Argument(help="dm-eos (arXiv:2505.09470) or interaction (arXiv:2505.04336).")],
    quick: Annotated[bool, Option("--quick", help="Fewer networks and mocks; the report says so.")] = False,
    seed: o.Seed = 0, workers: o.Workers = None, scheduler: o.Scheduler = None,
    out: o.Out = None, force: o.Force = False,
) -> None:
    """Recompute a paper's tables and figures, and ask its question again under the calibrated recipe."""
    with session("reproduce", locals(), cores()) as run:
        from ..papers import reproduce as reproduce_paper

        assert run.folder
        result = reproduce_paper(paper, run.folder, run.runner, seed, quick)
        run.citations += result.citations
        run.printed = repr(result)
# fmt: on


@app.command()
def datasets(data: o.Data = None, json: o.Json = False) -> None:
    """Describe the bundled data sets, or show how a file is understood."""
    sets = tuple(map(read, data or CATALOGUE))
    print(documents.dumps(documents.datasets(sets)) if json else "\n\n".join(map(as_text, sets)))


@app.command()
def run(
    file: Annotated[Path, Argument(help="A run file, such as the settings.yaml of an earlier run.")],
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """Do what a YAML run file says."""
    overrides = {name: value for name, value in locals().items() if name != "file" and value not in (None, False)}
    commands = (reconstruct, compare, scan, significance, calibrate, consistency, reproduce, datasets)
    arguments, version = run_file.arguments(file, {command.__name__: command for command in commands}, overrides)
    if version != ds.__version__:
        print(f"{file} was written by darksector {version}; this is {ds.__version__}.", file=sys.stderr)
    app(arguments, prog_name="darksector")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal with no ±
    try:
        app(arguments, prog_name="darksector")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
