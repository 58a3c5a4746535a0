"""What all engines share: their input, and the assembly of their output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ..cosmology.builtin import MODELS
from ..cosmology.curves import Curves
from ..cosmology.functions import FreeH
from ..cosmology.grid import Grid
from ..cosmology.growth import Seeds, seeds_of
from ..cosmology.parameters import ASSUMED, PRIMORDIAL, SCALES, SHARED
from ..cosmology.priors import Priors, is_fixed
from ..cosmology.universe import Hypothesis
from ..execution import Runner, joined
from ..frozen import FrozenDict
from ..numerics.arrays import Array, batched
from ..numerics.chebyshev import Basis
from ..numerics.streams import stream
from ..probes.base import Data, has_cmb
from ..results.ensembles import Propagated
from ..results.posterior import Posterior
from ..results.records import Measured, Sampling, Unfitted
from ..results.residuals import Residuals
from . import checks
from .best_fit import LCDMFit, gaussian_evidence
from .likelihood import Likelihood, grid_for
from .whitened import CHI2, Space

UNFITTED = 400  # draws from the prior that a posterior keeps
BATCH = 1000  # draws assembled at a time

Curve = Callable[[slice], Array]  # a free function at the nodes, for some of the draws
PriorCurves = Callable[[int, np.random.Generator], Array]  # so many draws of one from its prior


@dataclass(frozen=True, eq=False)
class Job:
    """One fit to make. `priors` are the recipe's, overridden by the user's; assumptions are among them."""

    data: Data
    priors: Priors
    seed: int
    runner: Runner
    mock: bool = False  # whether the result is only to be measured, and needs no residuals or prior draws

    fits_as_measured: ClassVar[bool] = True

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.data, grid_for(self.data))

    def likelihood_on(self, grid: Grid) -> Likelihood:
        return self.likelihood if grid == self.likelihood.grid else Likelihood(self.data, grid)

    @cached_property
    def lcdm(self) -> LCDMFit:
        return LCDMFit(self.likelihood, {name: one for name, one in self.priors.items() if name not in ASSUMED})

    def lcdm_evidence(self) -> float:
        """LCDM's ln Z under proper priors, in the Gaussian approximation."""
        space = Space(self.likelihood, MODELS["lcdm"], self.priors)
        return gaussian_evidence(space, space.variables(self.lcdm.best)[None])

    def free_H(self) -> FreeH:
        grid = grid_for(self.data)
        return FreeH(grid.late.edges[-1], "measured" if has_cmb(self.data) else "assumed" if grid.tail else None)

    def detached(self) -> "Job":
        """This job without its runner, fit to be sent to a worker."""
        return replace(self, runner=Runner())

    def _measured(self, place: int, pulls: Array) -> Measured:
        one, residuals = self.data[place], None
        if not self.mock:
            residuals = Residuals.of(one, self.lcdm.pulls[place], pulls if self.fits_as_measured else None)
        rows = one.z, one.value, one.sigma, one.columns.get("kind")
        chi2, origin = float(pulls @ pulls), one.origin
        return Measured(one.name, one.probe, *rows, chi2, origin.citations, origin.cuts, residuals)

    def posterior(
        self,
        history: Curves | Propagated,
        weights: Array,
        parameters: Mapping[str, Array],
        pulls: Sequence[Array],
        prior_pulls: checks.PriorPulls = FrozenDict(),
        *,
        priors: Priors | None = None,
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
        sampling: Sampling | None = None,
    ) -> Posterior:
        """`pulls` are each data set's whitened residuals at the best history."""
        measured = list(map(self._measured, range(len(self.data)), pulls))
        for name, (prior, pull) in prior_pulls.items():
            z, value, sigma = np.array([[np.nan, *prior]]).T
            measured.append(Measured(checks.prior_name(name), "prior", z, value, sigma, None, pull**2, ()))
        priors = self.priors if priors is None else priors
        return Posterior(
            history,
            weights / weights.sum(),
            parameters,
            {name: prior for name, prior in ASSUMED.items() if name not in parameters} | dict(priors),
            tuple(measured),
            {**self.lcdm.best, "chi2": self.lcdm.chi2},
            self.seed,
            notes=(*notes, *(f"{one.name}: {remark}." for one in self.data for remark in one.origin.remarks)),
            warnings=(*checks.of_the_fit(self.data, pulls, prior_pulls, self.lcdm), *warnings),
            sampling=sampling,
        )


class Sample(NamedTuple):
    """Weighted draws in a Space. For a free function, `curve` gives its values on the fit's grid."""

    u: Array
    weights: Array
    curve: Curve | None = None


