"""A prior that is given is used or refused; a normal one is a measurement. And the user's own probes."""

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM
from numpy.testing import assert_allclose

import darksector as ds

LADDERS = {"M_B": (-19.253, 0.027), "r_d": (147.09, 0.26)}


@pytest.mark.parametrize("options", [{}, {"method": "ann", "members": 400}, {"method": "nodes", "nodes": 1}])
def test_a_prior_that_the_data_cannot_move_comes_back(options):
    data = ds.load("union3", "desi-dr2")
    for prior, moments in ((ds.Normal(70, 2), (70, 2)), (ds.Uniform(64, 76), (70, 12**0.5)), (ds.Normal(70), (70, 0))):
        H0 = (posterior := ds.reconstruct(data, H0=prior, **options)).parameters["H0"]
        mean = posterior.weights @ H0
        assert_allclose([mean, np.sqrt(posterior.weights @ (H0 - mean) ** 2)], moments, atol=0.35)


def power_law(z, h):
    return (1 + z) ** h


def test_a_models_own_priors_are_kept():
    fit = ds.compare("cc", ds.Model("power", power_law, {"h": (0.2, 2), "H0": ds.Normal(61, 0.1)}))["power"]
    assert_allclose(fit.parameters["H0"], (61, 0.1), atol=0.02)
    assert fit.parameters["h"].value == pytest.approx(1, abs=0.2)
    assert fit.posterior.data[-1].name == "H0 prior"


def test_a_prior_goes_to_each_model_that_has_the_parameter(cli):
    models = cli("compare desi-dr2 --model wcdm --model cpl --assume w_de=-0.9 --assume wa=-1..1 --json").json()[
        "models"
    ]
    fixed = ds.compare("desi-dr2", ds.model("wcdm", w_de=-0.9))["wcdm"]
    assert "w_de" not in models["wcdm"]["parameters"]
    assert models["wcdm"]["chi2_min"] == pytest.approx(fixed.chi2_min, abs=1e-3)
    assert models["cpl"]["best_fit"]["wa"] == pytest.approx(-1, abs=0.002)


def test_a_normal_prior_on_a_derived_parameter_is_a_row_of_data():
    fit = ds.compare(["desi-dr2", "bbn"], "lcdm", ombch2=(0.14, 1e-4))["lcdm"]
    assert_allclose(fit.parameters["ombch2"], (0.14, 1e-4), atol=1e-5)


def test_normal_priors_count_in_chi2_and_in_the_check_of_the_fit():
    with pytest.warns(ds.FitWarning, match=r"M_B ends 4\.\d sigma from its prior"):
        result = ds.compare(["desi-dr2", "pantheon+"], "cpl", **LADDERS)
    assert result["cpl"].delta_chi2 == pytest.approx(-1.90, abs=0.02)
    assert sum(one.chi2 for one in result["cpl"].posterior.data) == pytest.approx(result["cpl"].chi2_min)


def test_consistency_finds_the_priors_that_disagree():
    with pytest.warns(ds.FitWarning, match="from its prior"):
        result = ds.consistency(["desi-dr2", "pantheon+"], 24, **LADDERS)
    assert result["M_B prior"].cost > 15
    assert result["M_B prior"].rank.bound
    agreeing = ds.consistency(["desi-dr2", "pantheon+"], 24, M_B=(-19.42, 0.027), r_d=LADDERS["r_d"])
    assert agreeing["M_B prior"].p > 0.2


