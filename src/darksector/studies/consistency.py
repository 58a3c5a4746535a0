"""Whether the probes agree with each other."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..data.loading import Sources, gather
from ..data.sets import Data, DataSet
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis, warn
from ..engines.base import Job
from ..errors import InputError
from ..execution import Arrays, Runner
from ..likelihood.scales import involved
from ..numerics.arrays import Array
from ..physics.models import Model
from ..posterior.posterior import Posterior
from .mocks import Always, Campaign, Mock, Universe
from .significance import Rank


class Residuals(NamedTuple):
    """Measurement minus the joint reconstruction, in the measurement's own units."""

    z: Array
    residual: Array
    sigma: Array
    pull: Array  # in sigma, once what the set's other rows say of shared errors is taken out


@dataclass(frozen=True, eq=False)
class Tension:
    """One data set against the rest. `cost` is the chi^2 that fitting them together adds to fitting them apart."""

    cost: float
    rank: Rank
    without: Posterior
    residuals: Residuals

    @property
    def p(self) -> float:
        return self.rank.p


@dataclass(frozen=True, eq=False, repr=False)
class Consistency(Displayed):
    probes: Mapping[str, Tension]
    posterior: Posterior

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

    def describe(self) -> list[Section]:
        rows = [(name, f"{probe.cost:.1f}", *probe.rank.words()) for name, probe in self.probes.items()]
        mocks = next(iter(self.probes.values())).rank.mocks
        method = f"p is the share of {mocks:,} mocks of the joint reconstruction in which joining costs as much."
        points = [(name, str(row), f"{z:.4g}", f"{pull:+.1f}") for name, row, z, pull in self.largest_pulls()]
        return [
            *self.posterior.describe(),
            Section("Each data set against the rest", [Grid(("name", "chi^2 cost", "p", "sigma"), rows), method]),
            Section("The points that pull most", [Grid(("name", "row", "z", "pull"), points)]),
        ]


def _fit(analysis: Analysis, data: Data, seed: int) -> Posterior:
    """Fit some of the data, with those of the priors that concern them."""
    concerned = {name: a for name, a in analysis.assumed.items() if name != "M_B" or name in involved(data)}
    return replace(analysis, assumed=concerned)(data, seed)


def _costs(analysis: Analysis, data: Data, seed: int) -> tuple[Array, Posterior, list[Posterior]]:
    def chi2(posterior: Posterior) -> float:
        return sum(measured.chi2 for measured in posterior.data)

    joint = _fit(analysis, data, seed)
    without = [_fit(analysis, data[:i] + data[i + 1 :], seed) for i in range(len(data))]
    alone = without[::-1] if len(data) == 2 else [_fit(analysis, (one,), seed) for one in data]
    return np.array([chi2(joint) - chi2(a) - chi2(b) for a, b in zip(without, alone, strict=True)]), joint, without


def _measure(mock: Mock) -> Arrays:
    return {"costs": _costs(mock.analysis, mock.data, mock.seed)[0]}


def _central_history(posterior: Posterior, job: Job) -> Model:
    """The posterior's central history, with the scales that suit it best."""
    from scipy.optimize import minimize

    likelihood, scales = job.likelihood, job.scales
    band = posterior.band("E", np.append(0.0, likelihood.z))
    if not np.all(band.value > 0):
        raise InputError("This recipe's H(z) is not positive over the data, so mocks of it cannot be made.")
    ln_E = np.log(band.value[1:] / band.value[0])[None]
    start = job.lcdm.mode.u[0, :3]
    best = minimize(lambda u: likelihood.chi2(ln_E, *scales.values(u[None]))[0] + u @ u, start, method="Powell").x
    H0, M_B, r_d = scales.values(best[None])[:, 0].tolist()

    def history(z: Array) -> Array:
        return np.exp(likelihood.basis.evaluate(ln_E, np.log1p(z).clip(max=likelihood.basis.edges[-1])))

    return Model("joint", history, values={"H0": H0, "M_B": M_B, "r_d": r_d}, kinks=(posterior.z_max,))


def _residuals(data: DataSet, mean: Array) -> Residuals:
    residual = data.value - mean
    if getattr(data, "moduli", False):  # their zero point is free
        white, ones = data.noise.whiten(np.column_stack([residual, np.ones(len(data))])).T
        residual = residual - white @ ones / (ones @ ones)
    return Residuals(data.z, residual, data.sigma, data.noise.pulls(residual))


def consistency(
    data: Sources, mocks: int = 200, seed: int = 0, *, runner: Runner | None = None, **options: Any
) -> Consistency:
    """Test each data set against the rest, through the pipeline that `options` describe."""
    analysis = Analysis.of(**options)
    job = analysis.job(gather(data), seed, runner)
    if len({one.name for one in job.data}) < max(2, len(job.data)):
        raise InputError("Consistency needs two data sets at least, each with its own name.")
    costs, joint, without = _costs(analysis, job.data, seed)
    warn(joint)
    universe = Universe.of(job, _central_history(joint, job))
    null = Campaign(analysis, job, Always(universe), _measure, mocks).run("consistency")["costs"]
    probes = {
        one.name: Tension(
            float(costs[i]), Rank.of(costs[i], null[:, i]), without[i], _residuals(one, universe.means[i])
        )
        for i, one in enumerate(job.data)
    }
    return Consistency(probes, joint)
