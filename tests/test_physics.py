"""Quantities and models against Astropy, closed forms, and the papers' equations."""

import numpy as np
import pytest
import sympy as sp
from astropy.cosmology import FlatLambdaCDM, Flatw0waCDM, FlatwCDM
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import darksector as ds
from darksector.cosmology.background import Background
from darksector.cosmology.nodes import NodeCurve
from darksector.cosmology.quantities import QUANTITIES
from darksector.numerics.chebyshev import Basis

Z = np.array([0.0, 1e-4, 0.1, 0.5, 1.0, 2.3, 6.0])


def value(name, model, z=Z, **assumed):
    assumed = {"omega_de": 0.7, "omega_m": 0.3, "omega_b": 0.05, "w_de": -1.0} | assumed
    return QUANTITIES[name](model.background(z), assumed)[0]


@pytest.mark.parametrize(
    ("model", "cosmology"),
    [
        (ds.model("lcdm"), FlatLambdaCDM(70, 0.3)),
        (ds.model("wcdm", w_de=-0.8), FlatwCDM(70, 0.3, w0=-0.8)),
        (ds.model("cpl", w0=-0.75, wa=-0.86), Flatw0waCDM(70, 0.3, w0=-0.75, wa=-0.86)),
    ],
)
def test_against_astropy(model, cosmology):
    model, z = model.fixing(omega_m=0.3, H0=70), Z[1:]
    D_M, D_H = cosmology.comoving_distance(z).value, 299_792.458 / cosmology.H(z).value
    w_total = cosmology.w(z) * cosmology.Ode(z)
    expected = {
        "H": cosmology.H(z).value,
        "dH": (cosmology.H(z + 1e-5) - cosmology.H(z - 1e-5)).value / 2e-5,
        "E": cosmology.efunc(z),
        "D_M": D_M,
        "D_H": D_H,
        "D_V": np.cbrt(z * D_M**2 * D_H),
        "D_L": cosmology.luminosity_distance(z).value,
        "mu": cosmology.distmod(z).value,
        "q": (1 + 3 * w_total) / 2,
        "w_total": w_total,
        "rho_de": 0.7 * cosmology.de_density_scale(z),
        "w_de": cosmology.w(z),
    }
    for name, reference in expected.items():
        assert_allclose(value(name, model, z), reference, rtol=1e-7, err_msg=name)


def test_lcdm_has_its_constants():
    model = ds.model("lcdm", omega_m=0.3)
    for name, constant in {"jerk": 1, "Om": 0.3, "w_dm": 0, "Q": 0, "w_dm_eff": 0, "w_de_eff": -1}.items():
        assert_allclose(value(name, model), constant, atol=1e-6, err_msg=name)


@given(st.floats(-1.4, -0.6), st.floats(-0.2, 0.2))
def test_constant_equations_of_state_come_back(w_de, w_dm):
    def E(z):
        return np.sqrt(0.05 * (1 + z) ** 3 + 0.25 * (1 + z) ** (3 + 3 * w_dm) + 0.7 * (1 + z) ** (3 + 3 * w_de))

    assert_allclose(value("w_dm", ds.Model("both", E), w_de=w_de), w_dm, atol=1e-8)
    assert_allclose(value("w_dm", ds.model("wdm", omega_m=0.3, w_dm=w_dm, omega_b=0.05)), w_dm, atol=1e-8)
    assert_allclose(value("Q", ds.model("wcdm", w_de=w_de), w_de=w_de), 0, atol=1e-6)


def test_a_decaying_dark_matter_feeds_the_vacuum():
    model, xi = ds.model("interacting", omega_m=0.3, xi=1 / 6, omega_b=0.05), 1 / 6
    vacuum, E = 0.7 * (1 + Z) ** -0.5, value("E", model)
    assert_allclose(value("Q", model), 9 * xi * E * vacuum / (1 + Z) ** 6, rtol=1e-5)
    assert_allclose(value("w_de_eff", model), -1 - xi, rtol=1e-5)
    assert_allclose(value("w_dm_eff", model), xi * vacuum / (E**2 - vacuum - 0.05 * (1 + Z) ** 3), rtol=1e-5)


