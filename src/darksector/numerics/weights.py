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
    columns = np.ascontiguousarray(values.T)
    result = np.full((len(levels), len(columns)), np.nan)
    for index, column in enumerate(columns):
        order = _argsort(column)
        share = weights[order]
        if len(order) and (below := share.cumsum())[-1]:
            result[:, index] = np.interp(np.multiply(levels, below[-1]), below - share / 2, column[order])
    return result


def _argsort(values: Array) -> Array:
    """The order of the values that are not NaN.

    Sorting is several times faster than argsort, so each index rides in the last bits of its value.
    """
    mask = (1 << len(values).bit_length()) - 1
    keys = np.minimum(np.maximum(values, -1e300), 1e300).view(np.int64)
    keys &= ~mask
    keys |= np.arange(len(values))
    keys.view(float).sort()
    return keys[: np.count_nonzero(values == values)] & mask
