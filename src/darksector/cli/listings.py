"""What `darksector datasets` and `darksector models` print."""

from typing import Any

from ..cosmology.builtin import MODELS, summary
from ..display.sections import Section
from ..fitting.hypotheses import FREE_FUNCTIONS
from ..probes.base import DataSet


def data_set_document(one: DataSet) -> dict[str, Any]:
    document = {
        "name": one.name,
        "kind": one.probe,
        "rows": len(one),
        "z": one.z,
        "value": one.value,
        "sigma": one.sigma,
    }
    if "kind" in one.columns:
        document["observable"] = one.columns["kind"]
    return document | {"notes": (*one.origin.notes, *one.origin.remarks), "citations": one.origin.citations}


def models_document() -> dict[str, Any]:
    models = {name: {"description": summary(model), "priors": model.priors} for name, model in MODELS.items()}
    return {"models": models, "functions": FREE_FUNCTIONS}


def model_sections() -> list[Section]:
    sections = []
    for name, model in MODELS.items():
        priors = ", ".join(f"{parameter} {low:g} to {high:g}" for parameter, (low, high) in model.priors.items())
        sections.append(Section(name, [summary(model), f"Priors: {priors}"]))
    free = [", ".join(FREE_FUNCTIONS), "A Gaussian process or nodes for one function, with omega_m 0.1 to 0.5."]
    return [*sections, Section("Free functions", free)]
