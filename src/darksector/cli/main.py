"""The `darksector` command."""

import atexit
import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from ..data.catalogue import CATALOGUE
from ..data.loading import read
from ..display.sections import as_text
from ..errors import InputError
from ..output.json import as_json
from ..studies import reconstruction  # noqa: F401 - this registers its command
from ..studies.base import COMMANDS
from ..version import __version__
from . import commands, listings, options, run_file
from .session import as_command, say
from .studies import study_command

NOT_FITTING = ("data", "method", "recipe", "settings", *options.SHORTCUTS)

# Every command that makes a study, and so can be repeated from a run file. The main one is listed first.
STUDIES = {name: study_command(name, COMMANDS[name]) for name in dict.fromkeys(["reconstruct", "compare", *COMMANDS])}
STUDIES["scan"] = as_command("scan", commands.scan)
STUDIES["plot"] = as_command("plot", commands.plot, without=(*NOT_FITTING, "seed", "workers", "scheduler"))
STUDIES["reproduce"] = as_command("reproduce", commands.reproduce, (*NOT_FITTING, "assume", "json"), parallel=True)

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name, study in STUDIES.items():
    app.command(name)(study)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise Exit


@app.callback()
def darksector(version: Annotated[bool, Option("--version", callback=_version, is_eager=True)] = False) -> None:
    """Reconstruct the expansion history without assuming a model, and test the dark sector against LCDM."""


@app.command()
def datasets(data: options.Data = None, json: options.Json = False) -> None:
    """Describe the bundled data sets, or show how a file is understood."""
    sets = [read(source) for source in data or CATALOGUE]
    if json:
        say(as_json({"data": [listings.data_set_document(one) for one in sets]}))
    else:
        say(as_text(section for one in sets for section in one.describe()))


@app.command()
def models(json: options.Json = False) -> None:
    """List the built-in models with their priors, and the free functions."""
    say(as_json(listings.models_document()) if json else as_text(listings.model_sections()))


@app.command()
def run(
    file: Annotated[Path, Argument(help="A run file, such as the settings.yaml of an earlier run.")],
    allow_code: Annotated[bool, Option("--allow-code", help="Let it run the Python files that it names.")] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Do what a YAML run file says."""
    given = {"workers": workers, "scheduler": scheduler, "out": out, "force": force or None, "json": json or None}
    overrides = {name: value for name, value in given.items() if value is not None}
    request = run_file.read(file, {**STUDIES, "datasets": datasets, "models": models}, overrides, allow_code)
    for remark in request.remarks:
        print(remark, file=sys.stderr)
    request.command(**request.options)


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
