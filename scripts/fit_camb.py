"""Fit the early universe to CAMB, as polynomials: python scripts/fit_camb.py"""

import json
from itertools import product
from pathlib import Path

import camb
import numpy as np
from numpy.polynomial import chebyshev, polynomial

RANGES = {"ombh2": (0.01, 0.04), "ombch2": (0.05, 0.4)}
DEGREE, POINTS = 5, 12
AMPLITUDE = {
    "h": (0.55, 0.8),
    "ombh2": (0.02, 0.025),
    "ombch2": (0.125, 0.16),
    "n_s": (0.93, 1.0),
    "omega_k": (-0.1, 0.1),
}
TARGET = Path(__file__).parents[1] / "src" / "darksector" / "cosmology" / "camb.json"


def cosmology(h, ombh2, ombch2, n_s=0.965, omega_k=0.0):
    densities = {"ombh2": ombh2, "omch2": ombch2 - ombh2, "omk": omega_k}
    return camb.set_params(H0=100 * h, **densities, mnu=0.06, nnu=3.044, As=1e-10, ns=n_s, WantCls=False)


def scales(ombh2, ombch2):
    """h keeps Omega_m near 0.3. Dark energy is negligible so early, so it hardly matters."""
    derived = camb.get_background(cosmology(np.sqrt(ombch2 / 0.3), ombh2, ombch2)).get_derived_params()
    return derived["rdrag"], derived["rstar"], derived["zstar"]


def amplitude(*parameters):
    """31 sigma8 of baryons and cold dark matter at z = 30, for ln(1e10 A_s) = 0."""
    settings = cosmology(*parameters).set_matter_power([30], kmax=5)
    return 31 * camb.get_results(settings).get_sigmaR(8, var1="delta_nonu", var2="delta_nonu")[0]


def fitted(what, design, exact):
    coefficients = np.linalg.lstsq(design, np.log(exact))[0]
    print(f"The largest relative error of {what}:", np.abs(design @ coefficients - np.log(exact)).max(axis=0))
    return coefficients.round(10).tolist()


def recombination():
    """A polynomial in the logarithms of the two densities, each scaled to -1 to 1."""
    unit = np.array(list(product(chebyshev.chebpts1(POINTS), repeat=2)))
    low, high = np.log(list(RANGES.values())).T
    exact = [scales(*densities) for densities in np.exp(low + (high - low) * (unit + 1) / 2)]
    design = polynomial.polyvander2d(*unit.T, [DEGREE, DEGREE])
    return {"ranges": RANGES, "degree": DEGREE, "coefficients": fitted("r_d, r_* and z_*", design, exact)}


def primordial():
    """A quadratic form in 1, the logarithms of the first three parameters, and the other two."""
    points = np.random.default_rng(0).uniform(*np.transpose(list(AMPLITUDE.values())), (60, len(AMPLITUDE)))
    terms = np.column_stack([np.ones(len(points)), np.log(points[:, :3]), points[:, 3:]])
    design = (terms[:, :, None] * terms[:, None]).reshape(len(points), -1)
    return {"amplitude": fitted("the amplitude", design, [amplitude(*point) for point in points])}


if __name__ == "__main__":
    TARGET.write_text(
        json.dumps({"camb": camb.__version__, **recombination(), **primordial()}) + "\n", encoding="utf-8"
    )
