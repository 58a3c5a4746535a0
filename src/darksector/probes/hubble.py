"""Direct measurements of the expansion rate."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..numerics.arrays import Array, vector
from ..numerics.covariance import Covariance, covariance
from ..physics.builtin import lcdm
from ..physics.quantities import HUBBLE
from ..physics.universe import Universe
from .base import redshifts
from .smooth import Smooth


class Hubble(Smooth):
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
        z = redshifts(z, today=True)
        H = vector(H, "H", len(z), HUBBLE)
        if not 25 < (H0 := np.median(H / lcdm(z))) < 250:
            raise InputError(f"These values of H suggest H0 = {H0:.3g}. Give H(z) and its errors in km/s/Mpc.")
        super().__init__(name, z, H, covariance(len(z), sigma, cov, modes, HUBBLE))

    def signal(self, universe: Universe) -> Array:
        return universe["H0"] * universe.late_E
