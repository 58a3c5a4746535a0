"""A fit in whitened parameters: one variable u for each free parameter, standard normal under the prior."""

from collections.abc import Mapping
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

        self._linear_slopes, self.has_scale = self._responses()
        self._linear_solver = np.linalg.pinv(self._linear_slopes)
        H0, r_d = self.priors["H0"], self.priors.get("r_d")
        if not self.has_scale and isinstance(H0, Broad):
            self.priors["H0"] = Normal(H0.centre)  # every value fits equally well, and none is reported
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
        """Those of the data, and of normal priors on derived parameters. They are NaN for an unphysical history."""
        with np.errstate(all="ignore"):
            return self._solved(self.universe(u, curve, changed))[0]

    def chi2_of(self, residuals: Array) -> Array:
        """Infinite for an unphysical history."""
        chi2 = self.likelihood.constant + np.einsum("ij,ij->i", residuals, residuals)
        return np.where(np.isnan(chi2), np.inf, chi2)

    def chi2(self, u: Array) -> Array:
        return batched(lambda rows: self.chi2_of(self.residuals(u[rows])), len(u))

    def prior_chi2(self, u: Array) -> Array:
        """That of the normal priors on free parameters, which count as measurements."""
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

    def _responses(self) -> tuple[Array, bool]:
        """How the residuals move with each linear parameter, and whether anything fixes the absolute scale."""
        unknown = tuple(key for key in SCALES if self.parameters.has_default_prior(key))
        key = (tuple(self.linear), unknown)
        if key not in self.likelihood.memo:
            self.likelihood.memo[key] = self._measure_responses(unknown)
        responses: tuple[Array, bool] = self.likelihood.memo[key]
        return responses

    def _measure_responses(self, unknown: tuple[str, ...]) -> tuple[Array, bool]:
        """Both are measured in LCDM. The scale is fixed unless the `unknown` scales can make up for halving H0."""
        usual = {key: prior.at(0.0) for key, prior in self.priors.items()}
        usual |= {key: PARAMETERS[key].fiducial for key in usual if key in PARAMETERS}
        halved = {"H0": usual["H0"] / 2}
        if "M_B" in unknown:
            halved["M_B"] = usual["M_B"] - 5 * np.log10(2)
        if "r_d" in unknown:
            halved["r_d"] = usual["r_d"] * 2
        changes = [{}, halved, *({key: usual[key] + 1} for key in self.linear)]
        values = {key: np.array([[change.get(key, value)] for change in changes]) for key, value in usual.items()}
        with np.errstate(all="ignore"):
            residuals = self.likelihood.residuals(MODELS["lcdm"].universe(self.likelihood.grid, values))
        by_halving = residuals[1] - residuals[0]
        return residuals[2:] - residuals[0], "H0" not in unknown or bool(by_halving @ by_halving > 1)
