"""Coverage of a pipeline on every truth and data combination. Prints the tables of docs/calibration.md.

python benchmarks/calibration.py H|early|assumed|rho_de|w_de|w_dm|xi [--method M] [--mocks N] [--members N] [--kernel K]
"""

import warnings
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from zlib import crc32

import numpy as np
from truths import DATA, OF_FUNCTION, TRUTHS

import darksector as ds
from darksector.cosmology.quantities import OF_FUNCTION as QUANTITY

WITH_CMB, WITHOUT = ("desi-dr2", "cmb", "pantheon+"), ("desi-dr2", "pantheon+")
DESI_BEST = ds.model("cpl", omega_m=0.353, w0=-0.42, wa=-1.75, H0=63.6)


def heading(data):
    return f"`{' '.join(data)}`"


def plan(table):
    """The truths; each column's data, options and changes to the truth; and the quantities and parameters."""
    if table == "H":
        return TRUTHS, {heading(data): (data, {}, {}) for data in DATA}, ["H", "q", "w_dm", "Q"], []
    if table == "early":
        names = ("lcdm", "w0-wa", "phantom", "thawing", "oscillating", "emergent", "late_thawing")
        curved = WITH_CMB, {"omega_k": ds.Uniform(-0.3, 0.3)}, {"omega_k": 0.02}
        truths = {name: TRUTHS[name] for name in names} | {"DESI's w0-wa": DESI_BEST}
        return truths, {"flat": (WITH_CMB, {}, {}), "curved": curved}, ["H", "q", "w_de", "w_dm", "Q"], ["omega_m"]
    if table == "assumed":
        truths = {f"lcdm, omega_m = {value}": ds.model("lcdm", omega_m=value) for value in (0.28, 0.2975, 0.35)}
        columns = {heading(data): (data, {}, {}) for data in (DATA[-1], WITHOUT)}
        return truths | {"DESI's w0-wa": DESI_BEST}, columns, ["w_de", "rho_de"], []
    columns = {heading(data): (data, {"function": table}, {}) for data in (WITH_CMB, WITHOUT)}
    return OF_FUNCTION[table], columns, [QUANTITY[table]], []


def extremes(coverages):
    """The range of coverage at 68% and at 95%, and the largest mean pull. What is exact, as E(0) is, is left out."""
    in68, in95, pull, width = (
        np.concatenate([getattr(one, name) for one in coverages]) for name in ("within68", "within95", "pull", "width")
    )
    in68, in95 = (100 * held[width > 1e-8] for held in (in68, in95))
    return f"{in68.min():.1f}-{in68.max():.0f}, {in95.min():.1f}-{in95.max():.0f}, {np.abs(pull).max():.2f}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("table", choices=["H", "early", "assumed", *OF_FUNCTION])
    parser.add_argument("--method", default="gp")
    parser.add_argument("--mocks", type=int, default=1000)
    parser.add_argument("--members", type=int)
    parser.add_argument("--kernel")
    parser.add_argument("--truth", action="append")
    parser.add_argument("--last", action="store_true", help="only the last column of data")
    parser.add_argument("--workers", type=int)
    options = vars(parser.parse_args())
    truths, columns, quantities, parameters = plan(options.pop("table"))
    columns = dict([columns.popitem()]) if options.pop("last") else columns
    found = {name: {} for name in options.pop("truth") or truths}
    row("Truth", *columns)
    row(*["---"] * (1 + len(columns)))
    with ProcessPoolExecutor(options.pop("workers")) as pool, warnings.catch_warnings(action="always"):
        for name, results in found.items():
            for column, (data, own, changes) in columns.items():
                seed = crc32(f"{name} {column}".encode())  # each cell has mocks of its own
                result = ds.calibrate(
                    data, truths[name].fixing(**changes), quantities, seed=seed, runner=pool, **own, **options
                )
                results[column] = {one: result[one] for one in (*quantities, *parameters)}
            row(name, *(extremes(results[column].values()) for column in columns))
    for one in (*quantities, *parameters) if len(quantities) > 1 else ():
        row(f"all, `{one}`", *(extremes([results[column][one] for results in found.values()]) for column in columns))
