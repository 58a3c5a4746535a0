"""A full run of nested sampling by dynesty, for those who ask for it.

The reported draws and ln Z come from importance sampling about that run. dynesty's own ln Z is a check on them.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ...numerics.arrays import Array
from .finishing import clouds_from, finish
from .sample import Report, Sample, Unreachable
from .target import Target

CITATIONS = ("Speagle2020", "Koposov2026", "Skilling2004", "Skilling2006", "Feroz2009")  # those that dynesty asks for
DEEPEST = 150  # e-folds of prior volume that a run may descend
EDGE = 1e-12  # keeps the unit cube's faces at a finite distance
UNPHYSICAL = -1e29  # the ln L that stands for none; anesthetic drops points at -1e30 and below
UNBORN = -1e30  # the contour on which a draw from the prior is born
PROPOSALS = 4  # that are fitted to the run, each to its own resampling


class DeadPoints(NamedTuple):
    """The points of a nested run, each with its ln L and that of the contour on which it was born."""

    u: Array
    ln_likelihood: Array
    ln_likelihood_at_birth: Array


def sample_nested(
    target: Target, live: int, draws: int, rng: np.random.Generator, report: Report
) -> tuple[Sample, DeadPoints]:
    run, ln_physical_share = _run(target, live, rng, report)
    clouds = clouds_from(target.coordinates(run.samples), run.importance_weights(), PROPOSALS, rng)
    sample = finish(target, clouds, draws, 1.0, rng)

    error_of_run = np.sqrt(abs(run.information[-1]) / live)
    if run.logz[-1] - sample.ln_evidence > 4 * error_of_run + 0.5:
        sample = sample._replace(failure="importance sampling found less evidence than the nested run did")
    return sample, _dead_points(run, live, ln_physical_share)


def _run(target: Target, live: int, rng: np.random.Generator, report: Report) -> tuple[Any, float]:
    """dynesty's results, and the logarithm of the share of the prior that is physical."""
    from dynesty import NestedSampler

    def ln_likelihood(u: Array) -> float:
        return float(target.ln_likelihood(u[None])[0])

    def from_cube(cube: Array) -> Array:
        return np.asarray(ndtri(cube.clip(EDGE, 1 - EDGE)))

    # Uniform draws from ellipsoids stall on the CMB's thin degeneracies, so random walks start at four dimensions.
    # dynesty chooses the number of steps.
    method = "unif" if target.dimensions <= 3 else "rwalk"
    with warnings.catch_warnings(action="ignore"):  # they are advice on efficiency
        sampler = NestedSampler(ln_likelihood, from_cube, target.dimensions, nlive=live, sample=method, rstate=rng)
        for step, state in enumerate(sampler.sample(dlogz=0.1, save_bounds=False)):
            if step > DEEPEST * live:
                raise Unreachable
            if step % 50 == 0:
                report(1 / (1 + np.log1p(state.delta_logz)))
        list(sampler.add_live_points())
        return sampler.results, sampler.logvol_init


def _dead_points(run: Any, live: int, ln_physical_share: float) -> DeadPoints:
    ln_likelihood = run.logl.clip(UNPHYSICAL)
    # A point was born on the contour of the point that it replaced, which had the same place among the live.
    birth = np.empty(len(ln_likelihood))
    last_in_place = np.full(live, UNBORN)
    for index, place in enumerate(run.samples_id):
        birth[index] = last_in_place[place]
        last_in_place[place] = ln_likelihood[index]

    # dynesty drew until it had enough physical points. The rest belong in the table, for the volume that they took.
    unphysical = round(live * np.expm1(-ln_physical_share))
    return DeadPoints(
        np.vstack([np.repeat(run.samples[:1], unphysical, axis=0), run.samples]),
        np.append(np.full(unphysical, UNPHYSICAL), ln_likelihood),
        np.append(np.full(unphysical, UNBORN), birth),
    )