class Outcome:
    """The parameters and histories of a sample, from which its Posterior is made."""

    def __init__(self, job: Job, space: Space, sample: Sample) -> None:
        self.job, self.space, self.sample = job, space, sample
        u, weights, curve = sample
        noise = stream(job.seed, "linear").standard_normal((len(u), len(space.linear))) * (weights > 0)[:, None]

        def piece(rows: slice) -> dict[str, Array]:
            if isinstance(space.hypothesis, FreeH):  # which gives no evidence, and needs no chi^2
                return space.parameters(u[rows], curve(rows) if curve and space.implied else None)
            return space.outcome(u[rows], curve(rows) if curve else None, noise[rows])

        self.values = joined([piece(slice(start, start + BATCH)) for start in range(0, len(u), BATCH)])
        self.chi2 = self.values.pop(CHI2, np.empty(0))

    def history(self, basis: Basis, curve: Curve | None = None, too_rough: tuple[str, ...] = ()) -> Curves:
        """The draws on `basis`, where a free function has the values that `curve` gives."""
        space, grid = self.space, Grid(basis, early=self.space.likelihood.grid.early)

        def ln_E(rows: slice) -> Array:
            values = space.values(u := self.sample.u[rows]) | ({"curve": curve(rows)} if curve else {})
            return np.broadcast_to(space.hypothesis.ln_E(grid, values), (len(u), len(grid.x)))

        with np.errstate(all="ignore"):
            values = batched(ln_E, len(self.sample.u))
        H0, omega_k = self.values["H0"], self.values["omega_k"]
        curved, h = omega_k if omega_k.any() else None, H0 / 100 if grid.early else None
        return Curves(basis, values, H0 if space.absolute else None, "ln_E", too_rough, curved, h, self._seeds())

    def _seeds(self) -> Seeds | None:
        """Where the CMB predicts growth that no data measure, the primordial amplitude is drawn only now."""
        if "omega_m" not in self.values:
            return None
        values = {name: draws[:, None] for name, draws in self.values.items()}
        for name in PRIMORDIAL if has_cmb(self.job.data) and "ln_A_s" not in values else ():
            deviates = stream(self.job.seed, name).standard_normal(len(self.sample.u)) * (self.sample.weights > 0)
            values[name] = np.asarray(self.job.priors.get(name, SHARED[name].default()).at(deviates[:, None]))
        return seeds_of(values, self.space.hypothesis.clusters, self.space.likelihood.grid.early)

    def _unfitted(self, history: Curves, names: Iterable[str], curves: PriorCurves | None) -> Unfitted:
        rng, grid = stream(self.job.seed, "prior"), Grid(history.basis, early=history.h is not None)
        values = self.space.values(rng.standard_normal((UNFITTED, len(self.space.names))))
        with np.errstate(all="ignore"):
            universe = self.space.hypothesis.universe(
                grid, values | ({"curve": curves(UNFITTED, rng)} if curves else {})
            )
            parameters = {name: np.resize(universe[name], UNFITTED) for name in names if name in (*ASSUMED, "omega_m")}
            return Unfitted(universe.curves(self.space.absolute, history.too_rough), parameters)

    def posterior(
        self,
        history: Curves,
        best: tuple[Array, Array | None],
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
        sampling: Sampling | None = None,
        from_prior: PriorCurves | None = None,
    ) -> Posterior:
        """`best` is the point and the curve whose residuals are shown. `from_prior` draws a free function."""
        space, values = self.space, self.values
        fixed = {name: prior for name, prior in space.priors.items() if is_fixed(prior)}
        kept = (*SCALES, "omega_m")  # always there, for whatever is computed from them
        parameters = {name: draws for name, draws in values.items() if name not in fixed or name in kept}
        if not space.absolute:
            if "r_d" in values:
                parameters["h_r_d"] = values["H0"] * values["r_d"] / 100
            if "H0" in fixed:  # at a number that means nothing
                parameters = {name: draws for name, draws in parameters.items() if name not in SCALES}
        priors = {name: prior for name, prior in fixed.items() if name in ASSUMED and name not in parameters}
        priors = {**self.job.priors, **priors}
        posterior = self.job.posterior(
            history,
            self.sample.weights,
            parameters,
            *space.pulls(*best),
            priors=priors,
            notes=(*notes, *checks.premises(space, *best)),
            warnings=(*warnings, *checks.of_the_priors(space, values, self.sample.weights, self.job.lcdm)),
            sampling=sampling,
        )
        return posterior if self.job.mock else replace(posterior, prior=self._unfitted(history, parameters, from_prior))


@dataclass(frozen=True)
class Engine(ABC):
    """An engine's fields are its settings."""

    citations: ClassVar[tuple[str, ...]] = ()
    mocks_at_once: ClassVar[int] = 1  # in a piece of work

    def rows(self, data: Data) -> Data:
        """The rows that this recipe uses."""
        return data

    def assumes(self, data: Data) -> Priors:
        """The priors and assumptions of this recipe unless it is told otherwise."""
        return {}

    def prepared(self, job: Job) -> Job:
        """The job as this recipe needs it. One that it cannot do is refused."""
        return job

    def hypothesis(self, job: Job) -> Hypothesis:
        return job.free_H()

    def identity(self) -> str:
        """Words that change with anything here that changes a fit."""
        return repr(self)

    def for_mocks(self) -> "Engine":
        """The same procedure, with any settings that only reduce sampling noise turned down."""
        return self

    def acceptable(self, mock: Data) -> Data:
        """Mock data, made fit for this recipe."""
        return mock

    @abstractmethod
    def fit(self, job: Job) -> Posterior: ...

    def chi2(self, job: Job) -> float:
        """At the best history, with normal priors counted."""
        return sum(measured.chi2 for measured in self.fit(job).data)

    def statistic(self, job: Job) -> float:
        """How much better than LCDM it does. Mocks rank this, so it need only be found in the same way each time."""
        return job.lcdm.chi2 - self.chi2(job)
