"""Abedin, Wang, Ma & Pan (2025), In search of an interaction in the dark sector, MNRAS 540, 2253."""

from typing import Any

import numpy as np

import darksector as ds

from ...display.sections import Section
from ...studies.scans import Scan
from .explanations import explain
from .panels import band_panel, scan_panel
from .reproduction import Claim, Work, peak

PLANCK, SH0ES = (67.36, 0.54), (73.04, 1.04)
BOTH = "cc34 pantheon+"
CASES = (("cc34", None), ("pantheon+", PLANCK), ("pantheon+", SH0ES), (BOTH, PLANCK), (BOTH, SH0ES))
W_DE = (-0.7, -0.8, -0.9, -1.1, -1.2, -1.3)
Z = np.linspace(0, 1.9, 77)
QUICK_MEMBERS = 120

# The paper's figures for each method: Q, the effective equations of state, the deviations of Q and of w_DM^eff,
# and the bands of those two for other w_DE.
NUMBERS = {"gp": ("2", "3", "4", "6", "A11", "A12"), "ann": ("7", "8", "9", "10", "A13", "A14")}

INFERRED = (
    "The paper leaves some choices unstated. These are inferred: chronometers become distances by a trapezoid sum "
    "from (0, H0), of whose covariance only the diagonal is kept; and the networks follow ReFANN's conventions, "
    "here with the full batch. A difference below may therefore lie in our inference and not in the paper."
)


def reproduce(work: Work) -> None:
    title = "Abedin et al. (2025), In search of an interaction in the dark sector, MNRAS 540, 2253, arXiv:2505.04336"
    work.assumed += [f"The paper is {title}.", INFERRED]
    work.add("The Gaussian process")
    work.citations.append("Wang2020")
    gp, gp_scan = _method(work, "gp", {})
    members = QUICK_MEMBERS if work.quick else 1000
    work.add(f"The networks, {members:,} in each ensemble")
    ann, ann_scan = _method(work, "ann", {"members": members})
    work.add("Both methods")
    whiskers = {"Gaussian process": scan_panel(gp_scan, whiskers=True), "networks": scan_panel(ann_scan, whiskers=True)}
    work.figure("5", f"Q(0) for other values of w_DE, from {BOTH}.", 2, whiskers)
    _claims(work, gp, ann, gp_scan, ann_scan)
    _calibrated(work, gp[BOTH, SH0ES])
    work.add("The same question, with the CMB")
    explain(work, "cmb", {"xi": ["Q", "xi"]})


def _method(work: Work, method: str, options: dict[str, Any]) -> tuple[dict[Any, ds.Posterior], Scan]:
    fits = {}
    for done, (names, H0) in enumerate(CASES):
        work.runner.report(f"{method} fits", done, len(CASES))
        fits[names, H0] = work.fit(names, method=method, recipe="interaction", H0=H0, **options)
    work.runner.report(f"{method} fits", 1, 1)
    titled = {names + (f", H0 = {H0[0]}" if H0 else ""): fit for (names, H0), fit in fits.items()}
    first, effective, *deviations, Q_bands, w_bands = NUMBERS[method]
    work.figure(
        first, "The interaction, for w_DE = -1.", 3, {title: band_panel(fit, "Q", Z) for title, fit in titled.items()}
    )
    panels = {
        f"{name}: {title}": band_panel(fit, name, Z, limits)
        for title, fit in titled.items()
        for name, limits in (("w_dm_eff", (-3, 3)), ("w_de_eff", (-5, 3)))
    }
    work.figure(effective, "The effective equations of state, for w_DE = -1.", 2, panels)
    joint = fits[BOTH, SH0ES]
    for name, deviation, bands in zip(("Q", "w_dm_eff"), deviations, (Q_bands, w_bands), strict=True):
        halves = {"quintessence": W_DE[:3], "phantom": W_DE[3:]}
        panels = {title: scan_panel(ds.scan(joint, "w_de", values, name, Z)) for title, values in halves.items()}
        work.figure(deviation, f"The deviation of {name} from 0 for other values of w_DE, from {BOTH}.", 2, panels)
        panels = {f"w_DE = {w}": band_panel(joint, name, Z, (-3, 3) if name != "Q" else None, w_de=w) for w in W_DE}
        work.figure(bands, f"{name}(z) for other values of w_DE, from {BOTH}.", 3, panels)
    return fits, ds.scan(joint, "w_de", W_DE, "Q", Z)


