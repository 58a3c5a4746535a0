"""The quantities and redshifts that a study is about."""

from collections.abc import Sequence

import numpy as np

from ..cosmology.builtin import varied_universes
from ..cosmology.quantities import QUANTITIES, Quantity, QuantityLike, quantity
from ..errors import InputError
from ..numerics.arrays import Array
from ..numerics.streams import code_of, digest


def quantities_of(given: QuantityLike | Sequence[QuantityLike]) -> list[Quantity]:
    wanted = [quantity(one) for one in ([given] if isinstance(given, str) or callable(given) else given)]
    if not wanted or len({one.name for one in wanted}) < len(wanted):
        raise InputError("Give at least one quantity, and each once. Functions need different names.")
    return wanted


def identity(quantities: Sequence[Quantity], z: Array) -> str:
    """A key for checkpoints. A user's function is known by its code, and by what it gives at `z` in many universes."""
    own = [one for one in quantities if one is not QUANTITIES.get(one.name)]
    universes = varied_universes({})
    assumed = {name: universes[name] for name in ("omega_m", "omega_de")} | {"omega_b": 0.05, "w_de": -0.9}
    with np.errstate(all="ignore"):
        samples = [one(universes.curves().background(z), assumed) for one in own]
    return digest(z, *(one.name for one in quantities), *(code_of(one.function) for one in own), *samples)
