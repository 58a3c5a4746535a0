"""The bundled data sets. scripts/pack_data.py makes their files from the collaborations' releases."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ..numerics.covariance import Dense, inverse, unpack_triangle
from ..probes.bao import BAO
from ..probes.base import DataSet, Origin
from ..probes.early import Early
from ..probes.hubble import Hubble
from ..probes.supernovae import Supernovae

_CHRONOMETERS = (
    "Jimenez2003", "Simon2005", "Stern2010", "Moresco2012", "Zhang2014", "Moresco2015", "Moresco2016",
    "Ratsimbazafy2017",
)  # fmt: skip

CATALOGUE = {
    "cc": Origin(
        "Cosmic chronometers, with correlated modelling errors",
        (*_CHRONOMETERS, "Borghi2022", "Tomasetti2023", "Moresco2020"),
        "galaxies",
    ),
    "cc31": Origin("Cosmic chronometers of arXiv:2505.09470", _CHRONOMETERS, "galaxies"),
    "cc34": Origin(
        "Cosmic chronometers of arXiv:2505.04336",
        (*_CHRONOMETERS, "Borghi2022", "Jiao2023", "Tomasetti2023"),
        "galaxies",
    ),
    "pantheon+": Origin("Pantheon+ supernovae with z > 0.01", ("Scolnic2022", "Brout2022"), "supernovae"),
    "pantheon+sh0es": Origin(
        "Pantheon+ supernovae, with the Cepheid distances of SH0ES",
        ("Scolnic2022", "Brout2022", "Riess2022"),
        "supernovae",
    ),
    "des-dovekie": Origin("DES five-year supernovae, recalibrated", ("DES2024", "Popovic2025"), "supernovae"),
    "union3": Origin("Union3 supernovae, as spline nodes", ("Rubin2023",), "supernovae"),
    "desi-dr1": Origin("DESI BAO, first release", ("DESI2024",), "sky"),
    "desi-dr2": Origin("DESI BAO, second release", ("DESI2025",), "sky"),
    "desi-dr2-lya": Origin("DESI DR2 BAO, with the Lyman-alpha forest's full shape", ("DESI2025", "DESI2026"), "sky"),
    "sdss": Origin("SDSS BAO: DR12 and DR16 galaxies, DR16 quasars", ("Alam2021",), "sky"),
    "cmb": Origin("Planck PR4, compressed, with late-time effects marginalised", ("Lemos2023",), "the CMB"),
    "cmb-desi": Origin(
        "The same, as DESI DR2 used it",
        ("Lemos2023", "DESI2025"),
        "the CMB",
        remarks=(
            "its third mean counts the neutrino, and is compared with baryons plus cold dark matter as DESI did, "
            "which are 0.5 sigma lower; use cmb unless you are reproducing DESI",
        ),
    ),
    "theta-star": Origin("Planck's acoustic angle alone, with a widened error", ("Planck2018", "DESI2025"), "the CMB"),
    "bbn": Origin("The baryon density from nucleosynthesis", ("Schoneberg2024",)),
}
PANTHEON_CUT = 0.01  # below it peculiar velocities dominate, and the collaboration cuts

DEFAULT_DATA = ("cc", "pantheon+", "desi-dr2")


def _packed(name: str, *only: str) -> dict[str, Any]:
    """Pantheon+ is packed once, with its calibrators."""
    path = files(__package__) / "packed" / f"{'pantheon+sh0es' if name == 'pantheon+' else name}.npz"
    with path.open("rb") as file, np.load(file) as archive:
        fields = {field: archive[field] for field in archive if not only or field in only}
    if "cov_triangle" in fields:
        skipped = int(np.sum(fields["z"] <= PANTHEON_CUT)) if name == "pantheon+" else 0  # they come first
        rows = len(fields["z"]) - skipped
        cov = unpack_triangle(fields.pop("cov_triangle")[-rows * (rows + 1) // 2 :])
        cov /= fields.pop("cov_divisor")
        fields = {field: column[skipped:] for field, column in fields.items()} | {"cov": Dense(cov, rows, ours=True)}
    if name == "pantheon+":
        fields.pop("calibration", None)
    return fields


def credited(data: DataSet) -> DataSet:
    """A file that is mostly rows of a bundled set gets that set's credit, and its rules on overlap."""
    best = 0.5
    for name, origin in CATALOGUE.items():
        fields = _packed(name, "z", "H", "mag", "value")
        z, (value,) = fields.pop("z", np.nan), fields.values()
        if (share := np.isin(data.z + 1j * data.value, z + 1j * value).mean()) > best:
            best, data = (
                share,
                data.replacing(origin=data.origin._replace(citations=origin.citations, objects=origin.objects)),
            )
    return data


@cache
def bundled(name: str) -> DataSet:
    fields = _packed(name)
    if "inverse_triangle" in fields:
        fields["cov"] = inverse(unpack_triangle(fields.pop("inverse_triangle")))
    kind = Hubble if "H" in fields else Supernovae if "mag" in fields else BAO if "z" in fields else Early
    return kind(**fields, name=name).replacing(origin=CATALOGUE[name])
