"""Where long work runs, how it reports progress, and how it resumes."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np

from .files import atomic
from .numerics.arrays import Array
from .numerics.threads import one_thread
from .version import __version__

T = TypeVar("T")
Arrays = dict[str, Array]


def _run(task: Callable[[T], Arrays] | bytes, item: T) -> Arrays:
    function = pickle.loads(task) if isinstance(task, bytes) else task
    with one_thread():
        return function(item)


@dataclass(frozen=True)
class Runner:
    """Runs mocks, scans and ensemble members. No result depends on any of this.

    `executor` is any concurrent.futures executor; with none, work runs in this process.
    `checkpoint` is a folder that keeps finished pieces, so that the same call resumes where it stopped.
    `progress` is called with (what, done, total).
    """

    executor: Executor | None = None
    checkpoint: str | PathLike[str] | None = None
    progress: Callable[[str, float, float], None] | None = None

    def report(self, what: str, done: float, total: float) -> None:
        if self.progress:
            self.progress(what, done, total)

    def map(self, task: Callable[[T], Arrays], items: Sequence[T], what: str, key: Callable[[], str]) -> list[Arrays]:
        """`task` of each item. `key()` and an item's repr must hold all that its result depends on."""
        results: dict[int, Arrays] = {}
        paths = []
        if self.checkpoint is not None:
            prefix = f"{__version__} {what} {key()}"
            names = (sha256(f"{prefix} {item!r}".encode()).hexdigest()[:32] for item in items)
            paths = [Path(self.checkpoint, f"{name}.npz") for name in names]
            results = {index: _read(path) for index, path in enumerate(paths) if path.exists()}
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
            futures = {self.executor.submit(_run, shipped, item): index for index, item in items.items()}
            try:
                yield from ((futures[future], future.result()) for future in as_completed(futures))
            finally:
                for future in futures:
                    future.cancel()


def _read(path: Path) -> Arrays:
    with np.load(path) as archive:
        return dict(archive)


def batches(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def joined(results: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
