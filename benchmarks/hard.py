"""The sampler on posteriors that are hard to sample, beside their references. Prints the table of docs/calibration.md.

python benchmarks/hard.py [PART OF A CASE'S NAME]...

Each case is fitted with five seeds and the default settings. It passes if every seed has the 2.5%, 50% and 97.5%
points of every parameter within 0.1 sigma of the reference, beyond sampling noise, and ln Z within 0.1; and if the
seeds' ln Z scatter by no more than 1.5 times the error that they quote.
"""

import json
import sys
import time
import warnings
from typing import NamedTuple

import numpy as np
from hard_cases import CASES
from hard_references import LEVELS, PATH

import darksector as ds
from darksector.numerics.weights import effective_size, quantiles

SEEDS = range(5)
NOISE = 3  # standard errors of a quantile's level that count as sampling noise


class Run(NamedTuple):
    seconds: float
    ln_evidence: float
    error: float
    shift: float  # of the worst quantile, in sigma
    shift_beyond_noise: float
    converged: bool


def run(case, reference, seed):
    start = time.perf_counter()
    posterior = ds.fit(case.data.split(), case.model, seed, **case.priors)
    seconds = time.perf_counter() - start

    levels = np.array(LEVELS)
    noise = NOISE * np.sqrt(
        levels * (1 - levels) * (1 / effective_size(posterior.weights) + 1 / reference["effective"])
    )
    shifts = []
    beyond_noise = []
    for name, right in reference["parameters"].items():
        draws = posterior.parameters[name][:, None]
        low, middle, high = (quantiles(draws, posterior.weights, levels + step)[:, 0] for step in (-noise, 0, noise))
        shifts.append(np.abs(middle - right["quantiles"]) / right["sigma"])
        beyond_noise.append(np.maximum(low - right["quantiles"], right["quantiles"] - high).clip(0) / right["sigma"])
    sampling = posterior.sampling
    error = sampling.ln_evidence_error
    return Run(seconds, sampling.ln_evidence, error, np.max(shifts), np.max(beyond_noise), sampling.converged)


def row(case, reference):
    runs = Run(*np.transpose([run(case, reference, seed) for seed in SEEDS]))
    worst_ln_evidence = np.abs(runs.ln_evidence - reference["ln_evidence"]).max()
    scatter = runs.ln_evidence.std(ddof=1) / runs.error.mean()
    is_right = runs.shift_beyond_noise.max() < 0.1 and worst_ln_evidence < 0.1
    passes = is_right and scatter < 1.5 and runs.converged.all()
    return (
        f"| {case.name} | {runs.shift.max():.2f} | {runs.shift_beyond_noise.max():.2f} | {worst_ln_evidence:.3f} "
        f"| {scatter:.1f} | {np.median(runs.seconds):.2f} | {'yes' if passes else 'NO'} |"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ds.FitWarning)
    references = json.loads(PATH.read_text())
    print("| Case | Worst quantile, in sigma | Beyond noise | Worst ln Z | Scatter over error | Seconds | Passes |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for case in CASES:
        if any(part in case.name for part in sys.argv[1:] or [""]):
            print(row(case, references[case.name]), flush=True)
