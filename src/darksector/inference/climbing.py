"""The quick way to a model's posterior: search its prior, climb to every peak, and sample by importance."""

from collections.abc import Callable

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Array
from ..numerics.gauss_newton import Peaks, by_differences, minimise
from ..numerics.importance import Mixture, Refined, refine
from ..numerics.laplace import PILOT, Laplace
from ..numerics.ridges import sample_ridge
from ..numerics.weights import normalised, resample
from .job import Job
from .whitened import Whitened

SEARCHED = 1500  # draws from the prior
CLIMBS, MORE_CLIMBS = 24, 400  # the latter once there is more than one peak
WITHIN = 40.0  # of the lowest chi^2: climbs that get so close are taken to their end
NEGLIGIBLE = 1e-4  # a peak's share of the evidence
ON_ONE_RIDGE, MOST_PEAKS = 8, 40  # so few peaks may be places where a climb along one ridge stalled


def search(space: Whitened, job: Job, rng: np.random.Generator) -> Array:
    """Physical draws from the prior, the best first. In half of them, shared parameters are where LCDM has them."""
    u = rng.standard_normal((SEARCHED if getattr(space.hypothesis, "vectorised", True) else 300, len(space.free)))
    shared = np.array([name in job.lcdm.best for name in space.free])
    u[::2, shared] = space.start_near(job.lcdm.best)[shared] + 0.05 * u[::2, shared]
    chi2 = space.chi2(u)
    if not np.isfinite(chi2).any():
        raise InputError(f"Model {space.hypothesis.name} is unphysical all over its priors. Check E(z) and the ranges.")
    return u[np.argsort(chi2)[: np.isfinite(chi2).sum()]]


def _distinct(peaks: Peaks) -> tuple[Peaks, Array]:
    """The peaks that differ by a standard deviation, the highest first, and how many climbs ended at each."""
    peaks = peaks[np.argsort(peaks.cost)[: np.isfinite(peaks.cost).sum()]]
    left, kept, counts = np.ones(len(peaks.u), dtype=bool), [], []
    while left.any():
        first = int(np.argmax(left))
        near = left & (
            np.sum(np.linalg.solve(peaks.covariance_factor[first], (peaks.u - peaks.u[first]).T) ** 2, axis=0) < 1
        )
        kept.append(first)
        counts.append(near.sum())
        left &= ~near
    return peaks[np.array(kept)], np.array(counts)


def climb(space: Whitened, starts: Array, draws: int, rng: np.random.Generator) -> Refined | None:
    """The posterior and evidence, or None if a peak may have been missed or the weights are in doubt."""

    def residuals(u: Array, _: Array) -> Array:
        return space.residuals(u)

    def ascend(number: int) -> tuple[Peaks, Array]:
        """From the best starts, and from as many others."""
        chosen = np.vstack([starts[: number // 2], rng.permutation(starts[number // 2 :])[: number // 2]])
        rough = minimise(by_differences(residuals), chosen, iterations=20, tolerance=0.01)
        close = rough.cost < rough.cost.min() + WITHIN
        finished = minimise(by_differences(residuals), rough.u[close], iterations=100)
        return _distinct(Peaks.joined([finished, rough[~close & rough.stationary]]))

    peaks, counts = ascend(CLIMBS)
    if np.count_nonzero(peaks.stationary) > 1 and getattr(space.hypothesis, "vectorised", True):
        peaks, counts = ascend(MORE_CLIMBS)
    matters = normalised(peaks.ln_evidence) > NEGLIGIBLE
    peaks, counts = peaks[matters], counts[matters]
    if len(counts) <= ON_ONE_RIDGE:
        laplace = Laplace.fitted(peaks[[0]], residuals, np.zeros(PILOT, dtype=int), rng)
        found = sample_ridge(laplace, len(space.free), draws, rng)
        if found.trusted(draws) and (
            len(counts) == 1 or _among(peaks.u[1:], found.points[resample(found.weights, 1000, rng)])
        ):
            return found._replace(ln_evidence=found.ln_evidence - space.likelihood.constant / 2)
    shares = normalised(peaks.ln_evidence)
    rare = shares[(counts < 2) & peaks.stationary].sum()  # of peaks found but once, there may be more
    if not 1 < len(shares) <= MOST_PEAKS or rare > 0.02:
        return None
    found = refine(
        posterior_of(space), Mixture(0.9 * shares + 0.1 / len(shares), peaks.u, peaks.covariance_factor), draws, rng
    )
    return found if found.trusted(draws) else None


def _among(points: Array, draws: Array) -> bool:
    """Whether each point has as many draws around it as a draw in the outskirts has."""
    white = np.linalg.inv(np.linalg.cholesky(np.cov(draws.T) + 1e-12 * np.eye(draws.shape[1])))
    distances = np.linalg.norm(((np.vstack([draws[::10], points])[:, None] - draws) @ white.T), axis=2)
    of_draws, of_points = np.split(np.partition(distances, 10, axis=1)[:, 10], [len(draws[::10])])
    return bool(np.all(of_points <= np.quantile(of_draws, 0.9)))


def posterior_of(space: Whitened) -> Callable[[Array], tuple[Array, Array]]:
    """Points, and the log of the prior's density times the likelihood."""
    return lambda u: (u, -(np.einsum("ij,ij->i", u, u) + u.shape[1] * np.log(2 * np.pi) + space.chi2(u)) / 2)
