"""The linear growth of structure, below the horizon, for matter that has no pressure perturbation.

With ' = d/d ln a, in units where E^2 is the total density,

    m' = a S v / E        v' = 1.5 m / (a E)        m = a^3 delta_rho,  v = a^2 E Theta,

where S is rho + p of whatever clusters and Theta the velocity divergence that redshift-space distortions measure.
The contrast is delta = delta_rho / S, and f = Theta / delta. Neutrinos do not cluster.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ..frozen import Frozen
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .early import NEUTRINO, primordial_amplitude
from .grid import GROWTH_START, Grid
from .priors import Value, Values

SWEEPS = 5  # of Picard's iteration; a fixed number keeps the result smooth in the parameters
FAR_NODES = 10

# What clusters: conserved matter; dark matter with pressure, beside conserved dark energy; or dark matter
# that trades energy with dark energy.
Clusters = Literal["matter", "w_dm", "xi"]
PREMISES = {
    "matter": "that of cold, conserved matter, with dark energy smooth",
    "w_dm": "that of baryons and of dark matter with no pressure perturbation, with dark energy smooth",
    "xi": "that of baryons and of dark matter that falls freely, with dark energy smooth in its frame",
}


@dataclass(frozen=True, eq=False)
class Seeds(Frozen):
    """What growth needs beside the history. Each number may be a column, with a row for each history."""

    clusters: Clusters
    omega_m: Value
    omega_nu: Value
    w_de: Value
    gamma: Value | None  # with it, f = Omega_m(z)^gamma in place of the equations
    sigma8: Value | None  # the amplitude today; or else
    primordial: Value | None  # that at the start; with neither, only f is known

    @property
    def premise(self) -> str:
        return PREMISES[self.clusters] if self.gamma is None else "f = Omega_m(z)^gamma"


def seeds_of(values: Values, clusters: Clusters, early: bool) -> Seeds:
    """With ln_A_s among the parameters, the amplitude is the CMB's, times any growth_ratio."""
    h, gamma, primordial = values["H0"] / 100, values.get("gamma", 0.0), None
    if "ln_A_s" in values:
        amplitude = primordial_amplitude(h, *(values[name] for name in ("ombh2", "ombch2", "n_s", "omega_k", "ln_A_s")))
        primordial = values.get("growth_ratio", 1.0) * amplitude
    omega_nu, sigma8 = NEUTRINO / h**2 if early else 0.0, values.get("sigma8") if primordial is None else None
    index = gamma if np.any(gamma) else None
    return Seeds(clusters, values["omega_m"], omega_nu, values.get("w_de", -1.0), index, sigma8, primordial)


class Grown(NamedTuple):
    """At the nodes of a basis. Where the amplitude is not known, `fsigma8` and `sigma8` are in arbitrary units."""

    f: Array
    fsigma8: Array
    sigma8: Array  # today


@dataclass(frozen=True)
class Path:
    """A basis from today, and some more nodes on to where growth starts."""

    late: Basis

    @cached_property
    def far(self) -> Basis:
        return Basis((self.late.edges[-1], GROWTH_START), FAR_NODES)

    @cached_property
    def x(self) -> Array:
        return np.append(self.late.nodes, self.far.nodes)

    @cached_property
    def _since_start(self) -> Array:
        """From values to their integral over ln a, from the start to each node."""
        whole = np.append(self.late.weights, self.far.weights)
        return whole[:, None] - Grid(self.late, self.far).integrate(np.eye(len(self.x)))

    @cached_property
    def _relaxations(self) -> list[tuple[Array, Array]]:
        """For y' = rate (source - y), at the rates 1 and 1.5: what is left of y's start, and the source's matrix."""
        lags = self.x - self.x[:, None]
        return [(np.exp(r * (self.x - GROWTH_START)), r * np.exp(r * lags) * self._since_start) for r in (1, 1.5)]

    @cached_property
    def _slope(self) -> Array:
        return block_diag(
            *(basis.evaluate(np.eye(len(basis.nodes)), basis.nodes, 1) for basis in (self.late, self.far))
        )

    @cached_property
    def _today(self) -> Array:
        return self.late.matrix(np.zeros(1)).T

    def _clustering(self, density: Array, seeds: Seeds) -> Value:
        """a^3 S."""
        if seeds.clusters == "matter":
            return seeds.omega_m - seeds.omega_nu
        comoving = density * np.exp(-3 * self.x)
        pressure = comoving @ self._slope / 3
        if seeds.clusters == "xi":  # dark energy has all the pressure
            return comoving - pressure / seeds.w_de - seeds.omega_nu
        omega_de = comoving[:, : len(self.late.nodes)] @ self._today - seeds.omega_m
        return comoving + pressure - (1 + seeds.w_de) * omega_de * np.exp(3 * seeds.w_de * self.x) - seeds.omega_nu

    def grow(self, E: Array, uniform: Value, seeds: Seeds) -> Grown:
        """From E at `x`, and the part of E^2 that is curvature and radiation. It starts in the growing mode."""
        late, a = slice(len(self.late.nodes)), np.exp(-self.x)
        if seeds.gamma is not None:
            f = (seeds.omega_m / (a**3 * E**2)) ** seeds.gamma
            delta = np.exp(f @ self._since_start[:, late] - GROWTH_START)
            theta = f[:, late] * delta
        else:
            # m and v are scaled to be 1 in a universe of matter alone, which leaves the iteration little to do.
            clustering = np.atleast_2d(self._clustering(E if seeds.clusters == "matter" else E**2 - uniform, seeds))
            share, beta = clustering / clustering[:, -1:], np.sqrt(clustering[:, -1:]) * a**-1.5 / E
            (m_left, to_m), (v_left, to_v) = self._relaxations
            v_start, drive, m = beta[:, -1:] ** 0.2 * v_left, share * beta, beta**0.4
            for _ in range(SWEEPS):
                v = v_start + (beta * m) @ to_v
                m = m_left + (drive * v) @ to_m
            delta, theta = (a * m / share)[:, late], (a * beta * v)[:, late]
        today = delta @ self._today
        amplitude = (
            seeds.sigma8 / today if seeds.sigma8 is not None else 1 if seeds.primordial is None else seeds.primordial
        )
        return Grown(theta / delta, amplitude * theta, amplitude * today)


path_from = lru_cache(maxsize=16)(Path)
