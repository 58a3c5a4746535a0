"""From rough clouds of points to a precise sample, by adaptive importance sampling.

Each cloud comes from an independent replica, and is made into a proposal. Draws from all the proposals are pooled.
Each proposal also gives its own ln Z, and those must agree: one that lacks a peak or a tail gives less. On a later
pass, and after a nested run, the clouds share one source. Their agreement then tests only the proposals.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...numerics.arrays import Array
from ...numerics.weights import effective_size, ln_mean, ln_sum_exp, normalised, resample
from .mixture import Mixture
from .sample import LARGEST_ERROR, Sample
from .sheets import Flattened
from .target import Target, squared_norms
from .tempering import Population

COMPONENTS = 12
BATCH = 2500  # draws from a proposal at a time
STOP_ADAPTING_AT = 0.33  # a proposal with this share of effective draws needs no more adapting; few ever pass 0.45
MOST_ROUNDS = 7  # of adapting
MEMORY = 0.7  # the weight that older points keep in each round
USUAL_DRAWS = 4000  # the next two are for so many effective draws
MOST_BATCHES = 8
WANTED_ERROR = 0.01  # of ln Z
EMPHASIS = (0.7, 30)  # the least and the most by which a weight is multiplied, so that no few points rule a fit
FRINGE = 0.002  # the share of the clouds' points that is left outside their extent, at each end of each coordinate
NEW_TAIL = 0.02  # a sample with this share of its weight beyond one such end has found a tail that the clouds lacked
MOST_PASSES = 4
CLOUD = 3000  # points in a cloud that is drawn from a sample


def finish(target: Target, clouds: Sequence[Array], draws: int, effort: float, rng: np.random.Generator) -> Sample:
    """`clouds` are equally weighted points of the posterior, in the target's coordinates.

    A sample that finds a tail which they lacked may still lack part of it. The work then starts again from that sample.
    """
    for _ in range(MOST_PASSES):
        everything = np.vstack(clouds)
        emphasis = outskirts_emphasised(everything, np.ones(len(everything)), power=1)
        flattened = Flattened.fitted(target, everything, emphasis, exact=True)
        proposals = [_adapted(flattened, cloud, round(effort * BATCH), rng) for cloud in clouds]
        for sample in _growing_sample(flattened, proposals, draws, rng):
            x = target.coordinates(sample.u)
            if _has_new_tail(x, sample.weights, everything):
                break
        else:
            return _judged(sample, draws)
        clouds = clouds_from(x, sample.weights, len(clouds), rng)
    return sample._replace(failure="each pass of the sampler found a further tail")


def clouds_from(x: Array, weights: Array, number: int, rng: np.random.Generator) -> list[Array]:
    return [rng.permutation(x[resample(weights, CLOUD, rng)]) for _ in range(number)]


def _has_new_tail(x: Array, weights: Array, clouds: Array) -> bool:
    low, high = np.quantile(clouds, [FRINGE, 1 - FRINGE], axis=0)
    return bool(np.any(weights @ (x < low) > NEW_TAIL) or np.any(weights @ (x > high) > NEW_TAIL))


def _judged(sample: Sample, draws: int) -> Sample:
    """The sample, with the reason if it has not converged."""
    if sample.effective < draws / 10:
        return sample._replace(failure=f"only {sample.effective:.0f} effective draws were reached")
    if not sample.error <= LARGEST_ERROR:
        return sample._replace(failure=f"independent runs disagree, and leave ln Z uncertain by {sample.error:.2g}")
    return sample


def outskirts_emphasised(x: Array, weights: Array, power: float) -> Array:
    """Weights that are raised by a `power` of each point's squared Mahalanobis distance from the centre.

    A proposal that is fitted with them overshoots the tails. Without that, each fit would lose a little of them.
    """
    centred = x - np.average(x, axis=0, weights=weights)
    covariance = (centred.T * weights) @ centred / weights.sum()
    root = np.linalg.cholesky(covariance + 1e-14 * np.eye(len(covariance)))
    distances = squared_norms(centred @ np.linalg.inv(root).T) / x.shape[1]
    return np.asarray(weights * (distances**power).clip(*EMPHASIS))


def _adapted(flattened: Flattened, cloud: Array, batch: int, rng: np.random.Generator) -> Mixture:
    """A proposal fitted to the cloud, and then again and again to its own weighted draws (population Monte Carlo)."""

    def fitted(points: Array, weights: Array) -> Mixture:
        return Mixture.fitted(points, outskirts_emphasised(points, weights, power=2), COMPONENTS, rng).guarded()

    points = flattened.flatten(cloud[len(cloud) // 2 :])  # the later states of the chains, which are better mixed
    weights = np.full(len(points), 0.3)  # the states of a chain are not independent
    proposal = fitted(points, weights)
    for _ in range(MOST_ROUNDS):
        trial = Population.at(flattened, proposal.draw(batch, rng))
        importance = normalised(trial.ln_density() - proposal.ln_density(trial.x))
        points = np.vstack([points, trial.x[importance > 1e-3 / batch]])
        weights = np.append(MEMORY * weights, _as_counts(importance[importance > 1e-3 / batch]))
        proposal = fitted(points, weights)
        if effective_size(importance) > STOP_ADAPTING_AT * batch:
            break
    return proposal


def _as_counts(importance: Array) -> Array:
    """Weights that sum to their effective number, once the few largest are cut down so that no single point rules."""
    cut = np.minimum(importance, np.sort(importance)[-5:].min())
    return np.asarray(cut / cut.sum() * effective_size(cut))


def _growing_sample(
    flattened: Flattened, proposals: Sequence[Mixture], draws: int, rng: np.random.Generator
) -> Iterator[Sample]:
    """The sample after each batch, until it is large enough and precise enough.

    A batch has draws from every proposal, weighted as if all came from the mean of the proposals.
    """
    batch = min(BATCH, draws)
    points: list[Array] = []
    pooled: list[Array] = []
    alone: list[list[Array]] = [[] for _ in proposals]
    for _ in range(MOST_BATCHES * max(1, draws // USUAL_DRAWS)):
        for replica, proposal in enumerate(proposals):
            flat = proposal.draw(batch, rng)
            drawn = Population.at(flattened.target, flattened.bend(flat))
            ln_proposals = np.array([one.ln_density(flat) for one in proposals])
            points.append(drawn.x)
            pooled.append(drawn.ln_density() - ln_sum_exp(ln_proposals) + np.log(len(proposals)))
            alone[replica].append(drawn.ln_density() - ln_proposals[replica])

        weights = normalised(np.concatenate(pooled))
        ln_evidence, error_of_weights = ln_mean(np.concatenate(pooled))
        of_replicas = [ln_mean(np.concatenate(own))[0] for own in alone]
        error_of_replicas = float(np.std(of_replicas, ddof=1) / np.sqrt(len(proposals)))
        u = flattened.target.whitened(np.vstack(points)[weights > 0])
        yield Sample(u, weights[weights > 0], ln_evidence, max(error_of_replicas, error_of_weights))
        if effective_size(weights) > draws and error_of_weights < WANTED_ERROR * np.sqrt(USUAL_DRAWS / draws):
            return
