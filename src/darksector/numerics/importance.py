"""Adaptive importance sampling: from rough posterior draws to many good ones, and a precise evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .weights import effective_size, ln_mean, normalised, resample

FREEDOM = 12.0  # of the Student components, whose tails are heavier than the posterior's
GUARD, WIDER = 0.08, 2.0  # this share of the draws comes from the same components, so much wider
POOR, GOOD = 0.08, 0.4  # effective shares of the draws: one that must be bettered, and one that need not be
ROUNDS = 6  # of adaptation, whose draws are then thrown away


@dataclass(frozen=True)
class Mixture:
    """A mixture of Student distributions."""

    shares: Array
    means: Array
    roots: Array  # square roots of the scale matrices

    @classmethod
    def around(cls, points: Array, weights: Array, rng: np.random.Generator) -> "Mixture":
        """A mixture fitted to weighted points."""
        dimensions = points.shape[1]
        components = int(np.clip(effective_size(weights) / (8 * dimensions), 1, min(2 * dimensions, 12)))
        chosen, counts = np.unique(resample(weights, 2000, rng), return_counts=True)
        points, weights = points[chosen], counts / counts.sum()
        root = np.linalg.cholesky(np.cov(points.T, aweights=weights, bias=True) + 1e-12 * np.eye(dimensions))
        means = points[rng.choice(len(points), components, replace=False, p=weights)]
        start = cls(np.full(components, 1 / components), means, np.tile(root, (components, 1, 1)))
        return start.refitted(points, weights, 6)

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
        top = parts.max(axis=0)  # scipy's logsumexp takes five times as long
        return top + np.log(np.exp(parts - top).sum(axis=0))

    def guarded(self) -> "Mixture":
        """With a wide copy of each component, which bounds the weights in the tails and so makes their error honest."""
        shares = np.outer([1 - GUARD, GUARD], self.shares).ravel()
        return Mixture(shares, np.vstack([self.means] * 2), np.vstack([self.roots, WIDER * self.roots]))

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

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    def thinned(self, size: int, rng: np.random.Generator) -> "Refined":
        """No more points than `size`, with whole numbers for weights."""
        chosen, counts = np.unique(resample(self.weights, size, rng), return_counts=True)
        return self._replace(points=self.points[chosen], weights=counts.astype(float))

    def trusted(self, wanted: int) -> bool:
        """No few draws may carry the result."""
        return bool(self.effective >= wanted and self.weights.max() < max(0.01, 10 / wanted))


def refine(
    target: Callable[[Array], tuple[Array, Array]],
    mixture: Mixture,
    effective: int,
    rng: np.random.Generator,
    most: int = 12,
    report: Callable[[float], None] = lambda _: None,
) -> Refined:
    """Sample an unnormalised density until `effective` draws are in hand, or the `most` batches are spent.

    `target` gives what each draw stands for, and the log of the density there. The `mixture` to draw from is
    adapted for as long as that pays, and again if a later batch finds a tail that it covers too thinly.
    """
    dimensions, regrow = mixture.means.shape[1], len(mixture.shares) == 1
    trial = int(np.clip(effective, 1000, 1500 + 30 * dimensions**2))
    batches: list[tuple[Array, Array, Array]] = []
    size, best, rounds = trial, 0.0, 0
    while True:
        x = (guarded := mixture.guarded()).draw(size, rng)
        points, ln_density = target(x)
        batches.append((x, points, ln_density - guarded.ln_density(x)))
        x, points, ln_weights = map(np.concatenate, zip(*batches, strict=True))
        reached = effective_size(weights := normalised(ln_weights))
        share = reached / len(x)
        report(min(1, max(reached / effective, len(batches) / most)))
        if reached >= effective or len(batches) >= most:
            return Refined(points, weights, *ln_mean(ln_weights))
        wanted = (effective - reached) / share  # more draws, as things stand
        pays = share < GOOD and ((len(batches) == 1 and share > 1.2 * best) or share < 0.5 * best or share < POOR)
        if pays and rounds < ROUNDS + dimensions // 2 and wanted > trial:
            weights = weights.clip(max=np.sort(weights)[-12])  # so that no stray point captures a component
            if not weights.any():
                weights = np.isfinite(ln_weights) + 1e-100
            mixture = Mixture.around(x, weights, rng) if regrow else mixture.refitted(x, weights / weights.sum(), 3)
            batches, best, rounds = [], max(best, share), rounds + 1
            size = trial * (1 + rounds // 3)
        else:
            best, size = max(best, share), int(min(1.1 * wanted + 100, max(15_000, 2 * effective)))
