"""The bundled data sets. scripts/pack_data.py makes their files from the collaborations' releases."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ..numerics.covariance import Dense, inverse, unpack_triangle
from .sets import BAO, DataSet, Hubble, Origin, Supernovae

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
    "des-dovekie": Origin("DES five-year supernovae, recalibrated", ("DES2024", "Popovic2025"), "supernovae"),
    "union3": Origin("Union3 supernovae, as spline nodes", ("Rubin2023",), "supernovae"),
    "desi-dr1": Origin("DESI BAO, first release", ("DESI2024",), "sky"),
    "desi-dr2": Origin("DESI BAO, second release", ("DESI2025",), "sky"),
    "sdss": Origin("SDSS BAO: DR12 and DR16 galaxies, DR16 quasars", ("Alam2021",), "sky"),
}

DEFAULT_DATA = ("cc", "pantheon+", "desi-dr2")


def _packed(name: str, *only: str) -> dict[str, Any]:
    with (files(__package__) / "packed" / f"{name}.npz").open("rb") as file, np.load(file) as archive:
        return {field: archive[field] for field in archive if not only or field in only}


def credited(data: DataSet) -> DataSet:
    """A file that is mostly rows of a bundled set gets that set's credit, and its rules on overlap."""
    best = 0.5
    for name, origin in CATALOGUE.items():
        fields = _packed(name, "z", "H", "mag", "value")
        z, (value,) = fields.pop("z"), fields.values()
        if (share := np.isin(data.z + 1j * data.value, z + 1j * value).mean()) > best:
            best, data = (
                share,
                data.replacing(origin=data.origin._replace(citations=origin.citations, objects=origin.objects)),
            )
    return data


@cache
def bundled(name: str) -> DataSet:
    fields = _packed(name)
    if "cov_triangle" in fields:
        cov = unpack_triangle(fields.pop("cov_triangle"))
        cov /= fields.pop("cov_divisor")
        fields["cov"] = Dense(cov, len(cov), ours=True)
    if "inverse_triangle" in fields:
        fields["cov"] = inverse(unpack_triangle(fields.pop("inverse_triangle")))
    kind = Hubble if "H" in fields else Supernovae if "mag" in fields else BAO
    return kind(**fields, name=name).replacing(origin=CATALOGUE[name])
