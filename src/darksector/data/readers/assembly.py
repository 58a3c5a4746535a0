"""From a file and its options to a data set, with notes on how it was understood."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...cosmology.parameters import HUBBLE
from ...errors import InputError
from ...limits import MAX_BAO_ROWS
from ...numerics.arrays import Array, RowError
from ...probes.bao import BAO, OBSERVABLES
from ...probes.base import DataSet, Origin
from ...probes.growth import Growth
from ...probes.hubble import Hubble
from ...probes.supernovae import MAGNITUDES, Supernovae
from ..catalogue import PANTHEON_CUT
from . import COLUMNS, MATRICES, NUMBERS, bao, matrices, plausibility
from .columns import Columns, Errors
from .dataset import read_dataset
from .formats import read_table
from .leftovers import refuse_leftovers

KINDS: dict[str, Any] = {"hubble": Hubble, "sn": Supernovae, "bao": BAO, "growth": Growth}
VALUES = {"hubble": ("H(z)", HUBBLE), "sn": ("magnitude", "mag"), "growth": ("f sigma8", "")}
OWN_OPTIONS = {"kind": "bao", "r_d_fid": "bao", "scatter": "sn", "pecz": "sn", "z_hel": "sn", "omega_m_fid": "growth"}


@dataclass
class Entries:
    """Measurements in the order of a covariance matrix. `rows` says where each stands in the table."""

    z: Array
    value: Array
    errors: Errors
    rows: Array
    columns: dict[str, Array] = field(default_factory=dict)  # the probe's further arguments


def read_file(path: Path, probe: str | None, options: Mapping[str, str], cut: bool) -> DataSet:
    """With `cut`, Pantheon+'s own table loses the rows that the collaboration leaves out."""
    name, files, adds_errors = path.name, [str(path)], False
    if path.suffix == ".dataset":
        path, probe, listed = read_dataset(path)
        own_matrix = options.keys() & set(MATRICES)
        adds_errors = not own_matrix and not listed.get("cov", ".npz").endswith(".npz")  # as Cobaya does
        options = {key: value for key, value in listed.items() if not (own_matrix and key in MATRICES)} | dict(options)
    found = Columns(read_table(path, [options[name] for name in COLUMNS if name in options]), options)
    probe = probe or found.probe()
    for option in (option for option, owner in OWN_OPTIONS.items() if option in options and owner != probe):
        raise found.refuse(f"{option}= is for {OWN_OPTIONS[option]}: files, and this is read as {probe}:.")
    numbers = {option: _number(found, option) for option in NUMBERS if option in options}
    entries = _bao(found) if probe == "bao" else _plain(found, probe)
    keep, remarks = np.ones(len(entries.z), dtype=bool), list(found.table.notes)
    if probe == "bao":
        keep, dropped = bao.usable(entries.z, entries.columns["kind"])
        remarks += dropped
    if adds_errors and entries.errors.statistical is not None and entries.errors.statistical.any():
        options = {"sys": options["cov"]}
    noise, notes = _noise(found, probe, entries, options, keep, remarks)
    from_table = "sigma" not in found.options and (noise.ndim == 1 or "sys" in options or probe == "bao")
    sigma = noise if noise.ndim == 1 else np.sqrt(noise.diagonal())
    refuse_leftovers(found, probe, sigma if from_table else None)
    scale = np.ones(keep.sum())
    if "r_d_fid" in numbers:
        powers = [OBSERVABLES[kind].transverse + OBSERVABLES[kind].radial for kind in entries.columns["kind"][keep]]
        scale = numbers["r_d_fid"] ** -np.array(powers, dtype=float)
    more = _more_variance(entries.z[keep], numbers)
    if noise.ndim == 2:
        noise = noise if "r_d_fid" not in numbers else noise * np.outer(scale, scale)
        noise[np.diag_indices(len(noise))] += more
    else:
        noise = np.where(noise < 0, noise, np.sqrt(noise**2 + more)) * scale
    fields = {
        "cov" if noise.ndim == 2 else "sigma": noise,
        **{key: column[keep] for key, column in entries.columns.items()},
    }
    try:
        data: DataSet = KINDS[probe](entries.z[keep], entries.value[keep] * scale, **fields, name=name)
        plausibility.check(data)
    except RowError as error:
        raise found.table.error(int(entries.rows[keep][error.row]), error.problem) from None
    except InputError as error:
        raise found.refuse(str(error)) from None
    files += [str(path), *(str(Path(options[key]).expanduser()) for key in MATRICES if key in options)]
    notes = [*found.notes(), *notes, *(f"{option} = {value:g}" for option, value in numbers.items())]
    data = data.replacing(origin=Origin(str(path), (), (), tuple(notes), tuple(remarks), tuple(dict.fromkeys(files))))
    return data.select(z_min=PANTHEON_CUT) if cut and {"zhd", "mbcorr"} <= set(found.names) else data


