"""Bayesian comparison of models on one likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..data.loading import Sources, gather
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis, warn
from ..errors import InputError, choose
from ..execution import Runner
from ..numerics.weights import moments
from ..physics.assumptions import Assumption
from ..physics.models import MODELS, Model, model
from ..posterior.band import with_error
from ..posterior.posterior import Posterior
from ..posterior.records import Sampling

JEFFREYS = ((5.0, "decisive"), (3.0, "strong"), (1.0, "moderate"))  # arXiv:2505.09470, Table 6
CONVENTION = (
    "Z is the mean of exp(-chi^2/2) over the prior, with a free supernova offset at its best value. "
    "ln B = ln Z(lcdm) - ln Z(model), so a positive one favours LCDM; it depends on the prior ranges."
)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One model in a comparison."""

    posterior: Posterior
    reference: Sampling  # LCDM's

    @property
    def _own(self) -> Sampling:
        return cast(Sampling, self.posterior.sampling)

    @property
    def ln_evidence(self) -> Assumption:
        return Assumption(self._own.ln_evidence, self._own.ln_evidence_error)

    @property
    def ln_bayes(self) -> Assumption:
        """ln Z(LCDM) - ln Z."""
        error = np.hypot(self.reference.ln_evidence_error, self._own.ln_evidence_error)
        return Assumption(
            self.reference.ln_evidence - self._own.ln_evidence, float(error) * (self._own is not self.reference)
        )

    @property
    def verdict(self) -> str:
        strength = next((word for least, word in JEFFREYS if abs(self.ln_bayes.value) >= least), None)
        return f"{strength} evidence {'against' if self.ln_bayes.value > 0 else 'for'}" if strength else "inconclusive"

    @property
    def chi2_min(self) -> float:
        return self._own.chi2_min

    @property
    def delta_chi2(self) -> float:
        return self.chi2_min - self.reference.chi2_min

    @property
    def parameters(self) -> dict[str, Assumption]:
        """The mean and standard deviation of each parameter that is not fixed, with h = H0 / 100."""
        draws = dict(self.posterior.parameters)
        draws = {"h": draws.pop("H0") / 100, **draws}
        varied = {name: values for name, values in draws.items() if name == "h" or np.ptp(values) > 0}
        return {name: Assumption(*moments(values, self.posterior.weights)) for name, values in varied.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    models: Mapping[str, Fit]

    @classmethod
    def of(cls, posteriors: Mapping[str, Posterior]) -> "Comparison":
        """From the posteriors of a comparison, such as saved ones. One is named "lcdm"."""
        reference = cast(Sampling, posteriors["lcdm"].sampling)
        return cls({name: Fit(posterior, reference) for name, posterior in posteriors.items()})

    def __getitem__(self, name: str) -> Fit:
        return self.models[name]

    def describe(self) -> list[Section]:
        lcdm = self["lcdm"].posterior
        rows = [
            (name, with_error(*fit.ln_evidence), f"{fit.chi2_min:.2f}")
            + (("", "", "") if name == "lcdm" else (f"{fit.delta_chi2:+z.2f}", with_error(*fit.ln_bayes), fit.verdict))
            for name, fit in self.models.items()
        ]
        evidence = Grid(("model", "ln Z", "chi^2 min", "change", "ln B", "on the Jeffreys scale"), rows)
        data = ", ".join(f"{one.name} ({len(one.z)} rows)" for one in lcdm.data)
        return [
            Section("Evidence", [f"Data: {data}", evidence, CONVENTION, *lcdm.notes]),
            *(Section(name, _parameters(fit)) for name, fit in self.models.items()),
        ]


def _parameters(fit: Fit) -> list[str | Grid]:
    ranges: dict[str, Any] = dict(fit._own.ranges)
    if ranges.get("H0"):
        ranges["h"] = np.divide(ranges["H0"], 100)
    rows = [
        (name, with_error(*found), "{:g} to {:g}".format(*ranges[name]) if ranges.get(name) is not None else "")
        for name, found in fit.parameters.items()
    ]
    notes = [] if fit.posterior.H0 else ["Nothing here fixes the absolute scale: h and r_d reflect their priors."]
    return [Grid(("parameter", "mean ± sd", "prior"), rows), *notes, *(f"Warning: {w}" for w in fit.posterior.warnings)]


def compare(
    data: Sources,
    models: str | Model | Sequence[str | Model] = ("lcdm", "wcdm", "cpl"),
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Comparison:
    """Fit each model, and LCDM. `options` are priors, and the settings of the model named "nodes"."""
    from ..engines.nodes import Nodes

    analysis = Analysis.of("nodes", recipe, **options)
    engine, job = cast(Nodes, analysis.engine), analysis.job(gather(data), seed, runner)
    chosen: dict[str, Model] = {}
    for which in [models] if isinstance(models, str | Model) else models:
        if not isinstance(which, Model):
            which = engine.model(job) if choose(which, [*MODELS, "nodes"], "model") == "nodes" else model(which)
        if chosen.setdefault(which.name, which) is not which:
            raise InputError(f"Two models are named {which.name}. Give each its own name.")
    posteriors = {}
    for name, one in ({"lcdm": model("lcdm")} | chosen).items():
        own = analysis.settings if name == "nodes" else {}
        settings = {"method": "nodes", "recipe": recipe, "model": name, **own}
        posteriors[name] = replace(engine.fit_model(one, job), settings=settings)
        warn(posteriors[name])
    return Comparison.of(posteriors)
