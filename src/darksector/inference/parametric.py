"""Any parametric model: its posterior, best fit and evidence. The likelihood is exp(-chi^2 / 2), with no factor."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np

from ..cosmology.builtin import MODELS
from ..cosmology.grid import NODES, Grid, fine_basis
from ..cosmology.models import Model
from ..cosmology.resolution import Expansion, finer, refined, resolved
from ..errors import InputError, count
from ..limits import MAX_DESIGN, MAX_NODES
from ..numerics.arrays import Array
from ..numerics.gauss_newton import by_differences, minimise
from ..numerics.importance import Refined
from ..numerics.streams import stream
from ..numerics.weights import resample
from ..probes.base import Data
from ..results.posterior import Posterior
from .assembly import Assembly, Point
from .best_fit import best_fit
from .climbing import climb, search
from .engine import Engine
from .job import Job
from .likelihood import grid_for
from .nested import CITATIONS, nested
from .whitened import Whitened

RESOLVED = 0.02  # the mean change in chi^2 that a grid four times finer may make
CHECKED = 300  # draws on which the grid is checked


@dataclass(frozen=True)
class Sampled(Engine):
    """`draws` is the effective number to reach. `sampler` is `auto`, which turns to nested sampling only where
    climbing and importance sampling are in doubt, or `nested`. That run has `live` points.
    """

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

    @abstractmethod
    def hypothesis(self, data: Data) -> Model: ...

    def notes(self, job: Job) -> list[str]:
        return []

    def space(self, job: Job, grid: Grid | None = None) -> Whitened:
        model = self.hypothesis(job.data)
        grid = grid or grid_for(job.data, NODES // 2 if len(model.breaks) > 2 else NODES, model.breaks)
        space = Whitened(job.likelihood_on(grid, model.has_moving_kinks), model, job.priors)
        if not space.free:
            raise InputError(f"Model {model.name} has no free parameter here, so there is nothing to sample.")
        model.check(space.values(np.outer([0, 0.5, -0.5], np.ones(len(space.free)))))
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
        outcome = Assembly(job, space, np.vstack([best, u]), np.append(0.0, counts))
        model = self.hypothesis(job.data)
        start = Grid(fine_basis(model.breaks), required=space.likelihood.grid.required)
        shown = resolved(start, _expansion(space, np.vstack([best, checked[:30]])), 1000, 1e-5)
        sampling = outcome.sampling(Point(best), found.ln_evidence, found.error, not doubts)
        sampling = replace(sampling, dead_points=dead, nests_lcdm=_holds_lcdm(space, job, best))
        return outcome.posterior(outcome.history(shown.late), Point(best), self.notes(job), doubts, sampling)


@dataclass(frozen=True)
class Parametric(Sampled):
    model: Model = field(kw_only=True, repr=False)

    def hypothesis(self, data: Data) -> Model:
        return self.model

    def identity(self) -> str:
        return f"{self!r} {self.model.identity()}"


def _expansion(space: Whitened, u: Array) -> Expansion:
    values = space.values(u)
    return lambda grid: space.hypothesis.universe(grid, values).E


def _finer(space: Whitened, job: Job) -> Whitened:
    grid = finer(space.likelihood.grid)
    if len(grid.late.nodes) > MAX_NODES or len(grid.late.nodes) * max(map(len, job.data)) > MAX_DESIGN:
        raise InputError(
            f"Model {space.hypothesis.name} changes too quickly with redshift to be resolved on these data. "
            "Smooth it, narrow its priors, or name any fixed jumps in `kinks`."
        )
    return Whitened(job.likelihood_on(grid, space.hypothesis.has_moving_kinks), space.hypothesis, job.priors)


def _better_grid(space: Whitened, job: Job, u: Array, strict: bool = True) -> Grid | None:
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


def _lowest(space: Whitened, starts: Array, others: Array | None = None, job: Job | None = None) -> tuple[Array, float]:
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


def _holds_lcdm(space: Whitened, job: Job, start: Array) -> bool:
    """Whether some point inside the priors is LCDM's best fit, and every parameter matters there."""
    grid, best = space.likelihood.grid, job.lcdm.best
    target = np.log(MODELS["lcdm"].universe(grid, best).E)
    own = np.array([name not in best or name == "omega_m" for name in space.free])
    shared = {name: value for name, value in best.items() if name != "omega_m"}

    def gap(variables: Array, _: Array) -> Array:
        u = np.zeros((len(variables), len(own)))
        u[:, own] = variables
        return 1e5 * (np.log(space.universe(u, changed=shared).E) - target)

    if not own.any():
        return False
    peaks = minimise(by_differences(gap), np.vstack([start, space.start_near(best)])[:, own], iterations=40)
    peak = peaks[[int(np.argmin(peaks.cost))]]
    exact = np.abs(peak.residuals).max() < 0.1 and np.abs(peak.u).max() < 3
    return bool(exact and np.linalg.svd(peak.covariance_factor[0], compute_uv=False)[0] < 0.1)
