"""Random numbers. Every stream comes from a seed and a purpose, and is independent of all others."""

from hashlib import sha256
from types import CodeType
from zlib import crc32

import numpy as np

from ..errors import count
from ..limits import MAX_SEED
from .arrays import Array


def digest(*parts: object) -> str:
    """A hash of texts and arrays that rounding in the last digits does not change."""
    hashed = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            with np.errstate(over="ignore"):
                part = (part.astype(np.float32) if part.dtype == float else part).tobytes()
        hashed.update(sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return hashed.hexdigest()


def code_of(function: object) -> str:
    """A hash of a function's own instructions and constants, which says nothing of what it calls."""
    code = getattr(function, "__code__", function)
    if not isinstance(code, CodeType):
        return ""
    return digest(code.co_code, code.co_names, *(code_of(one) or repr(one) for one in code.co_consts))


def stream(seed: int, purpose: str, *which: int | str | Array) -> np.random.Generator:
    """`which` tells apart the things that share a purpose, such as the mocks of a campaign."""
    words = [count(seed, "seed", 0, MAX_SEED), crc32(purpose.encode())]
    return np.random.default_rng([*words, int(digest(*which), 16)] if which else words)
