"""Any parametric model: its posterior, best fit and evidence. The likelihood is exp(-chi^2 / 2), with no factor."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np

from ..cosmology.builtin import MODELS
from ..cosmology.grid import NODES, Grid, fine_basis
from ..cosmology.models import Model
from ..cosmology.priors import Uniform
from ..cosmology.resolution import Expansion, finer, refined, resolved
from ..errors import InputError, count
from ..limits import MAX_DESIGN, MAX_NODES
from ..numerics.arrays import Array
from ..numerics.gauss_newton import by_differences, minimise
from ..numerics.importance import Refined
from ..numerics.streams import stream
from ..numerics.weights import resample
from ..results.posterior import Posterior
from ..results.records import Sampling
from .base import Engine, Job, Outcome, Sample
from .best_fit import best_fit
from .climbing import climb, search
from .likelihood import grid_for
from .nested import CITATIONS, nested
from .whitened import Space

RESOLVED = 0.02  # the mean change in chi^2 that a grid four times finer may make
CHECKED = 300  # draws on which the grid is checked


@dataclass(frozen=True)
class Sampled(Engine):
    """`draws` is the effective number to reach. `sampler` is `auto`, which turns to nested sampling only where
    climbing and importance sampling are in doubt, or `nested`. That run has `live` points.
    """

    model: Model | None = field(default=None, kw_only=True, repr=False, metadata={"setting": False})
    sampler: Literal["auto", "nested"] = field(default="auto", kw_only=True)
    live: int = field(default=100, kw_only=True)
    draws: int = field(default=4000, kw_only=True)

    citations: ClassVar[tuple[str, ...]] = (*CITATIONS, "Lewis2019")
    mocks_at_once = 10

    def __post_init__(self) -> None:
        count(self.live, "live", 50, 10_000)
        count(self.draws, "draws", 100, 50_000)

    def for_mocks(self) -> Engine:
        return replace(self, draws=min(self.draws, 1000))

    def identity(self) -> str:
        return f"{self!r} {self.model and self.model.identity()}"

    def hypothesis(self, job: Job) -> Model:
        assert self.model
        return self.model

    def notes(self, job: Job) -> list[str]:
        return []

    def space(self, job: Job, grid: Grid | None = None) -> Space:
        model = self.hypothesis(job)
        grid = grid or grid_for(job.data, NODES // 2 if len(model.breaks) > 2 else NODES, model.breaks)
        space = Space(job.likelihood_on(grid), model, job.priors)
        if not space.names:
            raise InputError(f"Model {model.name} has no free parameter here, so there is nothing to sample.")
        model.check(space.values(np.outer([0, 0.5, -0.5], np.ones(len(space.names)))))
        return space

    def chi2(self, job: Job) -> float:
        space, rng = self.space(job), stream(job.seed, "model")
        starts = search(space, job, rng)
        while better := _better_grid(space, job, (found := _lowest(space, starts[:8]))[0][None]):
            space = self.space(job, better)
        return found[1]

    def fit(self, job: Job) -> Posterior:
        space, rng, dead = self.space(job), stream(job.seed, "model"), None
        starts = search(space, job, rng)
        while better := _better_grid(space, job, starts[: CHECKED // 3], strict=False):
            space = self.space(job, better)
        while True:
            found: Refined | None = None if self.sampler == "nested" else climb(space, starts, self.draws, rng)
            doubts: list[str] = []
            if found is None:
                found, dead, doubts = nested(space, job, self.live, self.draws, rng)
            u, counts, *_ = found.thinned(2 * self.draws, rng)
            checked = rng.permutation(u[resample(counts, CHECKED, rng)])
            if not (better := _better_grid(space, job, checked)):
                break
            space = self.space(job, better)
        leading = u[np.argsort(space.chi2(u) + space.prior_chi2(u))[:40]]
        best, _ = _lowest(space, leading[:4], leading, job)
        outcome = Outcome(job, space, Sample(np.vstack([best, u]), np.append(0.0, counts)))
        model = self.hypothesis(job)
        start = Grid(fine_basis(model.breaks), early=space.likelihood.grid.early)
        shown = resolved(start, _expansion(space, np.vstack([best, checked[:30]])), 1000, 1e-5)
        sampling = summarised(outcome, (best, None), found.ln_evidence, found.error)
        sampling = replace(sampling, dead=dead, holds_lcdm=_holds_lcdm(space, job, best))
        return outcome.posterior(outcome.history(shown.late), (best, None), self.notes(job), doubts, sampling)


def summarised(
    outcome: Outcome, best: tuple[Array, Array | None], ln_evidence: float, error: float, more: float = 0.0
) -> Sampling:
    """`more` is the effective number of parameters that a free function adds."""
    space = outcome.space
    priors = {name: space.priors[name] for name in space.names}
    ranges = {name: (prior.low, prior.high) if isinstance(prior, Uniform) else None for name, prior in priors.items()}
    idle = 0 if space.absolute else 1  # H0
    offsets = len(space.linear) + sum(getattr(one, "floating", False) for one in space.likelihood.data)
    freedom = len(ranges) - idle + offsets + more
    fixed = tuple(name for name in space.given if name in space.priors and name not in ranges)
    pulls = np.concatenate(space.pulls(*best)[0])
    return Sampling(ln_evidence, error, ranges, outcome.chi2, None, freedom, offsets, fixed, pulls)


def _expansion(space: Space, u: Array) -> Expansion:
    values = space.values(u)
    return lambda grid: space.hypothesis.universe(grid, values).E


def _finer(space: Space, job: Job) -> Space:
    grid = finer(space.likelihood.grid)
    if len(grid.late.nodes) > MAX_NODES or len(grid.late.nodes) * max(map(len, job.data)) > MAX_DESIGN:
        raise InputError(
            f"Model {space.hypothesis.name} changes too quickly with redshift to be resolved on these data. "
            "Smooth it, narrow its priors, or name any fixed jumps in `kinks`."
        )
    return Space(job.likelihood_on(grid), space.hypothesis, job.priors)


def _better_grid(space: Space, job: Job, u: Array, strict: bool = True) -> Grid | None:
    """A finer grid, if the chi^2 of these points needs one. Unless `strict`, a rough chi^2 will do."""
    grid = space.likelihood.grid
    if (better := refined(grid, _expansion(space, u))) == grid:
        return None
    coarse, fine = space.chi2(u), _finer(space, job).chi2(u)
    both = np.isfinite(coarse + fine)
    error = np.abs(coarse[both] - fine[both])
    if strict:
        return better if error.clip(max=1).sum() > RESOLVED * len(error) else None
    return better if np.sum(error > 1 + 0.02 * (fine[both] - fine.min())) > 0.1 * len(error) else None


def _lowest(space: Space, starts: Array, others: Array | None = None, job: Job | None = None) -> tuple[Array, float]:
    """The best fit from these starts, and its chi^2.

    Beside a jump, a descent can profit from errors of interpolation. So where the grid is not exact, a finer
    one judges between the fits and some `others`.
    """
    points = best_fit(space, starts, 100).u
    grid = space.likelihood.grid
    if job and others is not None and refined(grid, _expansion(space, points)) != grid:
        points = np.vstack([points, others])
        chi2 = np.maximum(space.chi2(points), _finer(space, job).chi2(points))
    else:
        chi2 = space.chi2(points)
    chi2 += space.prior_chi2(points)
    return points[np.argmin(chi2)], float(chi2.min())


def _holds_lcdm(space: Space, job: Job, start: Array) -> bool:
    """Whether some point inside the priors is LCDM's best fit, and every parameter matters there."""
    grid, best = space.likelihood.grid, job.lcdm.best
    target = np.log(MODELS["lcdm"].universe(grid, best).E)
    own = np.array([name not in best or name == "omega_m" for name in space.names])
    shared = {name: value for name, value in best.items() if name != "omega_m"}

    def gap(variables: Array, _: Array) -> Array:
        u = np.zeros((len(variables), len(own)))
        u[:, own] = variables
        return 1e5 * (np.log(space.universe(u, changed=shared).E) - target)

    if not own.any():
        return False
    peaks = minimise(by_differences(gap), np.vstack([start, space.variables(best)])[:, own], iterations=40)
    peak = peaks[[int(np.argmin(peaks.cost))]]
    exact = np.abs(peak.residuals).max() < 0.1 and np.abs(peak.u).max() < 3
    return bool(exact and np.linalg.svd(peak.spread[0], compute_uv=False)[0] < 0.1)
