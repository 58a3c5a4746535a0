"""The sure way to a model's posterior: a short run of dynesty finds it, and importance sampling refines it."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import ndtri

from ..errors import InputError
from ..numerics.arrays import Array
from ..numerics.importance import Mixture, Refined, refine
from ..numerics.weights import effective_size
from .climbing import posterior_of
from .job import Job
from .whitened import Whitened

CITATIONS = ("Speagle2020", "Koposov2026", "Skilling2004", "Skilling2006", "Feroz2009")  # those that dynesty asks for
DEEPEST = 150  # e-folds of prior volume that a run may descend
EDGE = 1e-12  # keeps the unit cube's faces at a finite distance
UNPHYSICAL = -1e29  # the ln L that stands for none; anesthetic drops points at -1e30 and below


def nested(
    space: Whitened, job: Job, live: int, draws: int, rng: np.random.Generator
) -> tuple[Refined, Array, list[str]]:
    """The draws, the nested run's dead points, and any doubts."""

    def report(stage: int, share: float) -> None:
        job.runner.report(f"sampling {space.hypothesis.name}", stage + share, 3)

    u, weights, dead, (rough, error) = _explore(space, live, rng, partial(report, 0))
    for stage in (1, 2):  # so short a run leaves out some tails, which a first refinement finds for the second
        mixture = Mixture.around(u, weights, rng, effective_size(weights))
        found = refine(posterior_of(space), mixture, draws, rng, 75, partial(report, stage))
        u, weights = found.points, found.weights
    doubts = []
    if found.effective < draws / 10:
        doubts.append(
            f"Only {found.effective:.0f} effective draws were reached. Use fewer parameters or narrower priors."
        )
    if rough - found.ln_evidence > 4 * error + 0.5:
        doubts.append("Nested sampling found more evidence than its refinement: a mode may be lost. Raise `live`.")
    return found, dead, doubts


def _explore(
    space: Whitened, live: int, rng: np.random.Generator, report: Callable[[float], None]
) -> tuple[Array, Array, Array, tuple[float, float]]:
    """A nested run: its points, their weights, its table of dead points, and its ln Z with an error."""
    from dynesty import NestedSampler

    dimensions = len(space.free)
    with warnings.catch_warnings(action="ignore"):  # its advice is on efficiency, which refinement settles
        sampler = NestedSampler(
            lambda u: -space.chi2(u[None])[0] / 2,
            lambda cube: ndtri(cube.clip(EDGE, 1 - EDGE)),
            dimensions,
            nlive=live,
            sample="unif" if dimensions <= 3 else "rwalk",
            walks=None if dimensions <= 3 else 2 * dimensions,
            bootstrap=0,
            enlarge=1.5,
            rstate=rng,
        )
        for step, state in enumerate(sampler.sample(dlogz=0.1, save_bounds=False)):
            if step > DEEPEST * live:
                raise InputError(
                    f"The posterior of {space.hypothesis.name} is a vanishing part of its prior. "
                    "Check the data for outliers or wrong units, or narrow the priors."
                )
            if step % 50 == 0:
                report(1 / (1 + np.log1p(state.delta_logz)))
        list(sampler.add_live_points())
        run = sampler.results
    # A point was born on the contour of the point that it replaced, which had the same place among the live.
    ln_L = run.logl.clip(UNPHYSICAL)
    birth, last = np.empty(len(ln_L)), np.full(live, -1e30)
    for index, place in enumerate(run.samples_id):
        birth[index], last[place] = last[place], ln_L[index]
    values = space.values(run.samples)
    dead = np.column_stack([*(values[name] for name in space.free), ln_L, birth])
    # dynesty drew until it had enough physical points. The rest belong in the table, as the volume that they took.
    lost = np.repeat(dead[:1], round(live * np.expm1(-sampler.logvol_init)), axis=0)
    lost[:, -2:] = UNPHYSICAL, -1e30
    rough = run.logz[-1], np.sqrt(abs(run.information[-1]) / live)
    return run.samples, run.importance_weights(), np.vstack([lost, dead]), rough
