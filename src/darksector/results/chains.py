"""Chains in the files that GetDist and anesthetic open."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import atomic
from ..numerics.arrays import Array
from .records import ParameterLabel, Sampling


def write_chains(
    root: Path,
    sampling: Sampling | None,
    parameters: Mapping[str, Array],
    labels: Mapping[str, ParameterLabel],
    weights: Array,
) -> None:
    """ROOT.txt holds the draws, and ROOT_dead-birth.txt any nested run that they began from."""
    if sampling is None:
        raise InputError("Only a fit with an evidence gives chains. Free another function than H, or use compare.")
    draws = np.column_stack([weights, sampling.chi2 / 2, *(parameters[name] for name in sampling.ranges)])
    tables = {".txt": draws[weights > 0]} | (
        {} if sampling.dead_points is None else {"_dead-birth.txt": sampling.dead_points}
    )
    for suffix, table in tables.items():
        with atomic(Path(f"{root}{suffix}")) as file:
            np.savetxt(file, table.clip(-1e300), "%.12e")
    texts = {
        ".paramnames": [f"{name}\t{labels[name].latex}" for name in sampling.ranges],
        ".ranges": ["{} {} {}".format(name, *(limits or "NN")) for name, limits in sampling.ranges.items()],
        ".properties.ini": ["sampler = nested", "burn_removed = T"],
    }
    for suffix, lines in texts.items():
        with atomic(Path(f"{root}{suffix}")) as file:
            file.write("".join(f"{line}\n" for line in lines).encode())
