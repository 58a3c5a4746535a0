"""Fit r_d, r_* and z_* to CAMB as polynomials in the two densities: python scripts/fit_recombination.py"""

import json
from itertools import product
from pathlib import Path

import camb
import numpy as np
from numpy.polynomial import chebyshev, polynomial

RANGES = {"ombh2": (0.01, 0.04), "ombch2": (0.05, 0.4)}
DEGREE, POINTS = 5, 12
TARGET = Path(__file__).parents[1] / "src" / "darksector" / "physics" / "recombination.json"


def from_camb(ombh2, ombch2):
    """H0 keeps Omega_m near 0.3. Dark energy is negligible so early, so it hardly matters."""
    settings = camb.set_params(H0=100 * np.sqrt(ombch2 / 0.3), ombh2=ombh2, omch2=ombch2 - ombh2, mnu=0.06, nnu=3.044)
    derived = camb.get_background(settings).get_derived_params()
    return derived["rdrag"], derived["rstar"], derived["zstar"]


if __name__ == "__main__":
    unit = np.array(list(product(chebyshev.chebpts1(POINTS), repeat=2)))
    low, high = np.log(list(RANGES.values())).T
    exact = np.log([from_camb(*densities) for densities in np.exp(low + (high - low) * (unit + 1) / 2)])
    design = polynomial.polyvander2d(*unit.T, [DEGREE, DEGREE])
    coefficients = np.linalg.lstsq(design, exact)[0]
    print("The largest relative errors of r_d, r_* and z_*:", np.abs(design @ coefficients - exact).max(axis=0))
    fit = {
        "camb": camb.__version__,
        "ranges": RANGES,
        "degree": DEGREE,
        "coefficients": coefficients.round(10).tolist(),
    }
    TARGET.write_text(json.dumps(fit) + "\n", encoding="utf-8")
