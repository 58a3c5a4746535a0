"""The .dataset files of Cobaya and CosmoMC. A key that would change the result is honoured or refused."""

from configparser import ConfigParser
from configparser import Error as ConfigError
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from .content import content, text

MATRIX_KEYS = {"mag_covmat_file": "cov", "cov_file": "total", "invcov_file": "invcov"}
OPTION_KEYS = {"intrinsicdisp": "scatter", "pecz": "pecz", "rs_fid": "r_d_fid", "measurement_type": "kind"}
HARMLESS = ("name", "type", "num_bao", "scriptmcut", "measurements_file_has_error", "has_mag_covmat")
OFF = ("", "f", "false", "no", "none")


class Listing(NamedTuple):
    """The table, its probe, and what the other keys come to as options."""

    table: Path
    probe: str
    options: dict[str, str]


def _is_off(value: str) -> bool:
    return value.lower() in OFF or not value.strip("0.")


def read_dataset(path: Path) -> Listing:
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        parser.read_string("[DEFAULT]\n" + text(content(path, 1_000_000)))
    except ConfigError:
        raise InputError(f"{path} must consist of lines of the form key = value.") from None
    keys = {key.removeprefix("bao_"): value for key, value in parser.defaults().items() if not _is_off(value)}

    def located(name: str) -> Path:
        """In Cobaya's and CosmoMC's own collections, paths start from a folder above the file's."""
        name = name.replace("%DATASETDIR%", "")
        folders = [path.parent, *path.absolute().parents[1:3]]
        return next((folder / name for folder in folders if (folder / name).is_file()), path.parent / name)

    probe, table = ("sn", keys.pop("data_file")) if "data_file" in keys else ("bao", keys.pop("measurements_file", ""))
    if not table:
        raise InputError(f"{path} names no data_file or measurements_file.")
    if _is_off(parser.defaults().get("has_mag_covmat", "T")):
        keys.pop("mag_covmat_file", None)
    options = {option: str(located(keys.pop(key))) for key, option in MATRIX_KEYS.items() if key in keys}
    options |= {option: keys.pop(key) for key, option in OPTION_KEYS.items() if key in keys}
    if "rs_rescale" in keys:
        try:
            options["r_d_fid"] = repr(1 / float(keys.pop("rs_rescale")))
        except ValueError:
            raise InputError(f"{path}: rs_rescale must be a number.") from None
    for key, value in keys.items():
        if key not in HARMLESS and not key.endswith("_covmat_file"):  # such a file acts only through its has_ key
            raise InputError(
                f"{path}: {key} = {value} is not supported. Give standardised values and their total covariance."
            )
    return Listing(located(table), probe, options)
