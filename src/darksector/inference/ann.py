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
UNFINISHED = 0.02  # the share of the members that may fail to finish training, without a warning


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
        input_weights, biases, output_weights = weights[:, :-1].reshape(len(weights), 3, 1, self.width).swapaxes(0, 1)
        points = np.append(0.0, x)[:, None]
        inputs = self.sharpness * (stretched(points) - CENTRE)
        units = np.tanh(input_weights * inputs + BIAS * biases)
        gain = self.amplitude / np.sqrt(self.width)
        slopes = gain * output_weights * (1 - units**2)
        late = np.broadcast_to(LATE * late_change(points), (len(weights), *points.shape))
        jacobian = np.concatenate([slopes * inputs, slopes * BIAS, gain * units, late], axis=2)
        jacobian = jacobian[:, 1:] - jacobian[:, :1]  # so that E(0) = 1
        output = slice(2 * self.width, None)  # the weights in which ln E is linear
        return SLOPE * x + (jacobian[..., output] @ weights[:, output, None])[..., 0], jacobian

    def fit(self, job: Job) -> Posterior:
        process = CalibratedGP().process_fit(job)  # it says whether these data call for a rough part
        whitened = process.whitened
        grid = whitened.likelihood.grid
        basis = continued(grid.late)
        rough = np.empty((len(basis.nodes), 0))
        if process.roughness:
            rough = rough_features(replace(CalibratedGP().prior, roughness=process.roughness), grid)

        def key() -> str:
            return f"{replace(self, members=2)} {fingerprint(job.data)} {whitened.priors} {job.priors} {job.seed}"

        def from_prior(size: int, rng: np.random.Generator) -> Array:
            weights = rng.standard_normal((size, self._weights))
            smooth = batched(lambda rows: self.network(weights[rows], basis.nodes)[0], size, 25)
            return smooth + rng.standard_normal((size, rough.shape[1])) @ rough.T

        train = partial(self._train, whitened, rough, whitened.start_near(job.lcdm.best), job.seed)
        members = joined(job.runner.map(train, batches(self.members, 25), "networks", key))
        fitted = members["ln_E"][:, : len(grid.late.nodes)]
        assembly = Assembly(job, whitened, members["u"], np.ones(self.members), lambda rows: fitted[rows])
        history = assembly.history(basis, lambda rows: members["ln_E"][rows])

        mean_curve = fitted.mean(axis=0, keepdims=True)
        best = Point(best_fit(whitened, members["u"].mean(axis=0, keepdims=True), curve=mean_curve).u[0], mean_curve)
        return assembly.posterior(history, best, process.notes, _unfinished(members["done"]), None, from_prior)

    @property
    def _weights(self) -> int:
        """How many a network has."""
        return 3 * self.width + 1

    def _train(self, whitened: Whitened, rough: Array, first: Array, seed: int, numbers: range) -> Arrays:
        """The whitened parameters and ln E of the members with these `numbers`. Their parameters start from `first`.

        A member's variables are the parameters, the network's weights, and those of any `rough` features.
        """
        x = whitened.likelihood.grid.late.nodes
        parameters = slice(len(first))
        weights = slice(parameters.stop, parameters.stop + self._weights)
        of_rough = slice(weights.stop, None)
        variables = weights.stop + rough.shape[1]
        rows = whitened.residuals(first[None], SLOPE * x[None]).shape[1]
        draws = [stream(seed, "network", number).standard_normal(variables + rows) for number in numbers]
        anchor, noise = np.split(np.array(draws), [variables], axis=1)
        slack = np.repeat([SLACK, 1.0], [2 * self.width, self.width + 1])
        of_curve = by_differences(lambda u, _: whitened.residuals(u[:, parameters], u[:, parameters.stop :]))

        def curve(u: Array, which: Array | slice, x: Array) -> tuple[Array, Array]:
            anchored = anchor[which, weights]
            ln_E, by_weights = self.network(anchored + slack * (u[:, weights] - anchored), x)
            return ln_E + u[:, of_rough] @ rough[: len(x)].T, by_weights

        def linearise(u: Array, which: Array) -> tuple[Array, Array]:
            ln_E, by_weights = curve(u, which, x)
            residuals, slopes = of_curve(np.hstack([u[:, parameters], ln_E]), which)
            by_parameters, by_curve = np.split(slopes, [parameters.stop], axis=2)
            jacobian = np.dstack([by_parameters, by_curve @ (by_weights * slack), by_curve @ rough[: len(x)]])
            return residuals + noise[which], jacobian

        start = anchor.copy()
        start[:, parameters] = first
        start[:, parameters.stop + 2 * self.width :] = 0  # the output layer and the rough part
        peaks = minimise(linearise, start, anchor)
        ln_E, _ = curve(peaks.u, slice(None), continued(whitened.likelihood.grid.late).nodes)
        return {"u": peaks.u[:, parameters], "ln_E": ln_E, "done": peaks.converged}


def _unfinished(done: Array) -> list[str]:
    share = np.mean(~done)
    if share <= UNFINISHED:
        return []
    return [f"{share:.0%} of the networks did not finish training, so the bands cannot be trusted. Use method gp."]
