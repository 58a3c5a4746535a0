"""From names, paths and data sets to data that may be fitted together."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from os import PathLike
from os.path import exists, expanduser
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError, choose
from ..probes.base import Data, DataSet
from .catalogue import CATALOGUE, DEFAULT_DATA, bundled, credited
from .readers import COLUMNS, MATRICES

Source = str | PathLike[str] | DataSet
Sources = Source | Iterable["Sources"]

PROBES = ("hubble", "sn", "bao")
OPTION = re.compile(r",\s*(?=\w+=)")  # where one starts, unless that is still part of a path that exists
SELECTIONS = ("zmin", "zmax", "survey", "without", "name")


def load(*sources: Sources) -> Data:
    """Load data sets by name or path; with none, the default three. Refuses sets that overlap."""
    data = tuple(read(source) for source in _flattened(sources or DEFAULT_DATA))
    for first, second in combinations(data, 2):
        if shared := _shared(first, second):
            raise InputError(
                f"{first.name} and {second.name} share {shared}, which would be counted twice. Use one of them."
            )
    return data


def gather(sources: Sources) -> Data:
    """`load`, where there is no default."""
    if not (data := load(sources)):
        raise InputError("No data were given. darksector.load() gives the default data sets.")
    return data


def _flattened(sources: Sources) -> Iterator[Source]:
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        for source in sources:
            yield from _flattened(source)
    else:
        yield sources


class Request(NamedTuple):
    """A source in words: [hubble:|sn:|bao:]NAME_OR_PATH[,OPTION=VALUE]..."""

    probe: str | None
    target: str
    options: dict[str, str]

    @classmethod
    def parse(cls, source: str) -> "Request":
        prefix, colon, rest = source.partition(":")
        probe = prefix.lower() if colon and prefix.lower() in PROBES else None
        words = rest if probe else source
        ends = [*(comma.start() for comma in OPTION.finditer(words)), len(words)]
        end = next((end for end in reversed(ends) if exists(words[:end])), ends[0])  # noqa: PTH110
        return cls(probe, words[:end], dict(option.split("=", 1) for option in OPTION.split(words[end:])[1:]))

    @property
    def bundled(self) -> bool:
        return self.probe is None and self.target.lower() in CATALOGUE

    def rooted(self, folder: Path) -> str:
        """The same words, with relative paths taken from `folder`."""

        def whole(path: str) -> str:
            return str((folder / Path(path).expanduser()).absolute())

        options = (f",{key}={whole(value) if key in MATRICES else value}" for key, value in self.options.items())
        target = self.target if self.bundled else whole(self.target)
        return (f"{self.probe}:" if self.probe else "") + target + "".join(options)


def read(source: Source) -> DataSet:
    """One data set."""
    if isinstance(source, DataSet):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"A data set is a name, a path, or a Hubble, Supernovae, BAO or Probe, not {type(source).__name__}."
        )
    request = Request.parse(source) if isinstance(source, str) else Request(None, str(Path(source).absolute()), {})
    options = request.options
    for option in options:
        choose(
            option,
            SELECTIONS if request.bundled else (*SELECTIONS, *MATRICES, *COLUMNS, "kind"),
            "option of a data set",
        )
    data = bundled(request.target.lower()) if request.bundled else _from_file(request)
    try:
        z_min, z_max = float(options.get("zmin", 0)), float(options.get("zmax", "inf"))
    except ValueError:
        raise InputError(f"zmin and zmax must be numbers in '{source}'.") from None
    survey, without = (options[name].split("+") if name in options else None for name in ("survey", "without"))
    data = data.select(z_min=z_min, z_max=z_max, survey=survey, without=without or ())
    return data.replacing(name=options["name"]) if "name" in options else data


def _from_file(request: Request) -> DataSet:
    from .readers.assembly import read_file

    path = Path(expanduser(request.target))  # noqa: PTH111
    if not exists(path):  # noqa: PTH110
        if request.probe is None and not path.suffix and len(path.parts) <= 1:
            choose(request.target, CATALOGUE, "data set")
        raise InputError(f"There is no file {path}. Check the path, or use a bundled set: {', '.join(CATALOGUE)}.")
    return credited(read_file(path, request.probe, request.options, cut="zmin" not in request.options))


def _shared(first: DataSet, second: DataSet) -> str:
    if first.probe != second.probe:
        return ""
    one_release = first.probe == "bao" and first.origin.citations == second.origin.citations
    other_tracers = one_release and not np.isin(first.z, second.z).any()
    if first.origin.objects and first.origin.objects == second.origin.objects and not other_tracers:
        return first.origin.objects
    repeated = len(np.intersect1d(first.z + 1j * first.value, second.z + 1j * second.value))
    return f"{repeated} identical rows" if repeated >= min(3, len(first), len(second)) else ""
