"""The reproductions, with their expensive steps made small. The numbers have their own tests."""

import re
from functools import cache
from pathlib import Path

import pytest
from astropy.table import Table

import darksector as ds
from darksector.output.folder import Folder
from darksector.papers.reproduction import Claim


@pytest.fixture
def small(monkeypatch):
    """Shrinks the work, and records the captions in place of drawing the figures."""
    significance, reconstruct, compare, captions = ds.significance, ds.reconstruct, ds.compare, []
    tiny = {"members": 10, "width": 16, "steps": 500}
    one_comparison = cache(lambda: compare("cc31", "nodes", "dm-eos", live=50, draws=200))
    monkeypatch.setattr(ds, "significance", lambda *a, **k: significance(*a, **k | {"mocks": 2}))
    monkeypatch.setattr(ds, "reconstruct", lambda *a, **k: reconstruct(*a, **k | (tiny if "members" in k else {})))
    monkeypatch.setattr(ds, "compare", lambda *a, **k: one_comparison())
    monkeypatch.setattr("darksector.plots.triangle", lambda _: None)
    monkeypatch.setattr(Folder, "figure", lambda _, name, figure, caption: captions.append(caption))
    return captions


@pytest.mark.parametrize(
    ("paper", "figures", "finding"),
    [
        ("dm-eos", range(1, 9), "15 of 15 rows of Table 4 agree"),
        ("interaction", [*range(2, 11), "A11", "A12", "A13", "A14"], r"is [\d.]+ sigma with the diagonal"),
    ],
)
def test_a_reproduction_has_every_figure_and_its_numbers(cli, small, paper, figures, finding):
    outcome = cli(f"reproduce {paper} --quick --workers 1 --out here")
    assert outcome.status == 0, outcome.err
    assert set(re.findall(r"Figure (\w+)\.", " ".join(small))) == set(map(str, figures))
    report = Path("here/report.html").read_text()
    for words in (finding, "This is a quick run", "inferred", "global p"):
        assert re.search(words, report)
    assert {"panel", "z", "value", "sigma"} <= set(Table.read("here/figure_2.ecsv").colnames)
    assert not Path("here/.progress").exists()


def test_a_verdict_follows_the_number():
    assert [Claim("past two sigma", ours, 2, 3).row()[-1] for ours in (2.5, 1.5)] == ["agrees", "differs"]
