"""Statistics of weighted draws."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array


def normalised(ln_weights: Array) -> Array:
    weights = np.exp(ln_weights - ln_weights.max())
    return np.asarray(weights / weights.sum())


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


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
    result = np.full((len(levels), values.shape[1]), np.nan)
    for index, column in enumerate(np.ascontiguousarray(values.T)):
        order = np.argsort(column)[: np.count_nonzero(column == column)]
        share = weights[order]
        if share.any():
            below = np.cumsum(share)
            result[:, index] = np.interp(np.multiply(levels, below[-1]), below - share / 2, column[order])
    return result
