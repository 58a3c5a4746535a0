"""Whether the probes agree with each other."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..cosmology.parameters import ASSUMED
from ..cosmology.priors import measurements
from ..data.loading import Sources, gather
from ..display import Grid, Section, Study
from ..errors import InputError
from ..execution import Arrays, Runner
from ..fitting.analysis import Analysis, warn
from ..frozen import Frozen
from ..inference.base import Job
from ..inference.best_fit import best_fit
from ..inference.checks import prior_name
from ..inference.whitened import Space
from ..numerics.arrays import Array
from ..probes.base import Data, DataSet
from ..results.posterior import Posterior
from .mocks import Campaign, Mock, Truth
from .ranks import LEVEL, LIMIT, Rank


class Residuals(NamedTuple):
    """Measurement minus the joint reconstruction, in the measurement's own units."""

    z: Array
    residual: Array
    sigma: Array
    pull: Array  # in sigma, once what the set's other rows say of shared errors is taken out
    kind: Array  # of each row; empty text where they are all alike


@dataclass(frozen=True, eq=False)
class Tension:
    """One data set or normal prior against the rest. `cost` is the chi^2 that joining them adds."""

    cost: float
    rank: Rank
    without: Posterior
    residuals: Residuals

    @property
    def p(self) -> float:
        return self.rank.p


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Frozen, Study):
    probes: Mapping[str, Tension]
    posterior: Posterior
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # of the mocks

    question = "Do the data sets agree with each other?"

    def __getitem__(self, name: str) -> Tension:
        return self.probes[name]

    def largest_pulls(self, number: int = 8) -> list[tuple[str, int, float, float]]:
        """The data set, row (from 1), redshift and pull of the points that pull most."""
        points = [
            (name, int(row) + 1, float(probe.residuals.z[row]), float(probe.residuals.pull[row]))
            for name, probe in self.probes.items()
            for row in np.argsort(-np.abs(probe.residuals.pull))[:number]
        ]
        return sorted(points, key=lambda point: -abs(point[3]))[:number]

    @property
    def finding(self) -> str:
        name, worst = min(self.probes.items(), key=lambda pair: (pair[1].p, -pair[1].cost))
        agree = worst.p > LEVEL and not worst.rank.bound
        return (
            f"{'No data set conflicts with the rest. ' if agree else ''}The one that agrees least is {name}: joining "
            f"it to the rest costs {worst.cost:.1f} in chi^2, which in mocks that do agree is {worst.rank.verdict}."
        )

    @property
    def premises(self) -> list[str]:
        return [*self.posterior.premises, "The mocks follow the joint reconstruction, and not LCDM."]

    def tables(self) -> list[Section]:
        rows = [(name, f"{probe.cost:.1f}", *probe.rank.words()) for name, probe in self.probes.items()]
        mocks = next(iter(self.probes.values())).rank.mocks
        method = f"p is the share of {mocks:,} mocks of the joint reconstruction in which joining costs as much."
        extra = [LIMIT] if any(probe.rank.bound for probe in self.probes.values()) else []
        extra += [*self.notes, *(f"Warning: {text}" for text in self.warnings)]
        points = [
            (name, str(row), "" if np.isnan(z) else f"{z:.4g}", f"{pull:+.1f}")
            for name, row, z, pull in self.largest_pulls()
        ]
        return [
            *self.posterior.describe(),
            Section(
                "Each data set against the rest", [Grid(("name", "chi^2 cost", "p", "sigma"), rows), method, *extra]
            ),
            Section("The points that pull most", [Grid(("name", "row", "z", "pull"), points)]),
        ]


def _without(analysis: Analysis, data: Data, part: int | str) -> tuple[Analysis, Data]:
    """All but one data set, by its place, or one prior, by its name. Priors that concern nothing left go too."""
    if isinstance(part, str):
        return replace(analysis, priors={n: prior for n, prior in analysis.priors.items() if n != part}), data
    return analysis.concerning(rest := data[:part] + data[part + 1 :]), rest


def _costs(parts: Sequence[int | str], analysis: Analysis, data: Data, seed: int) -> Array:
    """A normal prior is a part of its own, so a data set alone is fitted without them."""
    bare = replace(analysis, priors={name: prior for name, prior in analysis.priors.items() if name not in parts})

    def apart(part: int | str) -> float:
        others, rest = _without(analysis, data, part)
        alone = 0.0 if isinstance(part, str) else bare.concerning((data[part],)).chi2((data[part],), seed)
        return alone + (others.chi2(rest, seed) if rest else 0.0)

    return analysis.chi2(data, seed) - np.array([apart(part) for part in parts])


def _measure(parts: Sequence[int | str], mock: Mock) -> Arrays:
    return {"costs": _costs(parts, mock.analysis, mock.data, mock.seed)}


def _central_truth(posterior: Posterior, job: Job) -> Truth:
    """The posterior's central history, with the parameters that suit it best."""
    grid, free = job.likelihood.grid, job.free_H()
    E = posterior.band("E", np.append(0.0, np.expm1(grid.late.nodes))).value
    if not np.all(E > 0):
        raise InputError("This recipe's H(z) is not positive over the data, so mocks of it cannot be made.")
    space, curve = Space(job.likelihood, free, job.lcdm.space.given, broad=True), np.log(E[1:] / E[0])[None]
    best = best_fit(space, space.variables(job.lcdm.best)[None], curve=curve).u[0]
    values = {name: value for name, value in space.best_values(best, curve).items() if name in space.priors}
    return Truth.within(job.data, free, free.universe(grid, {**values, "curve": curve}))


def _residuals(data: DataSet, mean: Array) -> Residuals:
    residual = data.residual(mean)
    return Residuals(data.z, residual, data.sigma, data.noise.pulls(residual), data.kinds)


def consistency(
    data: Sources, mocks: int = 200, seed: int = 0, *, runner: Runner | Executor | None = None, **options: Any
) -> Consistency:
    """Test each data set and each normal prior against the rest, through the pipeline that `options` describe."""
    analysis = Analysis.of(**options)
    job = analysis.job(gather(data), seed, runner)
    joint = analysis(job.data, seed, runner)
    counted = {measured.name for measured in joint.data}
    priors = [name for name in measurements(analysis.priors) if prior_name(name) in counted and name not in ASSUMED]
    parts: list[int | str] = [*(range(len(job.data)) if len(job.data) > 1 else ()), *priors]
    if not parts or len({one.name for one in job.data}) < len(job.data):
        raise InputError("Consistency needs two data sets at least, each with its own name, or a normal prior.")
    truth, costs = _central_truth(joint, job), _costs(parts, analysis, job.data, seed)
    null = Campaign(analysis, job, truth, partial(_measure, parts), mocks).run(lambda: "consistency")
    warn((*joint.warnings, *null.warnings))
    probes = {}
    for part, cost, in_mocks in zip(parts, costs.tolist(), null.arrays["costs"].T, strict=True):
        if isinstance(part, str):
            name, (value, sigma) = prior_name(part), measurements(analysis.priors)[part]
            gap = value - joint.estimates[part].value
            residuals = Residuals._make(np.array([one]) for one in (np.nan, gap, sigma, gap / sigma, ""))
        else:
            name, residuals = job.data[part].name, _residuals(job.data[part], truth.means[part])
        others, rest = _without(analysis, job.data, part)
        probes[name] = Tension(cost, Rank.of(cost, in_mocks), others(rest, seed), residuals)
    return Consistency(probes, joint, null.notes, null.warnings)
