"""The global significance of a departure from LCDM, from LCDM mocks sent through the same pipeline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.background import redshift_grid
from ..cosmology.builtin import model
from ..cosmology.models import Model
from ..cosmology.parameters import ASSUMED
from ..cosmology.priors import Estimate
from ..cosmology.quantities import Quantity, QuantityLike
from ..data.loading import Sources, gather
from ..display import Grid, Section, Study
from ..errors import InputError
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..probes.base import Data, reach
from ..results.band import Band
from ..results.places import Places
from ..results.posterior import Posterior
from .comparison import Fit, compare
from .mocks import Campaign, Mock, Truth, in_lcdm
from .ranks import LEVEL, LIMIT, Rank
from .rivals import REFERENCE, Rival, Rivals, fitted_to, in_words, rivals
from .targets import identity, quantities_of

TOLERATED = 2.0  # the null is LCDM with omega_de within this many sigma of what is assumed by default


@dataclass(frozen=True, eq=False)
class Test(Frozen):
    """A statistic that is higher the further the data are from LCDM, with its value in each LCDM mock."""

    name: str
    statistic: float
    in_mocks: Array
    power: Estimate | None  # given a truth, the share of its mocks that have p <= 0.05

    @property
    def rank(self) -> Rank:
        return Rank.of(self.statistic, self.in_mocks)

    @property
    def global_p(self) -> float:
        return self.rank.p

    @property
    def global_sigma(self) -> float:
        return self.rank.sigma


@dataclass(frozen=True, eq=False)
class Deviation(Test):
    """One quantity's distance from LCDM along the `grid`, in sigma, in the data and in each mock. It is 0 at a pole."""

    grid: Array
    observed: Array
    mocks: Array

    what = "largest local sigma"

    @property
    def local_sigma(self) -> float:
        return self.statistic

    @property
    def z(self) -> float:
        return float(self.grid[np.abs(self.observed).argmax()])

    @property
    def finding(self) -> str:
        return (
            f"{self.name} deviates by {self.local_sigma:.1f} sigma at z = {self.z:.2g}. Among {self.rank.mocks:,} LCDM "
            f"mocks, a deviation that large at any z is {self.rank.verdict}."
        )


@dataclass(frozen=True, eq=False)
class Preference(Test):
    """A model's fall in chi^2 from LCDM's, or the log of a free function's evidence over LCDM's."""

    fit: Fit
    by_evidence: bool

    @property
    def wilks_sigma(self) -> float | None:
        return self.fit.sigma

    @property
    def what(self) -> str:
        return "ln evidence ratio" if self.by_evidence else "fall in chi^2"

    @property
    def finding(self) -> str:
        among = f"Among {self.rank.mocks:,} LCDM mocks"
        return f"{among}, so strong a preference for {in_words(self.name)} is {self.rank.verdict}."


@dataclass(frozen=True, eq=False, repr=False)
class Significance(Frozen, Study):
    tests: Mapping[str, Any]  # a Preference for each model, then a Deviation for each quantity
    posterior: Posterior  # the reconstruction; with no quantity, that of the first model
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # of the test itself

    question = "Could LCDM alone have given this?"

    def __getitem__(self, name: str) -> Any:
        return self.tests[name]

    @property
    def finding(self) -> str:
        said = [f"The data are {self.posterior.sources}.", *(test.finding for test in self.tests.values())]
        return " ".join([*said, *(["Each p stands alone, with no allowance for the others."] if said[2:] else [])])

    @property
    def premises(self) -> list[str]:
        return [*self.posterior.premises, *self.notes]

    def tables(self) -> list[Section]:
        tests = list(self.tests.values())
        last = ["global p", "global sigma", *(["power"] if tests[0].power else [])]

        def ranked(test: Test) -> list[str]:
            return [*test.rank.words(), *([f"{test.power.value:.2f} ± {test.power.sigma:.2f}"] if test.power else [])]

        sections = []
        if preferences := [test for test in tests if isinstance(test, Preference)]:
            wilks = ("" if test.wilks_sigma is None else f"{test.wilks_sigma:.1f}" for test in preferences)
            rows = [
                (t.name, t.what, f"{t.statistic:z.2f}", w, *ranked(t)) for t, w in zip(preferences, wilks, strict=True)
            ]
            sections.append(
                Section("Against LCDM", [Grid(("model", "statistic", "value", "Wilks's sigma", *last), rows)])
            )
        if deviations := [test for test in tests if isinstance(test, Deviation)]:
            rows = [(test.name, f"{test.local_sigma:.2f}", f"{test.z:.2f}", *ranked(test)) for test in deviations]
            where = f"At any z from {deviations[0].grid.min():g} to {deviations[0].grid.max():.3g}, poles left out."
            grid = Grid(("quantity", "local sigma", "at z", *last), rows)
            sections.append(Section("The largest deviation from LCDM", [grid, where]))
        method = [f"A global p is the share of {tests[0].rank.mocks:,} LCDM mocks that go as far."]
        method += [LIMIT] if any(test.rank.bound for test in tests) else []
        method += [*self.notes, *(f"Warning: {text}" for text in self.warnings)]
        return [*sections, Section("Mocks", method), *self.posterior.describe()]


