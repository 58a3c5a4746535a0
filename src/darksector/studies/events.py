"""When acceleration began, and where w_DE crosses -1."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..cosmology.priors import Estimate
from ..data.loading import Sources, gather
from ..display import Displayed, Section
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis
from ..results.band import with_error
from ..results.crossing import Crossing
from ..results.posterior import Posterior
from .mocks import Campaign, Mock, in_lcdm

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
        began, lines = self.acceleration, ["q does not cross 0 within the data."]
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


def _measure(mock: Mock) -> Arrays:
    return {"probability": np.array(mock.fit().crossing("w_de", -1).probability)}


def events(
    data: Sources,
    mocks: int = 20,
    seed: int = 0,
    *,
    posterior: Posterior | None = None,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Events:
    """`options` describe the pipeline, as for `reconstruct`; `posterior` is its result, if that is at hand."""
    analysis = Analysis.of(**options)
    job = analysis.job(gather(data), seed, runner)
    posterior = posterior or analysis(job.data, seed, runner)
    if analysis.settings.get("function", "H") not in ("H", "w_de", "rho_de"):
        return Events(posterior.crossing("q"), None, None)
    rough = replace(analysis.engine, **{name: few for name, few in ROUGHLY.items() if name in analysis.settings})
    campaign = Campaign(replace(analysis, engine=rough), job, partial(in_lcdm, job.detached()), _measure, mocks)
    found = campaign.run(lambda: "crossing").arrays["probability"]
    rate = Estimate(float(found.mean()), float(found.std(ddof=1) / np.sqrt(mocks)))
    return Events(posterior.crossing("q"), posterior.crossing("w_de", -1), rate)
