"""The quantities and redshifts that a study is about."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike

from ..data.sets import Data
from ..errors import InputError
from ..likelihood.joint import highest_redshift
from ..numerics.arrays import Array
from ..physics.assumptions import DEFAULTS
from ..physics.background import redshift_grid
from ..physics.models import model
from ..physics.quantities import Quantity, QuantityLike, quantity


def quantities_of(given: QuantityLike | Sequence[QuantityLike]) -> list[Quantity]:
    wanted = [quantity(one) for one in ([given] if isinstance(given, str) or callable(given) else given)]
    if not wanted or len({one.name for one in wanted}) < len(wanted):
        raise InputError("Give at least one quantity, and each once. Functions need different names.")
    return wanted


def redshifts_of(data: Data, given: ArrayLike | None, default: Sequence[float]) -> Array:
    """The redshifts given, or those of the default ones that the data reach."""
    return redshift_grid([z for z in default if z <= highest_redshift(data)] if given is None else given)


def identity(quantities: Sequence[Quantity], *arrays: Array) -> str:
    """A key for checkpoints. A function is known by what it gives in a test universe, so editing it is noticed."""
    bg = model("cpl", w0=-0.8, wa=-0.5).background(np.array([0.3, 1.1]))
    samples = [one(bg, {name: a.value for name, a in DEFAULTS.items()}) for one in quantities]
    return sha256(b"".join(array.astype(np.float32).tobytes() for array in (*samples, *arrays))).hexdigest()
