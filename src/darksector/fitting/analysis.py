"""One resolved configuration: an engine with its settings, and the priors. It is passed whole to whatever fits."""

import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..cosmology.parameters import ASSUMED, PARAMETERS, PRIMORDIAL, checked_prior
from ..cosmology.priors import Normal, Priors, Uniform, is_fixed, measurements
from ..cosmology.universe import Hypothesis
from ..data.loading import Sources, gather
from ..errors import FitWarning, InputError, choose, count
from ..execution import Runner
from ..inference.ann import CalibratedANN
from ..inference.base import Engine, Job
from ..inference.gp import CalibratedGP
from ..inference.nodes import Nodes
from ..inference.whitened import declared, implied
from ..limits import MAX_SEED
from ..numerics.threads import one_thread
from ..probes.base import Data, has_cmb
from ..published.recipes.ann import InteractionANN
from ..published.recipes.gp import DmEosGP, InteractionGP
from ..published.recipes.nodes import DmEosNodes
from ..results.posterior import Posterior

ENGINES: dict[str, dict[str, type[Engine]]] = {
    "gp": {"calibrated": CalibratedGP, "dm-eos": DmEosGP, "interaction": InteractionGP},
    "nodes": {"calibrated": Nodes, "dm-eos": DmEosNodes},
    "ann": {"calibrated": CalibratedANN, "interaction": InteractionANN},
}


def engine_class(method: str, recipe: str) -> type[Engine]:
    recipes = ENGINES[choose(method, ENGINES, "method")]
    return recipes[choose(recipe, recipes, f"recipe for method {method}")]


def setting_names(engine: Engine | type[Engine]) -> list[str]:
    return [field.name for field in fields(engine) if field.metadata.get("setting", True)]


def split(options: Mapping[str, Any], settings: list[str], what: str) -> tuple[dict[str, Any], Priors]:
    """Keywords as settings and as priors. None stands for the default."""
    options = {name: value for name, value in options.items() if value is not None}
    chosen = {n: v for n, v in options.items() if n in settings and not isinstance(v, Normal | Uniform)}
    for name, value in options.items():
        if isinstance(value, str | bool) and name not in PARAMETERS:
            choose(name, [*settings, *PARAMETERS], what)
    return chosen, {name: checked_prior(name, value) for name, value in options.items() if name not in chosen}


