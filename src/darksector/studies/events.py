"""When acceleration began, and where w_DE crosses -1."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..data.loading import Sources
from ..display.cells import with_error
from ..display.sections import Displayed, Section
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis
from ..fitting.configuration import Configuration
from ..fitting.hypotheses import ModelLike
from ..inference.parametric import Sampled
from ..numerics.estimate import Estimate
from ..results.band import ROUNDING
from ..results.crossing import Crossing
from ..results.posterior import Posterior
from .campaigns import Campaign, Mock
from .mocks import in_lcdm

MOCKS = 20
SAMPLED_MOCKS = 4  # beside a reconstruction by nodes or a model, each of whose fits can take seconds
ROUGHLY = {"draws": 100, "members": 10}  # enough for a mean over mocks


@dataclass(frozen=True, repr=False)
class Events(Displayed):
    """`phantom` is the crossing of w_DE = -1, and `in_lcdm` its mean probability in LCDM mocks.

    Both are None where the analysis does not leave dark energy free.
    """

    acceleration: Crossing
    phantom: Crossing | None
    in_lcdm: Estimate | None

    def describe(self) -> list[Section]:
        began = self.acceleration
        lines = ["q does not cross 0 within the data."]
        if began.z:
            lines = [
                f"Acceleration began at z = {with_error(*began.z)}; {began.probability:.0%} of the draws have q = 0."
            ]
        if self.phantom and self.in_lcdm:
            where = f", at z = {with_error(*self.phantom.z)}" if self.phantom.z else ""
            lines.append(
                f"w_de crosses -1 in {self.phantom.probability:.0%} of the draws{where}. "
                f"In LCDM mocks it does in {self.in_lcdm.value:.0%} ± {100 * self.in_lcdm.sigma:.0f}."
            )
        return [Section("Events", lines)]


def events(
    data: Sources,
    mocks: int = MOCKS,
    seed: int = 0,
    *,
    model: ModelLike | None = None,
    posterior: Posterior | None = None,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Events:
    """Find when acceleration began, and where w_DE crosses -1.

    Parameters
    ----------
    data : str, path, data set, or a list of those
    mocks : int
        The number of LCDM mocks in which the crossing of w_DE is counted, for comparison.
    seed : int
    model : str or Model, optional
        A model or a free function, as for `fit`. By default it is the reconstruction that `options` describe.
    posterior : Posterior, optional
        The result of that fit, if it is at hand.
    runner : Runner or Executor, optional
    **options
        As for `reconstruct`.

    Returns
    -------
    Events
        With the crossings `acceleration` and `phantom`, and `in_lcdm`.

    Examples
    --------
    >>> found = ds.events(["desi-dr2", "union3"], mocks=4)
    >>> z, error = found.acceleration.z
    """
    configuration = Configuration.to_fit(data, seed, options, model)
    posterior = posterior or configuration.analysis.fit(configuration.data, seed, runner)
    return events_of(configuration, posterior, mocks, runner)


def usual_mocks(analysis: Analysis) -> int:
    """How many mocks a reconstruction can afford, for the events that it reports."""
    return SAMPLED_MOCKS if isinstance(analysis.engine, Sampled) else MOCKS


def events_of(
    configuration: Configuration, posterior: Posterior, mocks: int, runner: Runner | Executor | None
) -> Events:
    analysis = configuration.analysis
    if not _frees_dark_energy(analysis, posterior):
        return Events(posterior.crossing("q"), None, None)
    job = analysis.job(configuration.data, configuration.seed, runner)
    fewer = {name: few for name, few in ROUGHLY.items() if name in analysis.settings}
    rough = replace(analysis, engine=replace(analysis.engine, **fewer))
    campaign = Campaign(rough, job, partial(in_lcdm, job.detached()), _measure, mocks)
    probabilities = campaign.run(lambda: f"{configuration.identity()} crossing").arrays["probability"]
    in_mocks = Estimate(float(probabilities.mean()), float(probabilities.std(ddof=1) / np.sqrt(mocks)))
    return Events(posterior.crossing("q"), posterior.crossing("w_de", -1), in_mocks)


def _frees_dark_energy(analysis: Analysis, posterior: Posterior) -> bool:
    if analysis.model is None:
        return analysis.function in ("H", "w_de", "rho_de")
    return analysis.model.clusters == "matter" and bool(np.ptp(posterior.weighted_draws("w_de", 0.5)) > 100 * ROUNDING)


def _measure(mock: Mock) -> Arrays:
    return {"probability": np.array(mock.fit().crossing("w_de", -1).probability)}