@pytest.mark.parametrize("w", [-1.0, -0.8, -1.3])
def test_the_papers_equations_in_both_forms(w):
    z = sp.Symbol("z")
    D = sp.log(1 + z) - z**2 / 40 + sp.sin(2 * z) ** 2 / 50
    E, s, b, de = 1 / D.diff(z), 1 + z, 0.04, 0.685 * (1 + z) ** (3 * (1 + w))
    (E1, E2), (D1, D2, D3) = (E.diff(z, n) for n in (1, 2)), (D.diff(z, n) for n in (1, 2, 3))
    forms = {
        "w_dm": [  # arXiv:2505.09470, 13 and 14
            (2 * E * E1 * s - 3 * E**2 - 3 * w * de) / (3 * (E**2 - b * s**3 - de)),
            (-2 * D2 * s - 3 * D1 - 3 * w * D1**3 * de) / (3 * (D1 - D1**3 * b * s**3 - D1**3 * de)),
        ],
        "Q": [  # arXiv:2505.04336, 8 and 9
            (-(2 * E**2 * E2 + 2 * E * E1**2) * s**2 - 9 * E**3 * (1 + w) + (10 + 6 * w) * E**2 * E1 * s) / w / s**6,
            (-(6 * D2**2 - 2 * D1 * D3) / D1**5 * s**2 - 9 / D1**3 * (1 + w) - (10 + 6 * w) * D2 / D1**4 * s)
            / w
            / s**6,
        ],
        "w_dm_eff": [  # 10a and 11a
            (-(2 * E * E2 + 2 * E1**2) * s**2 - 9 * E**2 * (1 + w)) / (3 * (3 * (1 + w) * E**2 - 2 * s * E * E1))
            + (10 + 6 * w) * E1 * s / (3 * (3 * (1 + w) * E - 2 * s * E1)),
            (-(6 * D2**2 - 2 * D1 * D3) * s**2 - 9 * D1**2 * (1 + w)) / (3 * (3 * (1 + w) * D1**2 + 2 * s * D1 * D2))
            - (10 + 6 * w) * D2 * s / (3 * (3 * (1 + w) * D1 + 2 * s * D2)),
        ],
        "w_de_eff": [  # 10b and 11b
            -1 - (2 * E * E2 + 2 * E1**2) * s**2 / (9 * E**2 - 6 * s * E * E1) + 4 * E1 * s / (9 * E - 6 * s * E1),
            -1 - (6 * D2**2 - 2 * D1 * D3) * s**2 / (9 * D1**2 + 6 * s * D1 * D2) - 4 * D2 * s / (9 * D1 + 6 * s * D2),
        ],
    }
    grid = np.linspace(0, 1.2, 7)
    from_D = Background.from_distance(grid, [sp.lambdify(z, one)(grid)[None] for one in (D, D1, D2, D3)], None)
    from_E = ds.Model("wiggly", sp.lambdify([z], E)).background(grid)
    for name, equations in forms.items():
        assumed = {"omega_de": 0.685, "omega_b": b if name == "w_dm" else 0.0, "w_de": w}
        for equation in equations:
            for bg in (from_D, from_E):
                assert_allclose(QUANTITIES[name](bg, assumed)[0], sp.lambdify(z, equation)(grid), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("join", ["gp", "linear", "bins"])
@pytest.mark.parametrize("function", ["w_dm", "w_de", "xi"])
def test_nodes_solve_the_continuity_equations(function, join):
    curve, heights = NodeCurve(function, (0.0, 0.8, 2.0), join, "z", 1.0), np.array([0.1, -0.15, 0.05])
    values = dict(zip(curve.names, heights - (function == "w_de"), strict=True))
    values |= {} if function == "w_de" else {"omega_b": 0.05}
    model = ds.Model("nodes", curve, values={"omega_m": 0.3, **values}, kinks=curve.kinks)
    assert_allclose(heights @ curve.weights(np.array(curve.at)), heights, atol=1e-8)

    def rates(z, densities):
        free = {"w_dm": 0, "w_de": 0, "xi": 0, function: (heights @ curve.weights(np.array([z])))[0]}
        matter, energy = densities
        flow = free["xi"] * energy
        return 3 / (1 + z) * np.array([(1 + free["w_dm"]) * matter + flow, free["w_de"] * energy - flow])

    z = Z[:-1]
    solved = solve_ivp(rates, (0, z[-1]), [0.25, 0.7], t_eval=z, rtol=1e-10, atol=1e-12).y
    assert_allclose(value("E", model, z), np.sqrt(solved.sum(axis=0) + 0.05 * (1 + z) ** 3), rtol=1e-7)


@given(st.lists(st.floats(-1, 1), min_size=2, max_size=8), st.floats(0.1, 0.9))
def test_a_basis_is_exact_for_polynomials(coefficients, edge):
    polynomial, basis, x = np.polynomial.Polynomial(coefficients), Basis((0.0, edge, 1.0), 10), np.linspace(0, 1, 9)
    values = polynomial(basis.nodes)[None]
    assert_allclose(basis.integrate(values)[0], polynomial.integ()(basis.nodes), atol=1e-12)
    for order in range(3):
        assert_allclose(basis.evaluate(values, x, order)[0], polynomial.deriv(order)(x), atol=1e-8)
