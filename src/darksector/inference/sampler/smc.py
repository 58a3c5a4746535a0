"""The second rung: sequential Monte Carlo from the prior, in independent replicas that must agree."""

from functools import partial

import numpy as np

from ...numerics.arrays import Array
from ...numerics.weights import resample
from .finishing import finish, outskirts_emphasised
from .mixture import Mixture
from .sample import REPLICAS, Report, Sample
from .sheets import Flattened
from .target import Target
from .tempering import Population, differential_evolution, independent, run_chains, temper

CHAINS = 500  # in each replica, for up to `USUAL_DIMENSIONS`
USUAL_DIMENSIONS = 10
STEPS = 6  # in each chain
COMPONENTS = 8  # of the mixture from which the chains draw
ESCALATION = 4  # how much more effort a second attempt makes


def sample_smc(target: Target, draws: int, rng: np.random.Generator, report: Report, effort: float = 1.0) -> Sample:
    """About `draws` effective draws. If they do not converge at this `effort`, it tries once more, with more."""
    effort *= max(1.0, target.dimensions / USUAL_DIMENSIONS) ** 2  # as the number of entries in a covariance
    sample = _attempt(target, draws, effort, rng, report)
    if sample.failure:
        sample = _attempt(target, draws, ESCALATION * effort, rng, report)
    return sample


def _attempt(target: Target, draws: int, effort: float, rng: np.random.Generator, report: Report) -> Sample:
    chains = round(effort * CHAINS)
    clouds = []
    for replica in range(REPLICAS):
        report(replica / (REPLICAS + 1))
        start = _from_the_prior(target, chains * STEPS, rng)
        clouds.append(temper(start, partial(_renewed, target, chains, rng)).population.x)
    report(REPLICAS / (REPLICAS + 1))
    return finish(target, clouds, draws, effort, rng)


def _from_the_prior(target: Target, size: int, rng: np.random.Generator) -> Population:
    """At least `size` draws, and up to 100 times as many where few are physical."""
    parts: list[Population] = []
    physical = 0
    while physical < size / 10 and len(parts) < 100:
        u = rng.standard_normal((size, target.dimensions))
        parts.append(Population.at(target, target.coordinates(u)))
        physical += np.isfinite(parts[-1].ln_likelihood).sum()
    return Population.joined(parts)


def _renewed(
    target: Target, chains: int, rng: np.random.Generator, population: Population, weights: Array, beta: float
) -> Population:
    """Every state of short chains that start from the weighted population: the waste-free form (Dau & Chopin 2022)."""
    emphasis = outskirts_emphasised(population.x, weights, power=1)
    flattened = Flattened.fitted(target, population.x, emphasis)
    flat = population._replace(x=flattened.flatten(population.x))
    moves = [independent(Mixture.fitted(flat.x, emphasis, COMPONENTS, rng)), differential_evolution]

    starts = flat.take(resample(weights, chains, rng))
    states = Population.joined(run_chains(flattened, starts, beta, moves, STEPS, rng))
    return states._replace(x=flattened.bend(states.x))
