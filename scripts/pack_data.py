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
        "cc": {"z": distinct["z"], "H": distinct["H"], "cov": cov},
        "cc31": {name: early[name] for name in ("z", "H", "sigma")},
        "cc34": {name: rows[name] for name in ("z", "H", "sigma")},
    }


def pantheon(folder: Path) -> Fields:
    rows = table(folder / "Pantheon+SH0ES.dat", names=True)
    keep = rows["zHD"] > 0.01
    cov = listed_matrix(folder / "Pantheon+SH0ES_STAT+SYS.cov.gz")[np.ix_(keep, keep)]
    digits = np.rint(cov * 1e8).astype(np.int32)  # the release has eight decimals
    assert np.array_equal(digits / 1e8, cov)
    triangle = (digits + digits.T)[np.triu_indices(len(cov))]
    return supernovae(rows[keep], "m_b_corr") | {"cov_triangle": triangle, "cov_divisor": 2e8}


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


def everything(folder: Path) -> dict[str, Fields]:
    sets = chronometers(folder) | {
        "pantheon+": pantheon(folder / "pantheon-plus"),
        "des-dovekie": des(folder / "des-dovekie"),
        "union3": union3(folder / "union3"),
    }
    for name, release in (("desi-dr1", "2024"), ("desi-dr2", "dr2")):
        stem = folder / "desi" / f"desi_{release}_gaussian_bao_ALL_GCcomb"
        sets[name] = bao([Path(f"{stem}_mean.txt")], [Path(f"{stem}_cov.txt")])
    sdss = sorted((folder / "sdss").glob("*_DMDH.*"))
    return sets | {"sdss": bao(sdss, [path.with_name(f"{path.stem}_covtot.txt") for path in sdss])}


if __name__ == "__main__":
    for name, fields in everything(Path(sys.argv[1])).items():
        np.savez(PACKED / f"{name}.npz", **fields)
