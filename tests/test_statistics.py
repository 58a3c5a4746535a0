"""Bands to quote, events, tests by model, robustness, and the prior's rough part."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import darksector as ds
from darksector.cosmology.quantities import q

DATA = ("desi-dr2", "cmb", "union3")
EVOLVING = ds.model("cpl", omega_m=0.32, w0=-0.75, wa=-0.86, H0=66.7)
Z = np.linspace(0, 2, 21)


def test_a_simultaneous_band_holds_whole_draws(posterior):
    draws, held = posterior.draws("q", Z), {}
    for simultaneous in (False, True):
        band = posterior.band("q", Z, simultaneous=simultaneous)
        held[simultaneous] = np.mean(np.all((draws >= band.lo95) & (draws <= band.hi95), axis=1))
    assert held[True] == pytest.approx(0.95, abs=0.015)
    assert held[False] < 0.85


def test_bins_and_covariances_follow_the_draws(posterior):
    fine = np.linspace(0, 1, 401)
    draws = posterior.draws("q", fine)
    means = 2 * np.column_stack([np.trapezoid(draws[:, part], fine[part]) for part in (slice(201), slice(200, None))])
    bins = posterior.bins("q", [0, 0.5, 1])
    assert_allclose(bins.value, np.median(means, axis=0), atol=0.1 * bins.sigma.min())
    assert_allclose(bins.cov, np.cov(means.T), atol=0.1 * bins.sigma.prod())
    assert_allclose(bins.to_table()["cov"], bins.cov)


def test_the_prior_share_rises_where_the_data_end():
    band = ds.reconstruct("pantheon+,zmax=0.5").band("q", [0.2, 3.0])
    assert band.prior_share[0] < 0.3
    assert band.prior_share[1] > 0.8
    assert band.mostly_prior.tolist() == [False, True]


def test_acceleration_begins_where_lcdm_says():
    post = ds.compare(ds.mock(DATA, noise=False), "lcdm")["lcdm"].posterior
    omega_m, began = post.estimates["omega_m"].value, post.crossing("q")
    assert began.probability == pytest.approx(1)
    assert began.z.value == pytest.approx(np.cbrt(2 * (1 - omega_m) / omega_m) - 1, abs=0.003)
    assert post.crossing("q", 5) == (0, None)


def test_a_phantom_crossing_is_given_beside_its_rate_in_lcdm():
    found = ds.events(ds.mock(DATA, EVOLVING, noise=False), function="w_de")
    assert found.phantom.z.value == pytest.approx(0.25 / 0.61, abs=found.phantom.z.sigma)
    assert 0.4 < found.in_lcdm.value < found.phantom.probability


def test_the_fall_in_chi2_follows_wilks_in_lcdm():
    test = ds.significance(DATA, models="cpl", mocks=120)["cpl"]
    assert stats.kstest(test.in_mocks, stats.chi2(2).cdf).pvalue > 0.01
    assert stats.kstest(test.in_mocks, stats.chi2(1).cdf).pvalue < 1e-4
    assert test.statistic == pytest.approx(-test.fit.delta_chi2, abs=0.01)
    assert test.wilks_sigma == pytest.approx(stats.norm.isf(stats.chi2(2).sf(test.statistic) / 2), abs=0.01)


def test_a_free_function_has_power_against_evolution_and_none_against_lcdm():
    evolving = EVOLVING.fixing(w0=-0.6, wa=-1.4)
    power = [
        ds.significance(DATA, models="gp:w_de", truth=one, mocks=60)["gp:w_de"].power for one in (evolving, "lcdm")
    ]
    assert power[0].value > 0.7
    assert power[1].value < 0.25


@pytest.mark.filterwarnings("ignore:.*fitted poorly")
def test_robustness_names_a_planted_offset(tmp_path):
    rulers, early, candles = ds.mock(DATA, noise=False)
    data = rulers, early, candles.replacing(value=candles.value + 0.15 * (candles.z < 0.1))
    with ThreadPoolExecutor(2) as pool:
        found = ds.robustness(data, "cpl", runner=ds.Runner(pool, checkpoint=tmp_path))
    name = candles.name
    assert set(found.rests_on) >= {f"without {name}", f"{name} without z < 0.1", "mag_step free"}
    assert "omega_k free" not in found.rests_on
    assert repr(ds.robustness(data, "cpl", runner=ds.Runner(checkpoint=tmp_path))) == repr(found)


@pytest.mark.parametrize("name", ["mag_step", "epsilon"])
def test_a_supernova_systematic_is_recovered(name):
    exact = ds.mock(["desi-dr2", "pantheon+"], noise=False)
    z = exact[1].z
    shift = 0.05 * (z < 0.1) if name == "mag_step" else 0.25 * np.log10(1 + z)
    data = exact[0], exact[1].replacing(value=exact[1].value + shift)
    fit = ds.compare(data, "lcdm", **{name: ds.Uniform(-0.5, 0.5)})["lcdm"]
    assert fit.best_fit[name] == pytest.approx(0.05, abs=1e-3)


@pytest.mark.filterwarnings("ignore::darksector.FitWarning")
def test_precise_data_call_for_the_rough_part():
    def step(z):
        return -1 + 0.2 * (1 - np.tanh((np.log1p(z) - np.log(1.5)) / 0.05))

    truth, z = ds.Model.of("w_de", step), np.repeat(np.linspace(0.1, 2.3, 23), 2)
    data = [
        ds.survey("sn", (0.02, 1.5), 0.12, size=100_000, truth=truth),
        ds.survey("bao", z, 0.001, kind=["DM_over_rs", "DH_over_rs"] * 23, truth=truth),
    ]
    fine = np.linspace(0, 2, 81)
    band = ds.reconstruct(data).band("q", fine)
    assert np.abs((band.value - q(truth.background(fine))[0]) / band.sigma).max() < 3.5
    smooth = ds.reconstruct(data, rough=False).band("q", fine)
    assert np.abs((smooth.value - q(truth.background(fine))[0]) / smooth.sigma).max() > 5
