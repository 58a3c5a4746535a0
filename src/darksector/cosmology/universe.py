"""A batch of expansion histories with their parameters: all that a probe's prediction is made from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..numerics.arrays import Array
from . import early
from .background import C, transverse
from .curves import Curves
from .grid import REACH, Grid
from .growth import Clusters, Grown, Seeds, path_from, seeds_of
from .parameters import ASSUMED
from .priors import Prior, Priors, Value, Values

RADIATION_TODAY = float(early.radiation(np.zeros(1))[0])


def uniform_parts(values: Values, z: Value, radiation: Value) -> Value:
    """Curvature's and radiation's part of E^2. `radiation` is its density at `z` times h^2."""
    curvature = values["omega_k"] * (1 + z) ** 2 if np.any(values["omega_k"]) else 0.0
    return curvature + radiation * (100 / values["H0"]) ** 2 if np.any(radiation) else curvature


def closure(values: Values, early: bool) -> Value:
    """What curvature and radiation leave of today's critical density, for matter and dark energy."""
    return 1 - uniform_parts(values, 0.0, RADIATION_TODAY if early else 0.0)


def true_assumptions(values: Mapping[str, float], early: bool, priors: Priors) -> dict[str, float]:
    """All that a quantity may assume, in the universe with these values. Where it has none, `priors` are right."""
    true = {name: float(priors.get(name, usual).at(0.0)) for name, usual in ASSUMED.items()}
    dark = float(closure(values, early))
    true["omega_de"] = dark - values.get("omega_m", dark - true["omega_de"])
    return {"omega_m": dark - true["omega_de"], **true, **values}


@dataclass(frozen=True, eq=False)
class Universe:
    """`E` has a row for each history, at the nodes of `grid`; it is NaN where one is unphysical.

    Each of `values` is a number or a column. What follows from them is computed only when it is asked for.
    """

    grid: Grid
    E: Array
    values: Values
    clusters: Clusters = "matter"

    def __getitem__(self, name: str) -> Value:
        """A parameter, whether it was given or is derived."""
        return self.values[name] if name in self.values else getattr(self, name)

    @property
    def late_E(self) -> Array:
        return self.E[:, : len(self.grid.late.nodes)]

    @cached_property
    def _inverse_E(self) -> Array:
        return 1 / self.E

    @cached_property
    def ln_distance(self) -> Array:
        """ln(H0 D_M / c x) at the late nodes, with x = ln(1+z)."""
        x = self.grid.late.nodes
        ratio = transverse(self._inverse_E[:, : len(x)] @ self.grid.to_distance, self["omega_k"], x)
        return np.log(ratio, out=ratio)

    def matter_at(self, node: int) -> Array:
        """The baryons and cold dark matter, as omega today, that would give the expansion at one node."""
        z, h = self.grid.z[node], self["H0"] / 100
        density = self.E[:, node, None] ** 2 - uniform_parts(self.values, z, self.grid.radiation[node])
        return density * h**2 / (1 + z) ** 3 - early.NEUTRINO

    @cached_property
    def ombch2(self) -> Array:
        return self.matter_at(-1)

    @cached_property
    def _recombination(self) -> early.Recombination:
        return early.recombination(self["ombh2"], self.ombch2, self["omega_k"] * (self["H0"] / 100) ** 2)

    @property
    def r_d(self) -> Array:
        return self._recombination.r_d

    @property
    def theta_star(self) -> Array:
        """The angle of the sound horizon at last scattering, r_* / D_M(z_*)."""
        _, r_star, z_star = self._recombination
        distance = self._inverse_E @ self.grid.to_horizon + (z_star - self.grid.z[-1]) * self._inverse_E[:, -1:]
        return r_star * self["H0"] / C / transverse(distance, self["omega_k"])

    @property
    def omega_m(self) -> Value:
        """For a history that does not say: what there was at recombination."""
        return (self.ombch2 + early.NEUTRINO) * (100 / self["H0"]) ** 2

    @property
    def omega_de(self) -> Value:
        return closure(self.values, self.grid.early) - self["omega_m"]

    @property
    def omega_b(self) -> Value:
        return self["ombh2"] * (100 / self["H0"]) ** 2

    @property
    def seeds(self) -> Seeds:
        early_ones = ("ombch2",) if "ln_A_s" in self.values else ()
        return seeds_of(
            {name: self[name] for name in (*self.values, "omega_m", *early_ones)}, self.clusters, self.grid.early
        )

    @cached_property
    def growth(self) -> Grown:
        """At the late nodes."""
        path, (to_far, z, radiation) = path_from(self.grid.late), _on_to_growth(self.grid)
        E = np.hstack([self.late_E, np.exp(np.log(self.E[:, len(self.grid.late.nodes) :]) @ to_far)])
        return path.grow(E, 0.0 if self.clusters == "matter" else uniform_parts(self.values, z, radiation), self.seeds)

    @property
    def sigma8(self) -> Array:
        return self.growth.sigma8

    def curves(self, absolute: bool = True, too_rough: tuple[str, ...] = ()) -> Curves:
        """The histories over the late basis."""
        H0, omega_k = (np.broadcast_to(np.ravel(self[name]), len(self.E)) for name in ("H0", "omega_k"))
        curved, h = omega_k if omega_k.any() else None, H0 / 100 if self.grid.early else None
        known = self.grid.late.edges[-1] >= REACH and (self.grid.tail or "omega_m" in self.values)
        ln_E, seeds = np.log(self.late_E), self.seeds if known else None
        return Curves(self.grid.late, ln_E, H0 if absolute else None, "ln_E", too_rough, curved, h, seeds)


@lru_cache(maxsize=16)
def _on_to_growth(grid: Grid) -> tuple[Array, Array, Value]:
    """The interpolation from the tail to the far nodes of growth's path; and z and radiation all along that."""
    assert grid.tail
    path = path_from(grid.late)
    z = np.expm1(path.x)
    return grid.tail.matrix(path.far.nodes).T, z, early.radiation(z) if grid.early else 0.0


class Hypothesis(ABC):
    """What is free in a fit, and how a Universe follows from it."""

    name: str
    clusters: Clusters = "matter"

    @abstractmethod
    def declared(self, early: bool) -> dict[str, Prior]:
        """The priors of its own parameters, with or without the early universe."""

    @abstractmethod
    def universe(self, grid: Grid, values: Values) -> Universe:
        """A free function's values at the nodes come among `values`, as "curve"."""

    def ln_E(self, grid: Grid, values: Values) -> Array:
        return np.log(self.universe(grid, values).E)

    def implied(self, early: bool) -> list[str]:
        """The parameters that follow from the others."""
        return ["r_d", "ombch2", "omega_b", "omega_m"] if early else []

    def derive(self, universe: Universe, name: str) -> Value:
        return universe[name]
