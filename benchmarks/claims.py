"""What simultaneous bands, bins, growth and the tests of significance achieve. Prints figures of docs/calibration.md.

python benchmarks/claims.py [PART]...
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from zlib import crc32

import numpy as np
from calibration import WITH_CMB, extremes, row
from scipy import stats
from truths import TRUTHS, forecast, step

import darksector as ds
from darksector.cosmology.quantities import q

SMOOTH = ("lcdm", "w0-wa", "interacting", "thawing", "emergent", "chaplygin")
DOVEKIE = ("desi-dr2", "cmb-desi", "des-dovekie")


def bands(pool):
    row("Truth", "Whole curve inside the 95% band: H, q, w_dm, Q", "Bins")
    for name in SMOOTH:
        shared = {"quantities": ["H", "q", "w_dm", "Q"], "mocks": 200, "seed": crc32(name.encode()), "runner": pool}
        whole = ds.calibrate(ds.load(), TRUTHS[name], z=np.linspace(0, 2, 21), simultaneous=True, **shared)
        bins = ds.calibrate(ds.load(), TRUTHS[name], bins=[0, 0.3, 0.6, 1, 2], **shared)
        held = ", ".join(f"{100 * (1 - one.leaves95):.1f}" for one in whole.coverage.values())
        row(name, held, extremes(bins.coverage.values()))


def growth(pool):
    row("Truth", "`fsigma8`", "`growth_ratio`")
    for name in ("lcdm", "w0-wa", "thawing", "emergent"):
        found = ds.calibrate(
            (*WITH_CMB, "desi-growth"), TRUTHS[name], "fsigma8", mocks=200, seed=crc32(name.encode()), runner=pool
        )
        row(name, extremes([found["fsigma8"]]), extremes([found["growth_ratio"]]))


def null(pool):
    test = ds.significance(DOVEKIE, models="cpl", runner=pool)["cpl"]
    print("w0-wa: p =", test.global_p, "; KS p against chi^2(2):", stats.kstest(test.in_mocks, "chi2", (2,)).pvalue)
    # Data sets drawn apart from the test's own mocks, ranked among them.
    test = ds.significance(DOVEKIE, models="gp:w_de", runner=pool)["gp:w_de"]
    others = ds.significance(ds.mock(DOVEKIE, seed=1), models="gp:w_de", mocks=500, seed=1, runner=pool)["gp:w_de"]
    p = np.mean(test.in_mocks >= others.in_mocks[:, None], axis=1)
    print("gp:w_de: p =", test.global_p, "; in another LCDM, share with p <= 0.05:", np.mean(p <= 0.05), end="; ")
    print("KS p:", stats.ks_2samp(test.in_mocks, others.in_mocks).pvalue)


def power(pool):
    row("Truth", "`gp:w_de`", "`cpl`", "largest deviation of `w_de`")
    best = ds.compare(DOVEKIE, "cpl")["cpl"].best_fit
    truths = {"the best w0-wa": ds.model("cpl", **{name: best[name] for name in ("omega_m", "w0", "wa", "H0")})}
    for name, truth in (truths | {name: TRUTHS[name] for name in ("thawing", "oscillating", "emergent")}).items():
        found = ds.significance(DOVEKIE, "w_de", mocks=300, models=["gp:w_de", "cpl"], truth=truth, runner=pool)
        row(name, *(f"{test.power.value:.2f}" for test in found.tests.values()))


def steps(_):
    row("Width of the step", "Default", "`rough=false`", "Networks")
    z = np.linspace(0, 2, 81)
    for width in (0.05, 0.02):
        true, cells = q(step(width).background(z))[0], []
        for options in ({}, {"rough": False}, {"method": "ann", "members": 200}):
            fits = (ds.reconstruct(forecast(step(width), seed), **options).band("q", z) for seed in range(3))
            worst = [np.abs((band.value - true) / band.sigma).max() for band in fits]
            cells.append(f"{min(worst):.1f} to {max(worst):.1f}")
        row(f"{width}", *cells)


def separation(_):
    """Exact data from smooth dark energy, with f sigma8 at ten redshifts, fitted by the other two explanations."""
    row("Error of each f sigma8", "Today's distances", "The forecast's")
    best = ds.compare(("desi-dr2", "cmb", "des-dovekie"), "cpl")["cpl"].best_fit
    truth = ds.model("cpl", **{name: best[name] for name in ("omega_m", "w0", "wa", "H0")})
    for error in (0.1, 0.02, 0.01, 0.005, 0.002, 0.001):
        rates, cells = ds.survey("growth", np.linspace(0.1, 1.9, 10), error), []
        for distances in (["desi-dr2", "des-dovekie"], forecast(truth, 0)):
            data = ds.mock([distances, "cmb", rates], truth, noise=False)
            fits = ds.compare(data, ["gp:w_de", "gp:w_dm", "gp:xi"], growth_ratio=1, draws=200)
            gaps = (fits[name].chi2_min - fits["gp:w_de"].chi2_min for name in ("gp:w_dm", "gp:xi"))
            cells.append(", ".join(f"{gap:.1f}" for gap in gaps))
        row(f"{error:.1%}", *cells)


PARTS = {part.__name__: part for part in (bands, growth, null, power, steps, separation)}

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool, warnings.catch_warnings(action="ignore"):
        for name in sys.argv[1:] or PARTS:
            PARTS[name](pool)
            print()
