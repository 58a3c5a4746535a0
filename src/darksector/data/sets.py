"""The three kinds of data set."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import FrozenInstanceError
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..display import Displayed, Section
from ..errors import InputError, choose
from ..limits import MAX_BAO_ROWS, MAX_REDSHIFT
from ..numerics.arrays import Array, frozen, require, vector
from ..numerics.covariance import Covariance, covariance
from ..physics.background import Background, C
from ..physics.models import Model, lcdm, lcdm_background

T = TypeVar("T")
STRIP = 100_000  # rows predicted at once


class Origin(NamedTuple):
    """Where a data set came from."""

    description: str = ""
    citations: tuple[str, ...] = ()
    objects: str = ""  # two sets with the same word here share galaxies or supernovae
    notes: tuple[str, ...] = ()  # how a file was understood, and which rows were dropped


class DataSet(Displayed):
    """Values measured at redshifts, with Gaussian errors. Frozen."""

    probe: ClassVar[str]
    name: str
    z: Array
    value: Array
    noise: Covariance
    columns: Mapping[str, Array]  # anything else known for each row
    origin: Origin
    _memo: dict[Hashable, Any]

    def __init__(self, name: str, z: Array, value: Array, noise: Covariance, **columns: Array) -> None:
        vars(self).update(name=str(name), z=z, value=value, noise=noise, columns=columns, origin=Origin(), _memo={})

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __len__(self) -> int:
        return len(self.z)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}': {len(self)} rows, z = {self.z.min():g} to {self.z.max():g}>"

    def describe(self) -> list[Section]:
        size = f"{self.probe}, {len(self):,} rows, z = {self.z.min():g} to {self.z.max():g}"
        credit = [f"Credit: {', '.join(self.origin.citations)}"] * bool(self.origin.citations)
        return [Section(self.name, [*filter(None, [self.origin.description]), size, *self.origin.notes, *credit])]

    @property
    def sigma(self) -> Array:
        return np.sqrt(self.noise.variance)

    @property
    def cov(self) -> Array:
        return self.noise.matrix()

    @abstractmethod
    def predict(self, bg: Background, M_B: float, r_d: float) -> Array:
        """These rows in each draw of a Background at their redshifts."""

    def expected(self, truth: Model) -> Array:
        """What these rows would be without noise, in a universe that follows `truth`."""
        parts = []
        with np.errstate(all="ignore"):
            for start in range(0, len(self), STRIP):
                rows = slice(start, start + STRIP)
                strip = self.replacing(z=self.z[rows], columns={name: c[rows] for name, c in self.columns.items()})
                parts.append(strip.predict(truth.background(strip.z), truth.scale("M_B"), truth.scale("r_d"))[0])
        values = np.concatenate(parts)
        if not np.isfinite(values).all():
            raise InputError(f"Model {truth} is unphysical at the redshifts of {self.name}. Change its parameters.")
        return values

    def replacing(self, **fields: object) -> Self:
        """A copy with some fields changed, unchecked."""
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that depends on the redshifts and errors alone: done once, and shared with this set's mocks."""
        if key not in self._memo:
            self._memo[key] = compute()
        found: T = self._memo[key]
        return found

    def select(
        self,
        keep: ArrayLike | None = None,
        *,
        z_min: float = 0.0,
        z_max: float = np.inf,
        survey: Iterable[object] | str | int | None = None,
        why: str = "not selected",
    ) -> Self:
        """The rows in the mask `keep`, the redshift range and the surveys, with the covariance cut to match."""
        tests = {f"outside {z_min:g} <= z <= {z_max:g}": (self.z >= z_min) & (self.z <= z_max)}
        if keep is not None:
            tests[why] = np.asarray(keep)
            if np.shape(keep) != self.z.shape or tests[why].dtype != bool:
                raise InputError(f"keep must be {len(self)} booleans, one for each row of {self.name}.")
        if survey is not None:
            if "survey" not in self.columns:
                raise InputError(f"{self.name} has no survey column to select by.")
            known = np.unique(self.columns["survey"]).tolist()
            wanted = [survey] if isinstance(survey, str | int) else survey
            chosen = [choose(str(label), known, f"survey in {self.name}") for label in wanted]
            tests["from other surveys"] = np.isin(self.columns["survey"], chosen)
        kept, notes = np.ones(len(self), dtype=bool), self.origin.notes
        for reason, passed in tests.items():
            if dropped := np.count_nonzero(kept & ~passed):
                notes += (f"dropped {dropped} of {kept.sum()} rows: {reason}",)
            kept &= passed
        if not kept.any():
            raise InputError(f"The selection leaves no rows of {self.name}. Widen it.")
        if kept.all():
            return self
        return self.replacing(
            z=frozen(self.z[kept]),
            value=frozen(self.value[kept]),
            noise=self.noise.take(np.flatnonzero(kept)),
            columns={name: frozen(column[kept]) for name, column in self.columns.items()},
            origin=self.origin._replace(notes=notes),
            _memo={},
        )


def _redshifts(values: ArrayLike, what: str, length: int | None = None, today: bool = False) -> Array:
    z = vector(values, what, length)
    require(z >= 0 if today else z > 0, z, what, "must not be negative" if today else "must be positive")
    require(z <= MAX_REDSHIFT, z, what, f"must be at most {MAX_REDSHIFT:g}")
    return z


