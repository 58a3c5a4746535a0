"""Progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Callback = Callable[[str, float, float], None]
INTERVAL = 5.0  # seconds between lines in a log


@contextmanager
def progress() -> Iterator[Callback]:
    """Bars on a terminal, and a line now and then in a log. Both tell the time remaining."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, TaskID] = {}

        def show(what: str, done: float, total: float) -> None:
            if what not in tasks:
                tasks[what] = bars.add_task(what, total=total, completed=int(done))
            bars.update(tasks[what], completed=done, total=total)
            if done >= total:
                bars.remove_task(tasks.pop(what))

        yield show


class _Log:
    def __init__(self) -> None:
        self._last = time.monotonic()
        self._starts: dict[str, tuple[float, float]] = {}

    def __call__(self, what: str, done: float, total: float) -> None:
        now = time.monotonic()
        began, before = self._starts.setdefault(what, (now, done))
        if done >= total:
            del self._starts[what]
        elif done > before and now - self._last > INTERVAL:
            self._last, left = now, (now - began) * (total - done) / (done - before)
            print(f"{what}: {done / total:.0%}, about {left:.0f} s left", file=sys.stderr, flush=True)
