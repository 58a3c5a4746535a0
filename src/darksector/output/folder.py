"""A folder that receives a run's files all at once, when the run has succeeded."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Self

from ..display import Section
from ..errors import InputError
from ..files import writing
from .report import Block, Picture, report

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure

DEFAULT = "darksector-results"
SETTINGS = "settings.yaml"  # marks a folder that holds a finished run


class Folder:
    """Use it in a `with` block. Given no path it takes the first default name that holds no results."""

    def __init__(self, path: Path | None, force: bool, title: str) -> None:
        defaults = (Path(DEFAULT + f"-{number}" * (number > 1)) for number in count(1))
        self.path = path or next(one for one in defaults if force or not (one / SETTINGS).exists())
        self.checkpoint = self.path / ".progress"
        self._force, self._title = force, title
        self._blocks: list[Block] = []

    def __enter__(self) -> Self:
        with writing(self.path):
            self._refuse_to_replace([Path(SETTINGS)])
            self._new = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            self._draft = Path(mkdtemp(prefix=".draft-", dir=self.path))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._finish()
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)
            if self._new:
                with suppress(OSError):  # it goes only if it is empty
                    self.path.rmdir()

    def _refuse_to_replace(self, names: list[Path]) -> None:
        for name in names:
            if not self._force and (self.path / name).exists():
                raise InputError(
                    f"{self.path} already holds {name}. Choose another --out, or add --force to replace it."
                )

    def _finish(self) -> None:
        self.text("report.html", report(self._title, self._blocks))
        names = [path.relative_to(self._draft) for path in self._draft.rglob("*") if path.is_file()]
        self._refuse_to_replace(names)
        with writing(self.path):
            for name in sorted(names, key=lambda name: name.name == SETTINGS):
                (self.path / name).parent.mkdir(exist_ok=True)
                (self._draft / name).replace(self.path / name)
        shutil.rmtree(self.checkpoint, ignore_errors=True)

    def file(self, name: str) -> Path:
        return self._draft / name

    def text(self, name: str, text: str) -> None:
        with writing(self.path):
            self.file(name).write_text(text, encoding="utf-8")

    def table(self, name: str, table: "Table") -> None:
        from astropy.io.ascii import write

        with writing(self.path):
            write(table, self.file(f"{name}.ecsv"), format="ecsv")

    def figure(self, name: str, figure: "Figure", caption: str) -> None:
        """Write a figure as PNG and PDF, and show it in the report."""
        with writing(self.path):
            figure.savefig(self.file(f"{name}.png"))
            figure.set_layout_engine("none")  # the layout is settled; do not pay for it twice
            figure.savefig(self.file(f"{name}.pdf"), metadata={"CreationDate": None})
        self._blocks.append(Picture(self.file(f"{name}.png").read_bytes(), caption, figure.get_figwidth()))

    def tell(self, *blocks: str | Section) -> None:
        """Add to the report. A string is a heading."""
        self._blocks += blocks

    def lead(self, *blocks: str | Section) -> None:
        """Put something at the top of the report."""
        self._blocks[:0] = blocks
