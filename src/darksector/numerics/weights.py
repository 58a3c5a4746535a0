"""Statistics of weighted draws."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from .arrays import Array


def normalised(ln_weights: Array) -> Array:
    weights = np.exp(ln_weights.clip(-1e300) - max(ln_weights.max(), -1e300))
    return np.asarray(weights / weights.sum())


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def ln_sum_exp(ln_terms: Array) -> Array:
    """The logarithm of the sum of each column of finite terms. SciPy's logsumexp takes five times as long."""
    largest = ln_terms.max(axis=0)
    return largest + np.log(np.exp(ln_terms - largest).sum(axis=0))


def ln_mean(ln_weights: Array) -> tuple[float, float]:
    """The logarithm of the mean of independent weights, and its error."""
    variance = 1 / effective_size(normalised(ln_weights)) - 1 / len(ln_weights)
    return float(logsumexp(ln_weights, b=1 / len(ln_weights))), float(np.sqrt(max(variance, 0)))


def resample(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Indices, in order, of `size` equally weighted draws (systematic resampling)."""
    ladder = (rng.random() + np.arange(size)) / size * weights.sum()
    return np.searchsorted(np.cumsum(weights), ladder, side="right").clip(max=len(weights) - 1)


def moments(values: Array, weights: Array) -> tuple[float, float]:
    """The mean and standard deviation."""
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


def quantiles(values: Array, weights: Array, levels: Sequence[float]) -> Array:
    """Quantiles (levels, columns) of each column of `values`, leaving out draws that are NaN there."""
    columns = np.ascontiguousarray(values.T)
    result = np.full((len(levels), len(columns)), np.nan)
    mask, ranks, shares = (1 << len(values).bit_length()) - 1, np.arange(len(values)), np.asarray(levels)
    for index, column in enumerate(columns):
        # Sorting is several times faster than argsort, so each rank rides in the last bits of its value.
        keys = column.clip(-1e300, 1e300).view(np.int64)
        keys &= ~mask
        keys |= ranks
        (ordered := keys.view(float)).sort()
        order = keys[: ordered.searchsorted(np.inf)] & mask
        share = weights.take(order)
        if len(order) and (below := share.cumsum())[-1]:
            result[:, index] = np.interp(shares * below[-1], below - share / 2, column.take(order))
    return result
