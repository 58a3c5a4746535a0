"""A parametric model's likelihood as a function of the unit cube, which its priors map to parameters."""

import numpy as np
from scipy.special import ndtri

from ..data.sets import Data
from ..errors import InputError
from ..numerics.arrays import Array
from ..physics.models import FIDUCIAL, Model
from .joint import NODES, Likelihood
from .scales import Scales

UNIFORM = {"H0": (40.0, 90.0), "r_d": (100.0, 200.0)}  # unless a prior is given; H0 as in arXiv:2505.09470


class Space:
    """The model's free parameters, then H0 and r_d. A free M_B is marginalised in closed form."""

    def __init__(self, model: Model, data: Data, scales: Scales) -> None:
        self.model, self.likelihood = (
            model,
            Likelihood(data, NODES // 2 if len(model.breaks) > 2 else NODES, model.breaks),
        )
        self._priors = dict(scales.priors) if scales.absolute else {}
        self._fixed = {name: value for name, (value, sigma) in self._priors.items() if not sigma}
        self.ranges: dict[str, tuple[float, float] | None] = dict(model.priors)  # None for a Gaussian
        for name in scales.involved:
            if name not in self._fixed and (name in self._priors or name in UNIFORM):
                self.ranges[name] = None if name in self._priors else UNIFORM[name]
        if not self.ranges:
            raise InputError(f"Model {model.name} has no free parameter here, so there is nothing to sample.")
        limits = [limit or (0.0, 1.0) for limit in self.ranges.values()]
        self._low, self._width = np.array([(low, high - low) for low, high in limits]).T
        self._gaussian = [(i, self._priors[name]) for i, (name, limit) in enumerate(self.ranges.items()) if not limit]
        model.check(self.columns(self.from_cube(np.full((1, len(self.ranges)), 0.5))))

    def from_cube(self, cube: Array) -> Array:
        points = self._low + self._width * cube
        for index, (value, sigma) in self._gaussian:
            points[..., index] = value + sigma * ndtri(cube[..., index])
        return points

    def columns(self, points: Array) -> dict[str, Array]:
        return dict(zip(self.ranges, points.T[..., None], strict=True))

    def arguments(self, points: Array) -> tuple[Array, Array | float, Array | float | None, Array | float]:
        """ln E, H0, M_B and r_d, as the likelihood takes them."""
        columns = self.columns(points)
        ln_E = self.model.ln_E(self.likelihood.basis, columns)
        if len(ln_E) < len(points):
            ln_E = np.repeat(ln_E, len(points), axis=0)
        known: dict[str, Array | float] = {**self._fixed, **columns}
        return ln_E, known["H0"], known.get("M_B"), known.get("r_d", FIDUCIAL["r_d"])

    def chi2(self, points: Array) -> Array:
        return self.likelihood.chi2(*self.arguments(points))
