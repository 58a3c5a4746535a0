"""Which quantities a study is about."""

from collections.abc import Sequence

import numpy as np

from ..cosmology.builtin import varied_universes
from ..cosmology.quantities import OF_FUNCTION, QUANTITIES, Quantity, QuantityLike, quantity
from ..errors import InputError
from ..numerics.arrays import Array
from ..numerics.streams import code_of, digest
from ..results.posterior import Posterior

Quantities = QuantityLike | Sequence[QuantityLike]

# For a free physical function, the quantities that show it.
SHOWING = {"rho_de": ["f_de", "w_de"], "w_de": ["w_de", "f_de"], "w_dm": ["w_dm"], "xi": ["xi", "Q"]}
# For a parameter that models commonly have, the quantity that it describes.
DESCRIBED_BY = {"w0": "w_de", "w_de": "w_de", "w_dm": "w_dm", "xi": "xi"}


def quantities_of(given: Quantities) -> list[Quantity]:
    several = [given] if isinstance(given, str) or callable(given) else given
    wanted = [quantity(one) for one in several]
    if not wanted or len({one.name for one in wanted}) < len(wanted):
        raise InputError("Give at least one quantity, and each once. Functions need different names.")
    return wanted


def own_quantities(posterior: Posterior) -> list[str]:
    """Its free physical function, or those that its model has parameters for."""
    if posterior.function:
        return [] if posterior.function == "H" else [OF_FUNCTION[posterior.function]]
    return list(dict.fromkeys(name for parameter, name in DESCRIBED_BY.items() if parameter in posterior.estimates))


def usual_quantities(posterior: Posterior) -> list[str]:
    of_dark_sector = SHOWING.get(posterior.function or "") or own_quantities(posterior) or ["w_de", "w_dm", "Q"]
    of_growth = ["fsigma8"] if "sigma8" in posterior.parameters else []
    return ["H" if posterior.H0 else "E", "q", *of_dark_sector, *of_growth]


def lacking(posterior: Posterior, names: Sequence[str]) -> dict[str, str]:
    """Those of these quantities that its data or its kernel cannot give, each with the reason."""
    reasons = {}
    for name in names:
        try:
            posterior.weighted_draws(name, 0.0)
        except InputError as error:
            reasons[name] = str(error)
    return reasons


def identity(quantities: Sequence[Quantity], z: Array) -> str:
    """A key for checkpoints. A user's function is known by its code, and by what it gives at `z` in many universes."""
    users = [one for one in quantities if one is not QUANTITIES.get(one.name)]
    universes = varied_universes({})
    assumed = {"omega_m": universes["omega_m"], "omega_de": universes["omega_de"], "omega_b": 0.05, "w_de": -0.9}
    with np.errstate(all="ignore"):
        samples = [one(universes.background(z), assumed) for one in users]
    return digest(z, *(one.name for one in quantities), *(code_of(one.function) for one in users), *samples)
