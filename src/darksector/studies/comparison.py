"""Models and free functions, weighed against LCDM on one likelihood."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.special import chdtrc

from ..cosmology.parameters import SCALES
from ..cosmology.priors import Estimate
from ..data.loading import Sources, gather
from ..display import Grid, Section, Study, listed
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..frozen import Frozen, frozen
from ..inference.gp import CalibratedGP
from ..inference.sampling import Sampled
from ..numerics.arrays import Array
from ..numerics.weights import moments
from ..probes.base import Data, fingerprint
from ..results.band import with_error
from ..results.marginals import Marginal
from ..results.posterior import Posterior
from ..results.records import Sampling
from ..results.storage import packed, unpacked
from .ranks import in_sigma
from .rivals import REFERENCE, Rival, Rivals, fitted_to, gain_in_words, in_words, rivals

if TYPE_CHECKING:
    from astropy.table import Table

JEFFREYS = ((5.0, "decisive"), (3.0, "strong"), (1.0, "moderate"))  # arXiv:2505.09470, Table 6
ALIKE = 2.0  # best fits whose predictions are this many sigma apart, in all, cannot be told apart
CONVENTION = (
    "ln B = ln Z(lcdm) - ln Z(model), so a positive one favours LCDM; it depends on the priors. "
    "Each Delta is from LCDM's, and sigma is Wilks's, where a model holds LCDM."
)


def wilks(delta_chi2: float, freedom: float) -> float:
    """The significance, in sigma, of a fall in chi^2 that this many more parameters brought."""
    fall = max(0.0, -delta_chi2)
    p = chdtrc(freedom, fall)
    return in_sigma(p) if p else float(np.sqrt(fall))


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One model in a comparison."""

    name: str
    posterior: Posterior
    lcdm: Posterior

    @property
    def sampling(self) -> Sampling:
        return cast(Sampling, self.posterior.sampling)

    @property
    def _reference(self) -> Sampling:
        return cast(Sampling, self.lcdm.sampling)

    @property
    def ln_evidence(self) -> Estimate:
        return Estimate(self.sampling.ln_evidence, self.sampling.ln_evidence_error)

    @property
    def ln_bayes(self) -> Estimate:
        """ln Z(LCDM) - ln Z."""
        error = np.hypot(self._reference.ln_evidence_error, self.sampling.ln_evidence_error)
        own = self.posterior is self.lcdm
        return Estimate(self._reference.ln_evidence - self.sampling.ln_evidence, 0.0 if own else float(error))

    @property
    def ln_bayes_by_amplitude(self) -> dict[str, float]:
        """For a Gaussian process: ln B under each amplitude of its prior."""
        return {at: self._reference.ln_evidence - ln_Z for at, ln_Z in self.sampling.by_amplitude.items()}

    @property
    def strength(self) -> str:
        """Of the evidence either way, on the Jeffreys scale; nothing if it is inconclusive."""
        return next((words for least, words in JEFFREYS if abs(self.ln_bayes.value) >= least), "")

    @property
    def verdict(self) -> str:
        winner, loser = (REFERENCE, self.name) if self.ln_bayes.value > 0 else (self.name, REFERENCE)
        if self.strength:
            return f"{self.strength} evidence for {winner} over {loser}"
        return "the reference" if self.posterior is self.lcdm else f"inconclusive between {self.name} and {REFERENCE}"

    @property
    def chi2_min(self) -> float:
        return self.sampling.chi2_min

    @property
    def delta_chi2(self) -> float:
        return self.chi2_min - self._reference.chi2_min

    @property
    def freedom(self) -> float:
        """The number of fitted parameters; for a Gaussian process, the effective number."""
        return self.sampling.freedom or len(self.sampling.ranges)

    @property
    def sigma(self) -> float | None:
        """Wilks's significance of the change in chi^2, where that theorem applies."""
        more = self.freedom - (self._reference.freedom or 0)
        shares_the_rest = self._reference.ranges.keys() <= {*self.sampling.ranges, "omega_m"}
        nests = self.sampling.holds_lcdm and shares_the_rest and len(self.posterior.data) == len(self.lcdm.data)
        return wilks(self.delta_chi2, more) if nests and more > 0 else None

    @property
    def aic(self) -> float:
        return self.chi2_min + 2 * self.freedom

    @property
    def bic(self) -> float:
        return self.chi2_min + self.freedom * float(np.log(sum(len(one.z) for one in self.posterior.data)))

    @property
    def dic(self) -> float:
        """Twice the mean chi^2 less its minimum. An offset that was solved for adds 1 to the mean."""
        drawn = self.posterior.weights > 0
        mean = np.average(self.sampling.chi2[drawn], weights=self.posterior.weights[drawn])
        return float(2 * (mean + self.sampling.offsets) - self.chi2_min)

    @cached_property
    def _draws(self) -> dict[str, Array]:
        """The Hubble constant, and each parameter that is not fixed. Unless a model has its own h, that is H0 / 100."""
        draws = self.posterior.parameters
        varied = {name: values for name, values in draws.items() if np.ptp(values) != 0}
        return {"H0": draws["H0"], "h": draws["H0"] / 100} | varied

    @property
    def parameters(self) -> Mapping[str, Estimate]:
        """The mean and standard deviation of each."""
        return frozen({name: Estimate(*moments(draws, self.posterior.weights)) for name, draws in self._draws.items()})

    @property
    def best_fit(self) -> Mapping[str, float]:
        return frozen({name: float(draws[0]) for name, draws in self._draws.items()})

    @cached_property
    def marginals(self) -> Mapping[str, Marginal]:
        ranges, weights = self.sampling.ranges, self.posterior.weights
        shown = (name for name in self._draws if name != "h" or name in self.posterior.parameters)
        found = {name: Marginal.of(self._draws[name], weights, ranges.get(name)) for name in shown}
        unmeasured = () if self.posterior.H0 else found.keys() & SCALES  # any limit on these is the priors' alone
        return frozen(found | {name: found[name]._replace(limit="none") for name in unmeasured})


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Frozen, Study):
    models: Mapping[str, Fit]

    question = "Which explanation do the data prefer?"

    @classmethod
    def of(cls, posteriors: Mapping[str, Posterior]) -> "Comparison":
        """From the posteriors of a comparison, such as saved ones. One is named "lcdm"."""
        return cls({name: Fit(name, posterior, posteriors[REFERENCE]) for name, posterior in posteriors.items()})

    def __getitem__(self, name: str) -> Fit:
        return self.models[name]

    @property
    def notes(self) -> list[str]:
        """Which rivals these data cannot tell apart."""
        rivals = [fit for name, fit in self.models.items() if name != REFERENCE and fit.sampling.pulls is not None]
        groups: list[list[Fit]] = []
        for fit in rivals:
            group = next((one for one in groups if all(_apart(fit, other) < ALIKE for other in one)), None)
            if group is None:
                groups.append(group := [])
            group.append(fit)
        return [
            f"These data cannot tell {listed(in_words(fit.name) for fit in group)} apart: their best fits have the "
            f"same history, with predictions at most {max(_apart(*pair) for pair in combinations(group, 2)):.1f} sigma "
            "apart over all the data. Their Bayes factors differ by their priors alone."
            for group in groups
            if len(group) > 1
        ]

    def to_table(self) -> "Table":
        """A row for each model."""
        from astropy.table import Table

        names = ("verdict", "chi2_min", "delta_chi2", "sigma", "freedom", "aic", "bic", "dic")
        rows = [
            (name, *fit.ln_evidence, *fit.ln_bayes, *(np.nan if (v := getattr(fit, n)) is None else v for n in names))
            for name, fit in self.models.items()
        ]
        return Table(rows=rows, names=("model", "ln_evidence", "ln_evidence_error", "ln_B", "ln_B_error", *names))

    def parameter_table(self) -> "Table":
        """A row for each parameter of each model."""
        from astropy.table import Table

        blank = Marginal(np.nan, np.nan, np.nan, np.nan, "", np.nan, np.nan)
        rows = [
            (name, parameter, *found, *fit.marginals.get(parameter, blank))
            for name, fit in self.models.items()
            for parameter, found in fit.parameters.items()
        ]
        return Table(rows=rows, names=("model", "parameter", "mean", "sigma", *Marginal._fields))

    def evidence_grid(self) -> Grid:
        lcdm, rows = self[REFERENCE], []
        for name, fit in self.models.items():
            criteria = (f"{getattr(fit, one) - getattr(lcdm, one):+z.1f}" for one in ("aic", "bic", "dic"))
            sigma = "" if fit.sigma is None else f"{fit.sigma:.1f}"
            changes = (
                f"{fit.delta_chi2:+z.2f}",
                sigma,
                *criteria,
                f"{fit.ln_bayes.value:+z.2f} ± {fit.ln_bayes.sigma:.2f}",
            )
            rows.append((name, f"{fit.chi2_min:.2f}", *(("",) * len(changes) if fit is lcdm else changes)))
        return Grid(("model", "chi^2 min", "Delta chi^2", "sigma", "Delta AIC", "Delta BIC", "Delta DIC", "ln B"), rows)

    def parameter_grid(self) -> Grid:
        """A column for each model: medians with 68% errors, or limits."""
        marginals = [fit.marginals for fit in self.models.values()]
        names = dict.fromkeys(name for one in marginals for name in one)
        return Grid(("parameter", *self.models), [(n, *(str(one.get(n, "")) for one in marginals)) for n in names])

    def _amplitudes(self) -> Iterator[str]:
        for name, fit in self.models.items():
            if listed := ", ".join(f"{ln_B:+z.1f} at {at}" for at, ln_B in fit.ln_bayes_by_amplitude.items()):
                yield f"ln B of {name}, by the amplitude of its prior: {listed}."

    @property
    def finding(self) -> str:
        lcdm, rivals = self[REFERENCE], [fit for name, fit in self.models.items() if name != REFERENCE]
        if not rivals:
            return f"LCDM fits {lcdm.posterior.sources} with chi^2 = {lcdm.chi2_min:.1f}."
        closest, likeliest = min(rivals, key=lambda fit: fit.chi2_min), min(rivals, key=lambda fit: fit.ln_bayes.value)
        wilks = "" if closest.sigma is None else f" ({closest.sigma:.1f} sigma)"
        fits = (
            f"On {lcdm.posterior.sources}, {gain_in_words(closest.name, closest.delta_chi2)}{wilks}, with "
            f"{closest.freedom - lcdm.freedom:.2g} more free parameters"
        )
        ln_B, strength = likeliest.ln_bayes.value, likeliest.strength
        if not strength:
            weighs = f"it cannot decide between LCDM and {in_words(likeliest.name)}"
        elif ln_B < 0:
            weighs = f"there is {strength} evidence for {in_words(likeliest.name)} over LCDM"
        else:
            weighs = f"there is {strength} evidence for LCDM over {in_words(likeliest.name)}"
        several = len(rivals) > 1
        fits += "; no other model here fits better." if several else "."
        weighs += f"{', the strongest rival' if several else ''} (ln B = {ln_B:+z.1f})."
        return " ".join([fits, f"When the Bayes factor charges for that freedom, {weighs}", *self.notes])

    @property
    def premises(self) -> list[str]:
        told = (text for fit in self.models.values() for text in fit.posterior.premises)
        return [*dict.fromkeys(told), "Each Bayes factor depends on the width of its model's priors."]

    def tables(self) -> list[Section]:
        lcdm = self[REFERENCE]
        data = "; ".join(f"{one.label}, {len(one.z)} rows" for one in lcdm.posterior.data)
        method = f"{CONVENTION} ln Z(lcdm) = {with_error(*lcdm.ln_evidence)}."
        verdicts = [f"{fit.verdict[0].upper()}{fit.verdict[1:]}." for fit in self.models.values() if fit is not lcdm]
        return [
            Section("Evidence", [f"Data: {data}", self.evidence_grid(), method, *lcdm.posterior.notes]),
            *([Section("On the Jeffreys scale", [*verdicts, *self._amplitudes()])] if verdicts else []),
            *(Section(name, _parameters(fit)) for name, fit in self.models.items()),
        ]


