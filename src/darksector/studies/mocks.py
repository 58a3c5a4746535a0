"""Mock data, drawn in the space of the measurement, and campaigns that send them through a pipeline."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeGuard

import numpy as np

from ..cosmology.builtin import model
from ..cosmology.models import Model
from ..cosmology.parameters import ASSUMED, PRIMORDIAL, SHARED
from ..cosmology.priors import Normal, Prior, measurements
from ..cosmology.quantities import Quantity
from ..cosmology.universe import Hypothesis, Universe, true_assumptions
from ..data.loading import Sources, gather
from ..errors import InputError, count
from ..execution import Arrays, batches, joined
from ..fitting.analysis import Analysis
from ..inference.base import Job
from ..inference.whitened import declared, implied
from ..limits import MAX_MOCKS, MAX_SEED
from ..numerics.arrays import Array
from ..numerics.streams import digest, stream
from ..probes.base import Data, DataSet, Origin, fingerprint, has_cmb, has_growth, is_early
from ..results.band import Band
from ..results.places import Places
from ..results.posterior import Posterior


class Truth(NamedTuple):
    """What mocks are drawn from: each data set without noise, and the true value of each parameter."""

    universe: Universe
    means: list[Array]
    values: Mapping[str, float]

    @classmethod
    def of(cls, data: Data, truth: Model) -> "Truth":
        """A probe's own parameters are at the middle of their priors."""
        early, derived = is_early(data), implied(data, truth)
        truth.check({})
        if "sigma8" in derived and "sigma8" in truth.values:
            raise InputError(f"With the CMB sigma8 is computed, so {truth.name} cannot set it. Set growth_ratio.")
        defaults = declared(data, truth)
        shared = {*(name for name in defaults if name in SHARED), *(PRIMORDIAL if has_cmb(data) else ())}
        values = {name: prior.at(0.0) for name, prior in defaults.items() if name not in SHARED} | truth.fiducial(
            shared
        )
        universe = truth.truth(values, early, has_growth(data))
        found = cls.within(tuple(one.given(truth.values) for one in data), truth, universe)
        for one, mean in zip(data, found.means, strict=True):
            if not np.isfinite(mean).all():
                raise InputError(f"Model {truth} is unphysical at the redshifts of {one.name}. Change its parameters.")
        return found

    @classmethod
    def within(cls, data: Data, hypothesis: Hypothesis, universe: Universe) -> "Truth":
        with np.errstate(all="ignore"):
            means = [one.predict(universe)[0] for one in data]
            derived = {name: hypothesis.derive(universe, name) for name in implied(data, hypothesis)}
        known = {name: value for name, value in {**universe.values, **derived}.items() if np.size(value) == 1}
        if not known.get("gamma"):  # the equations of growth have no true index
            known.pop("gamma", None)
        return cls(universe, means, {name: float(np.ravel(value)[0]) for name, value in known.items()})

    def assumptions(self, priors: Mapping[str, Prior]) -> dict[str, float]:
        return true_assumptions(self.values, self.universe.grid.early, priors)


def noise_for(data: DataSet, seed: int, purpose: str) -> Array:
    """Noise that the same set always gets from this seed, and that is independent of any other set's."""
    return data.noise.draw(stream(seed, purpose, data.name, data.z, data.noise.variance, *data.columns.values()))


def simulated(data: DataSet) -> Origin:
    """A mock keeps the credit for the errors that it borrows, and shares no object with anything."""
    return data.origin._replace(objects=(), simulated=True)


def mock(data: Sources, truth: str | Model = "lcdm", seed: int = 0, *, noise: bool = True) -> Data:
    """Data with the same redshifts and covariances, in a universe that follows `truth`."""
    sets = gather(data)
    return tuple(
        one.replacing(value=mean + noise * noise_for(one, seed, "copy"), name=f"mock {one.name}", origin=simulated(one))
        for one, mean in zip(sets, Truth.of(sets, model(truth)).means, strict=True)
    )


@dataclass
class Mock:
    """One realisation. It keeps the warnings of whatever is fitted through it."""

    data: Data
    analysis: Analysis  # with priors that scatter about the truth as their errors say
    seed: int
    warnings: list[str] = field(default_factory=list)

    def fit(self) -> Posterior:
        posterior = self.analysis(self.data, self.seed)
        self.warnings += posterior.warnings
        return posterior

    def bands(
        self, posterior: Posterior, quantities: Iterable[Quantity], places: Places, simultaneous: bool = False
    ) -> list[Band]:
        bands = posterior.quiet_bands(quantities, places, simultaneous)
        self.warnings += filter(None, (band.doubt for band in bands))
        return bands


def _follows_truth(prior: Prior, name: str) -> TypeGuard[Normal]:
    """The default omega_de is a range and no measurement, so a mock meets it just as a user does."""
    return isinstance(prior, Normal) and (name, prior) != ("omega_de", ASSUMED["omega_de"]) and name != "step_z"


