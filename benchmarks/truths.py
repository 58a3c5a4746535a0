"""The histories on which coverage is measured."""

import numpy as np

import darksector as ds


def _with_dark_energy(z, ln_density, omega_m=0.3153):
    return np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) * np.exp(ln_density))


def _with_recent_change(z, change, power, omega_m):
    """w_DE = -1 + change / (1+z)^power."""
    return _with_dark_energy(z, 3 * change / power * (1 - (1 + z) ** -power), omega_m)


def thawing(z, omega_m=0.3153):
    """w_DE rises from -1 to -0.6, most of the way since z = 0.2."""
    return _with_recent_change(z, 0.4, 6.0, omega_m)


def transition(z, omega_m=0.3153):
    """w_DE steps from -1.2 to -0.8 around z = 0.35, over 0.15 in ln(1+z)."""
    step = np.log(np.cosh((np.log1p(z) - 0.3) / 0.15) / np.cosh(0.3 / 0.15))
    return _with_dark_energy(z, -3 * 0.2 * 0.15 * step, omega_m)


def oscillating(z, omega_m=0.3153):
    """w_DE = -1 + 0.2 sin(2 pi ln(1+z))."""
    return _with_dark_energy(z, 3 * 0.2 / (2 * np.pi) * (1 - np.cos(2 * np.pi * np.log1p(z))), omega_m)


def emergent(z, omega_m=0.3153):
    """rho_DE ~ 1 - tanh(log10(1+z))."""
    return _with_dark_energy(z, np.log1p(-np.tanh(np.log10(1 + z))), omega_m)


def braneworld(z, omega_m=0.3153):
    """The self-accelerating DGP model."""
    return (1 - omega_m) / 2 + np.sqrt(omega_m * (1 + z) ** 3 + (1 - omega_m) ** 2 / 4)


def chaplygin(z, omega_m=0.3153):
    """A generalised Chaplygin gas with alpha = 1, and baryons."""
    return np.sqrt(0.05 * (1 + z) ** 3 + 0.95 * np.sqrt(0.87 + 0.13 * (1 + z) ** 6))


def late_phantom(z, omega_m=0.3153):
    """w_DE = -1 - 0.5 / (1+z)^10."""
    return _with_recent_change(z, -0.5, 10.0, omega_m)


def late_thawing(z, omega_m=0.3153):
    """w_DE = -1 + 0.4 / (1+z)^12."""
    return _with_recent_change(z, 0.4, 12.0, omega_m)


def bump(z, omega_m=0.3153):
    """w_DE peaks at -0.75 near z = 0.2, over 0.15 in ln(1+z)."""
    area = np.tanh((np.log1p(z) - 0.18) / 0.15) + np.tanh(0.18 / 0.15)
    return _with_dark_energy(z, 3 * 0.25 * 0.15 * area, omega_m)


HELD_OUT = (emergent, braneworld, chaplygin, late_thawing, bump)  # played no part in choosing the GP's prior
TRUTHS = {
    "lcdm": ds.model("lcdm"),
    "w0-wa": ds.model("cpl", w0=-0.75, wa=-0.86),
    "interacting": ds.model("interacting", xi=1 / 6),
    "phantom": ds.model("wcdm", w_de=-1.25),
    "steep w0-wa": ds.model("cpl", w0=-0.45, wa=-1.8, omega_m=0.35),
    "warm": ds.model("wdm", w_dm=0.1),
    **{
        history.__name__: ds.Model(history.__name__, history)
        for history in (thawing, transition, oscillating, late_phantom, *HELD_OUT)
    },
}
DATA = (("cc",), ("cc", "pantheon+"), ("cc", "pantheon+", "desi-dr2"))


def _of(function, formula, **values):
    return ds.Model.of(function, formula).fixing(**{"omega_m": 0.3153} | values)


def _peak(z, at, width):
    return np.exp(-(((np.log1p(z) - np.log1p(at)) / width) ** 2) / 2)


_DARK_ENERGY = {name: TRUTHS[name] for name in ("lcdm", "w0-wa", "steep w0-wa", "thawing", "oscillating")}
# For each free function, truths of its own kind. Those marked * played no part in choosing its prior.
OF_FUNCTION = {
    "w_de": _DARK_ENERGY
    | {
        "emergent*": ds.model("emergent", delta=1),
        "jbp*": ds.model("jbp", w0=-0.7, wa=-1.6),
        "mirage*": ds.model("mirage", w0=-0.85, omega_m=0.30),
    },
    "rho_de": _DARK_ENERGY
    | {
        "1 - z^2/8*": _of("rho_de", lambda z: 1 - z**2 / 8 / (1 + (z / 5) ** 2)),
        "peak at 0.6*": _of("rho_de", lambda z: 1 + 0.2 * _peak(z, 0.6, 0.25), omega_m=0.30),
    },
    "w_dm": {
        "lcdm": TRUTHS["lcdm"],
        "0.15 a^2": _of("w_dm", lambda z: 0.15 / (1 + z) ** 2),
        "-0.1 a^2": _of("w_dm", lambda z: -0.1 / (1 + z) ** 2, omega_m=0.34),
        "dip at 0.8": _of("w_dm", lambda z: -0.08 * _peak(z, 0.8, 0.3), omega_m=0.37),
        "0.2 a^4": _of("w_dm", lambda z: 0.2 / (1 + z) ** 4, omega_m=0.28),
        "-0.2 a^3*": _of("w_dm", lambda z: -0.2 / (1 + z) ** 3, omega_m=0.36),
        "dip at 0.4*": _of("w_dm", lambda z: -0.15 * _peak(z, 0.4, 0.25), omega_m=0.38),
        "wave*": _of("w_dm", lambda z: 0.1 * np.cos(4 * np.log1p(z)) / (1 + z) ** 1.5),
    },
    "xi": {
        "lcdm": TRUTHS["lcdm"],
        "1/6": TRUTHS["interacting"],
        "-0.1": ds.model("interacting", xi=-0.1),
        "0.6 (1 - a) - 0.2": _of("xi", lambda z: 0.6 * z / (1 + z) - 0.2, omega_m=0.35),
        "0.3 a^2*": _of("xi", lambda z: 0.3 / (1 + z) ** 2, omega_m=0.28),
        "peak at 0.7*": _of("xi", lambda z: 0.25 * _peak(z, 0.7, 0.3)),
    },
}


def step(width, at=0.5):
    """w_DE goes from -0.8 to -1.2 around z = `at`, over `width` in ln(1+z)."""
    return _of("w_de", lambda z: -1 - 0.2 * np.tanh((np.log1p(z) - np.log1p(at)) / width))


def forecast(truth, seed):
    """100,000 supernovae and BAO of 0.1%."""
    rulers = np.repeat(np.linspace(0.1, 2.1, 11), 2)
    return [
        ds.survey("sn", (0.02, 1.2), 0.15, size=100_000, truth=truth, seed=seed),
        ds.survey("bao", rulers, 0.001, kind=["DM_over_rs", "DH_over_rs"] * 11, truth=truth, seed=seed),
    ]
