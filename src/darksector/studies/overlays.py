"""Saved results, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..cosmology.models import Model
from ..cosmology.quantities import OF_FUNCTION
from ..display import Section, Study, listed
from ..errors import InputError
from ..numerics.arrays import Array
from ..results.band import Band
from ..results.posterior import Posterior
from .reconstruction import lacking, usual_quantities
from .rivals import REFERENCE

OF_PARAMETER = (("w_de", "w0"), ("w_de", "w_de"), ("w_dm", "w_dm"), ("xi", "xi"))


def saved_in(run: Path) -> list[Path]:
    """A saved posterior, or those of an output folder. LCDM is in every figure, so it is left out beside others."""
    if not run.is_dir():
        return [run]
    found = sorted(run.glob("posterior*.npz"))
    if not found:
        raise InputError(
            f"{run} holds no saved posterior. Give the folder of a reconstruction, a comparison or a test."
        )
    return [path for path in found if path.stem != f"posterior_{REFERENCE}"] or found


def _traits(posterior: Posterior) -> list[list[str]]:
    """What may tell it from others, the most telling first."""
    settings = posterior.settings
    fitted = settings.get("model") or f"{settings['method']}:{posterior.function}".removesuffix(":H")
    return [
        [fitted, settings["recipe"], *(one.label for one in posterior.data if one.probe != "prior")],
        [f"{name} = {prior}" for name, prior in posterior.assumptions.items()],
        [f"{name} = {value}" for name, value in settings.items()] + [f"seed = {posterior.seed}"],
    ]


def labels(posteriors: Mapping[Path, Posterior]) -> list[str]:
    """For each, as little as tells it from the rest; failing that, its path."""
    words: list[list[str]] = [[] for _ in posteriors]
    for traits in zip(*map(_traits, posteriors.values()), strict=True):
        shared = set.intersection(*map(set, traits))
        for own, more in zip(words, traits, strict=True):
            own += [word for word in more if word not in shared]
        texts = [", ".join(own) or one.sources for own, one in zip(words, posteriors.values(), strict=True)]
        if len(set(texts)) == len(texts):
            return texts
    return list(map(str, posteriors))


def _own_quantities(posterior: Posterior) -> list[str]:
    """Its free physical function, or those that its model has parameters for."""
    if posterior.function:
        return [] if posterior.function == "H" else [OF_FUNCTION[posterior.function]]
    return [name for name, mark in OF_PARAMETER if mark in posterior.estimates]


@dataclass(frozen=True, eq=False, repr=False)
class Overlay(Study):
    """`bands` and `bins` are by quantity, and then by the label of a posterior."""

    posteriors: Mapping[str, Posterior]
    bands: Mapping[str, Mapping[str, Band]]
    bins: Mapping[str, Mapping[str, Band]]
    curves: Sequence[Model] = ()
    levels: Sequence[int] | None = None
    parameters: Sequence[str] = ()

    question = "How do these results compare?"

    @classmethod
    def of(
        cls,
        posteriors: Mapping[str, Posterior],
        names: Sequence[str],
        z: Array | None,
        edges: Array | None,
        options: Mapping[str, Any],
        **drawn: Any,
    ) -> "Overlay":
        """`options` are those of a band. With no `names`, the quantities are the usual ones that all can give."""
        if names:
            for label, one in posteriors.items():
                for name, reason in lacking(one, names).items():
                    raise InputError(f"{label} cannot give {name}. {reason}")
        else:
            own = [name for one in posteriors.values() for name in _own_quantities(one)]
            usual = dict.fromkeys(own or usual_quantities(next(iter(posteriors.values()))))
            names = [name for name in usual if not any(lacking(one, [name]) for one in posteriors.values())]
        bands = {name: {key: one.band(name, z, **options) for key, one in posteriors.items()} for name in names}
        if edges is None:
            return cls(posteriors, bands, {}, **drawn)
        bins = {name: {key: one.bins(name, edges, **options) for key, one in posteriors.items()} for name in names}
        return cls(posteriors, bands, bins, **drawn)

    @property
    def finding(self) -> str:
        def largest(label: str, band: Band) -> str:
            return f"{np.abs(band.deviation[band.peak]):.1f} sigma at z = {band.z[band.peak]:.2g} ({label})"

        said = (
            f"{name} strays from LCDM by {listed(map(largest, of, of.values()))}." for name, of in self.bands.items()
        )
        return " ".join([*said, "Each is the largest along z, and so overstates the significance."])

    @property
    def premises(self) -> list[str]:
        of_bands = (text for each in self.bands.values() for band in each.values() for text in band.premises)
        return list(dict.fromkeys([*(text for one in self.posteriors.values() for text in one.premises), *of_bands]))

    def tables(self) -> list[Section]:
        return [
            Section(f"{label}: {title}", body)
            for each in (self.bins or self.bands).values()
            for label, band in each.items()
            for title, body in band.describe(6)
        ]