@dataclass(frozen=True)
class Plan:
    """What is tested: some quantities of one reconstruction, and some rivals to LCDM. `analysis` has all the priors."""

    analysis: Analysis
    quantities: Sequence[Quantity]
    rivals: Rivals  # with LCDM, unless there are none

    @classmethod
    def of(
        cls,
        quantities: QuantityLike | Sequence[QuantityLike] | None,
        models: Rival | Sequence[Rival] | None,
        **options: Any,
    ) -> "Plan":
        """Settings are the reconstruction's; with no quantity, they are the models'."""
        if quantities is None and models is not None:
            if options.pop("method", "gp") != "gp":
                raise InputError("A method is for the test of a quantity. Name one, or use a model such as nodes:w_de.")
            return cls.of_models(rivals(models, **options))
        analysis = Analysis.of(**options)
        if quantities is None and analysis.recipe == "calibrated":
            models = "gp:w_dm"
        chosen = {} if models is None else rivals(models, analysis.recipe, **analysis.priors)
        return cls(analysis, quantities_of("w_dm" if quantities is None else quantities), chosen)

    @classmethod
    def of_models(cls, chosen: Rivals) -> "Plan":
        if len(chosen) == 1:
            raise InputError("LCDM is the null hypothesis. Name another model to test against it.")
        return cls(list(chosen.values())[1], [], chosen)

    def on(self, data: Data) -> "Plan":
        """With each prior where it can act. One that can act nowhere is refused."""
        if not self.rivals:
            return self
        analysis = self.analysis.concerning(data)
        chosen = fitted_to(self.rivals, data, analysis.priors if self.quantities else ())
        return replace(self, analysis=analysis if self.quantities else list(chosen.values())[1], rivals=chosen)

    @property
    def models(self) -> Rivals:
        return {name: analysis for name, analysis in self.rivals.items() if name != REFERENCE}


def _deviation(band: Band) -> Array:
    return np.where(band.pole, 0.0, band.deviation)


def _measure(plan: Plan, z: Array, mock: Mock) -> Arrays:
    """A model meets the priors that it shares with the reconstruction as this mock has them."""
    statistics = []
    for analysis in plan.models.values():
        priors = {name: mock.analysis.priors.get(name, prior) for name, prior in analysis.priors.items()}
        statistics.append(replace(analysis, priors=priors).statistic(mock.data, mock.seed))
    bands = mock.bands(mock.fit(), plan.quantities, Places(z)) if plan.quantities else []
    deviations = np.reshape([_deviation(band) for band in bands], (len(bands), len(z)))
    return {"statistics": np.append(statistics, np.abs(deviations).max(axis=1)), "deviations": deviations}


def _conflict(posterior: Posterior, bands: Sequence[Band]) -> Iterator[str]:
    assumed, found = ASSUMED["omega_de"], 1 - posterior.lcdm["omega_m"] - posterior.lcdm["omega_k"]
    used = any(band.assumed.get("omega_de") == str(assumed) for band in bands)
    if used and abs(found - assumed.value) > TOLERATED * assumed.sigma:
        yield (
            f"LCDM finds omega_de = {found:.3f} in these data, far from the assumed {assumed}. "
            "A deviation may mean no more than that."
        )


