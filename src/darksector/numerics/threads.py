"""BLAS threads. On small matrices one is the fastest, and it gives the same bits on any number of cores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The setting belongs to the process, so the first thread in lowers it and the last one out restores it.
_lock, _limit, _holders = Lock(), ExitStack(), 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread(when: bool = True) -> Iterator[None]:
    """A context, or a decorator."""
    global _holders
    with _lock:
        if when and not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += when
    try:
        yield
    finally:
        with _lock:
            _holders -= when
            if not _holders:
                _limit.close()
