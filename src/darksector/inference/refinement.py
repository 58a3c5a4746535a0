"""Whether a model's grid is fine enough for the histories that a fit meets."""

import numpy as np

from ..cosmology.grid import Grid, fine_basis
from ..cosmology.resolution import Expansion, finer, refined, resolved
from ..errors import InputError
from ..limits import MAX_DESIGN, MAX_GRID_POINTS
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .job import Job
from .whitened import Whitened

RESOLVED = 0.02  # the mean change in chi^2 that a grid four times finer may make
ROUGH_TOLERANCE = 0.02  # on the way to the posterior, chi^2 may be off by 1 plus this share of its excess,
ROUGH_FAILURES = 0.1  # and by more than that in this share of the points
SHOWN_NODES = 1000  # the most that a posterior keeps of each history
SHOWN_TOLERANCE = 1e-5  # of E, relative


def on_grid(whitened: Whitened, job: Job, grid: Grid) -> Whitened:
    hypothesis = whitened.hypothesis
    points = len(grid.late.nodes)
    most_rows = max(map(len, job.data))
    if points > MAX_GRID_POINTS or points * most_rows > MAX_DESIGN:
        raise InputError(
            f"Model {hypothesis.name} changes too quickly with redshift to be resolved on these data. "
            "Smooth it, narrow its priors, or name any jumps in `kinks`."
        )
    return Whitened(job.likelihood_on(grid, hypothesis.has_moving_kinks), hypothesis, job.priors)


def refined_for(whitened: Whitened, job: Job, u: Array, roughly: bool = False) -> Whitened | None:
    """The same fit on a finer grid, if the chi^2 of these points needs one.

    For points that are only on the way to the posterior, chi^2 need only be right `roughly`.
    """
    better = _next_grid(whitened, u)
    if better == whitened.likelihood.grid:
        return None
    coarse = whitened.chi2(u)
    fine = _four_times_finer(whitened, job).chi2(u)
    physical = np.isfinite(coarse + fine)
    error = np.abs(coarse[physical] - fine[physical])
    if roughly:
        tolerance = 1 + ROUGH_TOLERANCE * (fine[physical] - fine.min())
        is_too_coarse = np.sum(error > tolerance) > ROUGH_FAILURES * len(error)
    else:
        is_too_coarse = error.clip(max=1).sum() > RESOLVED * len(error)
    return on_grid(whitened, job, better) if is_too_coarse else None


def cautious_chi2(whitened: Whitened, job: Job, u: Array) -> Array:
    """Where the grid is not exact, the larger of its chi^2 and that of a finer one.

    Beside a jump that the model does not declare, a descent can profit from errors of interpolation.
    """
    chi2 = whitened.chi2(u)
    if _next_grid(whitened, u) == whitened.likelihood.grid:
        return chi2
    return np.maximum(chi2, _four_times_finer(whitened, job).chi2(u))


def basis_to_show(whitened: Whitened, breaks: tuple[float, ...], u: Array) -> Basis:
    """A basis that resolves these histories out to the highest redshift allowed."""
    start = Grid(fine_basis(breaks), required=whitened.likelihood.grid.required)
    if whitened.hypothesis.has_moving_kinks:  # each history then adds edges of its own
        return start.late
    return resolved(start, _expansion(whitened, u), SHOWN_NODES, SHOWN_TOLERANCE).late


def _next_grid(whitened: Whitened, u: Array) -> Grid:
    """The grid, cut where it misses E. E between moving kinks is not kept on the grid, so then all of it is cut."""
    grid = whitened.likelihood.grid
    return finer(grid) if whitened.hypothesis.has_moving_kinks else refined(grid, _expansion(whitened, u))


def _four_times_finer(whitened: Whitened, job: Job) -> Whitened:
    return on_grid(whitened, job, finer(whitened.likelihood.grid))


def _expansion(whitened: Whitened, u: Array) -> Expansion:
    values = whitened.values(u)
    return lambda grid: whitened.hypothesis.universe(grid, values).E