@dataclass(frozen=True)
class Analysis:
    """A pipeline, to be sent real data and mocks alike. `priors` holds assumptions too."""

    method: str
    recipe: str
    engine: Engine
    priors: Priors
    mock: bool = False

    @classmethod
    def of(
        cls, method: str = "gp", recipe: str = "calibrated", analysis: "Analysis | None" = None, **options: Any
    ) -> "Analysis":
        """From the keywords of `reconstruct`; or the `analysis` that has been resolved already."""
        if analysis:
            return analysis
        engine = engine_class(method, recipe)
        if options.get("function") == "H" and "function" not in setting_names(engine):
            del options["function"]  # it is the only one that this engine frees
        what = f"setting for method {method} with recipe {recipe}:"
        settings, priors = split(options, setting_names(engine), what)
        hints = get_type_hints(engine)
        return cls(method, recipe, engine(**{n: _typed(n, value, hints[n]) for n, value in settings.items()}), priors)

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self.engine, name) for name in setting_names(self.engine)}

    def identity(self) -> str:
        return f"{self.engine.identity()} {sorted(self.priors.items())}"

    def for_mocks(self) -> "Analysis":
        return replace(self, engine=self.engine.for_mocks(), mock=True)

    def hypothesis(self, data: Data) -> Hypothesis:
        return self.engine.hypothesis(Job(data, self.priors, 0, Runner()))

    def parameters(self, data: Data) -> Priors:
        """Those of a fit to these data, with their default priors."""
        return declared(data, self.hypothesis(data))

    def implied(self, data: Data) -> list[str]:
        return implied(data, self.hypothesis(data))

    def refusals(self, data: Data) -> dict[str, str]:
        """For each prior that can have no effect on a fit of these data, the reason."""
        known, derived = [*self.parameters(data), *(PRIMORDIAL if has_cmb(data) else ())], self.implied(data)
        reasons = {}
        for name, prior in self.priors.items():
            if name == "r_d" and name in derived:
                reasons[name] = "With early-universe data r_d is computed, so it cannot have a prior as well. Keep one."
            elif name in derived and (name in ASSUMED or name not in measurements(self.priors)):
                other = (
                    " Give it a normal prior, or put this one on those." if name not in ASSUMED else " Leave it out."
                )
                reasons[name] = f"This analysis fits {name} through other parameters, so it cannot be assumed.{other}"
            elif name == "gamma" and prior == Normal(0.0):
                reasons[name] = "gamma = 0 would have structure grow as if there were no dark energy. Give it a prior."
            elif name == "step_z" and not (is_fixed(prior) and "mag_step" in self.priors):
                reasons[name] = "step_z must be one number, and needs a prior on mag_step."
            elif name not in (*known, *derived, *ASSUMED):
                reasons[name] = self._unused(name, [*known, *derived, *ASSUMED], data)
        return reasons

    def _unused(self, name: str, known: list[str], data: Data) -> str:
        if name == "M_B" and any("mag_step" in one.needs for one in data):
            return (
                "A prior on M_B needs apparent magnitudes, but these supernovae are distance moduli, "
                "whose zero point is arbitrary. Put the prior on H0 or r_d."
            )
        if name == "omega_m":
            return "With H(z) free and no CMB, omega_m is not fitted. State omega_de, which is 1 - omega_m - omega_k."
        if name in PARAMETERS:
            return f"Nothing here depends on {name}, so its prior would have no effect. Leave it out."
        try:
            return choose(name, [*self.settings, *known], f"setting or parameter for method {self.method}:")
        except InputError as error:
            return str(error)

    def concerning(self, data: Data) -> "Analysis":
        """With only those of the priors that can act on these data."""
        refused = self.refusals(data)
        return replace(self, priors={name: prior for name, prior in self.priors.items() if name not in refused})

    def job(self, data: Data, seed: int, runner: Runner | Executor | None = None) -> Job:
        data, seed = self.engine.rows(data), count(seed, "seed", 0, MAX_SEED)
        for reason in self.refusals(data).values():
            raise InputError(reason)
        priors = {**self.engine.assumes(data), **self.priors}
        fixed = {name: prior.at(0.0) for name, prior in priors.items() if is_fixed(prior)}
        return self.engine.prepared(
            Job(tuple(one.given(fixed) for one in data), priors, seed, Runner.of(runner), self.mock)
        )

    @one_thread()
    def __call__(self, data: Data, seed: int = 0, runner: Runner | Executor | None = None) -> Posterior:
        posterior = self.engine.fit(self.job(data, seed, runner))
        return replace(posterior, settings={"method": self.method, "recipe": self.recipe, **self.settings})

    @one_thread()
    def chi2(self, data: Data, seed: int = 0) -> float:
        """Of the best history, with normal priors counted."""
        return self.engine.chi2(self.job(data, seed))

    @one_thread()
    def statistic(self, data: Data, seed: int = 0) -> float:
        """A model's fall in chi^2 from LCDM's, or the log of a free function's evidence over LCDM's."""
        return self.engine.statistic(self.job(data, seed))


def reconstruct(
    data: Sources,
    method: str = "gp",
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Posterior:
    """Reconstruct the expansion history.

    `options` are priors and assumptions, each a number, (value, sigma), a Normal or a Uniform; and the engine's
    settings, such as `function`, `kernel` or `members`.
    """
    analysis, sets = Analysis.of(method, recipe, **options), gather(data)
    if all("ombh2" in one.needs and not one.reach for one in sets):
        raise InputError("The early universe alone says nothing of the history's shape. Add BAO, supernovae or cc.")
    posterior = analysis(sets, seed, runner)
    warn(posterior.warnings)
    return posterior


def warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, FitWarning, stacklevel=3)


def _typed(name: str, value: Any, hint: Any) -> Any:
    """A setting, checked against its type annotation."""
    origin, arguments = get_origin(hint), get_args(hint)
    listed = isinstance(value, tuple | list | np.ndarray)
    if origin is Literal:
        return choose(value, arguments, name)
    if origin in (Union, UnionType):
        choices = [choice for choice in arguments if choice is not NoneType]
        return _typed(name, value, choices[-1 if listed else 0])
    if origin is tuple:
        items = tuple(value) if listed else (value, value)
        if arguments[-1] is not ... and len(items) != len(arguments):
            raise InputError(f"{name} must be {len(arguments)} numbers, not {value!r}.")
        return tuple(_typed(name, item, arguments[0]) for item in items)
    kinds: Mapping[type, tuple[type, str]] = {
        bool: (bool, "true or false"),
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
        str: (str, "a name"),
    }
    kind, words = kinds[hint]
    if not isinstance(value, kind) or (isinstance(value, bool) and hint is not bool) or value != value:
        raise InputError(f"{name} must be {words}, not {value!r}.")
    return hint(value)
