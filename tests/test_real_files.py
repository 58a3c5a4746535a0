"""Files as collaborations and other codes write them: each is read rightly, or refused with the cure."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose
from openpyxl import Workbook

import darksector as ds

CANDLES = "0.04 36.25 {}\n0.2 39.96 {}\n0.7 43.15 {}\n"
RATES = [[0.2, 76, 5], [0.6, 97, 7], [1.2, 139, 16]]
SIGMA = np.array([0.11, 0.14, 0.18])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, words="t"):
    Path("t").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ds.load(words)[0]


def packed(name, matrix):
    np.savez(name, nsn=[len(matrix)], cov=matrix[np.triu_indices(len(matrix))])


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("z mu err err_sys2\n" + CANDLES.format(*["0.1 0.08"] * 3), "t", r"err_sys2.*sigma=COLUMN\+COLUMN"),
        ("z mu err\n" + CANDLES.format(*[0.0001] * 3), "t", "placeholder"),
        ("0.1 0.45 0.05\n0.6 0.44 0.04\n1.4 0.40 0.09\n", "sn:t", "Hubble diagram"),
        ("z mu err\n" + CANDLES.format(*SIGMA) * 3 + "0.94 119.36 0.43\n", "t", "line 11.*Hubble diagram"),
        ("0.2 76 5 0.9 117 11\n0.6 97 7 1.2 139 16\n", "hubble:t", "second table"),
        ("z value err kind\n0.3 8.1 0.2 DV_over_rs\n0.5 1900 30 DV_over_rs\n", "t", "r_d_fid"),
        ("z DM/rd err rd_fid\n0.5 13.4 0.2 147.8\n", "t", "fiducial value"),
        ("0.1 0.45 0.05 0.3\n0.6 0.44 0.04 0.27\n", "growth:t", "omega_m_fid=4"),
    ],
)
def test_what_could_be_misread_is_refused(text, words, message):
    with pytest.raises(ds.InputError, match=message):
        read(text, words)


def test_errors_are_added_or_passed_over_as_asked():
    text = "z mu err err_sys2\n" + CANDLES.format(*["0.12 0.05"] * 3)
    assert_allclose(read(text, "t,sigma=err+err_sys2").sigma, 0.13)
    assert_allclose(read(text, "t,ignore=4").sigma, 0.12)
    assert_allclose(read(text.replace("err_sys2", "stat_part")).sigma, 0.12)
    assert_allclose(read("z mu err\n" + CANDLES.format(*[0.12] * 3), "t,scatter=0.05").sigma, 0.13)
    assert_allclose(read("z mu MUERR MUERR_FINAL\n" + CANDLES.format(*["0.03 0.15"] * 3)).sigma, 0.15)


def test_a_packed_matrix_is_what_its_option_or_its_size_says():
    text = "z mu err\n" + CANDLES.format(*SIGMA)
    packed("total", np.diag(SIGMA**2 + 0.03**2))
    packed("systematics", np.eye(3) * 0.03**2)
    packed("inverse", np.diag(1 / (SIGMA**2 + 0.03**2)))
    for option in ("total=total", "sys=systematics", "invcov=inverse", "cov=inverse"):
        assert_allclose(read(text, f"t,{option}.npz").sigma, np.hypot(SIGMA, 0.03))
    with pytest.raises(ds.InputError, match="systematics"):
        read(text, "t,cov=systematics.npz")


def test_the_keys_of_a_dataset_are_honoured_or_refused():
    (home := Path("collection", "Mine")).mkdir(parents=True)
    (home / "table.txt").write_text("#zcmb mb dmb\n" + CANDLES.format(*SIGMA))
    (home / "sys.txt").write_text("3 3\n" + "\n".join(map(str, (np.eye(3) * 0.04**2).ravel())))
    listing = "data_file = Mine/table.txt\nhas_mag_covmat = T\nmag_covmat_file = Mine/sys.txt\npecz = 0\n"
    (path := home / "config.dataset").write_text(listing + "intrinsicdisp = 0.1\ntwoscriptmfit = F\n")
    assert_allclose(ds.load(path)[0].sigma, np.sqrt(SIGMA**2 + 0.04**2 + 0.1**2))
    path.write_text(listing + "twoscriptmfit = T\n")
    with pytest.raises(ds.InputError, match="twoscriptmfit"):
        ds.load(path)


def test_distances_scaled_to_a_fiducial_ruler():
    one = read("0.5 1950 30 DM_over_rs\n0.5 91 2 bao_Hz_rs\n", "bao:t,r_d_fid=150")
    assert_allclose([one.value, one.sigma], [[13, 13650], [0.2, 300]])


def test_an_angle_is_the_ruler_over_the_distance():
    angle = read("z theta err\n0.5 4.4 0.2\n", "bao:t")
    (mock,), (distance,) = (ds.mock(one, noise=False) for one in (angle, ds.BAO([0.5], [13], "DM_over_rs", 0.2)))
    assert_allclose(mock.value, np.degrees(1 / distance.value))


def test_an_image_of_moduli_and_their_inverse_covariance():
    z, mu = [0.04, 0.2, 0.7], [36.25, 39.96, 43.15]
    fits.writeto("image.fits", np.block([[np.array([[0, *z]])], [np.array(mu)[:, None], np.diag(SIGMA**-2)]]))
    (one,) = ds.load("image.fits")
    assert_allclose([one.z, one.value, one.sigma], [z, mu, SIGMA])


def test_workbooks_code_pages_and_quoted_line_breaks():
    book = Workbook()
    for row in (["My rates"], [], ["z", "H", "err"], *RATES):
        book.active.append(row)
    book.save("book.xlsx")
    windows = "z\tH\r\n" + "".join("{}\t{} ± {}\r\n".format(*row) for row in RATES)
    quoted = "z,H,err,note\n" + "".join('{},{},{},"see\n1,2,3"\n'.format(*row) for row in RATES)
    for one in (*ds.load("book.xlsx"), read(windows.encode("cp1252")), read(quoted)):
        assert_allclose(np.column_stack([one.z, one.value, one.sigma]), RATES)


def test_errors_that_are_far_too_large_earn_a_warning():
    one = ds.survey("sn", (0.02, 1.2), 0.1, size=200)
    ds.reconstruct(ds.Supernovae(one.z, one.value, 0.1))
    with pytest.warns(ds.FitWarning, match="far too well"):
        ds.reconstruct(ds.Supernovae(one.z, one.value, 0.4))