class Hubble(DataSet):
    """Expansion rates H(z) in km/s/Mpc, such as those of cosmic chronometers."""

    probe = "hubble"

    def __init__(
        self,
        z: ArrayLike,
        H: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        cov: ArrayLike | Covariance | None = None,
        modes: ArrayLike | None = None,
        name: str = "hubble",
    ) -> None:
        z = _redshifts(z, "z", today=True)
        H = vector(H, "H", len(z))
        if not 25 < (H0 := np.median(H / lcdm(z))) < 250:
            raise InputError(f"These values of H suggest H0 = {H0:.3g}. Give H(z) and its errors in km/s/Mpc.")
        super().__init__(name, z, H, covariance(len(z), sigma, cov, modes))

    def predict(self, bg: Background, M_B: float, r_d: float) -> Array:
        return bg.H


class Supernovae(DataSet):
    """Standardised magnitudes, or distance moduli. `z` is the Hubble-diagram redshift."""

    probe = "sn"
    moduli: bool  # moduli have an arbitrary zero point in place of M_B

    def __init__(
        self,
        z: ArrayLike,
        mag: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        cov: ArrayLike | Covariance | None = None,
        modes: ArrayLike | None = None,
        z_hel: ArrayLike | None = None,
        survey: ArrayLike | None = None,
        name: str = "sn",
    ) -> None:
        z = _redshifts(z, "z")
        mag = vector(mag, "The magnitude", len(z))
        require(np.abs(mag) < 200, mag, "The magnitude", "must be within -200 to 200")
        columns = {"z_hel": z if z_hel is None else vector(z_hel, "z_hel", len(z))}
        require(np.abs(columns["z_hel"] - z) < 0.05 * (1 + z), columns["z_hel"], "z_hel", "must be close to z")
        if survey is not None:
            columns["survey"] = _labels(survey, "survey", len(z))
        super().__init__(name, z, mag, covariance(len(z), sigma, cov, modes), **columns)
        offset = np.median(mag - 5 * np.log10(C / 70 * (1 + z) * np.log1p(z)) - 25)
        vars(self)["moduli"] = bool(abs(offset + 19.3) > 4)

    @property
    def z_hel(self) -> Array:
        return self.columns["z_hel"]

    def predict(self, bg: Background, M_B: float, r_d: float) -> Array:
        return 5 * np.log10((1 + self.z_hel) * bg.D_M) + 25 + (0 if self.moduli else M_B)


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
        name: str = "bao",
    ) -> None:
        z = _redshifts(z, "z")
        if len(z) > MAX_BAO_ROWS:
            raise InputError(f"{len(z):,} BAO rows are past the limit of {MAX_BAO_ROWS:,}.")
        value, kind = vector(value, "The value", len(z)), bao_kinds(kind, len(z))
        require(value > 0, value, "The value", "must be positive")
        super().__init__(name, z, value, covariance(len(z), sigma, cov, modes), kind=kind)
        transverse, radial, _ = self.powers()
        if (ruled := transverse + radial != 0).any():
            ratio = value / self.predict(lcdm_background(z, 0.3, 100.0), 0.0, 100.0)[0]
            if not 35 < (h_r_d := 100 * np.median(ratio[ruled] ** (-1 / (transverse + radial)[ruled]))) < 300:
                raise InputError(
                    f"These values suggest h r_d = {h_r_d:.3g} Mpc. Check their kind, and give ratios to r_d."
                )

    @property
    def kind(self) -> Array:
        return self.columns["kind"]

    def powers(self) -> tuple[Array, Array, Array]:
        """For each row: the powers of D_M / r_d and of D_H / r_d, and the factor before them."""
        transverse, radial, factor = np.empty((3, len(self)))
        for label, observable in OBSERVABLES.items():
            rows = self.kind == label
            transverse[rows], radial[rows] = observable.transverse, observable.radial
            factor[rows] = observable.factor(self.z[rows])
        return transverse, radial, factor

    def predict(self, bg: Background, M_B: float, r_d: float) -> Array:
        transverse, radial, factor = self.powers()
        return np.asarray(factor * (bg.D_M / r_d) ** transverse * (C / bg.H / r_d) ** radial)


def bao_kinds(kind: ArrayLike, length: int) -> Array:
    labels = _labels(kind, "kind", length)
    for label in np.unique(labels).tolist():
        choose(label, OBSERVABLES, "kind of BAO measurement")
    return labels


def _labels(values: ArrayLike, what: str, length: int) -> Array:
    labels = np.array(values, dtype=str)
    if labels.shape not in ((), (length,)):
        raise InputError(f"{what} has {labels.size} values where {length} are needed, one for each row.")
    return frozen(np.broadcast_to(labels, length).copy())


Data = tuple[DataSet, ...]


def fingerprint(data: Data) -> str:
    """A hash that changes with anything that changes a fit."""
    digest = sha256()
    for one in data:
        digest.update(one.noise.signature())
        for array in (one.z, one.value, *one.columns.values()):
            digest.update(array.tobytes())
    return digest.hexdigest()