def _apart(one: Fit, other: Fit) -> float:
    """The distance between two best fits' predictions, in sigma."""
    a, b = (np.asarray(fit.sampling.pulls) for fit in (one, other))
    return float(np.linalg.norm(a - b))


def _parameters(fit: Fit) -> list[str | Grid]:
    posterior, ranges, rows = fit.posterior, fit.sampling.ranges, []
    for name, marginal in fit.marginals.items():
        prior = "{:g} to {:g}".format(*limits) if (limits := ranges.get(name)) else posterior.assumptions.get(name, "")
        rows.append(
            (name, with_error(*fit.parameters[name]), str(marginal), marginal.rounded(marginal.best), str(prior))
        )
    fixed = [f"{name} = {prior}" for name, prior in posterior.assumptions.items() if name in fit.sampling.fixed]
    notes = [f"Fixed: {', '.join(fixed)}."] if fixed else []
    notes += [note for note in posterior.notes if note not in fit.lcdm.notes]
    notes += [] if posterior.H0 else ["Nothing here fixes the absolute scale: H0 and r_d reflect their priors."]
    grid = Grid(("parameter", "mean ± sd", "median, 68%", "best fit", "prior"), rows)
    return [grid, *notes, *(f"Warning: {text}" for text in posterior.warnings)]


