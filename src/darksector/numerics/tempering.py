"""Correcting draws from a Gaussian approximation, so that they follow the true posterior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .weights import effective_size, ln_mean, normalised, resample

ENOUGH = 0.7  # importance weights alone will do while they keep this share of the draws
MOVES = 12  # Metropolis steps after each resampling; three times as many at the end
STAGES = 12


class Corrected(NamedTuple):
    labels: Array
    deviates: Array
    weights: Array
    ln_mean: float  # of the ratio over the approximation: what its evidence must gain
    error: float  # of that
    completed: bool


def correct(
    ln_ratio: Callable[[Array, Array], Array], labels: Array, deviates: Array, rng: np.random.Generator
) -> Corrected:
    """Importance weights where they suffice, else sequential Monte Carlo from the approximation to the truth.

    Draws are standard normal `deviates` with sorted `labels`, which say what component of a mixture each is
    from. `ln_ratio(labels, deviates)` is the log of the true density over the approximate one.
    """
    size, ratio = len(labels), ln_ratio(labels, deviates)
    if effective_size(weights := normalised(ratio)) > ENOUGH * size:
        return Corrected(labels, deviates, weights, *ln_mean(ratio), True)
    remaining, stride, total, variance = 1.0, 0.5, 0.0, 0.0
    for stage in range(STAGES):
        step = remaining
        while stage < STAGES - 1 and step > 1e-9 and effective_size(normalised(step * ratio)) < size / 2:
            step *= 0.7
        weights, remaining = normalised(step * ratio), remaining - step
        gained, error = ln_mean(step * ratio)
        total, variance = total + gained, variance + 4 * error**2  # the draws are no longer independent
        kept = resample(weights, size, rng)
        labels, deviates, ratio = labels[kept], deviates[kept], ratio[kept]
        for _ in range(MOVES if remaining else 3 * MOVES):
            # Crank-Nicolson proposals leave the approximation unchanged, so only the ratio decides.
            trial = np.sqrt(1 - stride**2) * deviates + stride * rng.standard_normal(deviates.shape)
            trial_ratio = ln_ratio(labels, trial)
            accepted = (1 - remaining) * (trial_ratio - ratio) > -rng.standard_exponential(size)
            deviates[accepted], ratio[accepted] = trial[accepted], trial_ratio[accepted]
            stride = min(1.0, stride * np.exp(accepted.mean() - 0.4))
        if not remaining:
            break
    completed = effective_size(weights) > size / 10
    return Corrected(labels, deviates, np.full(size, 1 / size), total, float(np.sqrt(variance)), completed)
