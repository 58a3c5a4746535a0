"""The array type, and the checks that turn a user's input into one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..limits import MAX_ROWS

Array = NDArray[Any]


def numbers(values: ArrayLike, what: str) -> Array:
    """View `values` as floats; masked entries become NaN."""
    try:
        if np.ma.isMaskedArray(values):
            return np.asarray(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must hold numbers only, in rows of equal length.") from None


def vector(values: ArrayLike, what: str, length: int | None = None) -> Array:
    """A read-only copy of `values`: finite floats in one dimension, `length` of them if given."""
    array = np.atleast_1d(numbers(values, what))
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


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
