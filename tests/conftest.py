import json
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest
from hypothesis import settings

import darksector as ds
from darksector.cli.main import main

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return ds.load()


@pytest.fixture(scope="session")
def posterior(data):
    return ds.reconstruct(data)


@pytest.fixture(scope="session")
def nodes():
    return ds.reconstruct(["cc", "union3", "desi-dr2"], "nodes", nodes=3)


@pytest.fixture(scope="session")
def external():
    """Files that are not ours to distribute: the collaborations' releases and users' tables."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the original files are not here")
    return folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*words.split(), *map(str, more)])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run
