"""Adaptive importance sampling: from rough posterior draws to many good ones, and a precise evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .weights import effective_size, normalised, resample

FREEDOM = 12.0  # of the Student components, whose tails are heavier than the posterior's
BATCH = 20_000
ROUNDS = 6  # of adaptation, whose draws are then thrown away
MOST = 150  # batches


@dataclass(frozen=True)
class Mixture:
    """A mixture of Student distributions."""

    shares: Array
    means: Array
    roots: Array  # Cholesky factors of the scale matrices

    @classmethod
    def around(cls, points: Array, components: int, rng: np.random.Generator) -> "Mixture":
        root = np.linalg.cholesky(np.atleast_2d(np.cov(points.T)) + 1e-12 * np.eye(points.shape[1]))
        means = points[rng.choice(len(points), components, replace=False)]
        return cls(np.full(components, 1 / components), means, np.tile(root, (components, 1, 1)))

    def _ln_parts(self, x: Array) -> Array:
        dimensions = x.shape[1]
        parts = np.empty((len(self.shares), len(x)))
        for part, mean, inverse in zip(parts, self.means, np.linalg.inv(self.roots), strict=True):
            white = (x - mean) @ inverse.T
            np.einsum("ij,ij->i", white, white, out=part)
        constant = lgamma((FREEDOM + dimensions) / 2) - lgamma(FREEDOM / 2) - dimensions / 2 * np.log(FREEDOM * np.pi)
        heights = constant + np.log(self.shares) - np.linalg.slogdet(self.roots)[1]
        return heights[:, None] - (FREEDOM + dimensions) / 2 * np.log1p(parts / FREEDOM)

    def ln_density(self, x: Array) -> Array:
        parts = self._ln_parts(x)
        top = parts.max(axis=0)
        return top + np.log(np.exp(parts - top).sum(axis=0))

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        counts, dimensions = rng.multinomial(size, self.shares), self.means.shape[1]
        white = rng.standard_normal((size, dimensions)) / np.sqrt(rng.chisquare(FREEDOM, (size, 1)) / FREEDOM)
        pieces = zip(np.split(white, np.cumsum(counts)[:-1]), self.means, self.roots, strict=True)
        return np.concatenate([mean + piece @ root.T for piece, mean, root in pieces])

    def refitted(self, x: Array, weights: Array, steps: int) -> "Mixture":
        """Steps of expectation-maximisation. A component with few effective points mostly keeps its shape."""
        mixture = self
        for _ in range(steps):
            parts = mixture._ln_parts(x)
            member = np.exp(parts - parts.max(axis=0))
            member = member / member.sum(axis=0) * weights + 1e-100
            shares = member.sum(axis=1)
            means, roots = member @ x / shares[:, None], []
            for weight, mean, root in zip(member, means, mixture.roots, strict=True):
                offset, trust = x - mean, 1 / (1 + 2 * x.shape[1] / effective_size(weight))
                cov = trust * (offset.T * weight) @ offset / weight.sum() + (1 - trust) * root @ root.T
                roots.append(np.linalg.cholesky(cov + 1e-14 * np.trace(cov) * np.eye(len(cov))))
            shares += 0.1 / len(shares)  # no component dies
            mixture = Mixture(shares / shares.sum(), means, np.array(roots))
        return mixture


class Refined(NamedTuple):
    points: Array
    weights: Array
    ln_evidence: float
    error: float


def refine(
    ln_density: Callable[[Array], Array],
    points: Array,
    weights: Array,
    effective: int,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> Refined:
    """Sample an unnormalised density, starting from weighted `points`, until `effective` draws are in hand."""
    points = points[resample(weights, 4000, rng)]
    dimensions = points.shape[1]
    mixture = Mixture.around(points, min(4 * dimensions, 32), rng).refitted(points, np.full(4000, 1 / 4000), 5)

    def batch() -> tuple[Array, Array]:
        x = mixture.draw(BATCH, rng)
        return x, ln_density(x) - mixture.ln_density(x)

    for step in range(ROUNDS + dimensions // 2):
        x, ln_weights = batch()
        if effective_size(weights := normalised(ln_weights)) > 0.6 * BATCH:
            break
        weights = weights.clip(max=np.sort(weights)[-10])  # so that no stray point captures a component
        mixture = mixture.refitted(x, weights / weights.sum(), 2)
        report(0.4 * (step + 1) / (ROUNDS + dimensions // 2))

    batches: list[tuple[Array, Array]] = []
    size = 0.0
    while size < effective and len(batches) < MOST:
        batches.append(batch())
        ln_weights = np.concatenate([ln_weight for _, ln_weight in batches])
        size = effective_size(weights := normalised(ln_weights))
        report(0.4 + 0.6 * min(1, max(size / effective, len(batches) / MOST)))
    ln_evidence = ln_weights.max() - np.log(weights.max() * len(weights))
    error = np.sqrt(1 / size - 1 / len(weights))
    return Refined(np.concatenate([x for x, _ in batches]), weights, float(ln_evidence), float(error))
