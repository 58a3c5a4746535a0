"""From names, paths and data sets to data that may be fitted together."""

from collections.abc import Iterable
from itertools import combinations
from os import PathLike

import numpy as np

from ..errors import InputError, choose
from .catalogue import CATALOGUE, DEFAULT_DATA, bundled
from .sets import Data, DataSet

Source = str | PathLike[str] | DataSet
Sources = Source | Iterable[Source]


def load(*sources: Source) -> Data:
    """Load data sets by name or path; with none, the default three. Refuses sets that overlap."""
    data = tuple(read(source) for source in sources or DEFAULT_DATA)
    for first, second in combinations(data, 2):
        if shared := _shared(first, second):
            raise InputError(
                f"{first.name} and {second.name} share {shared}, which would be counted twice. Use one of them."
            )
    return data


def gather(sources: Sources) -> Data:
    """`load`, for one source or a collection of them."""
    listed = [sources] if isinstance(sources, str | PathLike | DataSet) else list(sources)
    if not listed:
        raise InputError("No data were given. darksector.load() gives the default data sets.")
    return load(*listed)


def read(source: Source) -> DataSet:
    if isinstance(source, DataSet):
        return source
    return bundled(choose(source, CATALOGUE, "data set"))


def _shared(first: DataSet, second: DataSet) -> str:
    if first.probe != second.probe:
        return ""
    if first.origin.objects and first.origin.objects == second.origin.objects:
        return first.origin.objects
    repeated = len(np.intersect1d(first.z + 1j * first.value, second.z + 1j * second.value))
    return f"{repeated} identical rows" if repeated >= min(3, len(first), len(second)) else ""
