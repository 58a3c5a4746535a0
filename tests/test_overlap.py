"""The same measurements never count twice, and different ones are never mistaken for the same."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import darksector as ds
from darksector.data.overlap import common

HEADERS = {"hubble": "z H err", "sn": "z mag err", "bao": "z value err kind", "growth": "z fsigma8 err"}
SETS = ["cc", "cc31", "pantheon+", "des-dovekie", "union3", "desi-dr1", "desi-dr2", "sdss", "sdss-rsd", "gold2018"]


def written(path, one, rows=slice(None), digits=6, separator=" "):
    columns = [one.z.round(digits + 1), one.value.round(digits), one.sigma.round(digits + 1)]
    columns += [one.kind] if one.probe == "bao" else []
    lines = [HEADERS[one.probe].split(), *zip(*(column[rows] for column in columns), strict=True)]
    path.write_text("\n".join(separator.join(map(str, line)) for line in lines))
    return str(path)


@settings(max_examples=40)
@given(st.sampled_from(SETS), st.integers(2, 6), st.sampled_from(" ,;\t"), st.floats(0.6, 1), st.integers(0, 99))
def test_a_bundled_set_is_recognised_however_it_is_written(tmp_path_factory, name, digits, separator, share, seed):
    (one,), rng = ds.load(name), np.random.default_rng(seed)
    rows = rng.permutation(len(one))[: int(share * len(one))]
    if one.probe == "sn":  # magnitudes as moduli, or the reverse
        one = one.replacing(value=one.value + (-1 if one.moduli else 1) * rng.uniform(19.2, 19.5))
    path = written(tmp_path_factory.mktemp("overlap") / "t.txt", one, rows, digits, separator)
    assert common(*ds.load(path), *ds.load(name)) is not None
    with pytest.raises(ds.InputError, match=r"rows \d.* counted twice"):
        ds.load(name, path)
    assert len(ds.load(name, f"{path},independent=true")) == 2


@settings(max_examples=40)
@given(st.sampled_from(SETS), st.integers(0, 10**6))
@example("cc", 681838)  # with a negative H
def test_independent_mocks_are_never_the_same(name, seed):
    (first,), (second,) = ds.mock(name, seed=seed), ds.mock(name, seed=seed + 1)
    assert common(first, second) is None
    assert common(first, first) is not None


def test_bao_are_recognised_in_other_forms():
    (desi,) = ds.load("desi-dr2")
    M, H = (desi.select(desi.kind == kind) for kind in ("DM_over_rs", "DH_over_rs"))
    V = np.cbrt(M.z * M.value**2 * H.value)
    for same in (
        ds.BAO(M.z, V.round(2), "DV_over_rs", 0.008 * V),
        ds.BAO(M.z, M.value / (1 + M.z), "DA_over_rs", M.sigma / (1 + M.z)),
        ds.Hubble(H.z, (299_792.458 / 147.09 / H.value).round(2), 2038 * H.sigma / H.value**2),
    ):
        with pytest.raises(ds.InputError, match="counted twice"):
            ds.load(desi, same)


def test_another_release_of_the_same_supernovae_is_refused_between_two_files(tmp_path):
    one, rng = ds.survey("sn", (0.02, 1.2), 0.15, size=500), np.random.default_rng(0)
    recalibrated = one.replacing(value=one.value + 19.3 + 0.04 * rng.standard_normal(500))
    other = ds.survey("sn", one.z, 0.15, seed=5)
    first, second, third = (written(tmp_path / f"{i}.txt", s) for i, s in enumerate((one, recalibrated, other)))
    with pytest.raises(ds.InputError, match="counted twice"):
        ds.load(first, second)
    assert len(ds.load(first, third)) == 2


def test_rates_from_bao_are_known_unmarked(tmp_path):
    path = tmp_path / "rates.txt"
    path.write_text("z H err\n0.15 74 9\n0.38 81.5 1.9\n0.51 90.4 1.9\n0.61 97.3 2.1\n0.95 121 14\n1.4 160 20\n")
    with pytest.raises(ds.InputError, match=r"rows 2, 3, 4 are BAO"):
        ds.load(path, "desi-dr2")
    with pytest.warns(ds.FitWarning, match="3 rows are BAO"):
        ds.reconstruct(path)
    assert len(ds.load(f"{path},without=BAO", "desi-dr2")[0]) == 3
