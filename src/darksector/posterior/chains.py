"""Chains in the files that GetDist and anesthetic open."""

import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import atomic
from ..numerics.arrays import Array
from .records import Sampling

LATEX = {
    "omega_m": r"\Omega_\mathrm{m}",
    "H0": "H_0",
    "r_d": r"r_\mathrm{d}",
    "M_B": "M_B",
    "w0": "w_0",
    "wa": "w_a",
    "w_de": r"w_\mathrm{DE}",
    "w_dm": r"w_\mathrm{DM}",
    "xi": r"\xi",
}


def latex(name: str) -> str:
    stem, _, node = name.rpartition("_")
    if stem in LATEX and node.isdigit():
        return f"{LATEX[stem]}^{{({node})}}"
    return LATEX.get(name) or r"\mathrm{" + re.sub(r"[\W_]", r"\\_", name) + "}"


def write_chains(root: Path, sampling: Sampling | None, parameters: dict[str, Array], weights: Array) -> None:
    """ROOT.txt holds the refined draws, and ROOT_dead-birth.txt the nested run that they began from."""
    if sampling is None:
        raise InputError("Only nested sampling gives chains. Use method nodes, or compare.")
    draws = np.column_stack([weights, sampling.chi2 / 2, *(parameters[name] for name in sampling.ranges)])
    for suffix, table in ((".txt", draws[weights > 0]), ("_dead-birth.txt", sampling.dead.clip(-1e30))):
        with atomic(Path(f"{root}{suffix}")) as file:
            np.savetxt(file, table, "%.12e")
    texts = {
        ".paramnames": [f"{name}\t{latex(name)}" for name in sampling.ranges],
        ".ranges": ["{} {} {}".format(name, *(limits or "NN")) for name, limits in sampling.ranges.items()],
        ".properties.ini": ["sampler = nested", "burn_removed = T"],
    }
    for suffix, lines in texts.items():
        with atomic(Path(f"{root}{suffix}")) as file:
            file.write("".join(f"{line}\n" for line in lines).encode())
