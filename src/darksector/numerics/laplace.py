"""Gaussian approximations about peaks, bent to follow the thin, curved sheets that precise data leave."""

from itertools import pairwise

import numpy as np

from .arrays import Array, batched
from .gauss_newton import Peaks, Residuals
from .weights import effective_size, normalised

PILOT = 300  # draws that choose the shear
GOOD = 0.9  # an effective share of draws that needs no improving


def apply(matrices: Array, labels: Array, vectors: Array) -> Array:
    """Each vector times the matrix that its label names. Equal labels should come together."""
    result = np.empty((len(vectors), matrices.shape[1]))
    for start, stop in pairwise([0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]):
        np.matmul(vectors[start:stop], matrices[labels[start]].T, out=result[start:stop])
    return result


class Laplace:
    """Maps standard normal deviates to points about the peak that a label names.

    The `stiff` best-measured directions are then shifted to make up for the curvature that the others meet, in
    `steps` Gauss-Newton steps. The shift depends on those others alone, so it is a shear, with unit Jacobian.
    """

    efficiency = 0.0  # the effective share of plain draws, where a trial has measured it

    def __init__(self, peaks: Peaks, residuals: Residuals, stiff: int = 0, steps: int = 1) -> None:
        self.peaks, self.residuals, self.stiff, self.steps = peaks, residuals, stiff, steps if stiff else 0
        if stiff:
            axes = np.linalg.eigh(peaks.covariance_factor.swapaxes(1, 2) @ peaks.covariance_factor)[1][..., :stiff]
            self._onto_stiff = axes @ axes.swapaxes(1, 2)
            self._slopes = peaks.jacobian @ peaks.covariance_factor
            self._response = self._onto_stiff @ self._slopes.swapaxes(1, 2)

    def points(self, labels: Array, deviates: Array) -> Array:
        centre, shift = self.peaks.u[labels], np.zeros(1)
        loose = deviates - apply(self._onto_stiff, labels, deviates) if self.stiff else deviates
        for _ in range(self.steps):
            found = self.residuals(centre + apply(self.peaks.covariance_factor, labels, loose + shift), labels)
            curvature = found - self.peaks.residuals[labels] - apply(self._slopes, labels, loose + shift)
            better = -apply(self._response, labels, curvature)
            shift = np.where(np.isfinite(better), better, shift)
        return centre + apply(self.peaks.covariance_factor, labels, deviates + shift)

    def evaluate(self, labels: Array, deviates: Array) -> tuple[Array, Array]:
        """The points that these deviates give, and the log of the posterior there, relative to its peak."""

        def part(rows: slice) -> Array:
            u = self.points(labels[rows], deviates[rows])
            residuals = self.residuals(u, labels[rows])
            cost = np.einsum("ij,ij->i", residuals, residuals) + np.einsum("ij,ij->i", u, u)
            return np.column_stack([u, np.where(np.isnan(cost), -np.inf, (self.peaks.cost[labels[rows]] - cost) / 2)])

        with np.errstate(all="ignore"):
            found = batched(part, len(labels))
        return found[:, :-1], found[:, -1]

    def ln_ratio(self, labels: Array, deviates: Array) -> Array:
        """The posterior over its approximation."""
        return self.evaluate(labels, deviates)[1] + np.einsum("ij,ij->i", deviates, deviates) / 2

    @classmethod
    def fitted(cls, peaks: Peaks, residuals: Residuals, labels: Array, rng: np.random.Generator) -> "Laplace":
        """With the shear that leaves the most effective draws in a trial about the peaks that `labels` name."""
        deviates = rng.standard_normal((len(labels), peaks.u.shape[1]))

        def share(candidate: Laplace) -> float:
            """Of the draws that count, judged by their bulk: the few in the tails are luck."""
            ratio = candidate.ln_ratio(labels, deviates)
            candidate.efficiency = effective_size(normalised(ratio)) / len(labels)
            return (
                effective_size(normalised(ratio.clip(max=np.sort(ratio)[-5]))) / len(labels)
                if ratio.max() > -1e300
                else 0
            )

        best = cls(peaks, residuals)
        score, widths = share(best), np.linalg.svd(peaks.covariance_factor[labels[len(labels) // 2]], compute_uv=False)
        measured = min(int(np.sum(widths < 0.2)), len(widths) - 1)
        for stiff, steps in [(1, 1), *((k, 2) for k in range(2, measured + 1))][:measured][:5]:
            if score < GOOD and (found := share(candidate := cls(peaks, residuals, stiff, steps))) > 1.1 * score:
                best, score = candidate, found
        return best