class Measures(NamedTuple):
    arrays: Arrays  # a row for each mock
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Campaign:
    """Measures mocks. Each depends on the seed and on its own number alone, wherever it runs."""

    analysis: Analysis
    job: Job
    truth: Truth | Callable[[np.random.Generator], Truth]
    measure: Callable[[Mock], Arrays]
    mocks: int
    tolerated: float = np.inf  # how many sigma the default omega_de may be from the truth before it is moved
    settled: bool = True  # whether the assumption on w_de follows the truth, as the others do
    label: str = "mock"  # of its progress, and of its random numbers

    def __post_init__(self) -> None:
        count(self.mocks, "The number of mocks", 2, MAX_MOCKS)

    def run(self, purpose: Callable[[], str]) -> Measures:
        """`purpose()` says what else the measures depend on."""
        pieces = batches(self.mocks, self.analysis.engine.mocks_at_once)

        def key() -> str:
            truth = digest(*self.truth.means, self.truth.values) if isinstance(self.truth, Truth) else ""
            return f"{self.analysis.identity()} {fingerprint(self.job.data)} {self.job.seed} {truth} {purpose()}"

        arrays = joined(self.job.runner.map(replace(self, job=self.job.detached()), pieces, f"{self.label}s", key))
        warned = list(filter(None, arrays.pop("warning").tolist()))
        told = tuple(
            f"{len(warned):,} of {self.mocks:,} mocks raised a warning, such as: {text}" for text in warned[:1]
        )
        by_chance = len(warned) <= 1 + 0.01 * self.mocks
        return Measures(arrays, told, ()) if by_chance else Measures(arrays, (), told)

    def premises(self, quantities: Iterable[Quantity]) -> list[str]:
        """In words, the priors of the mocks' fits and the assumptions of these quantities."""
        hypothesis, early = self.analysis.engine.hypothesis(self.job), is_early(self.job.data)
        fitted = {*hypothesis.declared(early), *hypothesis.implied(early)} & {"omega_m", "omega_de"}
        needed = {name for one in quantities for name in one.assumes}
        needed |= {"omega_de"} if "omega_m" in needed and not fitted else set()
        priors = self._settled | dict(self.job.priors)
        needed |= {*PRIMORDIAL} if any(one.name == "fsigma8" for one in quantities) else set()
        idle = {*ASSUMED, *PRIMORDIAL} - needed - self.analysis.parameters(self.job.data).keys()
        priors = {name: prior for name, prior in priors.items() if name not in idle}

        def told(name: str, prior: Prior) -> str:
            if not _follows_truth(prior, name):
                return f"{name} = {prior}"
            return f"{name} = its true value" + (f" ± {prior.sigma:g}" if prior.sigma else "")

        return [f"Each mock assumes {', '.join(map(told, priors, priors.values()))}."] if priors else []

    def __call__(self, numbers: range) -> Arrays:
        mocks = map(self._mock, numbers)
        measures = [self.measure(one) | {"warning": np.array(next(iter(one.warnings), ""))} for one in mocks]
        return {name: np.stack([measure[name] for measure in measures]) for name in measures[0]}

    def _mock(self, number: int) -> Mock:
        rng = stream(self.job.seed, self.label, number)
        truth = self.truth if isinstance(self.truth, Truth) else self.truth(rng)
        pairs = zip(self.job.data, truth.means, strict=True)
        data = tuple(one.replacing(value=mean + one.noise.draw(rng), origin=simulated(one)) for one, mean in pairs)
        true, priors = truth.assumptions(self.job.priors), dict(self.job.priors)
        if not self.settled:  # a user who is looking for this truth still assumes LCDM's w_de
            true |= {name: float(prior.at(0.0)) for name, prior in (self._settled | priors).items() if name == "w_de"}
        for name, prior in (self._settled | priors).items():
            if _follows_truth(prior, name):
                priors[name] = Normal(true.get(name, prior.value) + prior.sigma * rng.standard_normal(), prior.sigma)
            elif name == "omega_de" and isinstance(prior, Normal):
                reach = self.tolerated * prior.sigma
                priors[name] = Normal(float(np.clip(prior.value, true[name] - reach, true[name] + reach)), prior.sigma)
        analysis = replace(self.analysis.for_mocks(), priors=priors)
        return Mock(analysis.engine.acceptable(data), analysis, int(rng.integers(MAX_SEED)))

    @cached_property
    def _settled(self) -> dict[str, Prior]:
        """The default assumptions that this pipeline makes, and the measurements that it takes as priors."""
        primordial = {name: SHARED[name].default() for name in PRIMORDIAL}
        defaults = {**ASSUMED, **primordial, **measurements(self.analysis.parameters(self.job.data))}
        return dict(replace(self.analysis, priors=defaults).concerning(self.job.data).priors)


def in_lcdm(job: Job, rng: np.random.Generator) -> Truth:
    """The null hypothesis: LCDM, with parameters drawn from its fit to the data."""
    return Truth.within(job.data, job.lcdm.space.hypothesis, job.lcdm.universe(job.lcdm.draw(rng)))
