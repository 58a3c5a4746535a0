"""A posterior with the bands that were asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..display import Section, Study, listed
from ..errors import InputError
from ..numerics.arrays import Array
from ..results.band import Band, with_error
from ..results.places import Places
from ..results.posterior import Posterior
from .events import Events

SHOWN_AT = (0, 0.25, 0.5, 1, 1.5, 2)
OWN = {"rho_de": ["f_de", "w_de"], "w_de": ["w_de", "f_de"], "w_dm": ["w_dm"], "xi": ["xi", "Q"]}  # by free function


def usual_quantities(posterior: Posterior) -> list[str]:
    grows = "sigma8" in posterior.parameters
    own = OWN.get(posterior.function or "H", ["w_de", "w_dm", "Q"])
    return ["H" if posterior.H0 else "E", "q", *own, *(["fsigma8"] if grows else [])]


def lacking(posterior: Posterior, names: Sequence[str]) -> dict[str, str]:
    """Those of these quantities that its data or its kernel cannot give, each with the reason."""
    reasons = {}
    for name in names:
        try:
            posterior.weighted_draws(name, 0.0)
        except InputError as error:
            reasons[name] = str(error)
    return reasons


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(Study):
    posterior: Posterior
    bands: Sequence[Band]
    brief: Sequence[Band]  # the same, at the few redshifts that are printed
    bins: Sequence[Band]
    events: Events | None

    question = "Does the expansion depart from LCDM's?"

    @classmethod
    def of(
        cls,
        posterior: Posterior,
        names: Sequence[str],
        z: Array | None = None,
        edges: Array | None = None,
        simultaneous: bool = False,
        events: Events | None = None,
    ) -> "Reconstruction":
        brief = bands = posterior.bands(names, z, simultaneous=simultaneous)
        if z is None and not simultaneous:  # a simultaneous band belongs to its whole grid
            brief = posterior.bands(names, [at for at in SHOWN_AT if at <= posterior.z_max])
        bins = [] if edges is None else [posterior.bins(name, edges, simultaneous=simultaneous) for name in names]
        return cls(posterior, bands, brief, bins, events)

    @cached_property
    def _excluding(self) -> list[str]:
        """The quantities in which LCDM leaves the simultaneous 95% band, within the data and away from poles."""
        z = self.bands[0].z
        whole = self.posterior.quiet_bands([one.name for one in self.bands], Places(z[:: 1 + len(z) // 40]), True)
        return [
            one.name
            for one in whole
            if np.any(
                ((one.lcdm < one.lo95) | (one.lcdm > one.hi95)) & (one.deviation != 0) & ~one.pole & ~one.extrapolated
            )
        ]

    @property
    def finding(self) -> str:
        posterior, far = self.posterior, max(self.bands, key=lambda one: np.nan_to_num(abs(one.deviation[one.peak])))
        if far.extrapolated.all():
            return f"None of these redshifts is within {posterior.sources}, so the bands are the prior's extrapolation."
        said = [
            f"From {posterior.sources}, the largest local deviation from LCDM is {abs(far.deviation[far.peak]):.1f} "
            f"sigma, in {far.name} at z = {far.z[far.peak]:.2g}."
        ]
        if posterior.settings["recipe"] != "calibrated":
            said.append("This recipe is not calibrated, so that is no significance.")
        elif self._excluding:
            said.append(
                f"Even allowing for that search along z, LCDM leaves the 95% band of {listed(self._excluding)}."
            )
        else:
            said.append(f"Allowing for that search along z, LCDM is within the 95% band of {self._names}.")
        said.append("darksector significance makes the sharper test, against LCDM mocks.")
        return " ".join([*said, *([f"H0 = {with_error(*posterior.H0)} km/s/Mpc."] if posterior.H0 else [])])

    @property
    def _names(self) -> str:
        return listed(one.name for one in self.bands)

    @property
    def premises(self) -> list[str]:
        return [*self.posterior.premises, *(text for one in self.bands for text in one.premises)]

    def tables(self) -> list[Section]:
        told = (self.posterior, *([self.events] if self.events else []), *self.brief, *self.bins)
        return [section for one in told for section in one.describe()]
