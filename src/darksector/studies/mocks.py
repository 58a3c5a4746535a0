"""Mock data, drawn in the space of the measurement."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..cosmology.builtin import model
from ..cosmology.hypothesis import Hypothesis
from ..cosmology.models import Model
from ..cosmology.parameters import COSMOLOGY, PARAMETERS, PRIMORDIAL
from ..cosmology.priors import Priors, Value, Values
from ..cosmology.quantities import true_assumptions
from ..cosmology.universe import Universe
from ..data.loading import Sources, gather
from ..errors import InputError
from ..inference.job import Job
from ..inference.parameters import AvailableParameters
from ..numerics.arrays import Array
from ..numerics.streams import stream
from ..probes.base import Data, DataSet, Origin, requirements


class Truth(NamedTuple):
    """What mocks are drawn from: each data set without noise, and the true value of each parameter by its key."""

    universe: Universe
    means: list[Array]
    values: Mapping[str, float]

    @classmethod
    def of(cls, data: Data, truth: Model) -> "Truth":
        """A model at its fixed and default values."""
        truth.check({})
        found = cls.at(data, truth, _usual_values(data, truth) | truth.fiducial())
        for one, mean in zip(data, found.means, strict=True):
            if not np.isfinite(mean).all():
                raise InputError(f"Model {truth} is unphysical at the redshifts of {one.name}. Change its parameters.")
        return found

    @classmethod
    def at(cls, data: Data, truth: Model, values: Values) -> "Truth":
        arranged = tuple(one.given(truth.fixed) for one in data)
        return cls.within(arranged, truth, truth.truth(values, requirements(data)))

    @classmethod
    def within(cls, data: Data, hypothesis: Hypothesis, universe: Universe) -> "Truth":
        available = AvailableParameters.of(data, hypothesis)
        # An effect in a probe that the universe leaves out is truly 0. The equations of growth have no true index.
        left_out = [key for key, one in available.independent.items() if one.optional and one.owner != COSMOLOGY]
        with np.errstate(all="ignore"):
            means = [one.predict(universe)[0] for one in data]
            derived = {key: one.formula(universe) for key, one in available.derivable.items() if one.formula}
        known = {**{key: universe[key] for key in left_out}, **derived, **universe.values}
        return cls(universe, means, {key: float(np.ravel(one)[0]) for key, one in known.items() if np.size(one) == 1})

    def assumptions(self, priors: Priors) -> dict[str, float]:
        return true_assumptions(self.values, self.universe.grid.has_radiation, priors)


def _usual_values(data: Data, truth: Model) -> dict[str, Value]:
    """A built-in parameter has its fiducial value, and one of a user's probe is at the middle of its prior."""
    independent = AvailableParameters.of(data, truth).independent
    keys = [key for key, parameter in independent.items() if key in PARAMETERS and not parameter.optional]
    if requirements(data).cmb:
        keys += PRIMORDIAL
    values: dict[str, Value] = {key: PARAMETERS[key].fiducial for key in keys}
    for one in data:
        for parameter in one.parameters:
            prior = one.stated_priors.get(parameter.key, parameter.prior)
            if prior and parameter.key not in PARAMETERS:
                values[parameter.key] = prior.at(0.0)
    return values


def in_lcdm(job: Job, rng: np.random.Generator) -> Truth:
    """The null hypothesis: LCDM, with parameters drawn from its fit to the data."""
    return Truth.within(job.data, job.lcdm.whitened.hypothesis, job.lcdm.universe(job.lcdm.draw(rng)))


def noise_for(data: DataSet, seed: int, purpose: str) -> Array:
    """Noise that the same set always gets from this seed, and that is independent of any other set's."""
    return data.noise.draw(stream(seed, purpose, data.name, data.z, data.noise.variance, *data.columns.values()))


def simulated(data: DataSet) -> Origin:
    """A mock keeps the credit for the errors that it borrows, and shares no object with anything."""
    return data.origin._replace(objects=(), simulated=True)


def mock(data: Sources, truth: str | Model = "lcdm", seed: int = 0, *, noise: bool = True) -> Data:
    """Data with the same redshifts and covariances, in a universe that follows `truth`.

    Parameters
    ----------
    data : str, path, data set, or a list of those
    truth : str or Model
        Its parameters take their fixed values, or else LCDM's.
    seed : int
    noise : bool
        If False, each value is the truth's own.

    Returns
    -------
    tuple of data sets

    Examples
    --------
    >>> fake = ds.mock(["desi-dr2", "union3"], ds.model("cpl", w0=-0.75, wa=-0.86), seed=1)
    """
    sets = gather(data)
    means = Truth.of(sets, model(truth)).means
    mocks = []
    for one, mean in zip(sets, means, strict=True):
        value = mean + noise_for(one, seed, "copy") if noise else mean
        mocks.append(one.replacing(value=value, name=f"mock {one.name}", origin=simulated(one)))
    return tuple(mocks)
