"""Tempered sequential Monte Carlo (Del Moral, Doucet & Jasra 2006).

A population is carried from the prior to the posterior through the densities prior x L^beta, with beta rising from 0
to 1. At each stage it is reweighted, and then renewed by Markov chains.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...numerics.arrays import Array
from ...numerics.weights import effective_size, ln_mean, normalised
from .mixture import Mixture
from .sample import Unreachable
from .target import squared_norms

KEPT = 0.35  # the effective share of a population that is left after each rise in beta
MOST_STAGES = 100  # real fits take 3 to 30


class Density(Protocol):
    def ln_densities(self, x: Array) -> tuple[Array, Array]:
        """The logarithms of the prior's density and of the likelihood, at each row."""


class Population(NamedTuple):
    x: Array
    ln_prior: Array
    ln_likelihood: Array

    @classmethod
    def at(cls, target: Density, x: Array) -> "Population":
        return cls(x, *target.ln_densities(x))

    @classmethod
    def joined(cls, parts: Sequence["Population"]) -> "Population":
        return cls(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Population":
        return Population(self.x[rows], self.ln_prior[rows], self.ln_likelihood[rows])

    def ln_density(self, beta: float = 1.0) -> Array:
        return self.ln_prior + beta * self.ln_likelihood


# From the present points to trial points, and to the log of q(present | trial) / q(trial | present).
Move = Callable[[Array, np.random.Generator], tuple[Array, Array | float]]
# From a population, its weights and beta, to a new population of equal weights.
Renewal = Callable[[Population, Array, float], Population]


def differential_evolution(x: Array, rng: np.random.Generator) -> tuple[Array, float]:
    """A step along the difference of two other points (ter Braak 2006), of any size from 0.02 to 1 times that."""
    size = 0.02 ** rng.random((len(x), 1))
    return x + size * (rng.permutation(x) - rng.permutation(x)), 0.0


def independent(proposal: Mixture) -> Move:
    """A fresh draw from a proposal. Where that is accepted, a chain forgets its past in one step."""

    def move(x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        trial = proposal.draw(len(x), rng)
        ln_present, ln_trial = np.split(proposal.ln_density(np.vstack([x, trial])), 2)
        return trial, ln_present - ln_trial

    return move


def crank_nicolson(x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A step that leaves a standard normal prior unchanged, and so works in any dimension (Cotter et al. 2013)."""
    size = 0.1 ** rng.random((len(x), 1))
    trial = np.sqrt(1 - size**2) * x + size * rng.standard_normal(x.shape)
    return trial, (squared_norms(trial) - squared_norms(x)) / 2


def run_chains(
    target: Density, start: Population, beta: float, moves: Sequence[Move], steps: int, rng: np.random.Generator
) -> list[Population]:
    """A Metropolis-Hastings chain from each point. It gives their states after each step."""
    states = []
    present = start
    for step in range(steps):
        x, ln_correction = moves[step % len(moves)](present.x, rng)
        trial = Population.at(target, x)
        ln_odds = trial.ln_density(beta) - present.ln_density(beta) + ln_correction
        accepted = ln_odds > -rng.standard_exponential(len(x))
        present = Population.joined([present, trial]).take(np.arange(len(x)) + len(x) * accepted)
        states.append(present)
    return states


class Tempered(NamedTuple):
    """Equally weighted points of the posterior, and a rough ln Z."""

    population: Population
    ln_evidence: float


def temper(population: Population, renew: Renewal) -> Tempered:
    """Carry draws from the prior to the posterior."""
    beta = 0.0
    ln_evidence = 0.0
    for _ in range(MOST_STAGES):
        rise = _next_rise(population.ln_likelihood, 1 - beta)
        beta = 1.0 if rise == 1 - beta else beta + rise
        ln_weights = rise * population.ln_likelihood
        ln_evidence += ln_mean(ln_weights)[0]
        weights = normalised(ln_weights)
        population = renew(population.take(weights > 0), weights[weights > 0], beta)
        if beta == 1:
            return Tempered(population, ln_evidence)
    raise Unreachable


def _next_rise(ln_likelihood: Array, most: float) -> float:
    """The rise in beta that leaves the share KEPT of the physical points effective, or else the `most`."""
    from scipy.optimize import brentq  # which is slow to import

    physical = ln_likelihood[np.isfinite(ln_likelihood)]
    if not len(physical):
        raise Unreachable

    def excess(ln_rise: float) -> float:
        return effective_size(normalised(np.exp(ln_rise) * physical)) / len(physical) - KEPT

    if excess(np.log(most)) >= 0:
        return most
    smallest = -np.log(np.ptp(physical))  # the weights then differ by a factor of e at most
    return float(np.exp(brentq(excess, smallest, np.log(most), xtol=0.02)))
