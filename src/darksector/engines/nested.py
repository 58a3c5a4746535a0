"""Any parametric model: a short run of dynesty finds the posterior, and importance sampling refines it."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from ..errors import InputError
from ..likelihood.space import Space
from ..numerics.arrays import Array
from ..numerics.importance import Refined, refine
from ..numerics.threads import one_thread
from ..numerics.weights import effective_size, moments, resample
from ..physics.assumptions import SCALES, Assumption
from ..physics.curves import Curves, fine_basis
from ..physics.models import Model
from ..posterior.posterior import Posterior
from ..posterior.records import Sampling
from .base import Job

DEEPEST = 150  # e-folds of prior volume that a run may descend
EDGE = 1e-12  # keeps the unit cube's faces at a finite distance


@one_thread()
def sample(model: Model, job: Job, live: int, draws: int, notes: tuple[str, ...] = ()) -> Posterior:
    """The posterior and evidence of a model. The likelihood is exp(-chi^2 / 2), with no other factor."""
    space, rng = Space(model, job.data, job.scales), np.random.default_rng(job.seed)

    def report(share: float) -> None:
        job.runner.report(f"sampling {model.name}", share, 1.0)

    def ln_density(y: Array) -> Array:
        """Of standard normal variables, where the posterior has no walls and is easier to cover."""
        ln_prior = -(np.einsum("ij,ij->i", y, y) + y.shape[1] * np.log(2 * np.pi)) / 2
        return ln_prior - space.chi2(space.from_cube(ndtr(y))) / 2

    cube, weights, dead, rough = _explore(space, live, rng, lambda share: report(share / 2))
    start = ndtri(cube.clip(EDGE, 1 - EDGE))
    refined = refine(ln_density, start, weights, draws, rng, lambda share: report((1 + share) / 2))
    chosen, counts = np.unique(resample(refined.weights, 2 * draws, rng), return_counts=True)
    cube = ndtr(refined.points[chosen])
    points = space.from_cube(np.vstack([_polish(space, cube), cube]))
    sampling = Sampling(refined.ln_evidence, refined.error, space.ranges, space.chi2(points), dead)
    weights = np.append(0.0, counts)
    doubts = [*_doubts(refined, rough, draws), *_at_edges(space, points, weights)]
    return _posterior(space, job, points, weights, sampling, notes, doubts, rng)


def _explore(
    space: Space, live: int, rng: np.random.Generator, report: Callable[[float], None]
) -> tuple[Array, Array, Array, tuple[float, float]]:
    """A nested run: its points in the unit cube, their weights, its dead points, and its ln Z with an error."""
    from dynesty import NestedSampler

    dimensions = len(space.ranges)
    if not np.isfinite(space.chi2(space.from_cube(rng.random((2000, dimensions))))).any():
        raise InputError(f"Model {space.model.name} is unphysical all over its priors. Check E(z) and the ranges.")
    with warnings.catch_warnings(action="ignore"):  # its advice is on efficiency, which refinement settles
        sampler = NestedSampler(
            lambda point: -space.chi2(point[None])[0] / 2,
            space.from_cube,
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
                    f"The posterior of {space.model.name} is a vanishing part of its prior. "
                    "Check the data for outliers or wrong units, or narrow the priors."
                )
            if step % 50 == 0:
                report(1 / (1 + np.log1p(state.delta_logz)))
        list(sampler.add_live_points())
        run = sampler.results
    # A point was born on the contour of the point that it replaced, which had the same place among the live.
    birth, last = np.empty(len(run.logl)), np.full(live, -np.inf)
    for index, place in enumerate(run.samples_id):
        birth[index], last[place] = last[place], run.logl[index]
    dead = np.column_stack([run.samples, run.logl, birth])
    return run.samples_u, run.importance_weights(), dead, (run.logz[-1], np.sqrt(abs(run.information[-1]) / live))


def _polish(space: Space, cube: Array) -> Array:
    """The lowest chi^2 within the priors, descending from several of the best draws."""
    dimensions, step = cube.shape[1], 1e-7
    stencil = step * np.vstack([np.zeros(dimensions), np.eye(dimensions), -np.eye(dimensions)])
    scale = cube.std(axis=0) + EDGE

    def cost(scaled: Array) -> tuple[float, Array]:
        chi2 = space.chi2(space.from_cube(scaled * scale + stencil)).clip(max=1e30)
        return chi2[0], (chi2[1 : 1 + dimensions] - chi2[1 + dimensions :]) / (2 * step) * scale

    bounds = np.column_stack([2 * step / scale, (1 - 2 * step) / scale])
    starts = cube[np.argsort(space.chi2(space.from_cube(cube)))[:4]] / scale
    fits = [
        minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-11}) for start in starts
    ]
    return min(fits, key=lambda fit: fit.fun).x * scale


def _doubts(refined: Refined, rough: tuple[float, float], draws: int) -> list[str]:
    doubts = []
    if (size := effective_size(refined.weights)) < draws / 10:
        doubts.append(f"Only {size:.0f} effective draws were reached. Use fewer parameters or narrower priors.")
    if rough[0] - refined.ln_evidence > 4 * rough[1] + 0.5:
        doubts.append("Nested sampling found more evidence than its refinement: a mode may be lost. Raise `live`.")
    return doubts


def _at_edges(space: Space, points: Array, weights: Array) -> list[str]:
    """A scale that piles up against its default range was cut by it, not measured."""
    cut = []
    for name, column in space.columns(points).items():
        if name in SCALES and (limits := space.ranges[name]):
            mean, sigma = moments(column[:, 0], weights)
            if min(mean - limits[0], limits[1] - mean) < 1.2 * sigma:
                cut.append(f"{name} presses against its range, {limits[0]:g} to {limits[1]:g}. Give it a prior.")
    return cut


def _posterior(
    space: Space,
    job: Job,
    points: Array,
    weights: Array,
    sampling: Sampling,
    notes: tuple[str, ...],
    doubts: list[str],
    rng: np.random.Generator,
) -> Posterior:
    model, columns, basis = space.model, space.columns(points), fine_basis(space.model.breaks)
    ln_E, H0, M_B, r_d = space.arguments(points)
    if M_B is None and "M_B" in job.scales.involved:
        mean, sigma = space.likelihood.best_M_B(ln_E, H0)
        M_B = (mean + sigma * rng.standard_normal(len(points)) * (weights > 0))[:, None]

    def each(value: Array | float | None) -> Array:
        return np.broadcast_to(np.ravel(np.nan if value is None else value), len(points)).copy()

    scales = dict(zip(SCALES, map(each, (H0, M_B, r_d)), strict=True))
    values = np.broadcast_to(model.ln_E(basis, columns), (len(points), len(basis.nodes)))
    history = Curves(
        basis, np.where(np.isfinite(values), values, np.nan), scales["H0"] if job.scales.absolute else None
    )
    settled = model.assumed(columns)
    fixed = {name: Assumption(float(value)) for name, value in settled.items() if np.ndim(value) == 0}
    parameters = {name: each(value) for name, value in {**columns, **settled}.items() if name not in fixed}
    job = replace(job, assumed={**job.assumed, **fixed})
    pulls = space.likelihood.pulls(*space.arguments(points[:1]))
    return job.posterior(history, weights, parameters | job.scales.reported(scales), pulls, notes, doubts, sampling)
