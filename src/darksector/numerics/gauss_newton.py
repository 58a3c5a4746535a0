"""Many regularised least-squares problems, solved side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from .arrays import Array, batched

TOLERANCE = 1e-4  # a change in the cost too small to matter
STEP = 2e-6  # of a difference

# From parameters (n, p), and which of the problems each row belongs to, to residuals; and to their Jacobian as well.
Residuals = Callable[[Array, Array], Array]
Linearisation = Callable[[Array, Array], tuple[Array, Array]]


def by_differences(residuals: Residuals) -> Linearisation:
    """Every step for every problem is taken in one batch."""

    def linearise(u: Array, which: Array) -> tuple[Array, Array]:
        problems, size = u.shape
        points = (u[:, None] + STEP * np.eye(size + 1, size, -1)).reshape(problems * (size + 1), size)
        labels = np.repeat(which, size + 1)
        found = batched(lambda rows: residuals(points[rows], labels[rows]), len(points)).reshape(problems, size + 1, -1)
        return found[:, 0].copy(), (found[:, 1:] - found[:, :1]).swapaxes(1, 2) / STEP

    return linearise


@dataclass(frozen=True, eq=False)
class Peaks:
    """Solutions, a row for each problem, under a standard normal prior."""

    u: Array
    residuals: Array
    jacobian: Array
    converged: Array

    @classmethod
    def joined(cls, parts: Sequence["Peaks"]) -> "Peaks":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, rows: Array | list[int]) -> "Peaks":
        return Peaks(self.u[rows], self.residuals[rows], self.jacobian[rows], self.converged[rows])

    def highest(self) -> "Peaks":
        return self[[int(np.argmin(self.cost))]]

    @cached_property
    def cost(self) -> Array:
        cost = np.sum(self.residuals**2, axis=1) + np.sum(self.u**2, axis=1)
        return np.where(np.isnan(cost), np.inf, cost)

    @cached_property
    def covariance_factor(self) -> Array:
        """F, triangular, such that F F^T is the covariance of the Gaussian approximation."""
        batch, _, size = self.jacobian.shape
        prior = np.broadcast_to(np.eye(size), (batch, size, size))
        root = np.linalg.qr(np.concatenate([np.nan_to_num(self.jacobian), prior], axis=1), mode="r")
        # With a positive diagonal the factor is unique, so draws do not depend on the order of the rows.
        return np.linalg.inv(root * np.sign(np.diagonal(root, axis1=1, axis2=2))[..., None])

    @property
    def stationary(self) -> Array:
        """Whether each is a true peak, and not a place where the descent was stopped by an edge or a jump."""
        gradient = (self.residuals[:, None] @ self.jacobian)[:, 0] + self.u
        return np.sum((gradient[:, None] @ self.covariance_factor) ** 2, axis=(1, 2)) < 0.1

    @property
    def ln_evidence(self) -> Array:
        """The mean of exp(-|residuals|^2 / 2) over the prior, in that approximation."""
        return np.linalg.slogdet(self.covariance_factor)[1] - self.cost / 2


def _step(residuals: Array, jacobian: Array, offset: Array, damping: Array) -> Array:
    """The damped step, found in the smaller of parameter space and data space."""
    _, rows, parameters = jacobian.shape
    transposed = jacobian.swapaxes(1, 2)
    # Beside very precise data the prior would be lost to rounding, and the matrix singular.
    floor = 1e-15 * np.einsum("ijk,ijk->i", jacobian, jacobian)
    ridge = ((1 + damping) * np.maximum(1, floor))[:, None, None]
    if parameters <= rows:
        gradient = transposed @ residuals[..., None] + offset[..., None]
        return -np.linalg.solve(transposed @ jacobian + ridge * np.eye(parameters), gradient)[..., 0]
    pull = offset[..., None] / ridge
    dual = np.linalg.solve(jacobian @ transposed + ridge * np.eye(rows), jacobian @ pull - residuals[..., None])
    return np.asarray(transposed @ dual - pull)[..., 0]


def minimise(
    linearise: Linearisation,
    start: Array,
    anchor: Array | None = None,
    iterations: int = 300,
    tolerance: float = TOLERANCE,
) -> Peaks:
    """Minimise |residuals(u)|^2 + |u - anchor|^2 for each row of `start` (Levenberg-Marquardt)."""
    u, anchor = start.copy(), np.zeros_like(start) if anchor is None else anchor
    with np.errstate(all="ignore"):
        residuals, jacobian = linearise(u, np.arange(len(u)))
        cost = np.sum(residuals**2, axis=1) + np.sum((u - anchor) ** 2, axis=1)
        converged, damping = np.asarray(np.isfinite(jacobian).all(axis=(1, 2))), np.zeros(len(u))
        active = np.flatnonzero(converged)
        for _ in range(iterations):
            if not len(active):
                break
            step = _step(residuals[active], jacobian[active], (u - anchor)[active], damping[active])
            trial = u[active] + step
            new_residuals, new_jacobian = linearise(trial, active)
            new_cost = np.sum(new_residuals**2, axis=1) + np.sum((trial - anchor[active]) ** 2, axis=1)
            gain = cost[active] - new_cost
            better = (gain > 0) & np.isfinite(new_jacobian).all(axis=(1, 2))
            moved = active[better]
            u[moved], cost[moved] = trial[better], new_cost[better]
            residuals[moved], jacobian[moved] = new_residuals[better], new_jacobian[better]
            damping[active] = np.where(better, damping[active] / 3, damping[active] * 5 + 1)
            active = active[~(np.abs(gain) < tolerance) & (damping[active] < 1e20)]
    converged[active] = False
    return Peaks(u, residuals, jacobian, converged)
