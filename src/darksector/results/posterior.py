"""The result of every engine."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..cosmology.background import Background, redshift_grid
from ..cosmology.builtin import MODELS
from ..cosmology.curves import Curves
from ..cosmology.grid import Grid as Nodes
from ..cosmology.grid import fine_basis
from ..cosmology.parameters import ASSUMED, PRIMORDIAL, SCALES, SHARED, checked_prior, unit_text
from ..cosmology.priors import Estimate, Prior, Priors, Uniform, Value, is_fixed
from ..cosmology.quantities import OF_GROWTH, Quantity, QuantityLike, quantity
from ..display import Displayed, Grid, Section, listed
from ..errors import FitWarning, InputError, choose
from ..frozen import Frozen, FrozenDict, frozen
from ..limits import MAX_REDSHIFT, MAX_VALUES
from ..numerics.arrays import Array
from ..numerics.streams import stream
from ..numerics.threads import one_thread
from ..numerics.weights import moments, resample
from . import storage
from .band import Band, with_error
from .chains import write_chains
from .crossing import Crossing
from .ensembles import TAIL, Draws, Ensemble, Propagated, envelope
from .places import Places
from .records import Measured, Sampling, Unfitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Assumed = float | tuple[float, float] | Uniform
NEAR = 0.03  # redshifts this little below the lowest of the data are not extrapolated


@storage.saved
@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Frozen, Displayed):
    """Weighted joint draws of the expansion history and of the `parameters` fitted with it."""

    history: Curves | Propagated
    weights: Array
    parameters: Mapping[str, Array]
    assumptions: Priors  # the priors of the fit, and what quantities assume unless told otherwise
    data: tuple[Measured, ...]
    lcdm: Mapping[str, float]  # LCDM fitted to the same data
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # method, recipe, and the engine's own
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sampling: Sampling | None = None
    prior: Unfitted | None = None

    @cached_property
    def _redshifts(self) -> tuple[float, float]:
        """The lowest and the highest of the late-time data."""
        late = np.concatenate([measured.z[measured.z <= MAX_REDSHIFT] for measured in self.data])
        return (float(late.min()), float(late.max())) if len(late) else (np.inf, 0.0)

    @property
    def z_max(self) -> float:
        """The highest redshift of the data that were used, the early universe aside."""
        return self._redshifts[1]

    @cached_property
    def H0(self) -> Estimate | None:
        """The value and sigma of H(0), or None where nothing fixes the absolute scale."""
        if self.history.H0 is None:
            return None
        today = self.band("H", 0.0)
        return Estimate(float(today.value[0]), float(today.sigma[0]))

    @cached_property
    def estimates(self) -> Mapping[str, Estimate]:
        """The mean and standard deviation of each parameter that the data measure."""
        hidden = SCALES if self.history.H0 is None else ()
        varied = (name for name, draws in self.parameters.items() if np.ptp(draws) != 0 and name not in hidden)
        return frozen({name: Estimate(*moments(self.parameters[name], self.weights)) for name in varied})

    def band(
        self, which: QuantityLike, z: ArrayLike | None = None, *, simultaneous: bool = False, **assumed: Assumed
    ) -> Band:
        """The band of a named quantity, or of a function of a Background. By default z spans the data.

        The intervals of a `simultaneous` band hold the whole curve over `z`, and not each point alone.
        """
        return self.bands([which], z, simultaneous=simultaneous, **assumed)[0]

    def bands(
        self,
        which: Iterable[QuantityLike],
        z: ArrayLike | None = None,
        *,
        simultaneous: bool = False,
        **assumed: Assumed,
    ) -> list[Band]:
        """Several bands, sharing the work."""
        return _warned(self.quiet_bands(which, Places(self._grid(z)), simultaneous, assumed))

    def bins(self, which: QuantityLike, edges: ArrayLike, *, simultaneous: bool = False, **assumed: Assumed) -> Band:
        """A band with a row for each bin in z: the quantity's average there."""
        return _warned(self.quiet_bands([which], Places.bins(edges), simultaneous, assumed))[0]

    @one_thread()
    def quiet_bands(
        self,
        which: Iterable[QuantityLike],
        places: Places,
        simultaneous: bool = False,
        assumed: Mapping[str, Assumed] = FrozenDict(),
    ) -> list[Band]:
        """Bands whose `doubt` is left to the caller."""
        quantities, z, stated, bands = [quantity(one) for one in which], places.z, self._stated(assumed), []
        outside = places.any((z < self._redshifts[0] - NEAR) | (z > self.z_max))
        with np.errstate(all="ignore"):
            linear = self.history if isinstance(self.history, Propagated) and not simultaneous else None
            ensemble = linear.ensemble(z) if linear else self._draws(z)
            values, widths = self._values(ensemble, stated), self._prior_widths(quantities, places, stated)
            for of, lcdm, width in zip(quantities, self._in_lcdm(quantities, z, stated), widths, strict=True):
                draws, denominator = places.mean(of(ensemble.bg, values)), of.pole(ensemble.bg, values)
                undefined, columns = ensemble.share(np.isnan(draws)), ensemble.summarise(draws)
                if simultaneous:
                    columns[2:] = envelope(draws, self.weights)
                value, sigma, lo68, hi68, lo95, hi95 = np.where(undefined < TAIL, columns, np.nan)
                pole = np.zeros(len(z), dtype=bool) if denominator is None else ensemble.often_negative(denominator)
                marks = (
                    places.mean(lcdm),
                    outside,
                    places.any(pole),
                    undefined,
                    np.where(sigma <= 1e-10, 0, sigma / width),
                )
                told = ensemble.spread(draws, value, sigma), of.unit, self._told(of, stated), simultaneous, places.edges
                bands.append(Band(of.name, places.centres, value, sigma, lo68, hi68, lo95, hi95, *marks, *told))
        return bands

    @one_thread()
    def crossing(
        self, which: QuantityLike, value: float = 0.0, z: ArrayLike | None = None, **assumed: Assumed
    ) -> Crossing:
        """How likely a quantity is to pass through `value`, and where. By default z spans the data."""
        of, lowest = quantity(which), max(0.0, min(self._redshifts[0] - NEAR, self.z_max))
        z = np.unique(redshift_grid(np.linspace(lowest, self.z_max, 101) if z is None else z))
        with np.errstate(all="ignore"):
            values = self._values(ensemble := self._draws(z), self._stated(assumed))
            return Crossing.of(z, of(ensemble.bg, values) - value, of.pole(ensemble.bg, values), self.weights)

    def draws(self, which: QuantityLike, z: ArrayLike | None = None, **assumed: Assumed) -> Array:
        """Equally weighted draws, (draws, len(z)). A row is the same universe for every quantity."""
        rng = stream(self.seed, "resampling")
        rows = rng.permutation(resample(self.weights, len(self.weights), rng))
        return self.weighted_draws(which, z, **assumed)[rows]

    def weighted_draws(self, which: QuantityLike, z: ArrayLike | None = None, **assumed: Assumed) -> Array:
        """Draws whose rows go with those of `weights` and `parameters`."""
        with np.errstate(all="ignore"):
            ensemble = self._draws(self._grid(z))
            return np.array(quantity(which)(ensemble.bg, self._values(ensemble, self._stated(assumed))))

    def background(self, z: ArrayLike | None = None) -> Background:
        """The draws of the history, whose rows go with those of `weights`."""
        with np.errstate(all="ignore"):
            return self._draws(self._grid(z)).bg

    def plot(self, which: QuantityLike, z: ArrayLike | None = None, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw a quantity, on `ax` if given. It takes assumptions, and the options of `plots.quantity`."""
        from ..plots import quantity

        return quantity(self, which, z, ax, **options)

    def save(self, path: str | PathLike[str]) -> None:
        storage.save(self, Path(path))

    def save_chains(self, root: str | PathLike[str]) -> None:
        """Write the files ROOT.txt, ROOT.paramnames and so on, for GetDist and anesthetic."""
        write_chains(Path(root), self.sampling, dict(self.parameters), self.weights)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Posterior":
        return storage.load(Path(path), cls)

    @property
    def function(self) -> str | None:
        """What was left free; None for a model."""
        return self.settings.get("function", None if "model" in self.settings else "H")

    @property
    def sources(self) -> str:
        """Its data sets, in words."""
        return listed(one.label for one in self.data if one.probe != "prior")

    @property
    def premises(self) -> list[str]:
        """In words, what the fit assumes."""
        priors = [f"{name} = {prior}" for name, prior in self._priors.items()]
        curved = "omega_k" in self.parameters or self.lcdm.get("omega_k")
        said = [f"The universe is homogeneous{'' if curved else ' and flat'}, and general relativity holds."]
        if self.function:
            said.append(f"What is left free changes no faster with z than method {self.settings['method']} allows.")
        return [*said, *([f"Priors: {', '.join(priors)}."] if priors else []), *self.notes]

    @property
    def _priors(self) -> dict[str, Prior]:
        """Those of the assumptions that acted on the fit."""
        return {name: one for name, one in self.assumptions.items() if name not in ASSUMED or name in self.parameters}

    def describe(self) -> list[Section]:
        rows = [(m.label, m.probe, str(len(m.z)), f"{m.chi2:.1f}") for m in self.data]
        method = ", ".join(f"{name} = {value}" for name, value in self.settings.items() if value is not None)
        priors = [f"Prior: {name} = {prior}" for name, prior in self._priors.items()]
        fitted = {"H0": self.H0} | {name: found for name, found in self.estimates.items() if name != "H0"}
        results = [
            f"{name} = {with_error(*found)}{unit_text(name)}" if found else f"{name} is unconstrained"
            for name, found in fitted.items()
        ]
        if self.sampling:
            results.append(f"ln Z = {with_error(self.sampling.ln_evidence, self.sampling.ln_evidence_error)}")
        shape = f"LCDM with omega_k = {self.lcdm['omega_k']:.3g}" if self.lcdm.get("omega_k") else "flat LCDM"
        results.append(f"For reference, {shape}: omega_m = {self.lcdm['omega_m']:.3f}, chi^2 = {self.lcdm['chi2']:.1f}")
        return [
            Section("Data", [Grid(("name", "kind", "rows", "chi^2"), rows)]),
            Section("Method", [f"{method}, seed = {self.seed}", *priors, *self.notes]),
            Section("Fit", [*results, *(f"Warning: {text}" for text in self.warnings)]),
        ]

    def _grid(self, z: ArrayLike | None) -> Array:
        return redshift_grid(np.linspace(0, self.z_max or 2.0, 101) if z is None else z)

    def _draws(self, z: Array) -> Draws:
        if len(z) * len(self.weights) > MAX_VALUES:
            raise InputError(f"Draws times redshifts are limited to {MAX_VALUES:,}. Ask for a coarser grid.")
        if isinstance(self.history, Propagated):
            return Draws(self.history.drawn(z, len(self.weights), self.seed), self.weights, self.seed)
        return Draws(self.history.background(z), self.weights, self.seed)

    def _stated(self, assumed: Mapping[str, Assumed]) -> dict[str, Prior | None]:
        """Each assumption, or None for one that was fitted. Unless omega_m was, it is what omega_de leaves."""
        for name in assumed:
            if name in SHARED:
                raise InputError(f"A prior on {name} changes the fit. Give it to reconstruct().")
            choose(name, ASSUMED, "assumption")
        stated = {name: None if name in self.parameters else self.assumptions[name] for name in ASSUMED}
        stated |= {name: checked_prior(name, value) for name, value in assumed.items()}
        return stated | ({"omega_m": None} if "omega_m" in self.parameters and "omega_de" not in assumed else {})

    def _values(self, ensemble: Ensemble, stated: Mapping[str, Prior | None]) -> dict[str, Value]:
        """Each assumption for each draw."""
        values: dict[str, Value] = {}
        for name, prior in stated.items():
            if prior is None:
                values[name] = self.parameters[name][:, None]
            else:
                values[name] = prior.at(0.0) if is_fixed(prior) else frozen(ensemble.assume(name, prior))
        return {"omega_m": ensemble.bg.density_today - values["omega_de"]} | values

    def _told(self, of: Quantity, stated: Mapping[str, Prior | None]) -> dict[str, str]:
        names = (name if name in stated else "omega_de" for name in of.assumes)
        told = {name: str(stated[name] or "fitted") for name in names}
        seeds = getattr(self.history, "seeds", None)
        return told | ({"growth": seeds.premise} if seeds and of.name in OF_GROWTH else {})

    def _in_lcdm(self, quantities: list[Quantity], z: Array, stated: Mapping[str, Prior | None]) -> list[Array]:
        nodes, seeds = Nodes.around(fine_basis(), "ombh2" in self.lcdm), getattr(self.history, "seeds", None)
        primordial = {name: self.assumptions.get(name, SHARED[name].default()).at(0.0) for name in PRIMORDIAL}
        predicts = seeds is not None and seeds.primordial is not None
        universe = MODELS["lcdm"].universe(nodes, {"omega_k": 0.0, **(primordial if predicts else {}), **self.lcdm})
        omega_b = universe["omega_b"] if nodes.early else (stated["omega_b"] or ASSUMED["omega_b"]).at(0.0)
        values = {"omega_m": universe["omega_m"], "omega_de": universe["omega_de"], "omega_b": omega_b, "w_de": -1.0}
        bg = cache(lambda: universe.curves().background(z))
        return [of(bg(), values)[0] if of.in_lcdm is None else np.full(len(z), float(of.in_lcdm)) for of in quantities]

    def _prior_widths(
        self, quantities: list[Quantity], places: Places, stated: Mapping[str, Prior | None]
    ) -> list[Value]:
        """The sigma of each quantity before the data."""
        if self.prior is None:
            return [np.nan] * len(quantities)
        weights = np.ones(len(self.prior.history.values))
        unfitted = replace(self, history=self.prior.history, weights=weights, parameters=self.prior.parameters)
        values = unfitted._values(ensemble := unfitted._draws(places.z), stated)

        def width(of: Quantity) -> Value:
            try:
                return ensemble.summarise(places.mean(of(ensemble.bg, values)))[1]
            except ValueError:  # the prior has no amplitude of growth, or a user's function is tied to the draws
                return np.nan

        return list(map(width, quantities))


def _warned(bands: list[Band]) -> list[Band]:
    for doubt in filter(None, (band.doubt for band in bands)):
        warnings.warn(doubt, FitWarning, stacklevel=3)
    return bands
