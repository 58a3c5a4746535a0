"""Containers that cannot be edited in place."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np

T = TypeVar("T")


class FrozenDict(dict[str, Any]):
    """Unlike a mapping proxy, it can be pickled and sent to a worker."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("This mapping is read-only. Work on a copy: dict(mapping).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return frozen, (dict(self),)


def frozen(value: T) -> T:
    """An array made read-only, or a read-only copy of a mapping with its values frozen. Anything else as it is."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, Mapping) and not isinstance(value, FrozenDict):
        return FrozenDict({name: frozen(item) for name, item in value.items()})  # type: ignore[return-value]
    return value


class Frozen:
    """Makes the arrays and mappings of a frozen dataclass read-only too."""

    def __post_init__(self) -> None:
        vars(self).update({name: frozen(value) for name, value in vars(self).items()})
