"""What future data would measure: fits to the data that a truth leads one to expect, with no noise."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..cosmology.builtin import model
from ..cosmology.models import Model
from ..cosmology.quantities import OF_FUNCTION
from ..data.catalogue import PLANNED
from ..data.loading import Request, Source, Sources, flattened, load, read
from ..display import Section, Study, listed
from ..errors import InputError
from ..execution import Runner
from ..fitting.analysis import reconstruct
from ..probes.base import Data, DataSet
from ..results.band import rounded
from ..results.posterior import Posterior
from .comparison import Comparison, Fit, compare
from .mocks import Truth, simulated
from .presets import PRESETS
from .rivals import REFERENCE, Rival, in_words
from .significance import Plan
from .surveys import survey

FUTURE = ("desi-y5", "rubin", "cmb")


def _planned(source: Source, truth: str | Model) -> DataSet | None:
    """A preset, or a table of errors alone; None for anything that has values."""
    from ..data.readers.plans import read_plan

    if not isinstance(source, str | PathLike) or (request := Request.parse(source)).bundled:
        return None
    if request.planned:
        request.allow(())
        data, origin = (
            survey(**PRESETS[(name := request.target.lower())](), truth=truth, noise=False, name=name),
            PLANNED[name],
        )
        return request.selected(data.replacing(origin=origin._replace(simulated=True)))
    path = Path(request.target).expanduser()
    if not path.is_file() or (plan := read_plan(path, request.probe, request.options)) is None:
        return None
    request.allow(("z", "ignore"))
    try:
        data = survey(**plan, truth=truth, noise=False)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return request.selected(data.replacing(origin=data.origin._replace(files=(str(path),))))


def expected(sources: Sources, truth: str | Model = "lcdm") -> Data:
    """The sets that these presets, plans and data sets would be in the `truth`, with no noise."""
    sets = load([_planned(source, truth) or read(source) for source in flattened(sources)])
    if not sets:
        raise InputError(f"No data were given. Name some, such as {listed(FUTURE)}.")
    for first, second in combinations((one for one in sets if not one.origin.independent), 2):
        if (first.origin.simulated or second.origin.simulated) and {*first.origin.objects} & {*second.origin.objects}:
            raise InputError(f"{first.name} and {second.name} share a sky, which would count twice. Leave one out.")
    means = Truth.of(sets, model(truth)).means
    return tuple(
        one.replacing(value=mean, origin=simulated(one)._replace(independent=True, noiseless=True))
        for one, mean in zip(sets, means, strict=True)
    )


def figure_of_merit(posterior: Posterior) -> float | None:
    """1 / sqrt(det C) for w0 and wa, where both are fitted."""
    if not {"w0", "wa"} <= posterior.estimates.keys():
        return None
    cov = np.cov(posterior.parameters["w0"], posterior.parameters["wa"], aweights=posterior.weights)
    return float(np.linalg.det(cov) ** -0.5)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Study):
    data: Data
    truth: str
    posterior: Posterior  # the reconstruction
    comparison: Comparison

    question = "What would these surveys measure?"

    def __getitem__(self, name: str) -> Fit:
        return self.comparison[name]

    @property
    def figures_of_merit(self) -> dict[str, float]:
        found = {name: figure_of_merit(fit.posterior) for name, fit in self.comparison.models.items()}
        return {name: merit for name, merit in found.items() if merit}

    def _of_model(self, fit: Fit) -> str:
        own = [name for name in fit.sampling.ranges if name not in self[REFERENCE].sampling.ranges]
        errors = [f"{name} to ±{rounded(sigma := fit.parameters[name].sigma, sigma)}" for name in own]
        merit = f", for a figure of merit of {merit:.0f}" if (merit := self.figures_of_merit.get(fit.name)) else ""
        wilks = "" if fit.sigma is None else f" ({fit.sigma:.1f} sigma)"
        would = [f"measure {listed(errors)}{merit}"] if errors else []
        would += [f"gain {-fit.delta_chi2:.1f} in chi^2 over LCDM{wilks}"] if fit.delta_chi2 < -0.1 else []
        return f"A fit of {in_words(fit.name)} would {', and '.join(would) or 'gain nothing over LCDM'}."

    @property
    def finding(self) -> str:
        name = OF_FUNCTION[self.posterior.function or "H"]
        band = self.posterior.band("q" if name == "H" else name, np.linspace(0.1, max(self.posterior.z_max, 0.1), 50))
        best = np.nanargmin(band.sigma)
        free = (
            f"If the universe is {self.truth}, then {self.posterior.sources} would give {band.name} with no model to "
            f"±{rounded(band.sigma[best], band.sigma[best])} at best, near z = {band.z[best]:.1f}."
        )
        rivals = (fit for name, fit in self.comparison.models.items() if name != REFERENCE)
        return " ".join([free, *map(self._of_model, rivals)])

    @property
    def premises(self) -> list[str]:
        noiseless = "Every value is the truth's, with no noise, and the errors are all that the surveys will have."
        return [noiseless, *self.posterior.premises]

    def tables(self) -> list[Section]:
        return [*self.posterior.describe(), *self.comparison.tables()]


def forecast(
    data: Sources = FUTURE,
    truth: str | Model = "lcdm",
    models: Rival | Sequence[Rival] = "cpl",
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    plan: Plan | None = None,
    **options: Any,
) -> Forecast:
    """Reconstruct, as `options` describe, and compare `models`, on what `data` would be in the `truth`.

    Each of `data` is a preset, a table of errors, or any data set, of which the redshifts and errors are kept.
    """
    sets = expected(data, truth)
    plan = (plan or Plan.of("q", models, **options)).on(sets)
    posterior = reconstruct(sets, seed=seed, runner=runner, analysis=plan.analysis)
    return Forecast(sets, model(truth).label, posterior, compare(sets, plan.rivals, seed=seed, runner=runner))
