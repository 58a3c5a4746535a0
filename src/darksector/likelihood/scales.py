"""H0, M_B and r_d: which of them the data involve, and what is known of each."""

from collections.abc import Mapping

import numpy as np

from ..data.sets import BAO, Data, Hubble, Supernovae
from ..errors import InputError
from ..numerics.arrays import Array
from ..physics.assumptions import SCALES, Assumption, Assumptions

# A free scale has a prior so broad as to be flat: Gaussian in M_B, in ln H0 and in ln r_d.
BROAD = {"H0": Assumption(70.0, 2.0), "M_B": Assumption(-19.3, 10.0), "r_d": Assumption(147.0, 2.0)}


def involved(data: Data) -> list[str]:
    """The scales on which the predictions depend."""
    uses = {
        "H0": True,
        "M_B": any(isinstance(d, Supernovae) and not d.moduli for d in data),
        "r_d": any(isinstance(d, BAO) and np.any(d.kind != "F_AP") for d in data),
    }
    return [name for name in SCALES if uses[name]]


class Scales:
    """The three scales as functions of three standard normal variables."""

    def __init__(self, data: Data, assumed: Assumptions) -> None:
        self.involved = involved(data)
        if "M_B" in assumed and "M_B" not in self.involved and any(isinstance(d, Supernovae) for d in data):
            raise InputError(
                "A prior on M_B needs apparent magnitudes, but these supernovae are distance moduli, "
                "whose zero point is arbitrary. Put the prior on H0 or r_d."
            )
        self.priors = {name: assumed[name] for name in self.involved if name in assumed}
        self.absolute = bool(self.priors) or any(isinstance(d, Hubble) for d in data)
        if not self.absolute:  # every H0 fits equally well, so hold it at a number that is never reported
            self.priors = {"H0": Assumption(BROAD["H0"].value)}
        self._centre, self._width = np.array([self.priors.get(name, BROAD[name]) for name in SCALES]).T
        self._in_logs = np.array([name != "M_B" and name not in self.priors for name in SCALES])

    def values(self, u: Array) -> Array:
        """H0, M_B and r_d, as three rows, from u of shape (batch, 3)."""
        shift = u * self._width
        return np.where(self._in_logs, self._centre * np.exp(shift), self._centre + shift).T

    def slopes(self, u: Array) -> Array:
        """The derivatives of (ln H0, M_B, ln r_d) by u."""
        return np.where(self._in_logs | [False, True, False], self._width, self._width / self.values(u).T)

    def reported(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """Those of the scales that the data measure. With no absolute scale, that is h r_d at most."""
        if self.absolute:
            return {name: values[name] for name in self.involved}
        return {"h_r_d": values["H0"] * values["r_d"] / 100} if "r_d" in self.involved else {}
