"""The saved posterior: a NumPy .npz archive of plain arrays and one JSON document. Nothing is pickled.

docs/output.md describes the format. A change to the fields of any `saved` class changes it: raise VERSION, and
see that older documents still open, through a new field's default or through RENAMED.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..cosmology.curves import Curves
from ..cosmology.growth import Seeds
from ..cosmology.priors import Normal, Uniform
from ..errors import InputError
from ..files import atomic
from ..limits import MAX_SAVED_BYTES
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis

T = TypeVar("T")

FORMAT, VERSION = "darksector posterior", 3
RECORDS: dict[str, Any] = {record.__name__: record for record in (Curves, Seeds, Basis, Normal, Uniform)}
RENAMED = {"Assumption": "Normal"}  # since version 1


def saved(record: type[T]) -> type[T]:
    """Let a dataclass or named tuple be part of a saved file, under its own name."""
    RECORDS[record.__name__] = record
    return record


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if type(value) in RECORDS.values():
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {"record": type(value).__name__, "fields": {n: _encode(getattr(value, n), arrays) for n in names}}
    if isinstance(value, Mapping):
        return {"mapping": {name: _encode(item, arrays) for name, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Mapping[str, Array]) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case {"record": name, "fields": items}:
            return RECORDS[RENAMED.get(name, name)](**_decode({"mapping": items}, arrays))
        case {"mapping": items}:
            return {name: _decode(item, arrays) for name, item in items.items()}
        case list():
            return tuple(_decode(item, arrays) for item in value)
    return value


def packed(posterior: object) -> dict[str, Any]:
    """The members of the archive."""
    arrays: dict[str, Any] = {}
    document = json.dumps({"format": FORMAT, "version": VERSION, "posterior": _encode(posterior, arrays)})
    return {"document": np.array(document), **arrays}


def unpacked(archive: Mapping[str, Array]) -> Any:
    return _decode(json.loads(archive["document"].item())["posterior"], archive)


def save(posterior: object, path: Path) -> None:
    with atomic(path) as file:
        np.savez(file, **packed(posterior))


def load(path: Path, kind: type[T]) -> T:
    try:
        with zipfile.ZipFile(path) as members, np.load(path, allow_pickle=False) as archive:
            if sum(member.file_size for member in members.infolist()) > MAX_SAVED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_SAVED_BYTES:,} bytes.")
            document = json.loads(archive["document"].item())
            if document["format"] == FORMAT and document["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {document['version']}, and this darksector reads up to {VERSION}. "
                    "Upgrade darksector."
                )
            posterior = unpacked(archive)
            if isinstance(posterior, kind):
                return posterior
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        pass
    raise InputError(f"{path} is damaged, or is not a saved darksector posterior. Copy it again or repeat the run.")
