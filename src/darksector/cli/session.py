"""What every command does around its own work: load, resolve the settings, run, print and write."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from inspect import signature
from pathlib import Path
from typing import Any

from ..cosmology.builtin import MODELS
from ..cosmology.models import Model
from ..cosmology.parameters import ASSUMED
from ..data.catalogue import DEFAULT_DATA
from ..data.loading import Request, load
from ..display import Study
from ..errors import InputError, held_warnings
from ..execution import Runner, cores
from ..fitting.analysis import Analysis
from ..numerics.streams import digest
from ..output.citations import bibliography
from ..output.folder import SETTINGS, Folder
from ..probes.base import Data
from ..studies.rivals import Rivals, rivals
from ..studies.significance import Plan
from . import documents, parsing, run_file
from .options import SHORTCUTS, Shared
from .progress import progress
from .workers import executor

UNRECORDED = ("workers", "scheduler", "out", "force", "json")  # no result depends on these


def say(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):  # then the reader has all that it wanted
            raise InputError(f"Cannot print the result: {error.strerror}.") from None


@dataclass
class Session:
    """One run of a command. `record` is what its run file will say: the options, as they come to be resolved."""

    command: str
    options: Shared
    record: dict[str, Any]
    runner: Runner = field(default_factory=Runner)
    folder: Folder | None = None
    citations: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    result: Study | None = None
    unprinted: InputError | None = None

    @cached_property
    def data(self) -> Data:
        return self.credit(load(self.sources(DEFAULT_DATA)))

    def sources(self, usual: Sequence[str]) -> Sequence[str]:
        sources = self.options.data or usual
        self.record["data"] = [Request.parse(source).rooted(Path.cwd()) for source in sources]
        return sources

    def credit(self, data: Data) -> Data:
        self.citations += [key for one in data for key in one.origin.citations]
        self.files += [path for one in data for path in one.origin.files]
        self.keep(one.name for one in data)
        return data

    def keep(self, names: Iterable[str]) -> None:
        """The user's names, which a report must not take for symbols."""
        if self.folder:
            self.folder.verbatim.update(set(names) - {*MODELS})

    def model(self, text: str, option: str) -> tuple[Model | str, str]:
        """A model or the name of a free function, and its words for the record."""
        named = parsing.Named.parse(text)
        self.files += filter(None, [named.file])
        found = named.resolved(option)
        self.keep([found.name] if isinstance(found, Model) else [])
        return found, named.rooted(Path.cwd())

    @cached_property
    def keywords(self) -> dict[str, Any]:
        """The settings and priors that were given, as the Python functions take them."""
        given = {name: value for name in SHORTCUTS if (value := getattr(self.options, name)) is not None}
        for name, text in parsing.pairs(self.options.settings or (), "--set").items():
            if name not in SHORTCUTS and name in {*self.record, *UNRECORDED, "runner", "analysis"}:
                raise InputError(f"{name} is not a setting of the engine. Use --{name}.")
            if given.setdefault(name, value := parsing.setting(text)) != value:
                raise InputError(f"{name} is given twice. Keep one.")
        for name, text in parsing.pairs(self.options.assume or (), "--assume").items():
            if name in {*given, *self.record, "runner", "analysis"}:
                raise InputError(f"{name} is an option or a setting here, so it cannot have a prior.")
            given[name] = parsing.prior(text, f"--assume {name}")
        return given

    @property
    def execution(self) -> dict[str, Any]:
        return {"seed": self.options.seed, "runner": self.runner}

    def record_priors(self, priors: Mapping[str, Any]) -> None:
        self.record["assume"] = {name: parsing.written(prior) for name, prior in priors.items()}

    def _record(self, analyses: Iterable[Analysis], priors: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        self.citations += [key for one in analyses for key in one.engine.citations]
        self.record = {name: value for name, value in self.record.items() if name not in SHORTCUTS}
        self.record_priors(priors)
        self.record["settings"] = {name: value for name, value in settings.items() if value is not None}

    def analysis(self) -> Analysis:
        """The pipeline, resolved. Every setting of it goes on record, defaults included."""
        analysis = Analysis.of(self.options.method, self.options.recipe, **self.keywords)
        data = analysis.engine.rows(self.data)
        defaults = replace(analysis, priors={**ASSUMED, **analysis.engine.assumes(data)}).concerning(data).priors
        self._record([analysis], {**defaults, **analysis.priors}, analysis.settings)
        return analysis

    def varied(self) -> dict[str, Any]:
        """The keywords of a scan. Each step has defaults of its own, so only what was given goes on record."""
        analysis = Analysis.of(self.options.method, self.options.recipe, **self.keywords)
        given = {name: value for name, value in self.keywords.items() if name not in analysis.priors}
        self._record([analysis], analysis.priors, given)
        return {"method": self.options.method, "recipe": self.options.recipe, **self.keywords}

    def rivals(self, texts: Iterable[str]) -> Rivals:
        """LCDM and these models, resolved."""
        models, words = zip(*(self.model(text, "--model") for text in dict.fromkeys(texts)), strict=True)
        analyses = rivals(models, self.options.recipe, **self.keywords)
        priors = next(iter(analyses.values())).priors
        self.record["model"] = words
        self._record(analyses.values(), priors, {n: value for n, value in self.keywords.items() if n not in priors})
        return analyses

    def plan(self, quantities: list[str] | None, texts: list[str] | None) -> Plan:
        """The tests of `significance`, resolved."""
        if texts and not quantities:
            if self.options.method != "gp":
                raise InputError("--method is for the test of a quantity. Add -q, or use a model such as nodes:w_de.")
            return Plan.of_models(self.rivals(texts))
        named = [self.model(text, "--model") for text in texts or ()]
        plan = Plan.of(quantities, [model for model, _ in named] or None, analysis=self.analysis())
        if named:  # a default that went on record would fix a model's parameter of that name in a repeat
            self.record_priors(plan.analysis.priors)
            self.citations += [key for one in plan.rivals.values() for key in one.engine.citations]
        if named or quantities:
            self.record["model"] = [words for _, words in named] or None
        else:
            self.record |= {"model": list(plan.models) or None, "quantity": [one.name for one in plan.quantities]}
        return plan

    def show(self, text: str) -> None:
        """Print the result before anything else can fail. If that fails, the files are still written."""
        try:
            say(text)
        except InputError as error:
            self.unprinted = error

    def deliver(self, result: Study, *more: Any) -> None:
        """Print it, and write its files. `more` goes with it to both."""
        self.result = result
        document = documents.of(result, *more) | {"settings": self.record} if self.options.json else None
        self.show(documents.dumps(document) if document else repr(result))
        if self.folder:
            from ..output import products  # which is slow to import

            products.write(self.folder, result, *more)


@contextmanager
def _warnings_last() -> Iterator[Callable[[], Iterable[str]]]:
    """Gives a way to the warnings so far."""
    with held_warnings() as so_far:
        yield so_far
    for text in so_far():
        print(f"Warning: {text}", file=sys.stderr)


@contextmanager
def session(name: str, options: Shared, record: dict[str, Any], workers: int) -> Iterator[Session]:
    """`workers` is the number of processes unless the user says otherwise."""
    run = Session(name, options, record)
    with ExitStack() as stack:
        if options.out or not options.json:
            title = " ".join(["darksector", name, *filter(None, [record.get("paper")])])
            run.folder = stack.enter_context(Folder(options.out, options.force, title, digest(name, record)[:16]))
        pool = stack.enter_context(executor(options.workers, options.scheduler, workers))
        warned = stack.enter_context(_warnings_last())
        run.runner = Runner(pool, run.folder.checkpoint if run.folder else None, stack.enter_context(progress()))
        yield run
        if run.folder and run.result:
            run.folder.report(run.result, warned())
            run.folder.text("references.bib", bibliography(run.citations))
            run.folder.text(SETTINGS, run_file.dumps(name, run.record, run.files))
    if run.folder:
        print(f"\nTables, figures and report.html are in {run.folder.path}", file=sys.stderr)
    if run.unprinted:
        raise run.unprinted


def command(
    without: Iterable[str] = (), parallel: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a function of a Session, and of options of its own, the shared options. `parallel` uses every core."""
    shared = [one for name, one in signature(Shared).parameters.items() if name not in without]

    def decorate(work: Callable[..., None]) -> Callable[..., None]:
        own = list(signature(work).parameters.values())[1:]

        @wraps(work)
        def run(**given: Any) -> None:
            options = Shared(**{one.name: given[one.name] for one in shared})
            record = {name: value for name, value in given.items() if name not in UNRECORDED}
            with session(work.__name__, options, record, cores() if parallel else 1) as current:
                work(current, **{one.name: given[one.name] for one in own})

        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *shared)]
        vars(run)["__signature__"] = signature(work).replace(parameters=parameters)
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate
