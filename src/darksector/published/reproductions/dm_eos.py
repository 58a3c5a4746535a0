"""Abedin, Escamilla, Pan, Di Valentino & Yang (2025), When Dark Matter Heats Up, arXiv:2505.09470."""

import numpy as np

import darksector as ds

from ...display.cells import Prose, number, plus_minus, with_error
from ...display.sections import Section
from ...display.tables import Table
from ...drawing import figures
from ...studies.base import Chains
from .explanations import explain
from .panels import band_panel, scan_panel
from .reproduction import Claim, Work, as_printed, column, peak, verdict

HIGH, LOW = (149.3, 2.7), (137.0, 3.6)  # the two values of r_d, in Mpc
RULERS = np.linspace(135, 153, 10)
KERNELS = ("se", "matern92", "matern72", "matern52", "cauchy", "rq")
Z = np.linspace(0, 2, 81)

# H0 and its error, as printed.
TABLE_4 = {
    ("cc31", None): ("67.4", "4.8"),
    ("pantheon+", None): ("68.74", "0.45"),
    ("cc31 pantheon+", None): ("68.78", "0.41"),
    ("cc31 desi-dr1", HIGH): ("71.2", "3.5"),
    ("desi-dr1 pantheon+", HIGH): ("68.72", "0.42"),
    ("cc31 desi-dr1 pantheon+", HIGH): ("68.82", "0.40"),
    ("cc31 desi-dr1", LOW): ("70.8", "3.5"),
    ("desi-dr1 pantheon+", LOW): ("68.98", "0.50"),
    ("cc31 desi-dr1 pantheon+", LOW): ("68.77", "0.44"),
    ("cc31 desi-dr2", HIGH): ("71.1", "3.4"),
    ("desi-dr2 pantheon+", HIGH): ("68.75", "0.42"),
    ("cc31 desi-dr2 pantheon+", HIGH): ("68.823", "0.39"),
    ("cc31 desi-dr2", LOW): ("70.8", "3.6"),
    ("desi-dr2 pantheon+", LOW): ("68.90", "0.48"),
    ("cc31 desi-dr2 pantheon+", LOW): ("68.86", "0.45"),
}

# LCDM's h and Omega_m; the nodes' h, Omega_m and w_DM(0); ln B; each with its error. Lastly the change in chi^2.
TABLE_5 = {
    "cc31": (0.676, 0.044, 0.332, 0.063, 0.749, 0.078, 0.229, 0.092, -1.4, 2.4, 3.41, 0.17, -3.12),
    "pantheon+": (0.65, 0.14, 0.331, 0.018, 0.61, 0.14, 0.25, 0.11, 0.23, 0.51, 6.11, 0.17, -2.62),
    "cc31 pantheon+": (0.676, 0.028, 0.329, 0.017, 0.663, 0.029, 0.26, 0.11, 0.31, 0.48, 8.14, 0.19, -0.45),
    "cc31 desi-dr1": (0.699, 0.025, 0.286, 0.032, 0.685, 0.065, 0.234, 0.088, 0.16, 0.88, 7.72, 0.39, -3.04),
    "desi-dr1 pantheon+": (0.719, 0.045, 0.324, 0.018, 0.63, 0.13, 0.176, 0.066, 0.85, 0.44, 6.61, 0.39, -6.58),
    "cc31 desi-dr1 pantheon+": (0.689, 0.022, 0.321, 0.016, 0.658, 0.028, 0.229, 0.068, 0.46, 0.35, 9.03, 0.43, -3.53),
    "cc31 desi-dr2": (0.671, 0.011, 0.323, 0.027, 0.711, 0.071, 0.277, 0.063, -0.9, 1.2, 7.81, 0.25, -1.15),
    "desi-dr2 pantheon+": (0.702, 0.025, 0.325, 0.018, 0.60, 0.19, 0.237, 0.098, 0.18, 0.40, 6.07, 0.23, -5.08),
    "cc31 desi-dr2 pantheon+": (0.693, 0.018, 0.323, 0.017, 0.668, 0.029, 0.302, 0.037, 0.00, 0.21, 9.55, 0.25, -2.67),
}

INFERRED = (
    "The paper leaves some choices unstated. These are inferred, from what matches its numbers: Omega_DE = 0.685; "
    "covariances scaled by the observed distances; the error of r_d added to the diagonal alone; nodes evenly spaced "
    "on z = 0 to 3 and joined by a process of length 1; and, for the nodes, an error of 3 km/s/Mpc shared by the "
    "chronometers. A difference below may therefore lie in our inference and not in the paper."
)


def reproduce(work: Work) -> None:
    work.assumed += ["The paper is Abedin et al. (2025), When Dark Matter Heats Up, arXiv:2505.09470.", INFERRED]
    for done, part in enumerate(parts := (_kernel_approach, _node_approach, _calibrated, _with_cmb)):
        work.runner.report("dm-eos", done, len(parts))
        part(work)
    work.runner.report("dm-eos", 1, 1)


def _title(names: str, r_d: tuple[float, float] | None) -> str:
    return names + (f", r_d = {r_d[0]:g}" if r_d else "")


def matches(printed: str, ours: float) -> bool:
    """To 0.02, or to the rounding of the printed number if that is coarser."""
    return abs(float(printed) - ours) <= max(0.02, 0.5 * 10.0 ** -len(printed.partition(".")[2]))


def _kernel_approach(work: Work) -> None:
    work.add("The Gaussian process")
    fits = {case: work.fit(case[0], recipe="dm-eos", r_d=case[1]) for case in TABLE_4}
    rows = []
    for case, printed in TABLE_4.items():
        value, sigma = fits[case].H0 or (np.nan, np.nan)
        agrees = all(map(matches, printed, (value, sigma)))
        theirs = plus_minus(*map(as_printed, printed))
        ours = plus_minus(number(value, ".3f"), number(sigma, ".3f"))
        rows.append((Prose(_title(*case)), theirs, ours, verdict(agrees)))
    tolerance = "Agreement is to 0.02, or to the paper's rounding."
    table = Table([column(heading) for heading in ("data", "paper", "ours", "verdict")], rows, "table_4")
    work.add(Section("Table 4: H0 in km/s/Mpc", [table, tolerance]))

    chronometers = {name: band_panel(fits["cc31", None], name, Z) for name in ("H", "dH")}
    work.figure("1", "H(z) and its derivative from the chronometers.", 2, chronometers)
    bands = {_title(*case): band_panel(fit, "w_dm", Z, (-1.5, 1.5)) for case, fit in fits.items()}
    work.figure("2", "w_DM(z) with the squared-exponential kernel.", 3, bands)

    shared = {"recipe": "dm-eos", "z": Z, **work.keywords()}
    rulers = {
        names: ds.scan(work.load(names), "r_d", RULERS, **shared)
        for names in ("cc31 desi-dr2 pantheon+", "cc31 desi-dr1 pantheon+")
    }
    work.figure(
        "3", "w_DM(0) for fixed values of r_d.", 2, {n: scan_panel(s, whiskers=True) for n, s in rulers.items()}
    )
    kernels = {
        case: ds.scan(work.load(case[0]), "kernel", KERNELS, r_d=case[1], **shared)
        for case in TABLE_4
        if "dr1" not in case[0]
    }
    caption = "The deviation of w_DM from 0 for each kernel. The paper shows its size; here it keeps its sign."
    work.figure("4", caption, 3, {_title(*case): scan_panel(scan) for case, scan in kernels.items()})

    w = {case: fit.band("w_dm", Z) for case, fit in fits.items()}
    today = [abs(band.value[0]) for band in rulers["cc31 desi-dr2 pantheon+"].at]
    joint = [band for (names, _), scan in kernels.items() if "dr2 pantheon+" in names for band in scan.bands]
    matern = max(abs(kernels["cc31 desi-dr2", r_d].at[1].deviation[0]) for r_d in (HIGH, LOW))
    dr1, dr2 = w["desi-dr1 pantheon+", LOW], w["desi-dr2 pantheon+", LOW]
    both, three = w["cc31 pantheon+", None], w["cc31 desi-dr1 pantheon+", LOW]
    claims = [
        Claim("cc31: consistent with 0 at low z (largest sigma, z < 0.5)", peak(w["cc31", None], 0, 0.5), -1, 1),
        Claim("pantheon+: within 68% of 0 (largest sigma)", peak(w["pantheon+", None]), -1, 1),
        Claim("cc31 pantheon+: positive, a little past 68%, near z = 0.9", peak(both, 0.7, 1.1), 1, 2),
        Claim("desi-dr1 pantheon+, low r_d: negative today, a little past 68%", peak(dr1, 0, 0), -2, -1),
        Claim("desi-dr1 pantheon+, low r_d: positive past 95% at low z", peak(dr1, 0.1, 0.8), 1.96, 3),
        Claim("desi-dr2 pantheon+, high r_d: no clear preference", peak(w["desi-dr2 pantheon+", HIGH]), -1.5, 1.5),
        Claim("desi-dr2 pantheon+, low r_d: positive past 95% near z = 0.6", peak(dr2, 0.55, 0.65), 1.96, 3),
        Claim("desi-dr2 pantheon+, low r_d: negative today, a little past 68%", peak(dr2, 0, 0), -2, -1),
        Claim("all three with DR1, low r_d: positive at about 99% near z = 0.6", peak(three, 0.55, 0.65), 2.2, 3),
        Claim("w_DM(0) is nearest 0 at r_d of about 145 Mpc (DR2)", RULERS[np.argmin(today)], 142, 148),
        Claim("with DR2 and supernovae, some kernels reach 3 sigma", max(abs(peak(band)) for band in joint), 2.5, 4),
        Claim("cc31 desi-dr2, Matern 9/2: nearly 3 sigma today", matern, 2.5, 3.2),
    ]
    held, agreed = work.claims("gp", claims), sum(row[-1] == verdict(True) for row in rows)
    work.findings.append(f"Gaussian process: {agreed} of {len(rows)} rows of Table 4 agree, and {held} statements.")


