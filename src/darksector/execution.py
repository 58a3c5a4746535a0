"""Where long work runs, how it reports progress, and how it resumes."""

import os
import pickle
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from .errors import InputError
from .files import atomic
from .numerics.arrays import Array
from .numerics.streams import digest
from .numerics.threads import one_thread

T = TypeVar("T")
Arrays = dict[str, Array]


@one_thread()
def _run(task: Callable[[T], Arrays], item: T) -> Arrays:
    return task(item)


def _run_shipped(task: bytes, item: bytes) -> Arrays:
    return _run(pickle.loads(task), pickle.loads(item))


@dataclass(frozen=True)
class Runner:
    """Runs mocks, scans and ensemble members. No result depends on any of this.

    Parameters
    ----------
    executor : concurrent.futures.Executor, optional
        With none, work runs in this process.
    checkpoint : path, optional
        A folder that keeps finished pieces, so that the same call resumes where it stopped.
    progress : callable, optional
        It is called with (what, done, total).

    Examples
    --------
    >>> coverage = ds.calibrate("cc", mocks=4, runner=ds.Runner(progress=print))
    """

    executor: Executor | None = None
    checkpoint: str | PathLike[str] | None = None
    progress: Callable[[str, float, float], None] | None = None

    def __post_init__(self) -> None:
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(f"A runner needs a concurrent.futures executor, not {type(self.executor).__name__}.")

    @classmethod
    def of(cls, runner: "Runner | Executor | None") -> "Runner":
        return runner if isinstance(runner, Runner) else cls(runner)

    def report(self, what: str, done: float, total: float) -> None:
        if self.progress:
            self.progress(what, done, total)

    def map(self, task: Callable[[T], Arrays], items: Sequence[T], what: str, key: Callable[[], str]) -> list[Arrays]:
        """`task` of each item. `key()` and an item's repr must hold all that its result depends on."""
        results: dict[int, Arrays] = {}
        paths = []
        if self.checkpoint is not None:
            prefix = digest(_package(), what, key())
            paths = [Path(self.checkpoint, f"{digest(prefix, item)[:32]}.npz") for item in items]
            results = {index: kept for index, path in enumerate(paths) if (kept := _read(path))}
        self.report(what, len(results), len(items))
        for index, result in self._finished(task, {i: item for i, item in enumerate(items) if i not in results}):
            results[index] = result
            if paths:
                with atomic(paths[index]) as file:
                    np.savez(file, allow_pickle=False, **result)
            self.report(what, len(results), len(items))
        return [results[index] for index in range(len(items))]

    def _finished(self, task: Callable[[T], Arrays], items: dict[int, T]) -> Iterator[tuple[int, Arrays]]:
        if self.executor is None:
            yield from ((index, _run(task, item)) for index, item in items.items())
            return
        import cloudpickle

        shipped = cloudpickle.dumps(task)  # once for all items, and with any lambda of the user's in it
        with one_thread():  # held throughout, since an executor's threads share this setting
            futures = {}
            try:
                for index, item in items.items():
                    futures[self.executor.submit(_run_shipped, shipped, cloudpickle.dumps(item))] = index
                yield from ((futures[future], future.result()) for future in as_completed(futures))
            except BrokenExecutor:
                futures.clear()  # the executor fails them itself, and a cancelled one would trip it up
                resume = "; the same call then resumes" if self.checkpoint else ""
                raise InputError(f"A worker died, perhaps for lack of memory. Use fewer workers{resume}.") from None
            finally:
                for future in futures:
                    future.cancel()


@cache
def _package() -> str:
    """A hash of this package's code, since any change to it may change a result."""
    paths = sorted(path for pattern in ("*.py", "*.json") for path in Path(__file__).parent.rglob(pattern))
    return digest(np.__version__, *(path.read_bytes() for path in paths))


def _read(path: Path) -> Arrays:
    """A finished piece; nothing if it is absent or damaged, so that it is computed again."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}  # read whole, to check their sums
        return {name.removesuffix(".npy"): np.load(BytesIO(member)) for name, member in members.items()}
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return {}


def batches(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def joined(results: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