def _powers(null: Campaign, truth: Model, purpose: Callable[[], str]) -> list[Estimate]:
    """Mocks of the truth are ranked among those of the LCDM that fits it best, half as many of each as the test has."""
    true, size = Truth.of(null.job.data, truth), max(null.mocks // 2, round(1 / LEVEL))
    exact = tuple(one.replacing(value=mean) for one, mean in zip(null.job.data, true.means, strict=True))
    job = replace(null.job, data=exact)
    nearest = replace(null, job=job, truth=partial(in_lcdm, job.detached()), mocks=size, label="null mock")
    signal = replace(null, truth=true, mocks=size, tolerated=np.inf, label="true mock", settled=False)
    nulls, signals = (campaign.run(purpose).arrays["statistics"].T for campaign in (nearest, signal))
    shares = (np.mean([Rank.of(one, n).p <= LEVEL for one in s]) for n, s in zip(nulls, signals, strict=True))
    return [Estimate(float(share), float(np.sqrt(share * (1 - share) / size))) for share in shares]


def significance(
    data: Sources,
    quantities: QuantityLike | Sequence[QuantityLike] | None = None,
    z: ArrayLike | None = None,
    mocks: int = 1000,
    seed: int = 0,
    *,
    models: Rival | Sequence[Rival] | None = None,
    truth: str | Model | None = None,
    runner: Runner | Executor | None = None,
    plan: Plan | None = None,
    **options: Any,
) -> Significance:
    """How often LCDM, as fitted to these data, favours each of `models` as much, or gives each of `quantities` a
    deviation as large anywhere in `z`. With neither, they are "gp:w_dm" and "w_dm".

    Given a `truth`, each test also has its power. `options` describe the pipeline, as they would for `reconstruct`.
    """
    sets = gather(data)
    plan = (plan or Plan.of(quantities, models, **options)).on(sets)
    if z is not None and not plan.quantities:
        raise InputError("Redshifts are for the test of a quantity. Name one, or leave them out.")
    analysis = replace(plan.analysis.for_mocks(), mock=False)
    job = analysis.job(sets, seed, runner)
    z = redshift_grid(np.linspace(0, reach(job.data), 30) if z is None else z)
    campaign = Campaign(analysis, job, partial(in_lcdm, job.detached()), partial(_measure, plan, z), mocks, TOLERATED)
    fits = compare(sets, plan.rivals, seed=seed, runner=runner).models if plan.rivals else {}
    posterior = analysis(job.data, seed, runner) if plan.quantities else fits[next(iter(plan.models))].posterior
    bands = posterior.quiet_bands(plan.quantities, Places(z))
    for doubt in filter(None, (band.doubt for band in bands)):
        raise InputError(f"{doubt} Test it where it is defined.")

    def purpose() -> str:
        return f"significance {identity(plan.quantities, z)} {[one.identity() for one in plan.models.values()]}"

    null = campaign.run(purpose)
    in_mocks = iter(null.arrays["statistics"].T)
    powers = iter(_powers(campaign, model(truth), purpose) if truth else ())
    tests: dict[str, Test] = {}
    for name, rival in plan.models.items():
        found, free = rival.statistic(sets, seed), getattr(rival.engine, "model", None) is None
        tests[name] = Preference(name, found, next(in_mocks), next(powers, None), fits[name], free)
    for band, along_z in zip(bands, null.arrays["deviations"].swapaxes(0, 1), strict=True):
        if band.name in tests:
            raise InputError(f"A model and a quantity are both named {band.name}. Give each its own name.")
        largest = float(np.abs(observed := _deviation(band)).max())
        tests[band.name] = Deviation(band.name, largest, next(in_mocks), next(powers, None), z, observed, along_z)
    doubts = (*_conflict(posterior, bands), *null.warnings)
    warn((*posterior.warnings, *doubts) if plan.quantities else doubts)
    power = [f"The power is the share of mocks of {model(truth)} that have p <= {LEVEL}."] if truth else []
    return Significance(
        tests, posterior, (*power, *(text for band in bands for text in band.premises), *null.notes), doubts
    )