@dataclass(frozen=True, repr=False)
class _Entry:
    name: str
    analysis: Analysis

    def __repr__(self) -> str:
        return f"{self.name} {self.analysis.identity()}"


def _fit(data: Data, seed: int, runner: Runner, entry: _Entry) -> Arrays:
    analysis, engine = entry.analysis, entry.analysis.engine
    posterior = analysis(data, seed, runner)
    sampling, settings = cast(Sampling, posterior.sampling), posterior.settings
    if isinstance(engine, CalibratedGP):
        sampling = replace(sampling, by_amplitude=engine.by_amplitude(analysis.job(data, seed), sampling.ln_evidence))
    elif isinstance(engine, Sampled) and engine.model:
        settings = {name: settings[name] for name in ("method", "recipe", "sampler")}
    return packed(replace(posterior, sampling=sampling, settings={**settings, "model": entry.name}))


def compare(
    data: Sources,
    models: Rival | Sequence[Rival] | Rivals = ("lcdm", "wcdm", "cpl"),
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Comparison:
    """Fit LCDM, and each model or free function, such as "gp:w_de". `options` are priors and settings."""
    sets, runner = gather(data), Runner.of(runner)
    analyses = fitted_to(models if isinstance(models, Mapping) else rivals(models, recipe, **options), sets)
    entries = [_Entry(*pair) for pair in analyses.items()]
    task = partial(_fit, sets, seed, Runner() if runner.executor else Runner(progress=runner.progress))
    fits = runner.map(task, entries, "models", lambda: f"{fingerprint(sets)} {[one.name for one in sets]} {seed}")
    posteriors = dict(zip(analyses, map(unpacked, fits), strict=True))
    warn(dict.fromkeys(f"{name}: {text}" for name, posterior in posteriors.items() for text in posterior.warnings))
    return Comparison.of(posteriors)
