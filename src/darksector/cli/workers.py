"""The executor that --workers or --scheduler asks for."""

import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from ..errors import InputError, count

MOST_ON_WINDOWS = 61  # ProcessPoolExecutor's own limit there


@contextmanager
def executor(workers: int | None, scheduler: str | None, default: int) -> Iterator[Executor | None]:
    if scheduler is not None:
        if workers is not None:
            raise InputError("Give --workers or --scheduler, not both.")
        with _dask(scheduler) as cluster:
            yield cluster
    elif count(default if workers is None else workers, "--workers", 1, 1024) == 1:
        yield None
    else:
        from .pool import process_pool

        size = workers or default
        if sys.platform == "win32":
            size = min(size, MOST_ON_WINDOWS)
        with process_pool(size) as pool:
            yield pool


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install darksector with its dask extra.") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from None
    with client:
        yield client.get_executor(pure=False)