def _number(found: Columns, option: str) -> float:
    try:
        if 0 < (value := float(found.options[option])) < np.inf:
            return value
    except ValueError:
        pass
    raise found.refuse(f"{option}= must be a positive number, not '{found.options[option]}'.")


def _more_variance(z: Array, numbers: Mapping[str, float]) -> Array:
    """Intrinsic scatter, and peculiar velocities of `pecz` times c as Cobaya adds them."""
    with np.errstate(all="ignore"):
        velocities = MAGNITUDES * numbers["pecz"] * (1 + z) / (z * (1 + z / 2)) if "pecz" in numbers else 0 * z
    return numbers.get("scatter", 0.0) ** 2 + np.nan_to_num(velocities) ** 2


def _redshifts(found: Columns) -> Array:
    return found.table.numbers(found.need("z", "redshift", "z"))[0]


def _labels(found: Columns, role: str) -> dict[str, Array]:
    column = found.find(role)
    return {} if column is None else {role: np.array(found.table.texts(found.use(column, role)))}


def _bao(found: Columns) -> Entries:
    if len(z := _redshifts(found)) > MAX_BAO_ROWS:
        raise found.refuse(f"{len(z):,} BAO rows are past the limit of {MAX_BAO_ROWS:,}.")
    rows, value, errors, kind = bao.entries(found, found.options.get("kind"))
    tracer = {name: column[rows] for name, column in _labels(found, "tracer").items()}
    return Entries(z[rows], value, errors, rows, {"kind": kind, **tracer})


def _plain(found: Columns, probe: str) -> Entries:
    """One measurement in each row."""
    z, (description, unit) = _redshifts(found), VALUES[probe]
    column = found.need("value", description, probe, "value")
    columns = _supernova_columns(found, column) if probe == "sn" else _labels(found, "tracer")
    if probe == "hubble" and (method := _labels(found, "method")):
        columns = {"tracer": method["method"]}
    if probe == "growth" and (fiducial := found.find("omega_m_fid", "omega_m_fid")) is not None:
        columns["omega_m_fid"] = found.table.numbers(found.use(fiducial, "fiducial Omega_m"))[0]
    return Entries(z, *found.measurement(column, _stems(found, probe, column), unit), np.arange(len(z)), columns)


def _stems(found: Columns, probe: str, column: int) -> str:
    """What the name of an error may hold. That of mu is not that of m_B, in a table that has both."""
    if probe != "sn":
        return "hz|h|hubble|hobs" if probe == "hubble" else "fs8|fsigma8|fsig8"
    name = found.names[column] if found.names else ""
    return "mu" if name.startswith(("mu", "dist", "mod")) else "mag|m" if "corr" in name else "mb|mag|m"


def _supernova_columns(found: Columns, magnitude: int) -> dict[str, Array]:
    columns = _labels(found, "survey")
    column = found.find("z_hel", "z_hel")
    if column is not None and found.table.numbers(column)[0].any():  # binned samples fill it with zeros
        columns["z_hel"] = found.table.numbers(found.use(column, "heliocentric redshift"))[0]
    raw = "x1" in found.names and found.names[magnitude] == "mb" and "value" not in found.options
    if raw and found.table.numbers(found.names.index("x1"))[0].any():
        raise found.refuse("mb is not corrected for stretch and colour. Name the standardised one with ,value=COLUMN.")
    return columns


def _noise(
    found: Columns, probe: str, entries: Entries, options: Mapping[str, str], keep: Array, remarks: list[str]
) -> tuple[Array, list[str]]:
    """The covariance or the errors of the entries to `keep`, and how a matrix was understood."""
    plausible, errors = plausibility.plausible_errors(probe, entries.value), entries.errors
    if found.table.precision is not None and not options.keys() & set(MATRICES):
        return matrices.inverted(found.table.precision, plausible), ["the image holds the inverse covariance"]
    if options.keys() & set(MATRICES):
        cov, note = matrices.total_covariance(options, errors, plausible)
        return cov if keep.all() else cov[np.ix_(keep, keep)], [note]
    if "scatter" in options and errors.total is None:
        return np.zeros(keep.sum()), []
    if errors.total is None or not (errors.total.any() or "scatter" in options):
        raise found.refuse("it gives no errors fit for use. Add ,cov=PATH for its covariance, or ,sigma=COLUMN.")
    paired, unpaired = (
        bao.correlated(found, entries.z[keep], entries.rows[keep], errors.total[keep]) if probe == "bao" else (None, [])
    )
    remarks += unpaired
    return errors.total[keep] if paired is None else paired, []
