"""A hypothesis and its data as a function of standard normal variables: one for each free parameter."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from ..cosmology.builtin import MODELS
from ..cosmology.parameters import PRIMORDIAL, SCALES, SHARED
from ..cosmology.priors import Broad, Flat, Normal, Prior, Priors, Uniform, Value, Values, is_fixed, measurements
from ..cosmology.universe import Hypothesis, Universe
from ..frozen import FrozenDict
from ..numerics.arrays import Array, batched
from ..probes.base import Data, has_cmb, has_growth, is_early
from .likelihood import Likelihood

CHI2 = "chi^2"  # a name that no parameter can have


def declared(data: Data, hypothesis: Hypothesis, broad: bool = False) -> dict[str, Prior]:
    """A fit's parameters with their default priors: the hypothesis's own, and those that its data depend on."""
    early = is_early(data)
    shared = {name: SHARED[name].default(broad) for name in ("H0", "omega_k")}
    for one in data:
        shared |= one.declared(broad)
    if "sigma8" in (derived := implied(data, hypothesis)):
        shared |= {name: SHARED[name].default(broad) for name in ("growth_ratio", *PRIMORDIAL)}
    own = hypothesis.declared(early)
    priors = own | {name: prior for name, prior in shared.items() if name not in own}
    return {name: prior for name, prior in priors.items() if name not in derived}


def implied(data: Data, hypothesis: Hypothesis) -> list[str]:
    """The parameters that follow from the others. With the CMB, sigma8 does: its ratio to the prediction is fitted."""
    names = hypothesis.implied(early := is_early(data))
    if has_growth(data):  # which reads the matter from a history that does not name it
        names += [] if "omega_m" in (*names, *hypothesis.declared(early)) else ["omega_m"]
        names += ["sigma8"] if has_cmb(data) else []
    return names


class Space:
    """`given` priors replace the defaults, and a normal one on a derived parameter is one more row of data.

    A free function's values at the nodes are passed beside the variables `u`, as `curve`.
    With `broad`, the scales have priors that do not cut them off, and give no evidence.
    """

    def __init__(self, likelihood: Likelihood, hypothesis: Hypothesis, given: Priors, broad: bool = False) -> None:
        self.likelihood, self.hypothesis, self.given = likelihood, hypothesis, given
        defaults = declared(likelihood.data, hypothesis, broad)
        self.priors = {name: given.get(name, prior) for name, prior in defaults.items()}
        self.implied = implied(likelihood.data, hypothesis)
        self._on_implied = {name: prior for name, prior in measurements(given).items() if name in self.implied}
        self.linear = [name for name, prior in self.priors.items() if isinstance(prior, Flat)]
        unknown = [name for name in SCALES if self.priors.get(name) == SHARED[name].default(broad)]
        if (key := (*self.linear, None, *unknown)) not in likelihood.memo:
            likelihood.memo[key] = self._symmetries(unknown)
        self._directions, self._solver, self.absolute = likelihood.memo[key]
        if not self.absolute and isinstance(self.priors["H0"], Broad):
            self.priors["H0"] = Normal(self.priors["H0"].centre)  # every value fits equally well, and none is reported
        self.names = [name for name, prior in self.priors.items() if not (is_fixed(prior) or name in self.linear)]
        self._held = {name: prior.at(0.0) for name, prior in self.priors.items() if name not in self.names}
        H0, r_d = self.priors["H0"], self.priors.get("r_d")
        self._ruled = (H0, r_d) if isinstance(H0, Uniform) and isinstance(r_d, Uniform) else None
        self.measured = np.array([isinstance(self.priors[name], Normal) for name in self.names], dtype=bool)

    def _symmetries(self, unknown: list[str]) -> tuple[Array, Array, bool]:
        """How the residuals move with each linear parameter, the solver for those, and whether H0 is measured.

        It is, unless the `unknown` scales can make up for halving it.
        """
        usual = {name: prior.at(0.0) for name, prior in self.priors.items()} | {"omega_m": 0.3}
        usual |= {name: one.fiducial for name, one in SHARED.items() if name in usual}
        steps = np.eye(2 + len(self.linear))[..., None]
        values = usual | {name: usual[name] + step for name, step in zip(self.linear, steps[2:], strict=True)}
        values["H0"] = usual["H0"] / (1 + steps[1])
        if "M_B" in unknown:
            values["M_B"] = values["M_B"] - 5 * np.log10(1 + steps[1])
        if "r_d" in unknown:
            values["r_d"] = usual["r_d"] * (1 + steps[1])
        with np.errstate(all="ignore"):
            residuals = self.likelihood.residuals(MODELS["lcdm"].universe(self.likelihood.grid, values))
        change, directions = residuals[1] - residuals[0], residuals[2:] - residuals[0]
        return directions, np.linalg.pinv(directions), "H0" not in unknown or bool(change @ change > 1)

    def values(self, u: Array) -> dict[str, Value]:
        """Each parameter as a number or a column."""
        columns = dict(zip(self.names, u.T[..., None], strict=True))
        values = self._held | {name: self.priors[name].at(column) for name, column in columns.items()}
        if self._ruled:
            values["H0"], values["r_d"] = _ruler(*self._ruled, columns["H0"], columns["r_d"])
        return values

    def variables(self, values: Mapping[str, float]) -> Array:
        """Roughly, the point with these values; any parameter that they lack is at the middle of its prior."""
        steps = np.linspace(-3, 3, 601)
        u = {n: np.interp(values[n], self.priors[n].at(steps), steps) if n in values else 0.0 for n in self.names}
        if self._ruled and {"H0", "r_d"} <= values.keys():
            products, below = _products(*self._ruled)
            u |= {
                "H0": 0.0,
                "r_d": np.interp(np.interp(values["H0"] * values["r_d"], products, below), ndtr(steps), steps),
            }
        return np.array(list(u.values()))

    def universe(self, u: Array, curve: Array | None = None, changed: Values = FrozenDict()) -> Universe:
        values = self.values(u) | dict(changed) | ({} if curve is None else {"curve": curve})
        universe = self.hypothesis.universe(self.likelihood.grid, values)
        if len(universe.E) == len(u):
            return universe
        return replace(universe, E=np.broadcast_to(universe.E, (len(u), universe.E.shape[1])))

    def _solved(self, universe: Universe) -> tuple[Array, Array]:
        """The residuals with each linear parameter at its best value, and how far that is from its centre."""
        residuals = self.likelihood.residuals(universe)
        shifts = residuals @ -self._solver
        if self.linear:
            residuals += shifts @ self._directions
        if self._on_implied:
            residuals = np.hstack([residuals, *self._on_implied_rows(universe)])
        return residuals, shifts

    def _on_implied_rows(self, universe: Universe) -> Iterable[Array]:
        for name, (value, sigma) in self._on_implied.items():
            yield np.broadcast_to((self.hypothesis.derive(universe, name) - value) / sigma, (len(universe.E), 1))

    def residuals(self, u: Array, curve: Array | None = None) -> Array:
        """Of the data; those of normal priors are among `u`. NaN for an unphysical history."""
        with np.errstate(all="ignore"):
            return self._solved(self.universe(u, curve))[0]

    def misfit(self, residuals: Array) -> Array:
        """The chi^2 of the data; infinite for an unphysical history."""
        chi2 = self.likelihood.constant + np.einsum("ij,ij->i", residuals, residuals)
        return np.where(np.isnan(chi2), np.inf, chi2)

    def chi2(self, u: Array) -> Array:
        return batched(lambda rows: self.misfit(self.residuals(u[rows])), len(u))

    def prior_chi2(self, u: Array) -> Array:
        """That of the normal priors among the variables, which count as measurements."""
        return np.sum(u[..., self.measured] ** 2, axis=-1)

    def outcome(self, u: Array, curve: Array | None = None, noise: Array | None = None) -> dict[str, Array]:
        """Every parameter of each draw, derived ones too, and with them CHI2, with normal priors counted.

        Given the rest, a linear parameter is Gaussian: `noise` has a standard normal column for each.
        """
        with np.errstate(all="ignore"):
            universe = self.universe(u, curve)
            residuals, shifts = self._solved(universe)
            values = self._parameters(universe)
        if noise is not None:
            shifts = shifts + noise @ np.linalg.cholesky(self._solver.T @ self._solver).T
        values |= {name: values[name] + shift for name, shift in zip(self.linear, shifts.T, strict=True)}
        return values | {CHI2: self.misfit(residuals) + self.prior_chi2(u)}

    def parameters(self, u: Array, curve: Array | None = None) -> dict[str, Array]:
        """The same without chi^2, where no parameter is linear. The data are then not needed."""
        if not self.implied:
            return {name: np.broadcast_to(np.ravel(value), len(u)) for name, value in self.values(u).items()}
        with np.errstate(all="ignore"):
            return self._parameters(self.universe(u, curve))

    def _parameters(self, universe: Universe) -> dict[str, Array]:
        values = {name: self.hypothesis.derive(universe, name) for name in (*self.priors, *self.implied)}
        return {name: np.broadcast_to(np.ravel(value), len(universe.E)) for name, value in values.items()}

    def best_values(self, u: Array, curve: Array | None = None) -> dict[str, float]:
        """The parameters at one point, with the linear ones at their best."""
        values = self.outcome(u[None], curve) if self.linear else self.parameters(u[None], curve)
        return {name: float(value[0]) for name, value in values.items() if name != CHI2}

    def pulls(self, u: Array, curve: Array | None = None) -> tuple[list[Array], dict[str, tuple[Normal, float]]]:
        """At one point: the whitened residuals of each data set, and each normal prior with its own."""
        values, priors = self.best_values(u, curve), measurements(self.priors) | self._on_implied
        with np.errstate(all="ignore"):
            of_data = self.likelihood.pulls(self.universe(u[None], curve, {n: values[n] for n in self.linear}))
        return of_data, {name: (prior, (prior.value - values[name]) / prior.sigma) for name, prior in priors.items()}


@lru_cache(maxsize=8)
def _products(H0: Uniform, r_d: Uniform) -> tuple[Array, Array]:
    """Values of H0 r_d, and the share of the prior below each."""
    products = np.geomspace(H0.low * r_d.low, H0.high * r_d.high, 4001)
    low, high = _allowed(H0, r_d, np.sqrt(products[1:] * products[:-1]))
    below = np.append(0.0, np.cumsum(np.log(high / low) * np.diff(products)))
    return products, below / below[-1]


def _allowed(H0: Uniform, r_d: Uniform, product: Array) -> tuple[Array, Array]:
    return np.maximum(H0.low, product / r_d.high), np.minimum(H0.high, product / r_d.low)


def _ruler(H0: Uniform, r_d: Uniform, u_H0: Array, u_r_d: Array) -> tuple[Array, Array]:
    """Both scales, independent and uniform, drawn as their product and then as H0 given that.

    BAO measure the product, which is a thin curved ridge in the scales themselves and is one variable here.
    """
    products, below = _products(H0, r_d)
    product = np.interp(ndtr(u_r_d), below, products)
    low, high = _allowed(H0, r_d, product)
    drawn = low * (high / low) ** ndtr(u_H0)
    return drawn, product / drawn
