"""Models and free functions by name, each with the settings and the priors that concern it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast, get_args

from ..cosmology.builtin import MODELS, summary
from ..cosmology.functions import Function
from ..cosmology.models import Model
from ..display import Displayed, Section
from ..errors import InputError, choose
from ..fitting.analysis import Analysis, engine_class, setting_names, split
from ..inference.sampling import Sampled
from ..probes.base import Data

REFERENCE = "lcdm"
FREE = [f"{method}:{function}" for method in ("gp", "nodes") for function in get_args(Function)]

Rival = str | Model
Rivals = Mapping[str, Analysis]


def in_words(name: str) -> str:
    """A rival's name, for a sentence."""
    method, _, function = name.partition(":")
    if name in FREE:
        return f"a free {'coupling' if function == 'xi' else function}{' through nodes' if method == 'nodes' else ''}"
    return {REFERENCE: "LCDM", "cpl": "w0-wa"}.get(name, name)


def gain_in_words(name: str, delta_chi2: float) -> str:
    return (
        f"{in_words(name)} fits {'worse' if delta_chi2 > 0 else 'better'} than LCDM by {abs(delta_chi2):.1f} in chi^2"
    )


def _labelled(models: Sequence[Rival]) -> dict[str, Rival]:
    """LCDM and the rest, by name. Models of one name are told apart by the values that they fix."""
    named = (one if isinstance(one, Model) else choose(one, [*MODELS, "nodes", *FREE], "model") for one in models)
    chosen = list(dict.fromkeys(MODELS.get(one, one) if isinstance(one, str) else one for one in (REFERENCE, *named)))
    names = [one if isinstance(one, str) else one.name for one in chosen]
    labelled: dict[str, Rival] = {}
    for name, one in zip(names, chosen, strict=True):
        if isinstance(one, Model) and names.count(name) > 1:
            name = one.label
        if labelled.setdefault(name, one) is not one:
            raise InputError(f"Two models are named {name}. Give each its own name.")
    return labelled


def rivals(models: Rival | Sequence[Rival], recipe: str = "calibrated", **options: Any) -> Rivals:
    """A setting goes to each of them that has it. Each gets all the priors, until `fitted_to` sorts them."""
    labelled, takes = _labelled([models] if isinstance(models, str | Model) else models), {}
    for label, one in labelled.items():
        if isinstance(one, Model):
            takes[label] = [*setting_names(Sampled), *(["hubble_offset"] if recipe == "dm-eos" else [])]
        else:
            names = setting_names(engine_class(one.partition(":")[0], recipe))
            takes[label] = [name for name in names if name != "function" or ":" not in one]
    settings, priors = split(
        options, sorted({name for names in takes.values() for name in names}), "setting of these models:"
    )
    analyses = {}
    for label, one in labelled.items():
        method, _, function = ("nodes" if isinstance(one, Model) else one).partition(":")
        own: dict[str, Any] = {name: value for name, value in settings.items() if name in takes[label]}
        own |= {"function": function} if function else {}
        analysis = Analysis.of(method, recipe, **own)
        engine = replace(cast(Sampled, analysis.engine), model=one) if isinstance(one, Model) else analysis.engine
        analyses[label] = replace(analysis, engine=engine, priors=priors)
    return analyses


def fitted_to(analyses: Rivals, data: Data, used: Iterable[str] = ()) -> Rivals:
    """Each with the priors on the parameters that it has and does not fix. One that none can use is
    refused, unless it is `used` elsewhere.
    """
    sorted_out = {}
    for label, analysis in analyses.items():
        hypothesis = analysis.hypothesis(data)
        open_to = {*analysis.parameters(data), *analysis.implied(data)} - {*getattr(hypothesis, "values", ())}
        usable = {name: prior for name, prior in analysis.concerning(data).priors.items() if name in open_to}
        sorted_out[label] = replace(analysis, priors=usable)
    reference = analyses[REFERENCE]
    for name in reference.priors.keys() - {*used} - {name for one in sorted_out.values() for name in one.priors}:
        reason = reference.refusals(data).get(
            name, f"None of these models has {name}, so its prior would have no effect."
        )
        raise InputError(reason)
    return sorted_out


class Catalogue(Displayed):
    """All that can be compared by name."""

    def describe(self) -> list[Section]:
        def priors(model: Model) -> str:
            return ", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in model.priors.items())

        free = [", ".join(FREE), "A Gaussian process or nodes for one function, with omega_m 0.1 to 0.5."]
        listed = (Section(name, [summary(one), f"Priors: {priors(one)}"]) for name, one in MODELS.items())
        return [*listed, Section("Free functions", free)]
