"""How the papers turn every probe into observations of one function of z: H, or the distance D_M."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from ...cosmology.background import C
from ...cosmology.parameters import ASSUMED, SCALES
from ...cosmology.priors import Normal, Priors
from ...errors import InputError
from ...inference.best_fit import LCDMFit
from ...inference.engine import Engine
from ...inference.job import Job
from ...numerics.arrays import Array, require
from ...numerics.covariance import Blocks, Covariance, Dense, Diagonal, Scaled, WithModes
from ...numerics.kernels import Points
from ...numerics.observations import Observations
from ...probes.bao import BAO
from ...probes.base import Data, DataSet
from ...probes.hubble import Hubble
from ...probes.supernovae import MAGNITUDES, Supernovae

Function = Callable[[Array], Array]
UNCALIBRATED = "A published recipe is in use. It is not calibrated: its bands may miss the truth too often."
LOOSE_M_B = 0.3  # mag: the error of M_B when it is not fixed, unless the user gives one
LOWEST_H = 15.0  # km/s/Mpc: a floor for mocks, since these recipes divide by H


class RecipeJob(Job):
    """Its H0 is the unit of E, and no prior."""

    fits_as_measured = False

    @property
    def stated(self) -> dict[str, Normal]:
        return {name: prior for name, prior in self.priors.items() if isinstance(prior, Normal)}

    @cached_property
    def lcdm(self) -> LCDMFit:
        return LCDMFit(self.likelihood, {name: self.priors[name] for name in ("M_B", "r_d") if name in self.priors})


def transverse_only(data: Data) -> Data:
    for one in data:
        if not isinstance(one, Hubble | Supernovae | BAO) or one.has_calibrators:
            raise InputError(f"The papers' recipes have no place for {one.name}. Use the default recipe.")
        if isinstance(one, BAO) and "DM_over_rs" not in one.kind:
            raise InputError(f"This recipe uses D_M / r_d alone, and {one.name} has none. Use the default recipe.")
    return tuple(one.select(one.kind == "DM_over_rs", why="D_M alone") if isinstance(one, BAO) else one for one in data)


class Converted(NamedTuple):
    """The data as observations of the function: H in km/s/Mpc for the variable E, or D_M in Mpc for D."""

    observations: Observations
    variable: Literal["E", "D"]
    noise: Blocks  # a block for each data set

    def pulls(self, fitted: Array) -> list[Array]:
        residuals = (self.observations.y - fitted)[:, None]
        return [block.whiten(part)[:, 0] for block, part in self.noise.split(residuals)]


@dataclass(frozen=True)
class Published(Engine):
    """Each setting is true as published, and false for its sound alternative. docs/recipes.md explains them."""

    fixed_M_B: bool = True
    diagonal_r_d: bool = True
    scale_by_observed: bool = True
    convert_observed: bool = True
    fixed_H0: bool = True

    M_B: ClassVar[float]
    others: ClassVar[Priors]

    def rows(self, data: Data) -> Data:
        return transverse_only(data)

    def assumes(self, data: Data) -> Priors:
        scales = {}
        for one in data:
            if isinstance(one, Supernovae) and not one.moduli:
                scales["M_B"] = Normal(self.M_B, 0.0 if self.fixed_M_B else LOOSE_M_B)
            if one.requires.sound_horizon:
                scales["r_d"] = Normal(149.3, 2.7)
        return {**scales, **self.others}

    def prepared(self, job: Job) -> RecipeJob:
        for name, prior in job.priors.items():
            if name not in (*SCALES, *ASSUMED) or not isinstance(prior, Normal):
                raise InputError(f"This recipe cannot take {name} = {prior}. Use the default recipe.")
        return RecipeJob(job.data, job.priors, job.seed, job.runner, job.mock)

    def acceptable(self, mock: Data) -> Data:
        return tuple(one.replacing(value=one.value.clip(LOWEST_H)) if isinstance(one, Hubble) else one for one in mock)

    def normalises_each_draw(self, data: Data) -> bool:
        """Whether H0 is each draw's own. It must be once the supernovae no longer fix the scale."""
        return not self.fixed_H0 or (not self.fixed_M_B and any(isinstance(one, Supernovae) for one in data))

    def normalisation(self, job: RecipeJob, converted: Converted, today: float) -> tuple[float, float]:
        """H0, and the function's unit: H0 or c / H0. `today` is the reconstructed H(0) or D_M'(0)."""
        if not today > 0:
            raise InputError("This recipe finds no positive H0 from these data. Add low redshifts, or use the default.")
        if "H0" in job.stated:
            today = job.stated["H0"].value if converted.variable == "E" else C / job.stated["H0"].value
        return float(today if converted.variable == "E" else C / today), float(today)

    def convert(self, job: RecipeJob) -> Converted:
        if len(np.unique(np.concatenate([one.z for one in job.data]))) < 3:
            raise InputError("A published recipe needs data at three redshifts at least. Use the default recipe.")
        alone = all(isinstance(one, Hubble) for one in job.data)
        parts = [(one.value, one.noise, 0) if alone else self._as_distance(one, job) for one in job.data]
        values, blocks, orders = zip(*parts, strict=True)
        points = Points(np.concatenate([one.z for one in job.data]), np.repeat(orders, list(map(len, job.data))))
        noise = Blocks(blocks)
        return Converted(Observations(points, np.concatenate(values), noise), "E" if alone else "D", noise)

    def _as_distance(self, data: DataSet, job: RecipeJob) -> tuple[Array, Covariance, int]:
        """Values in Mpc, their covariance, and which derivative of D_M they are."""
        if isinstance(data, Hubble):
            return self._chronometers(data, job)
        if isinstance(data, BAO):
            r_d, error = job.stated["r_d"]
            noise: Covariance = Scaled(data.noise, np.full(len(data), r_d))
            if self.diagonal_r_d:
                shared = np.diag(error * (data.value if self.scale_by_observed else _smooth(data, job)))
            else:
                shared = error * _smooth(data, job)[:, None]
            return r_d * data.value, WithModes(noise, shared), 0

        M_B, error = job.stated.get("M_B", Normal(0.0, 0.0 if self.fixed_M_B else LOOSE_M_B))
        if self.fixed_M_B and error:
            raise InputError("This recipe fixes M_B. To give it an error, set fixed_M_B to false.")

        def distance(magnitude: Array) -> Array:
            return np.exp((magnitude - M_B - 25) / MAGNITUDES) / (1 + data.z)

        value, noise = self._propagate(data, job, distance, lambda magnitude: distance(magnitude) / MAGNITUDES)
        if error:
            noise = WithModes(noise, error / MAGNITUDES * distance(_smooth(data, job))[:, None])
        return value, noise, 0

    def _chronometers(self, data: Hubble, job: RecipeJob) -> tuple[Array, Covariance, int]:
        require(data.value > 0, data.value, "H, for a recipe that divides by it,", "must be positive")
        return *self._propagate(data, job, lambda H: C / H, lambda H: -C / H**2), 1

    def _propagate(
        self, data: DataSet, job: RecipeJob, function: Function, slope: Function
    ) -> tuple[Array, Covariance]:
        """A function of the measurements, with linearly propagated errors."""
        smooth = data.value if self.convert_observed and self.scale_by_observed else _smooth(data, job)
        linear = function(smooth) + slope(smooth) * (data.value - smooth)
        scale = slope(data.value if self.scale_by_observed else smooth)
        return function(data.value) if self.convert_observed else linear, Scaled(data.noise, scale)


