"""The calibrated ensemble: networks for ln H with randomised priors, trained on the joint likelihood.

Each member draws its own weights from the prior and its own realisation of the data, then minimises chi^2
plus the squared distance from those weights. For a linear model the members would be exact posterior draws.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..data.sets import fingerprint
from ..errors import InputError, count
from ..execution import Arrays, batches, joined
from ..likelihood.joint import Likelihood
from ..likelihood.modes import find_modes
from ..likelihood.scales import Scales
from ..numerics.arrays import Array
from ..physics.assumptions import SCALES
from ..physics.curves import LATE, Curves, fine_basis, late_change, stretched
from ..posterior.posterior import Posterior
from .base import Engine, Job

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

    def _members(self, likelihood: Likelihood, scales: Scales, seed: int, numbers: range) -> Arrays:
        size, x = 3 + 3 * self.width + 1, likelihood.basis.nodes
        draws = [np.random.default_rng([seed, n]).standard_normal(size + likelihood.rows) for n in numbers]
        anchor, noise = np.split(np.array(draws), [size], axis=1)
        slack = np.repeat([SLACK, 1.0], [2 * self.width, self.width + 1])

        def weights(u: Array, which: Array | slice) -> Array:
            return anchor[which, 3:] + slack * (u - anchor[which, 3:])

        def family(u: Array, which: Array) -> tuple[Array, Array]:
            ln_E, jacobian = self.network(weights(u, which), x)
            return ln_E, jacobian * slack

        start = anchor.copy()
        start[:, :3] = start[:, 3 + 2 * self.width :] = 0
        u = find_modes(likelihood, scales, family, start, anchor, noise).u
        return {"ln_E": self.network(weights(u[:, 3:], slice(None)), fine_basis().nodes)[0], "scales": u[:, :3]}

    def fit(self, job: Job) -> Posterior:
        likelihood, basis = job.likelihood, fine_basis()

        def key() -> str:
            return f"{replace(self, members=2)} {fingerprint(job.data)} {job.scales.priors} {job.seed}"

        task = partial(self._members, likelihood, job.scales, job.seed)
        members = joined(job.runner.map(task, batches(self.members, 25), "networks", key))
        ln_E, values = members["ln_E"], dict(zip(SCALES, job.scales.values(members["scales"]), strict=True))
        mean = basis.evaluate(ln_E.mean(axis=0, keepdims=True), likelihood.basis.nodes)
        pulls = likelihood.pulls(mean, *job.scales.values(members["scales"].mean(axis=0, keepdims=True)))
        history = Curves(basis, ln_E, values["H0"] if job.scales.absolute else None)
        return job.posterior(history, np.ones(self.members), job.scales.reported(values), pulls)
