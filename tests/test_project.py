"""The manual's code runs, and imports go one way."""

import ast
import doctest
import re
import shlex
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import darksector as ds

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if "```" in page.read_text()]
LAYERS = [
    *("numerics", "display", "cosmology", "probes", "data", "results", "drawing", "inference", "published.recipes"),
    *("fitting", "studies", "plots", "output", "published.reproductions", "cli"),
]
UPWARD = ("darksector.results.posterior", "darksector.drawing.bands.quantity")  # for the convenience of Posterior.plot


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


EXAMPLES = {
    example.name: example
    for name in ds.__all__[1:]
    for example in doctest.DocTestFinder().find(getattr(ds, name), name)
    if example.examples
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_in_docstrings_run(name):
    exec("".join(step.source for step in EXAMPLES[name].examples), {"ds": ds})


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def imported(source, package):
    """The modules that some code imports, whether by relative or by absolute names, and even if only for types."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def layer(name):
    """The package's own top level is above the studies, and its small modules are below everything."""
    parts = name.split(".")
    if len(parts) == 1 or (parts[1] in ds.__all__ and parts[1] not in LAYERS):
        return LAYERS.index("plots") - 0.5
    within = [place for place, part in enumerate(LAYERS) if f"{name}.".startswith(f"darksector.{part}.")]
    return within[0] if within else 0


def test_imports_run_one_way_and_in_no_circle():
    graph = {}
    for path in (ROOT / "src" / "darksector").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        found = imported(path.read_text(encoding="utf-8"), module.rpartition(".")[0])
        graph[module.removesuffix(".__init__")] = {name for name in found if name.startswith("darksector")}
    del graph["darksector.__main__"]
    assert [(module, name) for module, names in graph.items() for name in names if layer(name) > layer(module)] == [
        UPWARD
    ]
    graph[UPWARD[0]].remove(UPWARD[1])
    modules = {one: {name if name in graph else name.rpartition(".")[0] for name in graph[one]} for one in graph}
    assert len(list(TopologicalSorter(modules).static_order())) == len(graph)


def test_every_form_of_import_is_seen():
    code = "import darksector.cli\nfrom darksector.studies import mocks\ndef f():\n from ..output import folder"
    assert {layer(name) for name in imported(code, "darksector.cosmology")} == {
        LAYERS.index(part) for part in ("cli", "studies", "output")
    }
