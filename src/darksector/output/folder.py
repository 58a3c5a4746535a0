"""A folder that receives a run's files all at once, when the run has succeeded."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..files import writing

DEFAULT = "darksector-results"
SETTINGS = "settings.yaml"  # marks a folder that holds a finished run
LOCK, DRAFT, PROGRESS = ".lock", ".draft", ".progress"


class Folder:
    """Use it in a `with` block, which claims it for the one run that `run` identifies.

    Given no path, it takes the first default name that holds no results and no other run's work. With `force`, it
    takes the first that no run is writing to.
    """

    def __init__(self, path: Path | None, force: bool, run: str) -> None:
        self._given = path
        self._force = force
        self._run = run

    def __enter__(self) -> Self:
        defaults = (Path(DEFAULT if number == 1 else f"{DEFAULT}-{number}") for number in count(1))
        for path in [self._given] if self._given else defaults:
            self.path = path
            self.checkpoint = self.path / PROGRESS / self._run
            self._draft = self.path / DRAFT
            with writing(self.path):
                if self._given:
                    self._refuse_to_replace([Path(SETTINGS)])
                if self._claim():
                    return self
        raise InputError(f"Another run is writing to {self.path}. Wait for it, or choose another --out.")

    def _is_taken(self) -> bool:
        unfinished = {path.name for path in self.checkpoint.parent.glob("*")}
        return (self.path / SETTINGS).exists() or bool(unfinished and self._run not in unfinished)

    def _claim(self) -> bool:
        """The system holds the lock, so a run that is killed gives it up."""
        from filelock import FileLock, Timeout

        must_be_unused = not (self._given or self._force)
        if must_be_unused and self._is_taken():
            return False
        self._new = not self.path.exists()
        self._lock = FileLock(self.path / LOCK, blocking=False)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            return False
        if must_be_unused and self._is_taken():  # by a run that ended just now
            self._release()
            return False
        shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir()
        return True

    def _release(self) -> None:
        self._lock.release()
        with suppress(OSError):  # a folder goes only if it is empty
            (self.path / LOCK).unlink(missing_ok=True)
            if self.checkpoint.parent.exists():
                self.checkpoint.parent.rmdir()
            if self._new:
                self.path.rmdir()

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._finish()
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)
            self._release()

    def _refuse_to_replace(self, names: list[Path]) -> None:
        for name in names:
            if not self._force and (self.path / name).exists():
                raise InputError(
                    f"{self.path} already holds {name}. Choose another --out, or add --force to replace it."
                )

    def _finish(self) -> None:
        names = [path.relative_to(self._draft) for path in self._draft.rglob("*") if path.is_file()]
        self._refuse_to_replace(names)
        with writing(self.path):
            for name in sorted(names, key=lambda name: name.name == SETTINGS):
                (self.path / name).parent.mkdir(exist_ok=True)
                (self._draft / name).replace(self.path / name)
        shutil.rmtree(self.checkpoint, ignore_errors=True)

    def draft_path(self, name: str) -> Path:
        return self._draft / name

    def write_text(self, name: str, text: str) -> None:
        with writing(self.path):
            self.draft_path(name).write_text(text, encoding="utf-8", errors="backslashreplace")
