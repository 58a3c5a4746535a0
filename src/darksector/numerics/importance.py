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
POOR, GOOD, GAUSSIAN = 0.1, 0.4, 0.7  # effective shares of a batch: to better at once; enough; with no tail to fear
ROUNDS = 6  # of each kind of adaptation
STEPS = 18  # of the walkers in a round
THIN, UNCOVERED = 50.0, 0.01  # a weight this many times the mean marks a gap, which may hold this share of walkers


@dataclass(frozen=True)
class Mixture:
    """A mixture of Student distributions."""

    shares: Array
    means: Array
    roots: Array  # square roots of the scale matrices

    @classmethod
    def around(cls, points: Array, weights: Array, rng: np.random.Generator, worth: float) -> "Mixture":
        """A mixture fitted to weighted points, which are `worth` so many independent ones."""
        dimensions = points.shape[1]
        components = int(np.clip(worth / (8 * dimensions), 1, min(2 * dimensions, 14)))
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
    covered: bool = True  # whether no part of the density is known to be drawn from too thinly

    @property
    def effective(self) -> float:
        return effective_size(self.weights)

    def thinned(self, size: int, rng: np.random.Generator) -> "Refined":
        """No more points than `size`, with whole numbers for weights."""
        chosen, counts = np.unique(resample(self.weights, size, rng), return_counts=True)
        return self._replace(points=self.points[chosen], weights=counts.astype(float))

    def trusted(self, wanted: int) -> bool:
        return self.covered and self.effective >= wanted


Target = Callable[[Array], tuple[Array, Array]]  # what each draw stands for, and the log of the density there


class _Batch(NamedTuple):
    x: Array
    points: Array
    ln_weights: Array

    @classmethod
    def drawn(cls, target: Target, mixture: Mixture, size: int, rng: np.random.Generator) -> "_Batch":
        x = (guarded := mixture.guarded()).draw(size, rng)
        points, ln_density = target(x)
        return cls(x, points, ln_density - guarded.ln_density(x))

    @property
    def weights(self) -> Array:
        return normalised(self.ln_weights)

    @property
    def share(self) -> float:
        return effective_size(self.weights) / len(self.x)

    def tamed(self) -> Array:
        """Weights among which no stray point can capture a component."""
        weights = normalised(self.ln_weights.clip(max=np.sort(self.ln_weights)[-12]))
        return weights if weights.any() else np.isfinite(self.ln_weights) + 1e-100


def _walk(target: Target, x: Array, steps: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Metropolis steps along the differences between walkers: their places at every third, with the density there."""
    x, ln_density, visited = x.copy(), target(x)[1].copy(), []
    for step in range(1, steps + 1):
        stride = np.exp(rng.uniform(-1.2, 0.5, (len(x), 1))) * 1.2 / np.sqrt(x.shape[1])
        trial = x + stride * (rng.permutation(x) - rng.permutation(x))
        found = target(trial)[1]
        moved = found > ln_density - rng.standard_exponential(len(x))
        x[moved], ln_density[moved] = trial[moved], found[moved]
        if step % 3 == 0:
            visited.append((x.copy(), ln_density.copy()))
    places, densities = map(np.concatenate, zip(*visited, strict=True))
    return places, densities


def _adapted(target: Target, mixture: Mixture, size: int, rng: np.random.Generator) -> tuple[Mixture, _Batch, bool]:
    """A mixture that covers the target, a batch drawn from it, and whether it is known to cover it.

    Weights cannot show a tail that is never drawn from. So walkers look for one, setting out from the draws with
    the highest weights, and the mixture takes in where they have been until they find nothing new.
    """
    regrow, batch = len(mixture.shares) == 1, _Batch.drawn(target, mixture, size, rng)
    if batch.share > GAUSSIAN:
        return mixture, batch, True

    def fitted(x: Array, weights: Array, enough: float) -> Mixture:
        return Mixture.around(x, weights, rng, enough) if regrow else mixture.refitted(x, weights / weights.sum(), 3)

    for _ in range(ROUNDS):
        if batch.share > POOR:
            break
        mixture = fitted(batch.x, batch.tamed(), effective_size(batch.tamed()))
        batch = _Batch.drawn(target, mixture, size, rng)
    walkers = max(100, size // 8)
    x = batch.x[np.concatenate([resample(batch.tamed() ** power, walkers // 2, rng) for power in (1, 2)])]
    seen = np.empty((0, x.shape[1]))
    for _ in range(ROUNDS):
        places, ln_density = _walk(target, x, STEPS, rng)
        x, seen = places[-len(x) :], np.vstack([seen, places])
        excess = ln_density - mixture.guarded().ln_density(places) - ln_mean(batch.ln_weights)[0]
        covered = (gap := float(np.mean(excess > np.log(THIN)))) < UNCOVERED
        if covered and batch.share > GOOD:
            break
        weights = np.append(batch.tamed() / batch.tamed().sum(), np.full(len(seen), 1.5 / len(seen)))
        mixture = fitted(np.vstack([batch.x, seen]), weights, effective_size(batch.tamed()) + len(seen) / 3)
        batch = _Batch.drawn(target, mixture, size, rng)
        if covered:
            break
    return mixture, batch, gap < 4 * UNCOVERED


def refine(
    target: Target,
    mixture: Mixture,
    effective: int,
    rng: np.random.Generator,
    most: int = 12,
    report: Callable[[float], None] = lambda _: None,
) -> Refined:
    """Sample an unnormalised density until `effective` draws are in hand, or the `most` batches are spent."""
    trial = int(np.clip(effective, 1000, 1200 + 20 * mixture.means.shape[1] ** 2))
    mixture, batch, covered = _adapted(target, mixture, trial, rng)
    for spent in range(1, most):
        if (reached := batch.share * len(batch.x)) >= effective:
            break
        report(max(reached / effective, spent / most))
        size = int(min(1.1 * (effective - reached) / batch.share + 100, max(15_000, 2 * effective)))
        batch = _Batch(*map(np.concatenate, zip(batch, _Batch.drawn(target, mixture, size, rng), strict=True)))
    report(1.0)
    return Refined(batch.points, batch.weights, *ln_mean(batch.ln_weights), covered)
