"""Surveys that have not been made yet."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data.sets import BAO, DataSet, Hubble, Supernovae, bao_kinds
from ..errors import InputError, choose, count
from ..limits import MAX_ROWS, MAX_SEED
from ..numerics.arrays import Array, numbers, vector
from ..numerics.covariance import covariance
from ..physics.models import Model, model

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
    truth: str | Model = "lcdm",
    noise: bool = True,
    seed: int = 0,
    name: str | None = None,
) -> DataSet:
    """A mock survey of `probe` ("hubble", "sn" or "bao") at `z` or, given a `size`, drawn from a `density` on `z`.

    `error` is each row's own error, and each column of `modes` one that rows share; either may be a function
    of z. They are in magnitudes for supernovae, and fractions of the value otherwise.
    """
    choose(probe, ("hubble", "sn", "bao"), "probe")
    rng, truth, z = np.random.default_rng(count(seed, "seed", 0, MAX_SEED)), model(truth), vector(z, "z")
    truth.check({})
    if size is not None:
        z = _redshifts(z, density, count(size, "size", 1, MAX_ROWS), rng)
    name = name or f"mock {probe}"
    plain: DataSet
    if probe == "sn":
        plain = Supernovae(z, 24 + 5 * np.log10(z.clip(1e-9)), 1.0, name=name).replacing(moduli=False)
    elif probe == "hubble":
        plain = Hubble(z, 70 * (1 + z), 1.0, name=name)
    else:
        plain = BAO(z, z, "F_AP", 1.0, name=name).replacing(columns={"kind": bao_kinds(kind, len(z))})
    mean = plain.expected(truth)

    def scaled(given: OfRedshift) -> Any:
        values = numbers(given(z) if callable(given) else given, "An error")
        if values.ndim and len(values) != len(z):
            raise InputError(f"Errors need one row for each of the {len(z)} redshifts, not {len(values)}.")
        return values if probe == "sn" else (values.T * mean).T

    errors = covariance(len(z), scaled(error), None, None if modes is None else scaled(modes))
    return plain.replacing(value=mean + noise * errors.draw(rng), noise=errors)
