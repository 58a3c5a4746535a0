"""The standard ruler."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, choose
from ..limits import MAX_BAO_ROWS
from ..numerics.arrays import Array, require, vector
from ..numerics.covariance import Covariance, covariance
from ..physics.background import C
from ..physics.builtin import MODELS
from ..physics.grid import Grid
from ..physics.universe import Universe
from .base import DataSet, labels, redshifts


class Observable(NamedTuple):
    """A BAO observable: factor(z) D_M^transverse D_H^radial / r_d^(transverse + radial)."""

    transverse: float
    radial: float
    factor: Callable[[Array], Array] = np.ones_like


OBSERVABLES = {
    "DM_over_rs": Observable(1, 0),
    "DH_over_rs": Observable(0, 1),
    "DV_over_rs": Observable(2 / 3, 1 / 3, np.cbrt),
    "DA_over_rs": Observable(1, 0, lambda z: 1 / (1 + z)),
    "Hz_rs": Observable(0, -1, lambda z: np.full_like(z, C)),
    "rs_over_DV": Observable(-2 / 3, -1 / 3, lambda z: 1 / np.cbrt(z)),
    "F_AP": Observable(1, -1),
}


class BAO(DataSet):
    """Baryon acoustic oscillations. `kind` names what each row measures, or all of them."""

    probe = "bao"

    def __init__(
        self,
        z: ArrayLike,
        value: ArrayLike,
        kind: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        cov: ArrayLike | Covariance | None = None,
        modes: ArrayLike | None = None,
        tracer: ArrayLike | None = None,
        name: str = "bao",
    ) -> None:
        z = redshifts(z)
        if len(z) > MAX_BAO_ROWS:
            raise InputError(f"{len(z):,} BAO rows are past the limit of {MAX_BAO_ROWS:,}.")
        kind = bao_kinds(kind, len(z))
        unit = unit_of_kinds(kind)
        value = vector(value, "The value", len(z), unit)
        require(value > 0, value, "The value", "must be positive")
        columns = {"kind": kind} | ({} if tracer is None else {"tracer": labels(tracer, "tracer", len(z))})
        super().__init__(name, z, value, covariance(len(z), sigma, cov, modes, unit), **columns)
        transverse, radial, _ = self.powers()
        if (ruled := transverse + radial != 0).any():
            plain = {"omega_m": 0.3, "omega_k": 0.0, "H0": 100.0, "r_d": 100.0}
            ratio = value / self.predict(MODELS["lcdm"].universe(Grid.covering(self.reach, False), plain))[0]
            if not 35 < (h_r_d := 100 * np.median(ratio[ruled] ** (-1 / (transverse + radial)[ruled]))) < 300:
                raise InputError(
                    f"These values suggest h r_d = {h_r_d:.3g} Mpc. Check their kind, and give ratios to r_d."
                )

    @property
    def kind(self) -> Array:
        return self.columns["kind"]

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("r_d",) if np.any(self.kind != "F_AP") else ()

    def powers(self) -> tuple[Array, Array, Array]:
        """For each row: the powers of D_M / r_d and of D_H / r_d, and the factor before them."""
        transverse, radial, factor = np.empty((3, len(self)))
        for label, observable in OBSERVABLES.items():
            rows = self.kind == label
            transverse[rows], radial[rows] = observable.transverse, observable.radial
            factor[rows] = observable.factor(self.z[rows])
        return transverse, radial, factor

    def predict(self, universe: Universe) -> Array:
        """Worked with a column for each universe, which is quicker for so few rows."""
        basis = universe.grid.late
        transverse, radial, factor = (one[:, None] for one in self.remembered("powers", self.powers))
        at_data = self.remembered(basis, lambda: basis.matrix(np.log1p(self.z)))
        ln_value = (transverse * at_data) @ universe.ln_distance.T - radial * np.log(at_data @ universe.late_E.T)
        if (transverse + radial).any():
            ln_value += (transverse + radial) * np.log(C / (universe["H0"] * universe["r_d"])).T
        return (factor * np.log1p(self.z[:, None]) ** transverse * np.exp(ln_value)).T


def unit_of_kinds(kind: ArrayLike) -> str:
    return "km / s" if np.all(np.equal(kind, "Hz_rs")) else ""


def bao_kinds(kind: ArrayLike, length: int) -> Array:
    kinds = labels(kind, "kind", length)
    for label in np.unique(kinds).tolist():
        choose(label, OBSERVABLES, "kind of BAO measurement")
    return kinds
