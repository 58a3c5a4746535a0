"""The first rung: a posterior that is shown to be one near-Gaussian peak is sampled about that peak, by importance."""

import numpy as np

from ...numerics.arrays import Array
from ...numerics.gauss_newton import Peaks, by_differences, minimise
from ...numerics.weights import effective_size, ln_mean, normalised
from .laplace import PILOT, Laplace
from .sample import Sample
from .target import Target, squared_norms

CLIMBS = 24
WITHIN = 40.0  # of the lowest chi^2: climbs that get so close are taken to their end
NEGLIGIBLE = 1e-4  # another peak's share of the evidence
WIDE_SHARE = 0.15  # the share of the draws that are spread wider, to look for tails
WIDENING = 2.0  # how much wider
NEAR_GAUSSIAN_ABOVE = 0.75  # the effective share of the draws; an exact Gaussian gives about 0.9
HEAVIEST = 8.0  # the largest weight in a near-Gaussian sample, as a multiple of the mean


def sample_gaussian(target: Target, starts: Array, draws: int, rng: np.random.Generator) -> Sample | None:
    """At least `draws` effective draws, or None unless the posterior is one near-Gaussian peak.

    `starts` are draws from the prior, the best first.
    """

    def residuals(u: Array, _labels: Array) -> Array:
        return target.residuals(u)

    peaks = _climb(target, starts, rng)
    peak = peaks.highest()
    if not peak.stationary[0] or _has_other_peaks(peak, peaks):
        return None
    laplace = Laplace.sheared(peak, residuals, np.zeros(PILOT, dtype=int), rng)
    ln_peak = float(peak.ln_evidence[0]) - target.constant / 2

    trial, ln_weights = _draw(laplace, 3 * PILOT, rng)
    if not _is_near_gaussian(ln_weights):
        return None
    rest, ln_weights_of_rest = _draw(laplace, max(round(draws / NEAR_GAUSSIAN_ABOVE), 4000) - len(trial), rng)
    ln_weights = np.append(ln_weights, ln_weights_of_rest)
    if not _is_near_gaussian(ln_weights):
        return None
    ln_correction, error = ln_mean(ln_weights)
    return Sample(np.vstack([trial, rest]), normalised(ln_weights), ln_peak + ln_correction, error)


def _climb(target: Target, starts: Array, rng: np.random.Generator) -> Peaks:
    """Gauss-Newton from the best starts, and from as many others."""
    linearise = by_differences(lambda u, _labels: target.residuals(u))
    best, others = np.split(starts, [CLIMBS // 2])
    chosen = np.vstack([best, rng.permutation(others)[: CLIMBS // 2]])
    rough = minimise(linearise, chosen, iterations=20, tolerance=0.01)
    return minimise(linearise, rough.u[rough.cost <= rough.cost.min() + WITHIN], iterations=100)


def _has_other_peaks(peak: Peaks, peaks: Peaks) -> bool:
    """Whether any climb ended more than a standard deviation from the peak, with evidence that matters."""
    offsets = np.linalg.solve(peak.covariance_factor[0], (peaks.u - peak.u).T).T
    matters = peaks.ln_evidence > peak.ln_evidence + np.log(NEGLIGIBLE)
    return bool(np.any(matters & (squared_norms(offsets) > 1)))


def _draw(laplace: Laplace, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Points and the logarithms of their weights, by defensive importance sampling."""
    dimensions = laplace.peaks.u.shape[1]
    deviates = rng.standard_normal((size, dimensions))
    deviates[rng.random(size) < WIDE_SHARE] *= WIDENING
    ln_wide_over_normal = squared_norms(deviates) * (1 - WIDENING**-2) / 2 - dimensions * np.log(WIDENING)
    ln_drawn_over_normal = np.logaddexp(np.log(1 - WIDE_SHARE), np.log(WIDE_SHARE) + ln_wide_over_normal)
    u, ln_ratio = laplace.evaluate(np.zeros(size, dtype=int), deviates)
    return u, ln_ratio - ln_drawn_over_normal


def _is_near_gaussian(ln_weights: Array) -> bool:
    weights = normalised(ln_weights)
    is_efficient = effective_size(weights) > NEAR_GAUSSIAN_ABOVE * len(weights)
    return bool(np.isfinite(ln_weights).any() and is_efficient and weights.max() < HEAVIEST * weights.mean())
