"""The manual's code runs, and imports go one way."""

import ast
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if "```" in page.read_text()]
LAYERS = [
    "numerics",
    "physics",
    "data",
    "likelihood",
    "posterior",
    "engines",
    "studies",
    "plots",
    "output",
    "papers",
    "cli",
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_code_runs(page, cli):
    """Blocks marked python or console run in order; a block with a title is a file that they use."""
    names = {}
    for language, title, code in re.findall(r"^```(\w*)(?: title=(\S+))?\n(.*?)^```", page.read_text(), re.S | re.M):
        if title:
            Path(title).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "console":
            for line in re.findall(r"^\$ darksector (.*)", code, re.M):
                outcome = cli("", *shlex.split(line, comments=True))
                assert outcome.status == 0, outcome.err


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_imports_run_one_way():
    upward = set()
    for rank, layer in enumerate(LAYERS):
        for path in (folder := ROOT / "src" / "darksector" / layer).rglob("*.py"):
            depth = len(path.relative_to(folder).parts) + 1
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.level == depth:
                    targets = [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
                    upward |= {(path.name, target) for target in targets if target in LAYERS[rank + 1 :]}
    assert upward == {("posterior.py", "plots")}  # Posterior.plot, which imports when it is called
