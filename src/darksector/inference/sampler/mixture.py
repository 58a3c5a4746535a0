"""Mixtures of Student distributions, fitted to weighted points by expectation-maximisation."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np

from ...numerics.arrays import Array, monomials
from ...numerics.weights import effective_size, ln_sum_exp
from .target import squared_norms

DEGREES_OF_FREEDOM = 8.0  # tails this heavy cost a Gaussian posterior about a tenth of its draws
ITERATIONS = 7  # of expectation-maximisation; a closer fit costs more than it saves
GUARD = 0.05  # the share of a guarded mixture's draws that come from wide copies of its components
GUARD_WIDTH = 2.0  # how much wider those are
SHRINKAGE = 0.5  # a component keeps half of its former shape if it has this many points for each dimension


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Array  # (components,)
    means: Array  # (components, dimensions)
    covariances: Array  # (components, dimensions, dimensions); strictly, the scale matrices

    @classmethod
    def fitted(cls, x: Array, weights: Array, components: int, rng: np.random.Generator) -> "Mixture":
        """From components that start at random points, each half as large as the whole cloud."""
        weights = weights / weights.sum()
        centre = weights @ x
        centred = x - centre  # which keeps the second moments clear of rounding
        whole = (centred.T * weights) @ centred
        terms = monomials(centred, 2)

        means = centred[rng.choice(len(x), components, p=weights)]
        mixture = cls(np.full(components, 1 / components), means, _regular(np.tile(whole / 2, (components, 1, 1))))
        for _ in range(ITERATIONS):
            mixture = mixture._improved(terms, weights)
        return cls(mixture.shares, mixture.means + centre, mixture.covariances)

    def guarded(self) -> "Mixture":
        """With a wide copy of each component, which bounds the importance weights in the tails."""
        return Mixture(
            np.outer([1 - GUARD, GUARD], self.shares).ravel(),
            np.vstack([self.means, self.means]),
            np.vstack([self.covariances, GUARD_WIDTH**2 * self.covariances]),
        )

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        stretch = np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM, (size, 1)))
        deviates = stretch * rng.standard_normal((size, self.means.shape[1]))
        component = rng.choice(len(self.shares), size, p=self.shares)
        return self.means[component] + np.einsum("nij,nj->ni", self._roots[component], deviates)

    def ln_density(self, x: Array) -> Array:
        dimensions = x.shape[1]
        power = (DEGREES_OF_FREEDOM + dimensions) / 2
        constant = lgamma(power) - lgamma(DEGREES_OF_FREEDOM / 2) - dimensions / 2 * np.log(DEGREES_OF_FREEDOM * np.pi)
        return constant + ln_sum_exp(self._ln_heights - power * np.log1p(self._distances(x) / DEGREES_OF_FREEDOM))

    def _improved(self, terms: Array, weights: Array) -> "Mixture":
        """One step of expectation-maximisation, as for Gaussians. `terms` are the points' monomials up to degree 2."""
        components, dimensions = self.means.shape
        ln_parts = self._ln_gaussians_as_quadratics() @ terms
        ln_parts -= ln_parts.max(axis=0)
        membership = np.exp(ln_parts.clip(-60))
        membership *= weights / membership.sum(axis=0)

        shares, first_moments, second_moments = np.split(membership @ terms.T, [1, dimensions + 1], axis=1)
        means = first_moments / shares
        measured = _symmetric(second_moments / shares, dimensions) - means[:, :, None] * means[:, None]
        shares = shares[:, 0]
        points = np.minimum(shares * effective_size(weights), shares**2 / squared_norms(membership))
        trust = (points / (points + SHRINKAGE * dimensions))[:, None, None]
        shares += 0.1 / components  # no component dies
        return Mixture(shares / shares.sum(), means, _regular(trust * measured + (1 - trust) * self.covariances))

    def _ln_gaussians_as_quadratics(self) -> Array:
        """For each component, the coefficient of each monomial in the logarithm of its weighted Gaussian."""
        precisions = self._inverse_roots.swapaxes(1, 2) @ self._inverse_roots
        linear = (precisions @ self.means[..., None])[..., 0]
        constant = self._ln_heights - np.sum(linear * self.means, axis=1, keepdims=True) / 2
        rows, columns = np.triu_indices(self.means.shape[1])
        quadratic = -precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1.0)
        return np.hstack([constant, linear, quadratic])

    def _distances(self, x: Array) -> Array:
        """The squared Mahalanobis distance of each point from each component, (components, points)."""
        components, dimensions = self.means.shape
        whitened = self._inverse_roots.reshape(-1, dimensions) @ x.T
        whitened -= (self._inverse_roots @ self.means[..., None]).reshape(-1, 1)
        whitened *= whitened
        return np.asarray(whitened.reshape(components, dimensions, -1).sum(axis=1))

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covariances)

    @cached_property
    def _inverse_roots(self) -> Array:
        return np.linalg.inv(self._roots)

    @cached_property
    def _ln_heights(self) -> Array:
        """A column: the share of each component over its volume."""
        ln_volumes = np.log(np.diagonal(self._roots, axis1=1, axis2=2)).sum(axis=1)
        return (np.log(self.shares) - ln_volumes)[:, None]


def _symmetric(upper_triangles: Array, dimensions: int) -> Array:
    rows, columns = np.triu_indices(dimensions)
    matrices = np.empty((len(upper_triangles), dimensions, dimensions))
    matrices[:, rows, columns] = upper_triangles
    matrices[:, columns, rows] = upper_triangles
    return matrices


def _regular(covariances: Array) -> Array:
    """Safely positive definite, even where all the points coincide."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    return covariances + (1e-9 * np.abs(variances).max(axis=0) + 1e-18) * np.eye(variances.shape[1])