def _node_approach(work: Work) -> None:
    work.add("The nodes")
    results = {}
    for done, names in enumerate(TABLE_5):
        work.runner.report("data combinations", done, len(TABLE_5))
        results[names] = work.compare(names, "nodes", recipe="dm-eos")
    work.runner.report("data combinations", 1, 1)

    rows = []
    for names, (*printed, change) in TABLE_5.items():
        lcdm, nodes = results[names]["lcdm"], results[names]["nodes"]
        ours = {f"LCDM {name}": lcdm.parameters[name] for name in ("h", "omega_m")}
        ours |= {f"nodes {name}": nodes.parameters[name] for name in ("h", "omega_m")}
        ours |= {"nodes w_DM(0)": nodes.parameters["w_dm_1"], "ln B": nodes.ln_bayes}
        for (name, found), value, sigma in zip(ours.items(), printed[::2], printed[1::2], strict=True):
            agrees = abs(found.value - value) <= (2 if name == "ln B" else 0.5) * sigma
            theirs = plus_minus(number(value, "g"), number(sigma, "g"))
            rows.append((names, Prose(name), theirs, with_error(*found), verdict(agrees)))
        agrees = abs(nodes.delta_chi2 - change) <= 1
        rows.append(
            (names, Prose("Delta chi^2"), number(change, "g"), number(nodes.delta_chi2, ".2f"), verdict(agrees))
        )
    remarks = (
        "Agreement: a mean within half the paper's standard deviation, ln B within twice its error, chi^2 within 1.",
        "With both BAO and supernovae the paper's errors on h are wider than a fixed r_d allows, so its runs may have "
        "treated r_d in a way that the text does not describe.",
    )
    table = Table([column(heading) for heading in ("data", "number", "paper", "ours", "verdict")], rows, "table_5")
    work.add(Section("Table 5", [table, *remarks]))

    z, fits = np.linspace(0, 3, 91), {names: result["nodes"].posterior for names, result in results.items()}
    functional = {names: band_panel(fit, "w_dm", z, (-5, 5)) for names, fit in fits.items()}
    work.figure("5", "The functional posterior of w_DM(z), with the best fit dotted.", 3, functional)
    for figure, start in zip("678", (0, 3, 6), strict=True):
        group = dict(list(fits.items())[start : start + 3])
        for names, fit in group.items():
            work.files[f"chains/figure_{figure}_{names.replace(' ', '_')}"] = Chains(fit)
        work.add(figures.triangle(f"figure_{figure}", f"Figure {figure}. The parameters of the nodes.", group))

    weakest = min(result["nodes"].ln_bayes.value for result in results.values())
    claims = [
        Claim("LCDM is favoured by every combination (lowest ln B)", weakest, 1, np.inf),
        Claim(
            "the nodes never deviate by 2 sigma (largest)",
            max(abs(peak(f.band("w_dm", z))) for f in fits.values()),
            0,
            2,
        ),
    ]
    held, bayes = work.claims("nodes", claims), [row[-1] == verdict(True) for row in rows if row[1] == Prose("ln B")]
    agreed = sum(row[-1] == verdict(True) for row in rows)
    work.findings.append(
        f"Nodes: {agreed} of {len(rows)} numbers of Table 5 agree, among them {sum(bayes)} of {len(bayes)} Bayes "
        f"factors, and {held} statements. Our lowest ln B in favour of LCDM is {weakest:.1f}."
    )


def _calibrated(work: Work) -> None:
    work.add("The same question, calibrated")
    full = "cc31 desi-dr2 pantheon+"
    recipe = "The calibrated recipe uses every BAO row, frees M_B and r_d, and compares each probe as it was measured."
    work.add(
        Section(
            "Is dark matter cold?", [recipe, "It assumes Omega_DE = 0.685 ± 0.03, Planck's Omega_b, and w_DE = -1."]
        )
    )
    bands = {names: band_panel(work.fit(names), "w_dm", Z, (-1.5, 1.5)) for names in TABLE_5}
    work.figure("calibrated", "w_DM(z) under the calibrated recipe.", 3, bands)
    cases = {f"published, {_title(full, r_d)}": (full, {"recipe": "dm-eos", "r_d": r_d}) for r_d in (HIGH, LOW)}
    headline = [*cases, f"calibrated, {full}"]
    tests = work.significance("w_dm", cases | {f"calibrated, {names}": (names, {}) for names in TABLE_5}, headline[1:])
    work.findings += [f"{label.capitalize()}: {tests[label].finding}" for label in headline]
    fixed = (
        "The published recipe fixes M_B and r_d. If their values conflict, that too counts as a deviation from LCDM."
    )
    work.add(Section("Reading these", [fixed]))


def _with_cmb(work: Work) -> None:
    work.add("The same question, with the CMB")
    explain(work, "cmb", {"w_dm": ["w_dm"]})
