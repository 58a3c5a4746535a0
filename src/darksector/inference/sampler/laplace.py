"""Gaussian approximations about peaks, bent to follow the thin, curved sheets that precise data leave."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...numerics.arrays import Array, batched, times_matrix_of_label
from ...numerics.gauss_newton import Peaks, Residuals
from ...numerics.weights import effective_size, normalised
from .target import squared_norms

PILOT = 300  # draws that choose the shear
NO_SHEAR_ABOVE = 0.9  # an effective share of draws that needs no improving
WORTH_IT = 1.1  # a smaller gain in that share does not pay for the steps that it takes
STIFF = 0.2  # a direction is stiff if the data narrow it to less than this share of its prior's width
MOST_STIFF = 5
MOST_STEPS = 4  # of the shear, for a sheet that is so curved that one or two do not land on it


@dataclass(frozen=True, eq=False)
class Laplace:
    """Maps standard normal deviates to points about the peak that a label names.

    The `stiff` best-measured directions are then shifted, by Gauss-Newton `steps`, to make up for the curvature that
    the others meet. The shift depends on those others alone, so it is a shear, and its Jacobian is 1.
    """

    peaks: Peaks
    residuals: Residuals
    stiff: int = 0
    steps: int = 0

    @classmethod
    def sheared(cls, peaks: Peaks, residuals: Residuals, labels: Array, rng: np.random.Generator) -> "Laplace":
        """With the shear that leaves the most effective draws, in a trial about the peaks that `labels` name."""
        deviates = rng.standard_normal((len(labels), peaks.u.shape[1]))
        widths = np.linalg.svd(peaks.covariance_factor[labels[len(labels) // 2]], compute_uv=False)
        most_stiff = min(int(np.sum(widths < STIFF)), len(widths) - 1, MOST_STIFF)

        best = cls(peaks, residuals)
        best_efficiency = best._efficiency(labels, deviates)
        for stiff in range(1, most_stiff + 1):
            if best_efficiency > NO_SHEAR_ABOVE:
                return best
            candidate = cls(peaks, residuals, stiff, steps=min(stiff, 2))
            efficiency = candidate._efficiency(labels, deviates)
            if efficiency > WORTH_IT * best_efficiency:
                best = candidate
                best_efficiency = efficiency

        if best.stiff and best_efficiency < NO_SHEAR_ABOVE:
            thorough = replace(best, steps=MOST_STEPS)
            if thorough._efficiency(labels, deviates) > WORTH_IT * best_efficiency:
                return thorough
        return best

    def evaluate(self, labels: Array, deviates: Array) -> tuple[Array, Array]:
        """The points that these deviates give, and the logarithm of the posterior over its approximation there."""

        def part(rows: slice) -> Array:
            u = self._points(labels[rows], deviates[rows])
            cost = squared_norms(self.residuals(u, labels[rows])) + squared_norms(u)
            return np.column_stack([u, cost])

        with np.errstate(all="ignore"):
            u, cost = np.split(batched(part, len(labels)), [-1], axis=1)
        ln_ratio = (self.peaks.cost[labels] + squared_norms(deviates) - cost[:, 0]) / 2
        return u, np.where(np.isnan(ln_ratio), -np.inf, ln_ratio)

    def _efficiency(self, labels: Array, deviates: Array) -> float:
        """The effective share of the draws, judged by their bulk: the few largest weights are luck."""
        _, ln_ratio = self.evaluate(labels, deviates)
        bulk = ln_ratio.clip(max=np.sort(ln_ratio)[-5])
        return effective_size(normalised(bulk)) / len(labels) if np.isfinite(bulk).any() else 0.0

    def _points(self, labels: Array, deviates: Array) -> Array:
        if self.stiff:
            deviates = deviates + self._shear(labels, deviates)
        return self._unsheared_points(labels, deviates)

    def _unsheared_points(self, labels: Array, deviates: Array) -> Array:
        return np.asarray(self.peaks.u[labels] + times_matrix_of_label(self.peaks.covariance_factor, labels, deviates))

    def _shear(self, labels: Array, deviates: Array) -> Array:
        loose = deviates - times_matrix_of_label(self._onto_stiff, labels, deviates)
        shift = np.zeros_like(deviates)
        for _ in range(self.steps):
            actual = self.residuals(self._unsheared_points(labels, loose + shift), labels)
            linear = self.peaks.residuals[labels] + times_matrix_of_label(self._slopes, labels, loose + shift)
            better = times_matrix_of_label(self._response, labels, linear - actual)
            shift = np.where(np.isfinite(better), better, shift)
        return shift

    @cached_property
    def _onto_stiff(self) -> Array:
        """For each peak, the projection of a deviate onto the stiff directions."""
        factor = self.peaks.covariance_factor
        axes = np.linalg.eigh(factor.swapaxes(1, 2) @ factor)[1][..., : self.stiff]
        return np.asarray(axes @ axes.swapaxes(1, 2))

    @cached_property
    def _slopes(self) -> Array:
        """Those of the residuals, with respect to the deviates."""
        return np.asarray(self.peaks.jacobian @ self.peaks.covariance_factor)

    @cached_property
    def _response(self) -> Array:
        """From a change in the residuals to the stiff deviates that come nearest to making it."""
        return np.asarray(self._onto_stiff @ self._slopes.swapaxes(1, 2))
