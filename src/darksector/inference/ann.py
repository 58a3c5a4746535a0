"""The calibrated ensemble: networks for ln H with randomised priors, trained on the joint likelihood.

Each member draws its own weights from the prior and its own realisation of the data, then minimises chi^2
plus the squared distance from those weights. For a linear model the members would be exact posterior draws.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cosmology.functions import LATE, late_change, stretched
from ..cosmology.grid import continued
from ..errors import InputError, count
from ..execution import Arrays, batches, joined
from ..numerics.arrays import Array, batched
from ..numerics.gauss_newton import by_differences, minimise
from ..numerics.streams import stream
from ..probes.base import fingerprint
from ..results.posterior import Posterior
from .assembly import Assembly, Point
from .best_fit import best_fit
from .engine import Engine
from .features import rough_features
from .gp import CalibratedGP
from .job import Job
from .whitened import Whitened

SLOPE = 1.3  # of ln H in ln(1+z), to which the network adds
CENTRE = 0.2  # the input about which the units turn: near z = 0.25
BIAS = 0.6  # the prior width of the hidden biases
SLACK = 0.2  # how far the hidden layer moves from its anchor, for the penalty of one unit in the output layer


@dataclass(frozen=True)
class CalibratedANN(Engine):
    """One hidden layer of tanh units, plus a multiple of `late_change`. Every weight is trained.

    `sharpness` is the prior width of the input weights, and `amplitude` that of the summed output.
    """

    members: int = 500
    width: int = 48
    sharpness: float = 1.42
    amplitude: float = 7.0

    citations = ("Pearce2020",)

    def __post_init__(self) -> None:
        count(self.members, "members", 2, 20_000)
        count(self.width, "width", 4, 2048)
        if not (0 < self.sharpness <= 5 and 0 < self.amplitude <= 100):
            raise InputError("sharpness must be positive and at most 5, and amplitude positive and at most 100.")

    def network(self, weights: Array, x: Array) -> tuple[Array, Array]:
        """ln E at x = ln(1+z), and its Jacobian. Each row of `weights` is standard normal under the prior."""
        w, b, v = weights[:, :-1].reshape(len(weights), 3, 1, self.width).swapaxes(0, 1)
        points = np.append(0.0, x)[:, None]
        inputs = self.sharpness * (stretched(points) - CENTRE)
        units, gain = np.tanh(w * inputs + BIAS * b), self.amplitude / np.sqrt(self.width)
        slopes = gain * v * (1 - units**2)
        late = np.broadcast_to(LATE * late_change(points), (len(weights), *points.shape))
        jacobian = np.concatenate([slopes * inputs, slopes * BIAS, gain * units, late], axis=2)
        jacobian = jacobian[:, 1:] - jacobian[:, :1]  # so that E(0) = 1
        output = slice(2 * self.width, None)  # the weights in which ln E is linear
        return SLOPE * x + (jacobian[..., output] @ weights[:, output, None])[..., 0], jacobian

    def _members(self, space: Whitened, rough: Array, first: Array, seed: int, numbers: range) -> Arrays:
        """Each member's variables of the space, and its ln E. All start from the point `first`.

        A member's variables are the space's, the network's weights, and those of any `rough` features.
        """
        x, split = space.likelihood.grid.late.nodes, len(first)
        end, rows = split + 3 * self.width + 1, space.residuals(first[None], SLOPE * x[None]).shape[1]
        draws = [stream(seed, "network", number).standard_normal(end + rough.shape[1] + rows) for number in numbers]
        anchor, noise = np.split(np.array(draws), [-rows], axis=1)
        slack = np.repeat([SLACK, 1.0], [2 * self.width, self.width + 1])
        of_curve = by_differences(lambda point, _: space.residuals(point[:, :split], point[:, split:]))

        def curve(u: Array, which: Array | slice, x: Array) -> tuple[Array, Array]:
            ln_E, by_weights = self.network(anchor[which, split:end] + slack * (u - anchor[which])[:, split:end], x)
            return ln_E + u[:, end:] @ rough[: len(x)].T, by_weights

        def linearise(u: Array, which: Array) -> tuple[Array, Array]:
            ln_E, by_weights = curve(u, which, x)
            residuals, slopes = of_curve(np.hstack([u[:, :split], ln_E]), which)
            by_space, by_curve = np.split(slopes, [split], axis=2)
            return residuals + noise[which], np.dstack(
                [by_space, by_curve @ (by_weights * slack), by_curve @ rough[: len(x)]]
            )

        start = anchor.copy()
        start[:, :split], start[:, split + 2 * self.width :] = first, 0
        peaks = minimise(linearise, start, anchor)
        ln_E = curve(peaks.u, slice(None), continued(space.likelihood.grid.late).nodes)[0]
        return {"u": peaks.u[:, :split], "ln_E": ln_E, "done": peaks.converged}

    def fit(self, job: Job) -> Posterior:
        process = CalibratedGP().climb(job)  # it says whether these data call for a rough part
        space, grid = process.space, process.space.likelihood.grid
        basis, rough = continued(grid.late), np.empty((len(continued(grid.late).nodes), 0))
        if process.roughness:
            rough = rough_features(replace(CalibratedGP().shape, roughness=process.roughness), grid)

        def key() -> str:
            return f"{replace(self, members=2)} {fingerprint(job.data)} {space.priors} {job.priors} {job.seed}"

        task = partial(self._members, space, rough, space.start_near(job.lcdm.best), job.seed)
        members = joined(job.runner.map(task, batches(self.members, 25), "networks", key))
        u, fitted, stuck = members["u"], members["ln_E"][:, : len(grid.late.nodes)], np.mean(~members["done"])
        outcome = Assembly(job, space, u, np.ones(self.members), lambda rows: fitted[rows])
        history, mean = outcome.history(basis, lambda rows: members["ln_E"][rows]), fitted.mean(axis=0, keepdims=True)
        best = Point(best_fit(space, u.mean(axis=0, keepdims=True), curve=mean).u[0], mean)
        warning = f"{stuck:.0%} of the networks did not finish training, so the bands cannot be trusted. Use method gp."

        def from_prior(size: int, rng: np.random.Generator) -> Array:
            weights = rng.standard_normal((size, 3 * self.width + 1))
            smooth = batched(lambda rows: self.network(weights[rows], basis.nodes)[0], size, 25)
            return smooth + rng.standard_normal((size, rough.shape[1])) @ rough.T

        return outcome.posterior(history, best, process.notes, [warning] if stuck > 0.02 else [], None, from_prior)
