"""The bundled data sets. scripts/pack_data.py makes their files from the collaborations' releases."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ..numerics.covariance import inverse, unpack_triangle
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


@cache
def bundled(name: str) -> DataSet:
    with (files(__package__) / "packed" / f"{name}.npz").open("rb") as file:
        fields: dict[str, Any] = dict(np.load(file))
    if "cov_triangle" in fields:
        fields["cov"] = unpack_triangle(fields.pop("cov_triangle") / fields.pop("cov_divisor"))
    if "inverse_triangle" in fields:
        fields["cov"] = inverse(unpack_triangle(fields.pop("inverse_triangle")))
    kind = Hubble if "H" in fields else Supernovae if "mag" in fields else BAO
    return kind(**fields, name=name).replacing(origin=CATALOGUE[name])
