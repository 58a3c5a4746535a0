"""Pack the bundled data sets from the collaborations' own files: python scripts/pack_data.py FOLDER

docs/data.md lists the files that FOLDER must hold. The archives are not compressed, so they load quickly.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import block_diag

HERE = Path(__file__).parent
PACKED = HERE.parent / "src" / "darksector" / "data" / "packed"

Fields = dict[str, Any]

TRACERS = {  # by redshift
    "desi": {0.3: "BGS", 0.51: "LRG1", 0.71: "LRG2", 0.93: "LRG3+ELG1", 1.32: "ELG2", 1.49: "QSO", 2.33: "Lya"},
    "sdss": {0.15: "MGS", 0.38: "BOSS1", 0.51: "BOSS2", 0.7: "LRG", 1.48: "QSO"},
}


def table(path: Path, **options: Any) -> Any:
    return np.genfromtxt(path, dtype=None, encoding="utf-8", **options)


def listed_matrix(path: Path) -> Any:
    size, *values = np.loadtxt(path)
    return np.reshape(values, (int(size), int(size)))


def chronometers(folder: Path) -> dict[str, Fields]:
    rows = table(HERE / "chronometers.csv", delimiter=",", names=True, skip_header=2)
    early = rows[[int(source[-4:]) <= 2017 for source in rows["source"]]]
    distinct = rows[rows["source"] != "Jiao2023"]  # shares galaxies with Borghi2022
    z, imf, _, _, model = np.loadtxt(folder / "chronometers" / "data_MM20.dat").T
    affected = distinct["H"] * np.char.startswith(distinct["source"], "Moresco")
    modes = np.stack([affected * np.interp(distinct["z"], z, percent) / 100 for percent in (imf, model)], axis=1)
    cov = np.diag(distinct["sigma"] ** 2) + modes @ modes.T
    return {
        "cc": {"z": distinct["z"], "H": distinct["H"], "cov": cov, "source": distinct["source"]},
        "cc31": {name: early[name] for name in ("z", "H", "sigma", "source")},
        "cc34": {name: rows[name] for name in ("z", "H", "sigma", "source")},
    }


def pantheon(folder: Path) -> Fields:
    rows = table(folder / "Pantheon+SH0ES.dat", names=True)
    keep = (rows["zHD"] > 0.01) | (rows["IS_CALIBRATOR"] == 1)
    cov = listed_matrix(folder / "Pantheon+SH0ES_STAT+SYS.cov.gz")[np.ix_(keep, keep)]
    digits = np.rint(cov * 1e8).astype(np.int32)  # the release has eight decimals
    assert np.array_equal(digits / 1e8, cov)
    triangle = (digits + digits.T)[np.triu_indices(len(cov))]
    calibration = np.where(rows["IS_CALIBRATOR"] == 1, rows["CEPH_DIST"], np.nan)[keep]
    matrix = {"cov_triangle": triangle, "cov_divisor": 2e8}
    return supernovae(rows[keep], "m_b_corr") | matrix | {"calibration": calibration}


def des(folder: Path) -> Fields:
    rows = table(folder / "DES-Dovekie_HD.csv", names=True, skip_header=8)
    return supernovae(rows, "MU") | {"inverse_triangle": np.load(folder / "STAT+SYS.npz")["cov"]}


def supernovae(rows: Any, magnitude: str) -> Fields:
    return {"z": rows["zHD"], "z_hel": rows["zHEL"], "mag": rows[magnitude], "survey": rows["IDSURVEY"]}


def union3(folder: Path) -> Fields:
    z, z_hel, mag = np.loadtxt(folder / "lcparam_full.txt", usecols=(1, 2, 4)).T
    return {"z": z, "z_hel": z_hel, "mag": mag, "cov": listed_matrix(folder / "mag_covmat.txt")}


def bao(means: list[Path], covariances: list[Path]) -> Fields:
    rows = np.concatenate([table(path, names="z,value,kind") for path in means])
    return {name: rows[name] for name in rows.dtype.names} | {"cov": block_diag(*map(np.loadtxt, covariances))}


def shapefit(path: Path) -> tuple[Any, Any, list[Any]]:
    """The redshifts; D_V / r_d, D_H / D_M and f sigma_s8 at each; and their covariances, with the slope m left out."""
    rows, upper = np.loadtxt(path, usecols=range(1, 16)), np.zeros((6, 4, 4))
    upper[:, *np.triu_indices(4)] = rows[:, 5:] / 1e4
    return rows[:, 0], rows[:, 1:4], list((upper + np.triu(upper, 1).swapaxes(1, 2))[:, :3, :3])


def growth(folder: Path) -> dict[str, Fields]:
    means = [folder / "sdss_MGS_FSBAO_DVfs8.txt", *sorted(folder.glob("sdss_DR16*.dat"))]
    sets = {"sdss-rsd": bao(means, [path.with_name(f"{path.stem}_covtot.txt") for path in means])}
    z, values, blocks = shapefit(folder / "desi_dr1_shapefit_bao.txt")
    kind = ["DV_over_rs", "DH_over_DM", "f_sigma_s8"] * len(z)
    sets["desi-dr1-rsd"] = {"z": np.repeat(z, 3), "value": values.ravel(), "kind": kind, "cov": block_diag(*blocks)}
    z, values, blocks = shapefit(folder / "desi_dr1_shapefit.txt")
    sigma = [np.sqrt(block[2, 2]) for block in blocks]
    sets["desi-growth"] = {"z": z, "fsigma8": values[:, 2], "kind": ["f_sigma_s8"] * len(z), "sigma": sigma}
    z, value, sigma, omega_m = np.loadtxt(folder / "gold2018.txt").T
    cov = np.diag(sigma**2)
    for first, last in ((13, 15), (19, 22)):
        cov[first - 1 : last, first - 1 : last] = np.loadtxt(folder / f"gold2018_cov_rows_{first}_{last}.txt")
    return sets | {"gold2018": {"z": z, "fsigma8": value, "cov": cov, "omega_m_fid": omega_m}}


def early(folder: Path) -> dict[str, Fields]:
    def gaussian(stem: str, *kind: str) -> Fields:
        value, cov = (np.loadtxt(folder / f"{stem}_{part}.txt") for part in ("mean", "cov"))
        return {"kind": ["theta_star", "ombh2", *kind], "value": value, "cov": cov}

    return {
        "cmb": gaussian("planck_pr4", "omch2"),
        "cmb-desi": gaussian("desi_dr2", "ombch2"),
        "bbn": {"kind": ["ombh2"], "value": [0.02218], "sigma": [0.00055]},  # arXiv:2401.15054
        "theta-star": {"kind": ["theta_star"], "value": [1.04110e-2], "sigma": [0.00053e-2]},  # arXiv:2503.14738
    }


def everything(folder: Path) -> dict[str, Fields]:
    sets = chronometers(folder) | {
        "pantheon+sh0es": pantheon(folder / "pantheon-plus"),
        "des-dovekie": des(folder / "des-dovekie"),
        "union3": union3(folder / "union3"),
    }
    for name, release in (("desi-dr1", "2024"), ("desi-dr2", "dr2")):
        stem = folder / "desi" / f"desi_{release}_gaussian_bao_ALL_GCcomb"
        sets[name] = bao([Path(f"{stem}_mean.txt")], [Path(f"{stem}_cov.txt")])
    rows = table(folder / "desi" / "data_fs_lya.csv", delimiter=",", names=True)
    cov = np.loadtxt(folder / "desi" / "covariance_fs_lya.txt")
    sets["desi-dr2-lya"] = {"z": rows["z"], "value": rows["value"], "kind": rows["quantity"], "cov": cov}
    sets |= early(folder / "early") | growth(folder / "growth")
    sdss = sorted((folder / "sdss").glob("*_DMDH.*"))
    sets["sdss"] = bao(sdss, [path.with_name(f"{path.stem}_covtot.txt") for path in sdss])
    for name, fields in sets.items():
        if tracers := TRACERS.get(name.partition("-")[0]):
            fields["tracer"] = [tracers[min(tracers, key=lambda at, z=z: abs(at - z))] for z in fields["z"]]
            if name in ("desi-dr1-rsd", "desi-growth"):  # these leave ELG1 out
                fields["tracer"] = [tracer.removesuffix("+ELG1") for tracer in fields["tracer"]]
    return sets


if __name__ == "__main__":
    for name, fields in everything(Path(sys.argv[1])).items():
        np.savez(PACKED / f"{name}.npz", **fields)
