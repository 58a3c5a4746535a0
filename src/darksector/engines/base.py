"""What all engines share: their input, and the assembly and checking of their output."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import erfc, sqrt
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from ..data.sets import Data, DataSet
from ..execution import Runner
from ..likelihood.joint import Likelihood
from ..likelihood.modes import LCDMFit
from ..likelihood.scales import Scales
from ..numerics.arrays import Array
from ..physics.assumptions import DEFAULTS, SCALES, Assumptions
from ..physics.curves import Curves
from ..posterior.posterior import Posterior
from ..posterior.process import Process
from ..posterior.records import Measured, Sampling

POOR_FIT = 1e-4  # a p-value below this earns a warning
CHECK = "Check for outliers, wrong units or underestimated errors."
METHOD = "LCDM fits these data well, so the cause lies in this recipe, model or settings."


@dataclass(frozen=True, eq=False)
class Job:
    """One fit to make. `assumed` holds the recipe's assumptions, overridden by the user's."""

    data: Data
    assumed: Assumptions
    seed: int
    runner: Runner
    normalises: tuple[str, ...]  # scales that the recipe uses as units rather than as priors

    @cached_property
    def scales(self) -> Scales:
        return Scales(self.data, {n: a for n, a in self.assumed.items() if n not in self.normalises})

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.data)

    @cached_property
    def lcdm(self) -> LCDMFit:
        return LCDMFit(self.likelihood, self.scales)

    def detached(self) -> "Job":
        """This job without its runner, fit to be sent to a worker."""
        return replace(self, runner=Runner())

    def posterior(
        self,
        history: Curves | Process,
        weights: Array,
        parameters: Mapping[str, Array],
        pulls: Sequence[Array],
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
        sampling: Sampling | None = None,
    ) -> Posterior:
        """`pulls` are each data set's whitened residuals at the best history."""
        fits = list(zip(self.data, pulls, strict=True))
        poor = [text for data_set, pull in fits if (text := _poor_fit(data_set, pull))]
        if poor:
            in_lcdm = self.likelihood.pulls(self.lcdm.ln_E, *(self.lcdm.best[name] for name in SCALES))
            poor = [f"{text} {CHECK if any(map(_poor_fit, self.data, in_lcdm)) else METHOD}" for text in poor]
        rows = sum(map(len, self.data))
        if not poor and chdtrc(rows, self.lcdm.chi2) < POOR_FIT**2:
            poor.append(f"LCDM fits these data very badly (chi^2 = {self.lcdm.chi2:.4g} for {rows} rows). {CHECK}")
        if len(np.unique(np.concatenate([data_set.z[:100] for data_set in self.data]))) < 3 and rows < 100:
            poor.append("With fewer than three redshifts, the shape of the history comes from the prior alone.")
        unused = [name for name in SCALES if name in self.assumed and name not in self.scales.involved]
        lost = [
            f"{d.name}: {n}." for d in self.data for n in d.origin.notes if n.startswith(("dropped", "skipped", "no "))
        ]
        return Posterior(
            history,
            weights / weights.sum(),
            parameters,
            {n: a for n, a in (DEFAULTS | dict(self.assumed)).items() if n in SCALES or n not in parameters},
            tuple(_measured(data_set, pull) for data_set, pull in fits),
            {**self.lcdm.best, "chi2": self.lcdm.chi2},
            self.seed,
            notes=(
                *notes,
                *(f"The prior on {name} has no effect: no data set depends on it." for name in unused),
                *lost,
            ),
            warnings=(*poor, *warnings),
            sampling=sampling,
        )


@dataclass(frozen=True)
class Engine(ABC):
    """An engine's fields are its settings."""

    citations: ClassVar[tuple[str, ...]] = ()
    fits: ClassVar[tuple[str, ...]] = ()  # assumptions that this engine measures instead
    normalises: ClassVar[tuple[str, ...]] = ()
    lowest_H: ClassVar[float] = -np.inf  # a floor for mocks, for a recipe that divides by H

    def rows(self, data: Data) -> Data:
        """The rows that this recipe uses."""
        return data

    def assumes(self, data: Data) -> Assumptions:
        """The assumptions that this recipe makes unless told otherwise."""
        return {}

    def for_mocks(self) -> "Engine":
        """The same procedure, with any settings that only reduce sampling noise turned down."""
        return self

    @abstractmethod
    def fit(self, job: Job) -> Posterior: ...


def _measured(data: DataSet, pulls: Array) -> Measured:
    kind, citations = data.columns.get("kind"), data.origin.citations
    return Measured(data.name, data.probe, data.z, data.value, data.sigma, kind, float(pulls @ pulls), citations)


def _poor_fit(data: DataSet, pulls: Array) -> str:
    chi2, worst = float(pulls @ pulls), int(np.argmax(np.abs(pulls)))
    if min(chdtrc(len(data), chi2), len(data) * erfc(abs(pulls[worst]) / sqrt(2))) > POOR_FIT:
        return ""
    return (
        f"{data.name} is fitted poorly, so the bands cannot be trusted: chi^2 = {chi2:.4g} for {len(data)} rows, and "
        f"row {worst + 1} (z = {data.z[worst]:g}) is {abs(pulls[worst]):.3g} sigma off."
    )
