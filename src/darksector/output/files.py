"""All the files of a study: its named tables, its attachments, its figures and its report."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from ..display.sections import Figure
from ..display.tables import Table
from ..drawing.style import journal
from ..files import writing
from ..results.posterior import Posterior
from ..studies.base import Chains, Study
from .ecsv import as_ecsv
from .folder import Folder
from .html import Picture, report
from .latex import tabular


def write_study(folder: Folder, study: Study, title: str, warnings: Callable[[], Iterable[str]]) -> None:
    """`warnings` gives those of the run. It is asked last, since making the files may add to them."""
    verbatim = study.provenance.names
    with writing(folder.path):
        for table in study.named_tables():
            _write(folder, f"{table.name}.tex", table, verbatim)
            if any(column.key for column in table.columns):
                _write(folder, f"{table.name}.ecsv", table.to_astropy(), verbatim)
        for name, content in study.attachments().items():
            _write(folder, name, content, verbatim)
        body = [_drawn(folder, part) if isinstance(part, Figure) else part for part in study.report()]
    folder.write_text("report.html", report(title, study, warnings(), body))


def _write(folder: Folder, name: str, content: Any, verbatim: Collection[str]) -> None:
    """An attachment is a Posterior, Chains, an array, a typed table for LaTeX, or an Astropy table for ECSV."""
    match content:
        case Posterior():
            content.save(folder.draft_path(name))
        case Chains(posterior):
            posterior.save_chains(folder.draft_path(name))
        case np.ndarray():
            np.save(folder.draft_path(name), content)
        case Table():
            folder.write_text(name, tabular(content, verbatim))
        case _:
            folder.write_text(name, as_ecsv(content))


def _drawn(folder: Folder, figure: Figure) -> Picture:
    """Write a figure as PNG and as PDF."""
    page = figure.draw()
    png = folder.draft_path(f"{figure.name}.png")
    with journal():
        if layout := page.get_layout_engine():  # with one in place, each file would be drawn twice
            layout.execute(page)
            page.set_layout_engine(None)
        page.savefig(png)
        page.savefig(folder.draft_path(f"{figure.name}.pdf"), metadata={"CreationDate": None})
    return Picture(figure.name, figure.caption, png.read_bytes(), page.get_figwidth())
