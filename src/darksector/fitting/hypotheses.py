"""Models and free functions, by the names that users give them."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from ..cosmology.builtin import MODELS
from ..cosmology.functions import Function
from ..cosmology.models import Model
from ..errors import InputError, choose

LCDM = "lcdm"  # the reference in every comparison
FREE_FUNCTIONS = [f"{method}:{function}" for method in ("gp", "nodes") for function in get_args(Function)]

ModelLike = str | Model  # a Model, or the name of a built-in model or of a free function
Models = ModelLike | Sequence[ModelLike]


class FreeFunction(NamedTuple):
    """With no `function`, the setting of that name says what is free."""

    method: str
    function: str | None = None

    @property
    def name(self) -> str:
        return f"{self.method}:{self.function}" if self.function else self.method


def named(model: ModelLike) -> Model | FreeFunction:
    if isinstance(model, Model):
        return model
    name = choose(model, [*MODELS, "nodes", *FREE_FUNCTIONS], "model")
    return MODELS.get(name) or FreeFunction(*name.split(":"))


def with_lcdm(models: Models) -> dict[str, Model | FreeFunction]:
    """LCDM and these, by label. Models of one name are told apart by the values that they fix."""
    listed = [models] if isinstance(models, str | Model) else models
    hypotheses = list(dict.fromkeys(map(named, [LCDM, *listed])))
    names = [hypothesis.name for hypothesis in hypotheses]
    labelled: dict[str, Model | FreeFunction] = {}
    for hypothesis in hypotheses:
        label = hypothesis.name
        if isinstance(hypothesis, Model) and names.count(label) > 1:
            label = hypothesis.label
        if label in labelled:
            raise InputError(f"Two models are named {label}. Give each its own name.")
        labelled[label] = hypothesis
    return labelled


def in_words(name: str) -> str:
    """The name of a model or a free function, for a sentence."""
    if name not in FREE_FUNCTIONS:
        return {LCDM: "LCDM", "cpl": "w0-wa"}.get(name, name)
    method, function = name.split(":")
    what = "coupling" if function == "xi" else function
    return f"a free {what} through nodes" if method == "nodes" else f"a free {what}"
