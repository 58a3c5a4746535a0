"""From a file and its options to a data set, with notes on how it was understood."""

from collections.abc import Mapping
from configparser import ConfigParser
from configparser import Error as ConfigError
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_BAO_ROWS
from ...numerics.arrays import Array, RowError
from ...physics.quantities import HUBBLE
from ...probes.bao import BAO
from ...probes.base import DataSet, Origin
from ...probes.hubble import Hubble
from ...probes.supernovae import Supernovae
from ..catalogue import PANTHEON_CUT
from . import COLUMNS, MATRICES, bao, matrices
from .columns import Columns, Errors
from .content import content, text
from .formats import read_table

KINDS: dict[str, Any] = {"hubble": Hubble, "sn": Supernovae, "bao": BAO}


def read_file(path: Path, probe: str | None, options: Mapping[str, str], cut: bool) -> DataSet:
    """With `cut`, Pantheon+'s own table loses the rows that the collaboration leaves out."""
    name, adds_errors, files = path.name, False, [str(path)]
    if path.suffix == ".dataset":
        path, probe, listed, adds_errors = _cobaya(path)
        options = options if options.keys() & set(MATRICES) else {**listed, **options}
        adds_errors &= options.get("cov") == listed.get("cov")
    found = Columns(read_table(path, [options[name] for name in COLUMNS if name in options]), options)
    probe = probe or found.probe()
    z = found.table.numbers(found.need("z", "redshift", "z"))[0]
    rows, keep = np.arange(len(z)), np.ones(len(z), dtype=bool)
    fields: dict[str, Any] = {}
    notes: list[str] = []
    remarks: list[str] = []
    if probe == "bao":
        if len(z) > MAX_BAO_ROWS:
            raise found.refuse(f"{len(z):,} BAO rows are past the limit of {MAX_BAO_ROWS:,}.")
        rows, value, errors, kind = bao.entries(found, options.get("kind"))
        keep, remarks = bao.usable(z := z[rows], kind)
        fields["kind"] = kind[keep]
        if (column := found.find("tracer")) is not None:
            fields["tracer"] = np.array(found.table.texts(found.use(column, "tracer")))[rows[keep]]
    else:
        column = found.need("value", "H(z)" if probe == "hubble" else "magnitude", probe, "value")
        if probe == "sn":
            fields = _supernova_fields(found, column)
        value, errors = found.measurement(column, _stems(found, probe, column), HUBBLE if probe == "hubble" else "mag")

    if adds_errors and errors.statistical is not None and errors.statistical.any():
        options = {"sys": options["cov"]}
    if options.keys() & set(MATRICES):
        cov, note = matrices.total_covariance(options, errors, _plausible(probe, value))
        fields["cov"], notes = cov if keep.all() else cov[np.ix_(keep, keep)], [*notes, note]
    else:
        fields["sigma"] = _required(found, errors)[keep]
        if probe == "bao":
            paired, unpaired = bao.correlated(found, z[keep], rows[keep], fields["sigma"])
            fields |= {} if paired is None else {"cov": paired, "sigma": None}
            remarks += unpaired
    try:
        data: DataSet = KINDS[probe](z[keep], value[keep], **fields, name=name)
    except RowError as error:
        raise found.table.error(int(rows[keep][error.row]), error.problem) from None
    except InputError as error:
        raise found.refuse(str(error)) from None
    files += [str(path), *(str(Path(options[key]).expanduser()) for key in MATRICES if key in options)]
    origin = Origin(
        str(path), (), "", (*found.notes(), *notes), (*found.table.notes, *remarks), tuple(dict.fromkeys(files))
    )
    data = data.replacing(origin=origin)
    return data.select(z_min=PANTHEON_CUT) if cut and {"zhd", "mbcorr"} <= set(found.names) else data


def _stems(found: Columns, probe: str, column: int) -> str:
    """What the name of an error may hold. That of mu is not that of m_B, in a table that has both."""
    if probe == "hubble":
        return "hz|h|hubble|hobs"
    name = found.names[column] if found.names else ""
    return "mu" if name.startswith(("mu", "dist", "mod")) else "mag|m" if "corr" in name else "mb|mag|m"


def _supernova_fields(found: Columns, magnitude: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    column = found.find("z_hel", "z_hel")
    if column is not None and found.table.numbers(column)[0].any():  # binned samples fill it with zeros
        fields["z_hel"] = found.table.numbers(found.use(column, "heliocentric redshift"))[0]
    if (column := found.find("survey")) is not None:
        fields["survey"] = found.table.texts(found.use(column, "survey"))
    raw = "x1" in found.names and found.names[magnitude] == "mb" and "value" not in found.options
    if raw and found.table.numbers(found.names.index("x1"))[0].any():
        raise found.refuse("mb is not corrected for stretch and colour. Name the standardised one with ,value=COLUMN.")
    return fields


def _required(found: Columns, errors: Errors) -> Array:
    if errors.total is None or not errors.total.any():
        raise found.refuse("it gives no errors fit for use. Add ,cov=PATH for its covariance, or ,sigma=COLUMN.")
    return errors.total


def _plausible(probe: str, value: Array) -> Array:
    """The range of errors that real measurements have: in magnitudes for supernovae, else as fractions."""
    low, high = {"hubble": (0.004, 1.0), "sn": (0.001, 2.0), "bao": (0.0005, 0.1)}[probe]
    return np.outer([low, high], np.ones(len(value)) if probe == "sn" else np.abs(value))


def _cobaya(path: Path) -> tuple[Path, str, dict[str, str], bool]:
    """A .dataset file: its table, probe and matrix, and whether the format adds the table's errors to that."""
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        parser.read_string("[DEFAULT]\n" + text(path, content(path, 1_000_000)))
    except ConfigError:
        raise InputError(f"{path} must consist of lines of the form key = value.") from None
    keys = parser.defaults()
    for key, value in keys.items():
        scatter = key in ("pecz", "intrinsicdisp") and value.strip("0.")
        if scatter or (
            key.startswith("has_") and "covmat" in key and key != "has_mag_covmat" and value[:1] in ("T", "t")
        ):
            raise InputError(
                f"{path}: {key} = {value} is not supported. Give standardised values and their total covariance."
            )
    table = keys.get("data_file") or keys.get("measurements_file")
    if not table:
        raise InputError(f"{path} names no data_file or measurements_file.")
    options = {"mag_covmat_file": "cov", "cov_file": "total", "invcov_file": "invcov"}
    if keys.get("has_mag_covmat", "T")[:1] in ("F", "f"):
        del options["mag_covmat_file"]
    listed = {option: str(path.parent / keys[key]) for key, option in options.items() if keys.get(key)}
    return path.parent / table, "sn" if "data_file" in keys else "bao", listed, "cov" in listed