def _smooth(data: DataSet, job: RecipeJob) -> Array:
    """The data without their noise, as LCDM fits them."""
    smooth = data.predict(job.lcdm.universe(job.lcdm.best))[0]
    if isinstance(data, Supernovae) and data.moduli:
        smooth += np.average(data.value - smooth, weights=1 / data.noise.variance)
    return smooth


@dataclass(frozen=True)
class DmEos(Published):
    """arXiv:2505.09470. Chronometers are observations of the derivative of D_M."""

    M_B = -19.42
    others: ClassVar[Priors] = {"omega_de": Normal(0.685), "omega_b": Normal(0.04)}


@dataclass(frozen=True)
class Interaction(Published):
    """arXiv:2505.04336. Chronometers are summed into distances, and H0 is given."""

    diagonal_trapezoid: bool = True

    M_B = -19.253
    others: ClassVar[Priors] = {"omega_de": Normal(0.6847, 0.0073), "omega_b": Normal(0.0)}

    def assumes(self, data: Data) -> Priors:
        given = {} if all(isinstance(one, Hubble) for one in data) else {"H0": Normal(73.04, 1.04)}
        return {**super().assumes(data), **given}

    def _chronometers(self, data: Hubble, job: RecipeJob) -> tuple[Array, Covariance, int]:
        """The cumulative trapezoid sum of c / H, from (0, H0)."""
        from scipy.integrate import cumulative_trapezoid

        D_H, noise, _ = super()._chronometers(data, job)
        require(data.z > 0, data.z, "z, for a recipe that sums from z = 0,", "must be positive")
        order = np.argsort(data.z, kind="stable")
        ends = np.eye(len(data) + 1)[[0, *(order + 1)]]
        weights = cumulative_trapezoid(ends, np.append(0.0, data.z[order]), axis=0)[np.argsort(order)]
        H0, error = job.stated["H0"]
        value, start = weights @ np.append(C / H0, D_H), weights[:, 0] * C * error / H0**2
        cov = weights[:, 1:] @ noise.matrix() @ weights[:, 1:].T + np.outer(start, start)
        noise = Diagonal(np.sqrt(np.diag(cov)), len(data)) if self.diagonal_trapezoid else Dense(cov, len(data))
        return value, noise, 0
