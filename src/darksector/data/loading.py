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
from ..numerics.arrays import Array
from ..probes.base import Data, DataSet
from .catalogue import CATALOGUE, DEFAULT_DATA, PLANNED, bundled, credited
from .overlap import common
from .readers import COLUMNS, MATRICES, NUMBERS

Source = str | PathLike[str] | DataSet
Sources = Source | Iterable["Sources"]

PROBES = ("hubble", "sn", "bao", "growth")
OPTION = re.compile(r",\s*(?=\w+=)")  # where one starts, unless that is still part of a path that exists
SELECTIONS = ("zmin", "zmax", "survey", "without", "name", "independent")


def load(*sources: Sources, independent: bool = False) -> Data:
    """Load data sets, and refuse any two that share measurements.

    Parameters
    ----------
    *sources : str, path, data set, or a list of those
        Bundled sets by name, or files. With none, they are cc, pantheon+ and desi-dr2.
    independent : bool
        True if you know that the sets share nothing, whatever they look like.

    Returns
    -------
    tuple of data sets

    Examples
    --------
    >>> bao, supernovae = ds.load("desi-dr2", "pantheon+,zmin=0.023")
    """
    data = tuple(read(source) for source in flattened(sources or DEFAULT_DATA))
    names = [one.name for one in data]
    data = tuple(_named(one, one.label) if one.origin.cuts and names.count(one.name) > 1 else one for one in data)
    if independent:
        return tuple(map(_independent, data))
    for first, second in combinations((one for one in data if not one.origin.independent), 2):
        if shared := _shared(first, second) or _share_r_d(first, second) or _share_r_d(second, first):
            raise InputError(
                f"{first.name} and {second.name} share {shared}, which would be counted twice. Leave one out or, "
                "if they are not the same, add ,independent=true."
            )
    return data


def _named(data: DataSet, name: str) -> DataSet:
    return data.replacing(name=name, origin=data.origin._replace(cuts=()))


def _independent(data: DataSet) -> DataSet:
    return data.replacing(origin=data.origin._replace(independent=True))


def gather(sources: Sources) -> Data:
    """`load`, where there is no default."""
    if not (data := load(sources)):
        raise InputError("No data were given. darksector.load() gives the default data sets.")
    return data


def flattened(sources: Sources) -> Iterator[Source]:
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        for source in sources:
            yield from flattened(source)
    else:
        yield sources


class Request(NamedTuple):
    """A source in words: [hubble:|sn:|bao:|growth:]NAME_OR_PATH[,OPTION=VALUE]..."""

    probe: str | None
    target: str
    options: dict[str, str]

    @classmethod
    def parse(cls, source: str | PathLike[str]) -> "Request":
        if not isinstance(source, str):
            return cls(None, str(Path(source).absolute()), {})
        prefix, colon, rest = source.partition(":")
        probe = prefix.lower() if colon and prefix.lower() in PROBES else None
        words = rest if probe else source
        ends = [*(comma.start() for comma in OPTION.finditer(words)), len(words)]
        end = next((end for end in reversed(ends) if exists(words[:end])), ends[0])  # noqa: PTH110
        return cls(probe, words[:end], dict(option.split("=", 1) for option in OPTION.split(words[end:])[1:]))

    @property
    def bundled(self) -> bool:
        return self.probe is None and self.target.lower() in CATALOGUE

    @property
    def planned(self) -> bool:
        return self.probe is None and self.target.lower() in PLANNED

    def rooted(self, folder: Path) -> str:
        """The same words, with relative paths taken from `folder`."""

        def whole(path: str) -> str:
            return str((folder / Path(path).expanduser()).absolute())

        options = (f",{key}={whole(value) if key in MATRICES else value}" for key, value in self.options.items())
        target = self.target if self.bundled or self.planned else whole(self.target)
        return (f"{self.probe}:" if self.probe else "") + target + "".join(options)

    def allow(self, more: Iterable[str]) -> None:
        """Refuse any option but the selections and these."""
        for option in self.options:
            choose(option, (*SELECTIONS, *more), "option of a data set")

    def selected(self, data: DataSet) -> DataSet:
        options = self.options
        try:
            z_min, z_max = float(options.get("zmin", 0)), float(options.get("zmax", "inf"))
        except ValueError:
            raise InputError(f"zmin and zmax of {self.target} must be numbers.") from None
        survey, without = (options[name].split("+") if name in options else None for name in ("survey", "without"))
        data = data.select(z_min=z_min, z_max=z_max, survey=survey, without=without or ())
        if choose(options.get("independent", "false").lower(), ("true", "false"), "value of independent=") == "true":
            data = _independent(data)
        return _named(data, options["name"]) if "name" in options else data


def read(source: Source) -> DataSet:
    """One data set."""
    if isinstance(source, DataSet):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(
            f"A data set is a name, a path, or a Hubble, Supernovae, BAO, Growth or Probe, not {type(source).__name__}."
        )
    request = Request.parse(source)
    request.allow(() if request.bundled else (*MATRICES, *COLUMNS, *NUMBERS, "kind", "ignore"))
    return request.selected(bundled(request.target.lower()) if request.bundled else _from_file(request))


def _from_file(request: Request) -> DataSet:
    from .readers.assembly import read_file

    path = Path(expanduser(request.target))  # noqa: PTH111
    if not exists(path):  # noqa: PTH110
        if request.planned:
            raise InputError(f"{request.target} has no measurements yet. It is for darksector forecast.")
        if request.probe is None and not path.suffix and len(path.parts) <= 1:
            choose(request.target, CATALOGUE, "data set")
        raise InputError(f"There is no file {path}. Check the path, or use a bundled set: {', '.join(CATALOGUE)}.")
    return credited(read_file(path, request.probe, request.options, cut="zmin" not in request.options))


def _rows(rows: Array) -> str:
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:6] + 1))}{', ...' if len(rows) > 6 else ''}"


def _shared(first: DataSet, second: DataSet) -> str:
    if first.origin.simulated or second.origin.simulated:
        return "all their rows" if first.value[0] == second.value[0] and first.identity() == second.identity() else ""
    one_release = first.probe == second.probe == "bao" and first.origin.citations == second.origin.citations
    other_tracers = one_release and np.abs(first.z[:, None] - second.z).min() > 0.01
    objects = [word for word in first.origin.objects if word in second.origin.objects and not other_tracers]
    if match := common(first, second):
        what = "identical rows" if match.exact else "objects"
        rows = f"{_rows(match.first)} of the first, {_rows(match.second)} of the second"
        return f"{objects[0] + ': ' if objects else ''}{len(match.first)} {what} ({rows})"
    return objects[0] if objects else ""


def _share_r_d(rates: DataSet, other: DataSet) -> str:
    """H(z) from BAO assumes r_d, which BAO beside it measure and early data compute."""
    rows = rates.rows_from_bao()
    has_r_d = other.requires.sound_horizon or other.requires.recombination
    if rows.size and has_r_d and not other.origin.simulated:
        return f"a ruler: in {rates.name}, {_rows(rows)} are BAO that assume r_d (,without=BAO leaves them out)"
    return ""
