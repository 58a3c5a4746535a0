"""Mock data, drawn in the space of the measurement, and campaigns that send them through a pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..data.loading import Sources, gather
from ..data.sets import Data, Hubble, fingerprint
from ..engines.analysis import Analysis
from ..engines.base import Job
from ..errors import count
from ..execution import Arrays, batches, joined
from ..limits import MAX_MOCKS, MAX_SEED
from ..numerics.arrays import Array, frozen
from ..physics.assumptions import DEFAULTS, SCALES, Assumption
from ..physics.models import Model, model


def mock(data: Sources, truth: str | Model = "lcdm", seed: int = 0, *, noise: bool = True) -> Data:
    """Data with the same redshifts and covariances, in a universe that follows `truth`."""
    truth, rng = model(truth), np.random.default_rng(count(seed, "seed", 0, MAX_SEED))
    truth.check({})
    return tuple(
        one.replacing(value=frozen(one.expected(truth) + noise * one.noise.draw(rng)), name=f"mock {one.name}")
        for one in gather(data)
    )


class Universe(NamedTuple):
    """What mocks are drawn from: each data set without noise, and the true value of each assumption."""

    means: list[Array]
    true: Mapping[str, float]

    @classmethod
    def of(cls, job: Job, truth: Model) -> "Universe":
        true = {name: assumption.value for name, assumption in (DEFAULTS | dict(job.assumed)).items()}
        true |= {name: truth.scale(name) for name in SCALES if name in true}
        if "omega_de" in (settled := truth.assumed({})):
            true["omega_de"] = float(settled["omega_de"])
        return cls([one.expected(truth) for one in job.data], true)


class Mock(NamedTuple):
    data: Data
    analysis: Analysis  # with priors and assumptions that scatter about the truth as their errors say
    seed: int


@dataclass(frozen=True, eq=False)
class Campaign:
    """Measures mocks. Each depends on the seed and on its own number alone, wherever it runs."""

    analysis: Analysis
    job: Job
    universe: Callable[[np.random.Generator], Universe]
    measure: Callable[[Mock], Arrays]
    mocks: int

    def __post_init__(self) -> None:
        count(self.mocks, "The number of mocks", 2, MAX_MOCKS)

    def run(self, key: str) -> Arrays:
        """The measures of the mocks, stacked. `key` says what else they depend on."""
        size = 25 if self.analysis.method == "gp" else 1
        task = replace(self, job=self.job.detached())
        pieces = batches(self.mocks, size)

        def identity() -> str:
            return f"{self.analysis} {fingerprint(self.job.data)} {self.job.seed} {key}"

        return joined(self.job.runner.map(task, pieces, "mocks", identity))

    def __call__(self, numbers: range) -> Arrays:
        measures = [self.measure(self._mock(number)) for number in numbers]
        return {name: np.stack([measure[name] for measure in measures]) for name in measures[0]}

    def _mock(self, number: int) -> Mock:
        rng, engine = np.random.default_rng([self.job.seed, 1, number]), self.analysis.engine
        means, true = self.universe(rng)
        data = []
        for one, mean in zip(self.job.data, means, strict=True):
            value = mean + one.noise.draw(rng)
            data.append(one.replacing(value=value.clip(engine.lowest_H) if isinstance(one, Hubble) else value))
        assumed = {
            name: Assumption(true[name] + sigma * rng.standard_normal(), sigma)
            for name, (_, sigma) in (DEFAULTS | dict(self.job.assumed)).items()
            if name not in engine.fits
        }
        analysis = replace(self.analysis.for_mocks(), assumed=assumed)
        return Mock(tuple(data), analysis, int(rng.integers(MAX_SEED)))


@dataclass(frozen=True)
class Always:
    """The same universe for every mock."""

    universe: Universe

    def __call__(self, _: np.random.Generator) -> Universe:
        return self.universe
