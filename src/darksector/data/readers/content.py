"""The bytes and the text of a file."""

import lzma
import zlib
from pathlib import Path

from astropy.utils.data import get_readable_fileobj
from bs4 import UnicodeDammit

from ...errors import InputError


def content(path: Path, limit: int) -> bytes:
    """The file, decompressed if need be."""
    try:
        with path.open("rb") as raw, get_readable_fileobj(raw, encoding="binary") as file:
            large = path.stat().st_size > limit
            found: bytes = b"" if large else file.read(limit + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is damaged or cut off'}."
        ) from None
    if large or len(found) > limit:
        raise InputError(
            f"{path} is past the limit of {limit:,} bytes for such a file. Check that it is the right one."
        )
    if not found.strip():
        raise InputError(f"{path} is empty.")
    return found


def text(found: bytes) -> str:
    """By its byte-order mark, or as UTF-8, or else as Windows-1252."""
    return UnicodeDammit(found, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
