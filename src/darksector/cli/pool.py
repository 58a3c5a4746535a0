"""A pool of worker processes that notices when one dies, and leaves none behind."""

import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import parent_process
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.queues import SimpleQueue
from threading import Event, Thread
from typing import Any

PATIENCE = 1.0  # seconds between looks at the workers, and for the pool to deal with a death by itself


class _RecordingContext(SpawnContext):
    """Keeps the workers and the queue of results that a pool makes. It spawns, since JAX does not survive a fork."""

    def __init__(self) -> None:
        self.workers: list[SpawnProcess] = []
        self.queues: list[SimpleQueue[Any]] = []

    def Process(self, *args: Any, **kwargs: Any) -> SpawnProcess:  # type: ignore[override]
        self.workers.append(SpawnProcess(*args, **kwargs))
        return self.workers[-1]

    def SimpleQueue(self) -> "SimpleQueue[Any]":
        self.queues.append(super().SimpleQueue())
        return self.queues[-1]


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    context = _RecordingContext()
    finished = Event()
    Thread(target=_watch, args=(context, finished), daemon=True).start()
    try:
        with ProcessPoolExecutor(size, context, _start_worker) as pool:
            yield pool
    finally:
        finished.set()


def _watch(context: _RecordingContext, finished: Event) -> None:
    """A pool waits for ever on a worker that died halfway through sending a result, unless its queue is closed."""
    while not any(worker.exitcode for worker in context.workers):
        if finished.wait(PATIENCE):
            return
    time.sleep(PATIENCE)
    for worker in context.workers:
        if worker.is_alive():
            worker.kill()
    for queue in context.queues:
        queue.close()


def _start_worker() -> None:
    """Ctrl-C is for the main process alone, and a worker does not outlive it."""

    def follow() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow, daemon=True).start()
