"""A fit in whitened parameters: one variable u for each free parameter, standard normal under the prior."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..cosmology.builtin import MODELS
from ..cosmology.hypothesis import CURVE, Hypothesis
from ..cosmology.parameters import PARAMETERS, SCALES
from ..cosmology.priors import Broad, Flat, Normal, Priors, Uniform, Value, Values, is_fixed, measurements
from ..cosmology.universe import Universe
from ..frozen import FrozenDict
from ..numerics.arrays import Array, batched
from .likelihood import JointLikelihood
from .parameters import FitParameters
from .scales import scale_product

FARTHEST_START = 3.0  # in u


class PriorPull(NamedTuple):
    """A normal prior, and how many sigma it lies from the fit."""

    prior: Normal
    pull: float


class Whitened:
    """The residuals of the data as a function of the whitened parameters `u`, which have the shape (batch, free).

    A free function's values at the nodes are passed beside `u`, as `curve`. Linear parameters, such as M_B, are not
    among `u`: each residual has them at their best. Everything is by key.
    """

    def __init__(self, likelihood: JointLikelihood, hypothesis: Hypothesis, given: Priors, broad: bool = False) -> None:
        self.likelihood = likelihood
        self.hypothesis = hypothesis
        self.given = given
        self.parameters = FitParameters.of(likelihood.data, hypothesis, given, broad)
        self.priors = dict(self.parameters.priors)
        self.linear = [key for key, prior in self.priors.items() if isinstance(prior, Flat)]

        self._linear_slopes = self._slopes_of_linear_parameters()
        self._linear_solver = np.linalg.pinv(self._linear_slopes)

        self.has_absolute_scale = self._measures_the_scale()
        H0 = self.priors["H0"]
        r_d = self.priors.get("r_d")
        if not self.has_absolute_scale and isinstance(H0, Broad):
            self.priors["H0"] = Normal(H0.centre)  # every value fits equally well, and none is reported
        # BAO measure only H0 r_d, so those two are sampled through their product.
        self._product = scale_product(H0, r_d) if isinstance(H0, Uniform) and isinstance(r_d, Uniform) else None

        self.free = [key for key, prior in self.priors.items() if not is_fixed(prior) and key not in self.linear]
        self.is_measurement = np.array([isinstance(self.priors[key], Normal) for key in self.free], dtype=bool)
        self._held = {key: prior.at(0.0) for key, prior in self.priors.items() if key not in self.free}

    def values(self, u: Array) -> dict[str, Value]:
        """Each free or fixed parameter, as a column or a number."""
        columns = dict(zip(self.free, u.T[..., None], strict=True))
        values = dict(self._held)
        if self._product:
            values["H0"], values["r_d"] = self._product.scales(columns.pop("H0"), columns.pop("r_d"))
        return values | {key: self.priors[key].at(column) for key, column in columns.items()}

    def start_near(self, values: Mapping[str, float]) -> Array:
        """Roughly the point with these values. A parameter that they lack is at the middle of its prior."""
        steps = np.linspace(-FARTHEST_START, FARTHEST_START, 601)
        u = dict.fromkeys(self.free, 0.0)
        for key in u.keys() & values.keys():
            u[key] = float(np.interp(values[key], self.priors[key].at(steps), steps))
        if self._product and {"H0", "r_d"} <= values.keys():
            u["H0"] = 0.0
            u["r_d"] = self._product.variable(values["H0"] * values["r_d"])
        return np.clip(list(u.values()), -FARTHEST_START, FARTHEST_START)

    def universe(self, u: Array, curve: Array | None = None, changed: Values = FrozenDict()) -> Universe:
        """`changed` are values that take the place of those that `u` gives."""
        values = self.values(u) | dict(changed)
        if curve is not None:
            values[CURVE] = curve
        universe = self.hypothesis.universe(self.likelihood.grid, values)
        if len(universe.E) == len(u):
            return universe
        return replace(universe, E=np.broadcast_to(universe.E, (len(u), universe.E.shape[1])))

    def residuals(self, u: Array, curve: Array | None = None, changed: Values = FrozenDict()) -> Array:
        """The whitened residuals of the data, and of normal priors on derived parameters; NaN if unphysical."""
        with np.errstate(all="ignore"):
            return self._solved(self.universe(u, curve, changed))[0]

    def chi2_of(self, residuals: Array) -> Array:
        """Infinite for an unphysical history."""
        chi2 = self.likelihood.constant + np.einsum("ij,ij->i", residuals, residuals)
        return np.where(np.isnan(chi2), np.inf, chi2)

    def chi2(self, u: Array) -> Array:
        return batched(lambda rows: self.chi2_of(self.residuals(u[rows])), len(u))

    def prior_chi2(self, u: Array) -> Array:
        """The chi^2 of the normal priors on free parameters, which count as measurements."""
        return np.sum(u[..., self.is_measurement] ** 2, axis=-1)

    def draws(self, u: Array, curve: Array | None = None) -> dict[str, Array]:
        """Every parameter of each draw, derived ones too. Linear ones are not solved for."""
        if not self.parameters.derived:
            return {key: np.broadcast_to(np.ravel(value), len(u)) for key, value in self.values(u).items()}
        with np.errstate(all="ignore"):
            return self._draws(self.universe(u, curve))

    def draws_with_chi2(
        self, u: Array, curve: Array | None = None, noise: Array | None = None
    ) -> tuple[dict[str, Array], Array]:
        """Every parameter of each draw, and its chi^2 with normal priors counted.

        Given the rest, the linear parameters are Gaussian. They are at their best, or else are drawn with `noise`,
        which has a standard normal column for each.
        """
        with np.errstate(all="ignore"):
            universe = self.universe(u, curve)
            residuals, shifts = self._solved(universe)
            draws = self._draws(universe)
        if noise is not None:
            covariance = self._linear_solver.T @ self._linear_solver
            shifts = shifts + noise @ np.linalg.cholesky(covariance).T
        for key, shift in zip(self.linear, shifts.T, strict=True):
            draws[key] = draws[key] + shift
        return draws, self.chi2_of(residuals) + self.prior_chi2(u)

    def best_values(self, u: Array, curve: Array | None = None) -> dict[str, float]:
        """The parameters at one point, with the linear ones at their best."""
        draws = self.draws_with_chi2(u[None], curve)[0] if self.linear else self.draws(u[None], curve)
        return {key: float(value[0]) for key, value in draws.items()}

    def pulls(self, u: Array, curve: Array | None = None) -> tuple[list[Array], dict[str, PriorPull]]:
        """At one point, the whitened residuals of each data set; and by its parameter's name, each normal prior's."""
        values = self.best_values(u, curve)
        with np.errstate(all="ignore"):
            of_data = self.likelihood.pulls(self.universe(u[None], curve, {key: values[key] for key in self.linear}))
        of_priors = {
            self.parameters.name(key): PriorPull(prior, (prior.value - values[key]) / prior.sigma)
            for key, prior in (measurements(self.priors) | dict(self.parameters.on_derived)).items()
        }
        return of_data, of_priors

    def _draws(self, universe: Universe) -> dict[str, Array]:
        values = {key: self.parameters.value(key, universe) for key in (*self.priors, *self.parameters.derived)}
        return {key: np.broadcast_to(np.ravel(value), len(universe.E)) for key, value in values.items()}

    def _solved(self, universe: Universe) -> tuple[Array, Array]:
        """The residuals with each linear parameter at its best value, and how far that is from its centre."""
        residuals = self.likelihood.residuals(universe)
        shifts = residuals @ -self._linear_solver
        if self.linear:
            residuals += shifts @ self._linear_slopes
        for key, (value, sigma) in self.parameters.on_derived.items():
            row = (self.parameters.value(key, universe) - value) / sigma
            residuals = np.hstack([residuals, np.broadcast_to(row, (len(residuals), 1))])
        return residuals, shifts

    def _slopes_of_linear_parameters(self) -> Array:
        """How far the residuals move when each linear parameter rises by 1. Fits of the same data share this."""
        memo = self.likelihood.memo
        question = ("slopes", *self.linear)
        if question not in memo:
            raised = [{key: self._usual_values[key] + 1} for key in self.linear]
            with np.errstate(all="ignore"):
                residuals = self.likelihood.residuals(self._lcdm_with([{}, *raised]))
            memo[question] = residuals[1:] - residuals[0]
        return np.asarray(memo[question])

    def _measures_the_scale(self) -> bool:
        """Whether anything fixes the absolute scale. Fits of the same data share this."""
        unknown = [key for key in SCALES if self.parameters.is_unknown(key)]
        on_derived = {key: prior for key, prior in self.parameters.on_derived.items() if key in PARAMETERS}
        memo = self.likelihood.memo
        question = ("scale", *unknown, *on_derived.items())
        if question not in memo:
            memo[question] = "H0" not in unknown or self._chi2_of_halving_H0(unknown, on_derived) > 1
        return bool(memo[question])

    def _chi2_of_halving_H0(self, unknown: list[str], on_derived: Mapping[str, Normal]) -> float:
        """How well the data see H0 halved in LCDM, when the other `unknown` scales make up for it."""
        usual = self._usual_values
        halved = {"H0": usual["H0"] / 2}
        if "M_B" in unknown:
            halved["M_B"] = usual["M_B"] - 5 * np.log10(2)
        if "r_d" in unknown:
            halved["r_d"] = usual["r_d"] * 2
        universes = self._lcdm_with([{}, halved])
        with np.errstate(all="ignore"):
            before, after = self.likelihood.residuals(universes)
            of_priors = [np.ptp(universes[key]) / prior.sigma for key, prior in on_derived.items()]
        return float(np.sum((after - before) ** 2) + np.sum(np.square(of_priors)))

    @property
    def _usual_values(self) -> dict[str, Value]:
        """Each built-in parameter at its fiducial value, and any other at the middle of its prior."""
        return {key: PARAMETERS[key].fiducial if key in PARAMETERS else one.at(0.0) for key, one in self.priors.items()}

    def _lcdm_with(self, changes: Sequence[Values]) -> Universe:
        """A universe for each of these changes to the usual values."""
        usual = self._usual_values
        values = {key: np.array([[change.get(key, value)] for change in changes]) for key, value in usual.items()}
        return MODELS["lcdm"].universe(self.likelihood.grid, values)
