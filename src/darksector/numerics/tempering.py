"""Correcting draws from a Gaussian approximation, so that they follow the true posterior."""

from collections.abc import Callable

import numpy as np

from .arrays import Array
from .weights import effective_size, normalised, resample

ENOUGH = 0.7  # importance weights alone will do while they keep this share of the draws
MOVES = 12  # Metropolis steps after each resampling; three times as many at the end
STAGES = 12


def correct(
    ln_ratio: Callable[[Array, Array], Array], labels: Array, deviates: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array, bool]:
    """Importance weights where they suffice, else sequential Monte Carlo from the approximation to the truth.

    Draws are standard normal `deviates` with sorted `labels`, which say what component of a mixture each is
    from. `ln_ratio(labels, deviates)` is the log of the true density over the approximate one.
    Returns the new labels, deviates and weights, and whether the correction was completed.
    """
    size, ratio = len(labels), ln_ratio(labels, deviates)
    if effective_size(weights := normalised(ratio)) > ENOUGH * size:
        return labels, deviates, weights, True
    remaining, stride = 1.0, 0.5
    for stage in range(STAGES):
        step = remaining
        while stage < STAGES - 1 and step > 1e-9 and effective_size(normalised(step * ratio)) < size / 2:
            step *= 0.7
        weights, remaining = normalised(step * ratio), remaining - step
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
    return labels, deviates, np.full(size, 1 / size), effective_size(weights) > size / 10
