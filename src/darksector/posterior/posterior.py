"""The result of every engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..display import Displayed, Grid, Section
from ..errors import InputError
from ..limits import MAX_VALUES
from ..numerics.arrays import Array
from ..numerics.threads import one_thread
from ..numerics.weights import moments, resample
from ..physics.assumptions import DEFAULTS, SCALES, Assumption, Assumptions, assumptions
from ..physics.background import Background, redshift_grid
from ..physics.curves import Curves
from ..physics.models import lcdm_background
from ..physics.quantities import Quantity, QuantityLike, Value, quantity
from .band import Band, with_error
from .chains import write_chains
from .ensembles import Draws, Stencil, stream
from .process import Process
from .records import Measured, Sampling

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Assumed = float | tuple[float, float]
UNITS = {"H0": " km/s/Mpc", "M_B": " mag", "r_d": " Mpc", "h_r_d": " Mpc"}


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Displayed):
    """Weighted joint draws of the expansion history and of the `parameters` fitted with it."""

    history: Curves | Process
    weights: Array
    parameters: Mapping[str, Array]
    assumptions: Assumptions  # the priors of the fit, and what quantities assume unless told otherwise
    data: tuple[Measured, ...]
    lcdm: Mapping[str, float]  # flat LCDM fitted to the same data
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # method, recipe, and the engine's own
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sampling: Sampling | None = None

    @cached_property
    def z_max(self) -> float:
        """The highest redshift of the data that were used."""
        return max(float(measured.z.max()) for measured in self.data)

    @cached_property
    def H0(self) -> Assumption | None:
        """The value and sigma of H(0), or None where nothing fixes the absolute scale."""
        if self.history.H0 is None:
            return None
        today = self.band("H", 0.0)
        return Assumption(float(today.value[0]), float(today.sigma[0]))

    @cached_property
    def estimates(self) -> dict[str, Assumption]:
        """The mean and standard deviation of each parameter that the data measure."""
        measured = (
            name for name, draws in self.parameters.items() if np.ptp(draws) > 0 and (self.H0 or name not in SCALES)
        )
        return {name: Assumption(*moments(self.parameters[name], self.weights)) for name in measured}

    def band(self, which: QuantityLike, z: ArrayLike | None = None, **assumed: Assumed) -> Band:
        """The band of a named quantity, or of a function of a Background. By default z spans the data."""
        return self.bands([which], z, **assumed)[0]

    @one_thread()
    def bands(self, which: Iterable[QuantityLike], z: ArrayLike | None = None, **assumed: Assumed) -> list[Band]:
        """Several bands, sharing the work."""
        quantities, z, stated = [quantity(one) for one in which], self._grid(z), self._stated(assumed)
        with np.errstate(all="ignore"):
            ensemble = Stencil(self.history, z) if isinstance(self.history, Process) else self._draws(z)
            values = self._values(ensemble, stated)
            return [self._band(one, ensemble, values, stated) for one in quantities]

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
        """Draw a quantity, on `ax` if given. Takes assumptions, `label`, `color` and `data=False`."""
        from ..plots import quantity

        return quantity(self, which, z, ax, **options)

    def save(self, path: str | PathLike[str]) -> None:
        from .storage import save

        save(self, Path(path))

    def save_chains(self, root: str | PathLike[str]) -> None:
        """Write the files ROOT.txt, ROOT.paramnames and so on, for GetDist and anesthetic."""
        write_chains(Path(root), self.sampling, dict(self.parameters), self.weights)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Posterior":
        from .storage import load

        return load(Path(path))

    def describe(self) -> list[Section]:
        rows = [(m.name, m.probe, str(len(m.z)), f"{m.chi2:.1f}") for m in self.data]
        method = ", ".join(f"{name} = {value}" for name, value in self.settings.items() if value is not None)
        priors = [f"Prior: {name} = {self.assumptions[name]}" for name in SCALES if name in self.assumptions]
        fitted = {"H0": self.H0} | {name: found for name, found in self.estimates.items() if name != "H0"}
        results = [
            f"{name} = {with_error(*found)}{UNITS.get(name, '')}" if found else f"{name} is unconstrained"
            for name, found in fitted.items()
        ]
        if self.sampling:
            results.append(f"ln Z = {with_error(self.sampling.ln_evidence, self.sampling.ln_evidence_error)}")
        results.append(
            f"For reference, flat LCDM: omega_m = {self.lcdm['omega_m']:.3f}, chi^2 = {self.lcdm['chi2']:.1f}"
        )
        return [
            Section("Data", [Grid(("name", "kind", "rows", "chi^2"), rows)]),
            Section("Method", [f"{method}, seed = {self.seed}", *priors, *self.notes]),
            Section("Fit", [*results, *(f"Warning: {text}" for text in self.warnings)]),
        ]

    def _grid(self, z: ArrayLike | None) -> Array:
        return redshift_grid(np.linspace(0, self.z_max, 101) if z is None else z)

    def _draws(self, z: Array) -> Draws:
        if len(z) * len(self.weights) > MAX_VALUES:
            raise InputError(f"Draws times redshifts are limited to {MAX_VALUES:,}. Ask for a coarser grid.")
        return Draws(self.history, self.weights, self.seed, z)

    def _stated(self, assumed: Mapping[str, Assumed]) -> dict[str, Assumption]:
        if priors := [name for name in assumed if name in SCALES]:
            raise InputError(f"A prior on {priors[0]} changes the fit. Give it to reconstruct().")
        return {n: a for n, a in self.assumptions.items() if n not in SCALES} | assumptions(assumed)

    def _values(self, ensemble: Draws | Stencil, stated: Assumptions) -> dict[str, Value]:
        """Each assumption for each draw. One that is not stated was fitted."""
        return {name: draws[:, None] for name, draws in self.parameters.items()} | {
            name: value + sigma * ensemble.deviates(name) if sigma else value for name, (value, sigma) in stated.items()
        }

    def _band(self, of: Quantity, ensemble: Draws | Stencil, values: Mapping[str, Value], stated: Assumptions) -> Band:
        z = ensemble.bg.z
        summary = ensemble.summarise(of(ensemble.bg, values))
        pole = np.zeros(len(z), dtype=bool)
        if of.denominator:
            pole = ensemble.often_negative(of.denominator(ensemble.bg, **{name: values[name] for name in of.assumes}))
        if of.in_lcdm is None:
            omega_m = self.lcdm["omega_m"]
            in_lcdm = {name: a.value for name, a in (DEFAULTS | dict(stated)).items()} | {
                "omega_de": 1 - omega_m,
                "w_de": -1,
            }
            lcdm = of(lcdm_background(z, omega_m, self.lcdm["H0"]), in_lcdm)[0]
        else:
            lcdm = np.full(len(z), float(of.in_lcdm))
        value, sigma, lo68, hi68, lo95, hi95 = summary
        told = {name: str(stated.get(name, "fitted")) for name in of.assumes}
        return Band(of.name, z, value, sigma, lo68, hi68, lo95, hi95, lcdm, z > self.z_max, pole, of.unit, told)
