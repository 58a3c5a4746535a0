"""What every command does around its own work: load, resolve the settings, run, print and write."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from ..data.catalogue import DEFAULT_DATA
from ..data.loading import Request, load
from ..data.sets import Data
from ..display import Displayed
from ..engines.analysis import Analysis
from ..errors import FitWarning, InputError, choose
from ..execution import Runner
from ..output.citations import bibliography
from ..output.folder import SETTINGS, Folder
from ..physics.assumptions import DEFAULTS, RANGES, SCALES
from . import documents, parsing, run_file
from .progress import progress
from .workers import executor

NOT_RECORDED = ("kernel", "members", "workers", "scheduler", "out", "force", "json")


@dataclass
class Session:
    """`given` holds the command's options. What is put there is recorded in the resolved settings."""

    command: str
    given: dict[str, Any]
    runner: Runner = field(default_factory=Runner)
    folder: Folder | None = None
    citations: list[str] = field(default_factory=list)
    printed: str = ""

    @cached_property
    def data(self) -> Data:
        data = load(self.given["data"])
        self.cite(data)
        return data

    def cite(self, data: Data) -> None:
        self.citations += [key for one in data for key in one.origin.citations]

    @cached_property
    def options(self) -> dict[str, Any]:
        """The keywords that describe the pipeline, as the Python functions take them."""
        assumed = parsing.pairs(self.given["assume"] or (), "--assume")
        options: dict[str, Any] = {
            choose(name, RANGES, "assumption"): parsing.uncertain(text, f"--assume {name}")
            for name, text in assumed.items()
        }
        options |= {
            name: self.given[name]
            for name in ("method", "recipe", "kernel", "members")
            if self.given.get(name) is not None
        }
        for name, text in parsing.pairs(self.given["settings"] or (), "--set").items():
            if name in self.given and name not in ("kernel", "members"):
                raise InputError(f"{name} is not a setting of the engine. Use --{name}.")
            if options.setdefault(name, value := parsing.setting(text)) != value:
                raise InputError(f"{name} is given twice. Keep one.")
        return options

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis.of(**({"method": "nodes"} if self.command == "compare" else {}) | self.options)

    def keywords(self) -> dict[str, Any]:
        self.citations += self.analysis.engine.citations
        return {**self.options, "seed": self.given["seed"], "runner": self.runner}

    def deliver(
        self, shown: Iterable[Displayed], document: documents.Document, write: Callable[[ModuleType, Folder], None]
    ) -> None:
        """`write` is given the module of products, which is slow to import, and the folder."""
        as_json = self.given.get("json")
        self.printed = (
            documents.dumps(document | {"settings": self.resolved()}) if as_json else "\n\n".join(map(repr, shown))
        )
        if self.folder:
            from ..output import products
            from ..plots.style import journal

            with journal():
                write(products, self.folder)

    def resolved(self) -> dict[str, Any]:
        """Every setting, defaults included."""
        settings = {name: value for name, value in self.given.items() if name not in NOT_RECORDED}
        if "data" in settings:
            settings["data"] = [Request.parse(source).rooted(Path.cwd()) for source in settings["data"]]
            if settings.get("over", "").startswith(("method", "recipe")):  # each step has defaults of its own
                given = {name: self.given[name] for name in ("kernel", "members")}
                return settings | given | {n: parsing.pairs(settings[n] or (), n) for n in ("assume", "settings")}
            engine = self.analysis.engine
            # In a scan the recipe's own scales may differ from step to step.
            own = {n: a for n, a in engine.assumes(self.data).items() if self.command != "scan" or n not in SCALES}
            assumed = {
                name: a for name, a in (DEFAULTS | own | dict(self.analysis.assumed)).items() if name not in engine.fits
            }
            settings["assume"] = {
                name: f"{value!r}+-{sigma!r}" if sigma else value for name, (value, sigma) in assumed.items()
            }
            settings["settings"] = {name: value for name, value in self.analysis.settings.items() if value is not None}
        return settings


@contextmanager
def session(command: str, given: dict[str, Any], workers: int = 1, default_data: bool = True) -> Iterator[Session]:
    """`workers` is the number of processes unless the user says otherwise."""
    run = Session(command, dict(given))
    if "data" in given:
        run.given["data"] = list(given["data"] or DEFAULT_DATA * default_data)
    with ExitStack() as stack:
        if given["out"] or not given.get("json"):
            title = " ".join(["darksector", command, *filter(None, [given.get("paper")])])
            run.folder = stack.enter_context(Folder(given["out"], given["force"], title))
        pool = stack.enter_context(executor(given.get("workers"), given.get("scheduler"), workers))
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always", FitWarning)
        run.runner = Runner(pool, run.folder.checkpoint if run.folder else None, stack.enter_context(progress()))
        yield run
        if run.folder:
            run.folder.text("references.bib", bibliography(run.citations))
            run.folder.text(SETTINGS, run_file.dumps(command, run.resolved()))
    print(run.printed, flush=True)
    for text in dict.fromkeys(str(one.message) for one in caught if one.category is FitWarning):
        print(f"Warning: {text}", file=sys.stderr)
    if run.folder:
        print(f"\nTables, figures and report.html are in {run.folder.path}", file=sys.stderr)
