"""Coverage of a pipeline on every truth and data combination. Prints the tables of docs/calibration.md.

python benchmarks/calibration.py [--method ann] [--mocks 200] [--members 200] [--kernel K]
"""

from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from truths import DATA, TRUTHS

import darksector as ds


def worst(result):
    """The lowest coverage at 68% and at 95%, and the largest mean pull, over quantities and redshifts."""
    columns = [
        np.array([getattr(c, name) for c in result.coverage.values()]) for name in ("within68", "within95", "pull")
    ]
    return f"{columns[0].min():.1%}, {columns[1].min():.1%}, {np.abs(columns[2]).max():.2f}"


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("--method", default="gp")
    parser.add_argument("--mocks", type=int, default=1000)
    parser.add_argument("--members", type=int)
    parser.add_argument("--kernel")
    parser.add_argument("--truth", action="append", choices=TRUTHS)
    parser.add_argument("--workers", type=int)
    options = vars(parser.parse_args())
    truths = options.pop("truth") or TRUTHS
    print("| Truth | " + " | ".join(f"`{' '.join(data)}`" for data in DATA) + " |\n|---|---|---|---|")
    with ProcessPoolExecutor(options.pop("workers")) as pool:
        for name in truths:
            cells = [worst(ds.calibrate(data, TRUTHS[name], runner=ds.Runner(pool), **options)) for data in DATA]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