@pytest.mark.parametrize(
    ("names", "priors"),
    [
        ("pantheon+", {"H0": (73, 1), "M_B": (-19.25, 0.03)}),
        ("pantheon+sh0es", {"H0": (73, 1)}),
        ("pantheon+sh0es", {"M_B": (-19.25, 0.03)}),
    ],
)
def test_two_priors_may_be_one_measurement(names, priors):
    with pytest.warns(ds.FitWarning, match="may be one measurement"):
        ds.reconstruct(names, **priors)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ds.reconstruct("cc", r_d=147), "Nothing here depends on r_d"),
        (lambda: ds.reconstruct("cc", w0=-1), "Nothing here depends on w0"),
        (lambda: ds.reconstruct("cc", omega_m=0.3), "State omega_de"),
        (lambda: ds.reconstruct("cc", omega_kk=0.1), "Did you mean 'omega_k'"),
        (lambda: ds.reconstruct(["cc", "cmb"], omega_b=0.05), "fits omega_b"),
        (lambda: ds.reconstruct(["cc", "cmb"], ombch2=0.14), "normal prior"),
        (lambda: ds.reconstruct("cc", H0=ds.Uniform(0.6, 0.8)), "between 10 and 500"),
        (lambda: ds.Uniform(1, 0), "finite range"),
        (lambda: ds.compare("cc", "cpl", w_de=-0.9), "None of these models has w_de"),
        (lambda: ds.compare("cc", "cpl", kernel="rq"), "setting of these models"),
        (lambda: ds.Probe(lambda bg, size: bg.E, [1], [2], 0.1), "needs a prior on size"),
        (lambda: ds.reconstruct(["cc", ds.Probe(lambda bg: bg.E, [1, 2], [2, 3, 4], 0.1)]), r"shape \(draws, 3\)"),
    ],
)
def test_what_cannot_be_used_is_refused(call, words):
    with pytest.raises(ds.InputError, match=words):
        call()


def time_delay(bg):
    (lens, source), (D_l, D_s) = bg.D_M.T[..., None], bg.D.T[..., None]
    return lens * source / (source * np.sqrt(1 + bg.omega_k * D_l**2) - lens * np.sqrt(1 + bg.omega_k * D_s**2))


def test_a_time_delay_sets_the_scale():
    cosmology = LambdaCDM(75, 0.3, 0.6)
    D_l, D_s = cosmology.angular_diameter_distance([0.5, 1.8]).value
    chi = (cosmology.comoving_distance(1.8) - cosmology.comoving_distance(0.5)) / cosmology.hubble_distance
    D_ls = cosmology.hubble_distance.value * np.sinh(0.1**0.5 * chi.value) / 0.1**0.5 / 2.8
    lens, truth = ds.Probe(time_delay, [0.5, 1.8], [1.5 * D_l * D_s / D_ls], 30), ds.model("lcdm", omega_m=0.3, H0=75)
    rulers, same = ds.mock(["desi-dr2", lens], truth.fixing(omega_k=0.1), noise=False)
    assert_allclose(same.value, lens.value, rtol=1e-6)
    assert ds.reconstruct(rulers).H0 is None
    assert ds.compare([rulers, lens], "lcdm", omega_k=0.1)["lcdm"].best_fit["H0"] == pytest.approx(75, abs=0.05)


@pytest.mark.parametrize("options", [{}, {"method": "ann", "members": 100}, {"function": "w_de"}])
def test_a_probe_equals_the_built_in_one_that_it_imitates(options):
    (radial,) = ds.load("desi-dr2")
    radial = radial.select(radial.kind == "DH_over_rs")
    mine = ds.Probe(lambda bg, r_d: 299_792.458 / bg.H / r_d, radial.z, radial.value, cov=radial.cov)
    ours, theirs = (ds.reconstruct(["union3", one], **options) for one in (mine, radial))
    assert ours.H0 is None
    assert_allclose(ours.estimates["h_r_d"], theirs.estimates["h_r_d"], atol=0.25)


def test_a_probes_own_parameter_is_fitted():
    (cc,) = ds.load("cc31")
    biased = ds.Probe(lambda bg, bias: bias * bg.H, cc.z, 1.2 * cc.value, 1.2 * cc.sigma, parameters={"bias": (0.5, 2)})
    fit = ds.compare(biased, "lcdm", H0=ds.compare(cc, "lcdm")["lcdm"].best_fit["H0"])["lcdm"]
    assert fit.best_fit["bias"] == pytest.approx(1.2, abs=0.002)
