"""Sampling a posterior that has one peak, on a ridge that may be long and curved.

Overlapping Gaussian windows on one variable, each divided by their sum, cut the posterior into pieces with no loss.
Each piece is short enough to be nearly Gaussian, and has a peak and a Laplace approximation of its own.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from .arrays import Array
from .gauss_newton import Peaks, Residuals, by_differences, minimise
from .importance import Mixture, Refined, refine
from .laplace import GOOD, PILOT, Laplace
from .weights import normalised, resample

WIDTH, SPACING = 0.4, 0.6  # of the windows, in standard deviations of their variable
FARTHEST = 40  # windows on each side
DEPTH = 9.0  # e-folds below the highest piece at which a side ends


def _most_curved(peak: Peaks, residuals: Residuals, candidates: int) -> int:
    """Of the first few variables, the one that goes furthest along a ridge on which the residuals are not linear."""
    cov = (peak.covariance_factor[0] @ peak.covariance_factor[0].T)[:candidates]
    sigma = np.sqrt(np.diagonal(cov))
    ends = residuals(peak.u + np.vstack([cov, -cov]) / np.tile(sigma, 2)[:, None], np.zeros(2 * candidates, dtype=int))
    bend = np.linalg.norm(ends[:candidates] + ends[candidates:] - 2 * peak.residuals, axis=1)
    return int(np.argmax(np.nan_to_num(sigma * bend)))


def _pieces(peak: Peaks, residuals: Residuals, variable: int) -> tuple[Peaks, Residuals, Callable[[Array], Array]]:
    """The peak under each window, found by stepping along the ridge both ways; the residuals with the window's;
    and the log of the windows' sum at any points, which falls where a side ends, as it may at a cliff.
    """
    cov = peak.covariance_factor[0] @ peak.covariance_factor[0, variable]
    sigma = np.sqrt(cov[variable])

    def offsets(u: Array, numbers: Array) -> Array:
        return ((u[:, variable] - peak.u[0, variable]) / sigma - SPACING * numbers) / WIDTH

    def windowed(numbers: Array) -> Residuals:
        def with_window(u: Array, labels: Array) -> Array:
            return np.column_stack([residuals(u, np.zeros_like(labels)), offsets(u, numbers[labels])])

        return with_window

    found = {0: minimise(by_differences(windowed(np.zeros(1))), peak.u, iterations=0)}
    sides, u, stride = np.array([-1, 1]), np.repeat(peak.u, 2, axis=0), np.outer([-1, 1], SPACING * cov / sigma)
    for step in range(1, FARTHEST + 1):
        next_ones = minimise(by_differences(windowed(step * sides)), u + stride, iterations=5, tolerance=0.02)
        highest = max(one.ln_evidence[0] for one in found.values())
        found |= {step * side: next_ones[[i]] for i, side in enumerate(sides.tolist()) if next_ones.cost[i] < np.inf}
        alive = next_ones.ln_evidence > highest - DEPTH
        sides, u, stride = sides[alive], next_ones.u[alive], (next_ones.u - u)[alive]
        if not alive.any():
            break
    numbers = np.array(sorted(found))

    def ln_sum(u: Array) -> Array:
        return np.log(np.exp(-(offsets(u, numbers[:, None]) ** 2) / 2).sum(axis=0) + 1e-300)

    return Peaks.joined([found[number] for number in numbers.tolist()]), windowed(numbers), ln_sum


def sample_ridge(plain: Laplace, candidates: int, draws: int, rng: np.random.Generator) -> Refined:
    """Draws about the one peak of `plain`, and the mean of exp(-|residuals|^2 / 2) over the prior.

    The windows are on one of the first `candidates` variables, and are left out if the peak is Gaussian enough.
    Only the directions that the data narrow are adapted; in the rest, the posterior is the prior.
    """
    laplace, ln_parts, ln_sum = plain, plain.peaks.ln_evidence, None
    if plain.efficiency < GOOD and candidates:
        with np.errstate(all="ignore"):
            peaks, residuals, ln_sum = _pieces(
                plain.peaks, plain.residuals, _most_curved(plain.peaks, plain.residuals, candidates)
            )
        ln_parts = peaks.ln_evidence
        laplace = Laplace.fitted(peaks, residuals, resample(normalised(ln_parts), PILOT, rng), rng)
    spread, offered = laplace.peaks.covariance_factor[np.argmax(ln_parts)], normalised(0.8 * ln_parts).clip(1e-300)
    variances, axes = np.linalg.eigh(spread.T @ spread)
    size, label_axis = len(variances), int(len(ln_parts) > 1)
    informed = size if size <= 8 else int(np.clip(np.sum(variances < 0.98), 8, 24))
    ln_heights = ln_parts - np.log(offered) - (informed + label_axis) * np.log(2 * np.pi) / 2

    def target(x: Array) -> tuple[Array, Array]:
        """With several pieces, a last variable says which."""
        labels = np.searchsorted(np.cumsum(offered)[:-1], ndtr(x[:, -1]))
        order, rest = np.argsort(labels), rng.standard_normal((len(x), size - informed))
        u, ln_density = laplace.evaluate(labels[order], (np.hstack([x[:, :informed], rest]) @ axes.T)[order])
        ln_density = ln_density - ln_sum(u) if ln_sum else ln_density
        back, squares = np.argsort(order), np.einsum("ij,ij->i", rest, rest) - label_axis * x[:, -1] ** 2
        return u[back], ln_density[back] + ln_heights[labels] + squares / 2

    dimensions = informed + label_axis
    return refine(target, Mixture(np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None]), draws, rng)
