"""BLAS threads. On small matrices one is the fastest, and it gives the same bits on any number of cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread(when: bool = True) -> Iterator[None]:
    """A context, or a decorator."""
    with _libraries().limit(limits=1 if when else None, user_api="blas"):
        yield
