"""How a preference for one model moves as the data and the choices behind it change."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..cosmology.parameters import SHARED, parameter
from ..cosmology.priors import Priors, Uniform
from ..data.loading import Sources, gather
from ..display import Grid, Section, Study
from ..errors import InputError
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..frozen import Frozen
from ..probes.base import Data, DataSet, fingerprint
from .comparison import Comparison
from .rivals import REFERENCE, Rival, Rivals, fitted_to, gain_in_words, rivals

if TYPE_CHECKING:
    from astropy.table import Table

FREED = {"mag_step": Uniform(-0.5, 0.5), "epsilon": Uniform(-0.5, 0.5), "omega_k": Uniform(-0.3, 0.3)}
NEARBY = SHARED["step_z"].fiducial
MOST_TRACERS = 20  # a set with more redshifts and no names for them is only left out whole
RESTS = 0.4  # a finding rests on what takes away this share of it
AS_GIVEN = "as given"


@dataclass(frozen=True)
class Variation:
    """`cut` is the place of one data set, and what to select of it; with no selection, it is left out."""

    name: str
    group: str
    cut: tuple[int, Mapping[str, Any]] | None = None
    priors: Priors = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    def data(self, data: Data) -> Data:
        if self.cut is None:
            return data
        place, selection = self.cut
        return (*data[:place], *([data[place].select(**selection)] if selection else []), *data[place + 1 :])


class Row(NamedTuple):
    """LCDM is fitted anew, in the same way, for each."""

    group: str
    delta_chi2: float
    sigma: float  # Wilks's; NaN where that does not apply
    ln_bayes: float  # ln Z(LCDM) - ln Z


def _tracers(one: DataSet) -> list[str]:
    if "kind" not in one.columns or not one.reach:
        return []
    words = one.columns["tracer"].tolist() if "tracer" in one.columns else [f"{z:.4f}" for z in one.z]
    return list(dict.fromkeys(words)) if 1 < len(set(words)) <= MOST_TRACERS else []


def _variations(data: Data, analysis: Analysis) -> Iterator[Variation]:
    yield Variation(AS_GIVEN, "")
    for place, one in enumerate(data):
        if any(other.reach for other in data if other is not one):
            yield Variation(f"without {one.name}", "data sets", (place, {}))
    for place, one in enumerate(data):
        for word in _tracers(one):
            yield Variation(f"{one.name} without {word}", "parts of them", (place, {"without": word}))
        if "mag_step" in one.needs and one.z.min() < NEARBY < one.z.max():
            yield Variation(f"{one.name} without z < {NEARBY:g}", "parts of them", (place, {"z_min": NEARBY}))
    known = analysis.parameters(data)
    for name, prior in FREED.items():
        if name in known and name not in analysis.priors:
            yield Variation(f"{name} free", "freed", priors={name: prior})
    if amplitude := analysis.settings.get("amplitude"):
        for kernel in (name for name in ("se", "matern52") if name != analysis.settings["kernel"]):
            yield Variation(f"kernel {kernel}", "the prior", settings={"kernel": kernel})
        for name, ends in (("amplitude", amplitude), ("length", analysis.settings["length"])):
            for factor in (0.5, 2) if name == "amplitude" else (2,):
                yield Variation(
                    f"{name} x {factor}", "the prior", settings={name: (factor * ends[0], factor * ends[1])}
                )
    own = {name: analysis.priors.get(name, prior) for name, prior in known.items() if name not in (*SHARED, "omega_m")}
    if wider := {name: _doubled(name, prior) for name, prior in own.items() if isinstance(prior, Uniform)}:
        yield Variation("priors twice as wide", "the prior", priors=wider)


def _doubled(name: str, prior: Uniform) -> Uniform:
    half, (lowest, highest) = (prior.high - prior.low) / 2, parameter(name).limits
    return Uniform(max(prior.low - half, lowest), min(prior.high + half, highest))


def _fit(data: Data, analyses: Rivals, seed: int, variation: Variation) -> Arrays:
    data, posteriors = variation.data(data), {}
    for name, analysis in analyses.items():
        engine = analysis.engine if name == REFERENCE else replace(analysis.engine, **variation.settings)
        varied = replace(analysis, engine=engine, priors={**analysis.priors, **variation.priors})
        posteriors[name] = varied.concerning(data).for_mocks()(data, seed)
    fit = list(Comparison.of(posteriors).models.values())[1]
    numbers = [fit.delta_chi2, np.nan if fit.sigma is None else fit.sigma, fit.ln_bayes.value]
    return {"numbers": np.array(numbers), "warnings": np.array(fit.posterior.warnings, dtype=str)}


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Frozen, Study):
    model: str
    rows: Mapping[str, Row]  # by what was changed; the first is "as given"
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]

    question = "What does the preference rest on?"

    def __getitem__(self, name: str) -> Row:
        return self.rows[name]

    @property
    def rests_on(self) -> list[str]:
        """The changes that take away much of the fall in chi^2, the most harmful first."""
        left = {name: row.delta_chi2 / self[AS_GIVEN].delta_chi2 for name, row in self.rows.items() if self._found}
        return sorted((name for name, share in left.items() if share < 1 - RESTS), key=left.__getitem__)

    @property
    def _found(self) -> bool:
        return self[AS_GIVEN].delta_chi2 < -4

    @property
    def finding(self) -> str:
        start = f"With all as given, {gain_in_words(self.model, self[AS_GIVEN].delta_chi2)}."
        if not self._found:
            return f"{start} That is too little to be a finding."
        if harmful := [f"{name} ({-self[name].delta_chi2:z.1f} is left)" for name in self.rests_on]:
            return f"{start} It rests on what these changes undo, each by over {RESTS:.0%}: {'; '.join(harmful)}."
        return f"{start} No single change takes away {RESTS:.0%} of that."

    @property
    def premises(self) -> list[str]:
        return ["One thing changes at a time, and LCDM is fitted anew each time.", *self.assumptions]

    def to_table(self) -> "Table":
        from astropy.table import Table

        return Table(rows=[(name, *row) for name, row in self.rows.items()], names=("change", *Row._fields))

    def grid(self) -> Grid:
        rows = [
            (
                name,
                f"{row.delta_chi2:+z.1f}",
                "" if np.isnan(row.sigma) else f"{row.sigma:.1f}",
                f"{row.ln_bayes:+z.1f}",
            )
            for name, row in self.rows.items()
        ]
        return Grid(("change", "Delta chi^2", "Wilks's sigma", "ln B"), rows)

    def tables(self) -> list[Section]:
        notes = ["A positive ln B favours LCDM.", *self.assumptions, *(f"Warning: {text}" for text in self.warnings)]
        return [Section(f"The robustness of {self.model}", [self.grid(), *notes])]


def robustness(
    data: Sources,
    model: Rival | Rivals = "gp:w_de",
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Robustness:
    """Compare one model or free function with LCDM again and again, with one thing changed each time."""
    sets = gather(data)
    analyses = fitted_to(model if isinstance(model, Mapping) else rivals(model, recipe, **options), sets)
    if len(analyses) != 2 or len({one.name for one in sets}) < len(sets):
        raise InputError("Robustness needs one model other than LCDM, and data sets with different names.")
    name, analysis = list(analyses.items())[1]
    variations = list(_variations(sets, analysis))

    def key() -> str:
        return f"{fingerprint(sets)} {[one.identity() for one in analyses.values()]} {seed}"

    results = Runner.of(runner).map(partial(_fit, sets, analyses, seed), variations, "changes", key)
    found = list(zip(variations, results, strict=True))
    warnings = tuple(f"{one.name}: {text}" for one, result in found for text in result["warnings"].tolist())
    warn(found[0][1]["warnings"].tolist())
    freed = ", ".join(
        f"{name} {prior}" for one in variations if one.group == "freed" for name, prior in one.priors.items()
    )
    told = [
        *(f"Prior: {key} = {prior}" for key, prior in analysis.priors.items()),
        *([f"Freed: {freed}."] if freed else []),
    ]
    return Robustness(
        name, {one.name: Row(one.group, *result["numbers"].tolist()) for one, result in found}, tuple(told), warnings
    )
