"""The global significance of a deviation from LCDM, from LCDM mocks sent through the same pipeline."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..analysis import Analysis, warn
from ..data.loading import Sources, gather
from ..display import Displayed, Grid, Section
from ..engines.base import Job
from ..errors import InputError
from ..execution import Arrays, Runner
from ..frozen import Frozen
from ..numerics.arrays import Array
from ..physics.background import redshift_grid
from ..physics.parameters import ASSUMED
from ..physics.quantities import Quantity, QuantityLike
from ..posterior.band import Band
from ..posterior.posterior import Posterior
from ..probes.base import reach
from .mocks import Campaign, Mock, Truth
from .ranks import LIMIT, Rank
from .targets import identity, quantities_of

TOLERATED = 2.0  # the null is LCDM with omega_de within this many sigma of what is assumed by default


@dataclass(frozen=True, eq=False)
class Deviation(Frozen):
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
class Significance(Frozen, Displayed):
    tests: Mapping[str, Deviation]
    posterior: Posterior
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # of the test itself

    def __getitem__(self, name: str) -> Deviation:
        return self.tests[name]

    def describe(self) -> list[Section]:
        rows = [(name, f"{t.local_sigma:.2f}", f"{t.z:.2f}", *t.rank.words()) for name, t in self.tests.items()]
        grid = Grid(("quantity", "local sigma", "at z", "global p", "global sigma"), rows)
        first = next(iter(self.tests.values()))
        low, high = first.grid.min(), first.grid.max()
        mocks = f"Global: among {len(first.mocks):,} LCDM mocks, at any z from {low:g} to {high:.3g}."
        extra = [LIMIT] if any(test.rank.bound for test in self.tests.values()) else []
        extra += [*self.notes, *(f"Warning: {text}" for text in self.warnings)]
        return [*self.posterior.describe(), Section("The largest deviation from LCDM", [grid, mocks, *extra])]


def _null(job: Job, rng: np.random.Generator) -> Truth:
    return Truth.within(job.data, job.lcdm.space.hypothesis, job.lcdm.universe(job.lcdm.draw(rng)))


def _measure(quantities: Sequence[Quantity], z: Array, mock: Mock) -> Arrays:
    return {"deviations": np.array([band.deviation for band in mock.bands(mock.fit(), quantities, z)])}


def _conflict(posterior: Posterior, bands: Sequence[Band]) -> Iterator[str]:
    assumed, found = ASSUMED["omega_de"], 1 - posterior.lcdm["omega_m"] - posterior.lcdm["omega_k"]
    used = any(band.assumed.get("omega_de") == str(assumed) for band in bands)
    if used and abs(found - assumed.value) > TOLERATED * assumed.sigma:
        yield (
            f"LCDM finds omega_de = {found:.3f} in these data, far from the assumed {assumed}. "
            "A deviation may mean no more than that."
        )


def significance(
    data: Sources,
    quantities: QuantityLike | Sequence[QuantityLike] = "w_dm",
    z: ArrayLike | None = None,
    mocks: int = 1000,
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Significance:
    """How often LCDM, as fitted to these data, gives a deviation as large anywhere in `z`.

    `options` describe the pipeline, as they would for `reconstruct`.
    """
    analysis, wanted = Analysis.of(**options).for_mocks(), quantities_of(quantities)
    job = analysis.job(gather(data), seed, runner)
    z = redshift_grid(np.linspace(0, reach(job.data), 30) if z is None else z)
    campaign = Campaign(analysis, job, partial(_null, job.detached()), partial(_measure, wanted, z), mocks, TOLERATED)
    posterior = analysis(job.data, seed, runner)
    bands = posterior.quiet_bands(wanted, z)
    for doubt in filter(None, (band.doubt for band in bands)):
        raise InputError(f"{doubt} Test it where it is defined.")
    null = campaign.run(lambda: f"significance {identity(wanted, z)}")
    doubts = (*_conflict(posterior, bands), *null.warnings)
    warn((*posterior.warnings, *doubts))
    tests = {b.name: Deviation(b.name, z, b.deviation, null.arrays["deviations"][:, i]) for i, b in enumerate(bands)}
    return Significance(tests, posterior, (*posterior.premises(wanted), *null.notes), doubts)
