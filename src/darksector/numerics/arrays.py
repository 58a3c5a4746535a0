"""The array type, and the checks that turn a user's input into one."""

from collections.abc import Callable
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..frozen import frozen
from ..limits import MAX_ROWS

Array = NDArray[Any]


def numbers(values: Any, what: str, unit: str = "", power: int = 1) -> Array:
    """View `values` as floats in a `power` of `unit`, converting from any Astropy unit that they carry.

    Masked entries become NaN.
    """
    if isinstance(values, list | tuple) and any(hasattr(kind, "unit") for kind in set(map(type, values))):
        values = [numbers(value, what, unit, power) for value in values]
    try:
        plain = np.asarray(getattr(values, "unmasked", values), dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must hold numbers only, in rows of equal length.") from None
    if isinstance(mask := getattr(values, "mask", None), np.ndarray | np.bool_) and mask.any():
        plain = np.where(mask, np.nan, plain)
    carried = getattr(values, "unit", None)
    return plain if carried is None else converted(plain, carried, unit, what, power)


def unit_of(values: Any) -> str:
    return str(getattr(values, "unit", None) or "")


def converted(values: Array, carried: Any, unit: str, what: str, power: int = 1) -> Array:
    """From the Astropy unit that they `carried`. A magnitude in any system is a magnitude."""
    from astropy.units import Unit

    try:
        return np.asarray(getattr(carried, "function_unit", carried).to(Unit(unit) ** power, values))
    except (TypeError, ValueError):
        wanted = f"cannot be converted to {unit}" if unit else "it must be a pure number"
        raise InputError(f"{what} is in {carried}, {'which ' if unit else 'but '}{wanted}.") from None


def vector(values: ArrayLike, what: str, length: int | None = None, unit: str = "") -> Array:
    """A read-only copy of `values`: finite floats in one dimension, `length` of them if given."""
    array = np.atleast_1d(numbers(values, what, unit))
    if array.ndim != 1 or array.size == 0:
        raise InputError(f"{what} must be a non-empty list of numbers; its shape is {array.shape}.")
    if array.size > MAX_ROWS:
        raise InputError(f"{what} has {array.size:,} rows; the limit is {MAX_ROWS:,}.")
    if length is not None and array.size != length:
        raise InputError(f"{what} has {array.size} values where {length} are needed, one for each row.")
    require(np.isfinite(array), array, what, "must be finite")
    return frozen(array.copy())


class RowError(InputError):
    """A bad value in a known row, which a file reader can turn into a line number."""

    def __init__(self, problem: str, row: int) -> None:
        super().__init__(problem, row)
        self.problem, self.row = problem, row

    def __str__(self) -> str:
        return f"Row {self.row + 1}: {self.problem}"


def require(good: Array, values: Array, what: str, rule: str) -> None:
    """Raise for the first row that is not `good`."""
    if not good.all():
        row = int(np.argmin(good))
        raise RowError(f"{what} {rule}, but is {values[row]:g}. Correct or remove it.", row)


def batched(function: Callable[[slice], Array], rows: int, size: int = 600) -> Array:
    """`function` of consecutive slices, joined. Its temporary arrays then stay in the processor's cache."""
    first = function(slice(0, size))
    if rows <= size:
        return first
    result = np.empty((rows, *first.shape[1:]))
    result[:size] = first
    for start in range(size, rows, size):
        result[start : start + size] = function(slice(start, start + size))
    return result


def times_matrix_of_label(matrices: Array, labels: Array, vectors: Array) -> Array:
    """Each vector times the matrix that its label names. It is quickest if equal labels come together."""
    result = np.empty((len(vectors), matrices.shape[1]))
    changes = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    for start, stop in pairwise([0, *changes.tolist(), len(labels)]):
        np.matmul(vectors[start:stop], matrices[labels[start]].T, out=result[start:stop])
    return result


def monomials(x: Array, degree: int) -> Array:
    """Every product of up to `degree` coordinates, (terms, points), in the order of combinations_with_replacement."""
    coordinates = np.ascontiguousarray(x.T)
    terms = np.empty((comb(len(coordinates) + degree, degree), len(x)))
    terms[0] = 1
    starts = [0] * len(coordinates)  # where the terms of the last degree that may follow each coordinate begin
    end = 1
    for _ in range(degree):
        previous_end = end
        for index, coordinate in enumerate(coordinates):
            lower = terms[starts[index] : previous_end]
            np.multiply(coordinate, lower, out=terms[end : end + len(lower)])
            starts[index] = end
            end += len(lower)
    return terms