def _claims(
    work: Work, gp: dict[Any, ds.Posterior], ann: dict[Any, ds.Posterior], gp_scan: Scan, ann_scan: Scan
) -> None:
    G, A = ({case: fit.band("Q", Z) for case, fit in fits.items()} for fits in (gp, ann))
    joint = BOTH, SH0ES
    shift = np.abs(G[joint].deviation - G[BOTH, PLANCK].deviation).max()
    claims = [
        Claim("GP, cc34: Q within 68% of 0 (largest sigma)", peak(G["cc34", None]), -1, 1),
        Claim("GP, pantheon+: Q within 68% of 0", peak(G["pantheon+", SH0ES]), -1, 1),
        Claim("GP, both: Q(0) positive, between 68% and 95%", peak(G[joint], 0, 0), 1, 1.96),
        Claim("GP, both: Q negative at about 95% at intermediate z", peak(G[joint], 0.3, 0.9), -2.5, -1.5),
        Claim("GP, both: Q positive at higher z", peak(G[joint], 1, 1.7), 0, np.inf),
        Claim("GP, both: the choice of H0 does not matter (largest change in sigma)", shift, 0, 0.3),
        Claim("GP, w_DE = -0.7: Q(0) clearly positive", gp_scan.at[0].deviation[0], 2, np.inf),
        Claim("GP, w_DE = -1.3: Q(0) negative", gp_scan.at[-1].deviation[0], -5, 0),
        Claim("networks, cc34: Q within 68% of 0", peak(A["cc34", None]), -1, 1),
        Claim("networks, pantheon+: Q within 68% of 0", peak(A["pantheon+", SH0ES]), -1, 1),
        Claim("networks, both: no significant interaction", peak(A[joint]), -2, 2),
        Claim("networks, w_DE = -0.7: Q(0) clearly positive", ann_scan.at[0].deviation[0], 2, np.inf),
        Claim(
            "networks give narrower bands (their sigma of Q(0) over the GP's)",
            A[joint].sigma[0] / G[joint].sigma[0],
            0,
            1,
        ),
    ]
    work.findings.append(
        f"The published recipes bear out {work.claims('interaction', claims)} of the paper's statements."
    )
    narrow = "Narrow bands need not mean more information. darksector calibrate measures how often they hold the truth."
    work.add(Section("Reading these", [narrow]))


def _calibrated(work: Work, published: ds.Posterior) -> None:
    work.add("The same question, calibrated")
    kept = work.fit(BOTH, recipe="interaction", diagonal_trapezoid=False)
    fits = {
        "published": published,
        "published, with the sum's full covariance": kept,
        f"calibrated, {BOTH}": work.fit(BOTH),
        "calibrated, with desi-dr2": work.fit(f"{BOTH} desi-dr2"),
    }
    work.figure(
        "calibrated",
        "The interaction, for w_DE = -1.",
        2,
        {t: band_panel(f, "Q", Z, (-1.5, 1.5)) for t, f in fits.items()},
    )
    before, after = (abs(peak(fit.band("Q", Z), 0.3, 0.9)) for fit in (published, kept))
    work.findings.append(
        f"The feature at intermediate redshift is {before:.1f} sigma with the diagonal of the chronometers' summed "
        f"covariance, which we infer the paper used, and {after:.1f} sigma with all of it."
    )
    cases: dict[str, tuple[str, dict[str, Any]]] = {f"published, {BOTH}": (BOTH, {"recipe": "interaction"})}
    cases |= {f"calibrated, {names}": (names, {}) for names in (BOTH, f"{BOTH} desi-dr2", "cc34", "pantheon+")}
    tests = work.significance("Q", cases, list(cases)[:2])
    work.findings += [f"{label.capitalize()}: {tests[label].finding}" for label in list(cases)[:3]]
