"""The network ensemble of arXiv:2505.04336: one network for each realisation of the data."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from types import ModuleType
from typing import Literal

import numpy as np

from ...cosmology.curves import Curves
from ...cosmology.grid import fine_basis
from ...errors import InputError, count
from ...execution import Arrays, batches, cores, joined
from ...inference.assembly import basic_posterior
from ...inference.job import Job
from ...numerics.observations import Observations
from ...numerics.streams import stream
from ...results.posterior import Posterior
from .conversion import UNCALIBRATED, Interaction

MAX_MEMBERS = 20_000


def _trainer() -> ModuleType:
    try:
        from . import adam
    except ImportError:
        raise InputError(
            "The published networks need JAX and Optax, which are not installed; JAX has no build for Intel Macs. "
            "Install them, or use the default recipe, which needs neither."
        ) from None
    return adam


@dataclass(frozen=True)
class InteractionANN(Interaction):
    """`decay` is Adam's L2 weight decay: by default 0.005 for chronometers alone, else 0.0005."""

    members: int = 1000
    width: int = 1024
    steps: int = 30_000
    activation: Literal["softplus", "logsigmoid"] = "softplus"
    decay: float | None = None

    citations = ("Wang2020",)

    def __post_init__(self) -> None:
        count(self.members, "members", 2, MAX_MEMBERS)
        count(self.width, "width", 1, 65_536)
        count(self.steps, "steps", 1, 10_000_000)
        if self.decay is not None and not 0 <= self.decay <= 1:
            raise InputError(f"decay must lie between 0 and 1, not at {self.decay:g}.")

    def _members(self, observations: Observations, decay: float, seed: int, numbers: range) -> Arrays:
        """Each member's function at the nodes of the fine basis."""
        ((z, _), y, noise), adam = observations, _trainer()
        streams = [stream(seed, "network", number) for number in numbers]
        targets = np.array([y + noise.draw(rng) for rng in streams])
        starts = np.array([adam.initial(self.width, rng) for rng in streams])
        centre, spread = targets.mean(axis=1, keepdims=True), targets.std(axis=1, keepdims=True)
        sign, (t, nodes) = 1 if self.activation == "softplus" else -1, (z, np.expm1(fine_basis().nodes))
        t, nodes = (t - z.mean()) / z.std(), (nodes - z.mean()) / z.std()
        trained = adam.train(starts, t, (targets - centre) / spread, decay, self.steps, sign)
        return {"values": centre + spread * np.array([adam.evaluate(one, nodes, sign) for one in trained])}

    def fit(self, job: Job) -> Posterior:
        converted, basis = self.convert(job := self.prepared(job)), fine_basis()
        ((z, _), y, noise), variable = converted.observations, converted.variable
        decay = {"E": 0.005, "D": 0.0005}[variable] if self.decay is None else self.decay
        task = partial(self._members, converted.observations, decay, job.seed)
        size, threads = (250, 1) if _trainer().on_accelerator() else (10, cores())

        def key() -> str:
            trained_on = sha256(z.tobytes() + y.tobytes() + noise.signature()).hexdigest()
            return f"{self.width} {self.steps} {self.activation} {decay} {trained_on} {job.seed}"

        with ThreadPoolExecutor(threads) as pool:  # JAX releases the interpreter while it trains
            runner = replace(job.runner, executor=job.runner.executor or pool)
            values = joined(runner.map(task, batches(self.members, size), "networks", key))["values"]

        today = basis.evaluate(values, np.zeros(1), int(variable == "D"))
        H0, unit = self.normalisation(job, converted, today.mean())
        units = today if self.normalises_each_draw(job.data) else np.full_like(today, unit)
        history = Curves(basis, values / units, H0 * (units[:, 0] / unit) ** (1 if variable == "E" else -1), variable)
        pulls = converted.pulls(basis.evaluate(values.mean(axis=0, keepdims=True), np.log1p(z))[0])
        return basic_posterior(
            job, history, np.ones(self.members), pulls, notes=[UNCALIBRATED, f"Weight decay: {decay:g}."]
        )
