"""The building blocks of the saved format. A codec writes a value as JSON, and reads it back.

Arrays do not go into the JSON. Each is kept beside it under a name, and the JSON holds that name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..numerics.arrays import Array


class Codec(ABC):
    """None is written as null, wherever it stands."""

    def write(self, value: Any, arrays: dict[str, Array]) -> Any:
        """The JSON for a value. Its arrays are added to `arrays`."""
        return None if value is None else self._write(value, arrays)

    def read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        return None if written is None else self._read(written, arrays)

    @abstractmethod
    def _write(self, value: Any, arrays: dict[str, Array]) -> Any: ...

    @abstractmethod
    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any: ...


class Plain(Codec):
    """A number, a text, a truth value or an array, or a tuple of those."""

    def _write(self, value: Any, arrays: dict[str, Array]) -> Any:
        if isinstance(value, np.ndarray):
            name = f"array{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        if isinstance(value, tuple | list):
            return [self.write(item, arrays) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        if isinstance(written, dict):
            return arrays[written["array"]]
        if isinstance(written, list):
            return tuple(self.read(item, arrays) for item in written)
        return written


class TupleOf(Codec):
    def __init__(self, item: Codec) -> None:
        self._item = item

    def _write(self, value: Any, arrays: dict[str, Array]) -> Any:
        return [self._item.write(item, arrays) for item in value]

    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        return tuple(self._item.read(item, arrays) for item in written)


class MappingOf(Codec):
    def __init__(self, item: Codec) -> None:
        self._item = item

    def _write(self, value: Any, arrays: dict[str, Array]) -> Any:
        return {name: self._item.write(item, arrays) for name, item in value.items()}

    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        return {name: self._item.read(item, arrays) for name, item in written.items()}


class Record(Codec):
    """An object with the given `fields`, each under its name in the file.

    A field is a codec or, if the class has another name for it, a pair of that name and the codec.
    """

    def __init__(self, cls: Callable[..., Any], /, **fields: Codec | tuple[str, Codec]) -> None:
        self.cls = cls
        self.fields = {key: field if isinstance(field, tuple) else (key, field) for key, field in fields.items()}

    def _write(self, value: Any, arrays: dict[str, Array]) -> Any:
        written = {}
        for key, (attribute, codec) in self.fields.items():
            written[key] = codec.write(getattr(value, attribute), arrays)
        return written

    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        attributes = {}
        for key, (attribute, codec) in self.fields.items():
            attributes[attribute] = codec.read(written[key], arrays)
        return self.cls(**attributes)


class OneOf(Codec):
    """Any of several records. The file says which, under the key "type"."""

    def __init__(self, **records: Record) -> None:
        self._records = records
        self._types = {record.cls: name for name, record in records.items()}

    def _write(self, value: Any, arrays: dict[str, Array]) -> Any:
        name = self._types[type(value)]
        return {"type": name, **self._records[name].write(value, arrays)}

    def _read(self, written: Any, arrays: Mapping[str, Array]) -> Any:
        return self._records[written["type"]].read(written, arrays)
