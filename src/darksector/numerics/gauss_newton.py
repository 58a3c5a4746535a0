"""Many regularised least-squares problems, solved side by side."""

from collections.abc import Callable

import numpy as np

from .arrays import Array

ITERATIONS = 300
TOLERANCE = 1e-4  # a change in the cost too small to matter

# From parameters (n, p), and which n of the problems they belong to, to residuals and their Jacobian.
Linearisation = Callable[[Array, Array], tuple[Array, Array]]


def _step(residuals: Array, jacobian: Array, offset: Array, damping: Array) -> Array:
    """The damped step, found in the smaller of parameter space and data space."""
    _, rows, parameters = jacobian.shape
    transposed, ridge = jacobian.swapaxes(1, 2), (1 + damping)[:, None, None]
    gradient = transposed @ residuals[..., None] + offset[..., None]
    if parameters <= rows:
        return -np.linalg.solve(transposed @ jacobian + ridge * np.eye(parameters), gradient)[..., 0]
    pull = offset[..., None] / ridge
    dual = np.linalg.solve(jacobian @ transposed + ridge * np.eye(rows), jacobian @ pull - residuals[..., None])
    return np.asarray(transposed @ dual - pull)[..., 0]


def minimise(linearise: Linearisation, start: Array, anchor: Array) -> tuple[Array, Array, Array]:
    """Minimise |residuals(u)|^2 + |u - anchor|^2 for each row of `start` (Levenberg-Marquardt).

    Returns the solutions, with their residuals and Jacobians.
    """
    u, active = start.copy(), np.arange(len(start))
    residuals, jacobian = linearise(u, active)
    cost = np.sum(residuals**2, axis=1) + np.sum((u - anchor) ** 2, axis=1)
    damping = np.zeros(len(u))
    for _ in range(ITERATIONS):
        trial = u[active] + _step(residuals[active], jacobian[active], (u - anchor)[active], damping[active])
        with np.errstate(all="ignore"):
            new_residuals, new_jacobian = linearise(trial, active)
            new_cost = np.sum(new_residuals**2, axis=1) + np.sum((trial - anchor[active]) ** 2, axis=1)
        gain = cost[active] - new_cost
        better = (gain > 0) & np.isfinite(new_jacobian).all(axis=(1, 2))
        moved = active[better]
        u[moved], cost[moved] = trial[better], new_cost[better]
        residuals[moved], jacobian[moved] = new_residuals[better], new_jacobian[better]
        damping[active] = np.where(better, damping[active] / 3, damping[active] * 5 + 1)
        active = active[~(np.abs(gain) < TOLERANCE) & (damping[active] < 1e20)]
        if not len(active):
            break
    return u, residuals, jacobian
