"""The global significance of a deviation from LCDM, from LCDM mocks sent through the same pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.loading import Sources, gather
from ..display import Displayed, Grid, Section
from ..engines.analysis import Analysis, warn
from ..engines.base import Job
from ..execution import Arrays, Runner
from ..likelihood.joint import highest_redshift
from ..numerics.arrays import Array
from ..physics.background import redshift_grid
from ..physics.models import model
from ..physics.quantities import Quantity, QuantityLike
from ..posterior.posterior import Posterior
from .mocks import Campaign, Mock, Universe
from .targets import identity, quantities_of


@dataclass(frozen=True)
class Rank:
    """Where an observed statistic falls among its mocks."""

    beyond: int  # mocks at least as extreme
    mocks: int

    @classmethod
    def of(cls, observed: float, mocks: Array) -> "Rank":
        return cls(int(np.count_nonzero(~(mocks < observed))), len(mocks))

    @property
    def p(self) -> float:
        """Counting the data as one more mock keeps this uniform under the null, and never 0."""
        return (self.beyond + 1) / (self.mocks + 1)

    @property
    def sigma(self) -> float:
        """The two-sided Gaussian equivalent."""
        return abs(NormalDist().inv_cdf(self.p / 2))

    @property
    def bound(self) -> bool:
        """With no mock beyond the data, p is an upper bound and sigma a lower one."""
        return self.beyond == 0

    def words(self) -> tuple[str, str]:
        return f"{'< ' * self.bound}{self.p:.2g}", f"{'> ' * self.bound}{self.sigma:.1f}"


@dataclass(frozen=True, eq=False)
class Deviation:
    """One quantity's distance from LCDM along the `grid`, in sigma, in the data and in each mock."""

    name: str
    grid: Array
    observed: Array
    mocks: Array

    @property
    def local_sigma(self) -> float:
        return float(np.abs(self.observed).max())

    @property
    def z(self) -> float:
        return float(self.grid[np.abs(self.observed).argmax()])

    @property
    def rank(self) -> Rank:
        return Rank.of(self.local_sigma, np.abs(self.mocks).max(axis=1))

    @property
    def global_p(self) -> float:
        return self.rank.p

    @property
    def global_sigma(self) -> float:
        return self.rank.sigma


@dataclass(frozen=True, eq=False, repr=False)
class Significance(Displayed):
    tests: Mapping[str, Deviation]
    posterior: Posterior

    def __getitem__(self, name: str) -> Deviation:
        return self.tests[name]

    def describe(self) -> list[Section]:
        rows = [(name, f"{t.local_sigma:.2f}", f"{t.z:.2f}", *t.rank.words()) for name, t in self.tests.items()]
        grid = Grid(("quantity", "local sigma", "at z", "global p", "global sigma"), rows)
        first = next(iter(self.tests.values()))
        low, high = first.grid.min(), first.grid.max()
        mocks = f"Global: among {len(first.mocks):,} LCDM mocks, at any z from {low:g} to {high:.3g}."
        bound = ["No mock went as far as the data, so this is a bound; more mocks sharpen it."]
        extra = bound * any(test.rank.bound for test in self.tests.values())
        return [*self.posterior.describe(), Section("The largest deviation from LCDM", [grid, mocks, *extra])]


def _null(job: Job, rng: np.random.Generator) -> Universe:
    return Universe.of(job, model("lcdm", **job.lcdm.draw(rng)))


def _deviations(posterior: Posterior, quantities: Sequence[Quantity], z: Array) -> Array:
    return np.nan_to_num([band.deviation for band in posterior.bands(quantities, z)])


def _measure(quantities: Sequence[Quantity], z: Array, mock: Mock) -> Arrays:
    return {"deviations": _deviations(mock.analysis(mock.data, mock.seed), quantities, z)}


def significance(
    data: Sources,
    quantities: QuantityLike | Sequence[QuantityLike] = "w_dm",
    z: ArrayLike | None = None,
    mocks: int = 1000,
    seed: int = 0,
    *,
    runner: Runner | None = None,
    **options: Any,
) -> Significance:
    """How often LCDM, as fitted to these data, gives a deviation as large anywhere in `z`.

    `options` describe the pipeline, as they would for `reconstruct`.
    """
    analysis, wanted = Analysis.of(**options).for_mocks(), quantities_of(quantities)
    job = analysis.job(gather(data), seed, runner)
    z = redshift_grid(np.linspace(0, highest_redshift(job.data), 30) if z is None else z)
    campaign = Campaign(analysis, job, partial(_null, job.detached()), partial(_measure, wanted, z), mocks)
    posterior = analysis(job.data, seed, runner)
    warn(posterior)
    observed = _deviations(posterior, wanted, z)
    null = campaign.run(f"significance {identity(wanted, z)}")["deviations"]
    return Significance(
        {q.name: Deviation(q.name, z, observed[i], null[:, i]) for i, q in enumerate(wanted)}, posterior
    )
