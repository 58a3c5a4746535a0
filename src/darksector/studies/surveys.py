"""Surveys that have not been made yet."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.builtin import model
from ..cosmology.models import Model
from ..errors import InputError, choose, count
from ..limits import MAX_ROWS
from ..numerics.arrays import Array, numbers, vector
from ..numerics.covariance import covariance
from ..numerics.streams import stream
from ..probes.bao import BAO, bao_kinds, paired
from ..probes.base import DataSet
from ..probes.growth import Growth
from ..probes.hubble import Hubble
from ..probes.supernovae import Supernovae
from .mocks import Truth, noise_for, simulated

OfRedshift = ArrayLike | Callable[[Array], ArrayLike]


def _redshifts(z: Array, density: OfRedshift, size: int, rng: np.random.Generator) -> Array:
    """Draws from a density that is a function on the range of `z`, or a count for each bin between its values."""
    if len(z) < 2 or np.any(np.diff(z) <= 0):
        raise InputError("With size=, z must be a rising list of bin edges, or a range (low, high).")
    if callable(density):
        z = np.linspace(z[0], z[-1], 2001)
        density = density((z[1:] + z[:-1]) / 2)
    counts = vector(np.diff(z) * density if np.ndim(density) == 0 else density, "density", len(z) - 1)
    if counts.min() < 0 or not counts.any():
        raise InputError("density must not be negative, nor zero everywhere.")
    return np.sort(np.interp(rng.random(size), np.cumsum([0, *counts]) / counts.sum(), z))


def survey(
    probe: str,
    z: ArrayLike,
    error: OfRedshift,
    *,
    size: int | None = None,
    density: OfRedshift = 1.0,
    modes: OfRedshift | None = None,
    kind: ArrayLike = "DM_over_rs",
    correlation: ArrayLike = 0.0,
    truth: str | Model = "lcdm",
    noise: bool = True,
    seed: int = 0,
    name: str | None = None,
) -> DataSet:
    """A mock "hubble", "sn", "bao" or "growth" survey at `z` or, given a `size`, drawn from a `density` on `z`.

    `error` is each row's own error, and each column of `modes` one that rows share; either may be a function
    of z. They are in magnitudes for supernovae, and fractions of the value otherwise.
    `correlation`, for all rows or for each, is that of the two BAO rows at one redshift.
    """
    choose(probe, ("hubble", "sn", "bao", "growth"), "probe")
    z, name = vector(z, "z"), name or f"mock {probe}"
    if size is not None:
        z = _redshifts(z, density, count(size, "size", 1, MAX_ROWS), stream(seed, "redshifts", name, z, size))
    plain: DataSet
    if probe == "sn":
        plain = Supernovae(z, 24 + 5 * np.log10(z.clip(1e-9)), 1.0, name=name).replacing(has_free_offset=False)
    elif probe == "growth":
        plain = Growth(z, np.full(len(z), 0.4), 1.0, name=name)
    elif probe == "hubble":
        plain = Hubble(z, 70 * (1 + z), 1.0, name=name)
    else:
        plain = BAO(z, z, "F_AP", 1.0, name=name).replacing(columns={"kind": bao_kinds(kind, len(z))})
    mean = Truth.of((plain,), model(truth)).means[0]

    def scaled(given: OfRedshift) -> Any:
        values = numbers(given(z) if callable(given) else given, "An error", "mag" if probe == "sn" else "")
        if values.ndim and len(values) != len(z):
            raise InputError(f"Errors need one row for each of the {len(z)} redshifts, not {len(values)}.")
        return values if probe == "sn" else (values.T * mean).T

    errors = covariance(len(z), scaled(error), None)
    if np.any(correlation):
        if probe != "bao":
            raise InputError("correlation is for pairs of BAO rows. For errors that many rows share, give modes.")
        errors = covariance(len(z), None, paired(z, np.sqrt(errors.variance), correlation))
    errors = covariance(len(z), None, errors, None if modes is None else scaled(modes))
    plain = plain.replacing(noise=errors)
    return plain.replacing(value=mean + noise * noise_for(plain, seed, "survey"), origin=simulated(plain))
