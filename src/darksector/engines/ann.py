"""The calibrated ensemble: networks for ln H with randomised priors, trained on the joint likelihood.

Each member draws its own weights from the prior and its own realisation of the data, then minimises chi^2
plus the squared distance from those weights. For a linear model the members would be exact posterior draws.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import InputError, count
from ..execution import Arrays, batches, joined
from ..likelihood.space import Space
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.gauss_newton import by_differences, minimise
from ..numerics.streams import stream
from ..physics.functions import LATE, late_change, stretched
from ..physics.grid import continued
from ..posterior.posterior import Posterior
from ..probes.base import fingerprint
from .base import Engine, Job, Outcome, Sample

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

    def _members(self, space: Space, first: Array, seed: int, numbers: range) -> Arrays:
        """Each member's variables of the space, and its weights. All start from the point `first`."""
        split, x = len(first), space.likelihood.grid.late.nodes
        size, rows = split + 3 * self.width + 1, space.residuals(first[None], SLOPE * x[None]).shape[1]
        draws = [stream(seed, "network", number).standard_normal(size + rows) for number in numbers]
        anchor, noise = np.split(np.array(draws), [size], axis=1)
        slack = np.repeat([SLACK, 1.0], [2 * self.width, self.width + 1])
        of_curve = by_differences(lambda point, _: space.residuals(point[:, :split], point[:, split:]))

        def weights(u: Array, which: Array | slice) -> Array:
            return anchor[which, split:] + slack * (u - anchor[which])[:, split:]

        def linearise(u: Array, which: Array) -> tuple[Array, Array]:
            ln_E, by_weights = self.network(weights(u, which), x)
            residuals, slopes = of_curve(np.hstack([u[:, :split], ln_E]), which)
            return residuals + noise[which], np.dstack([slopes[..., :split], slopes[..., split:] @ by_weights * slack])

        start = anchor.copy()
        start[:, :split], start[:, split + 2 * self.width :] = first, 0
        peaks = minimise(linearise, start, anchor)
        ln_E = self.network(weights(peaks.u, slice(None)), np.append(x, _shown(space).nodes))[0]
        return {
            "u": peaks.u[:, :split],
            "fitted": ln_E[:, : len(x)],
            "shown": ln_E[:, len(x) :],
            "done": peaks.converged,
        }

    def fit(self, job: Job) -> Posterior:
        space = Space(job.likelihood, self.hypothesis(job), job.priors, broad=True)

        def key() -> str:
            return f"{replace(self, members=2)} {fingerprint(job.data)} {space.priors} {job.priors} {job.seed}"

        task = partial(self._members, space, space.variables(job.lcdm.best), job.seed)
        members = joined(job.runner.map(task, batches(self.members, 25), "networks", key))
        u, fitted, stuck = members["u"], members["fitted"], np.mean(members["done"] == 0)
        outcome = Outcome(job, space, Sample(u, np.ones(self.members), lambda rows: fitted[rows]))
        history = outcome.history(_shown(space), lambda rows: members["shown"][rows])
        warning = f"{stuck:.0%} of the networks did not finish training, so the bands cannot be trusted. Use method gp."
        best = u.mean(axis=0), fitted.mean(axis=0, keepdims=True)
        return outcome.posterior(history, best, warnings=[warning] if stuck > 0.02 else [])


def _shown(space: Space) -> Basis:
    return continued(space.likelihood.grid.late)
