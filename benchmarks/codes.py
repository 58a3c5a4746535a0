"""w0-wa on DESI DR2, Pantheon+ and a compressed CMB, in other cosmology codes. Each prints its effective draws.

python benchmarks/codes.py cosmologix|cobaya|cosmofit
"""

import sys

import numpy as np

import darksector as ds

C, STEPS = 299_792.458, 100_000


def cosmologix():
    """It has no sampler: compiled Metropolis steps, proposed from its Fisher matrix, for some 4,000 effective draws."""
    import jax
    from cosmologix import fitter, likelihoods
    from emcee.autocorr import integrated_time

    (candles,) = ds.load("pantheon+")
    moduli = likelihoods.MuMeasurements(candles.z, candles.value + 19.35, candles.cov)
    parts = [likelihoods.DESIDR2(), likelihoods.PR4(), moduli]
    fixed = {"Omega_k": 0.0, "m_nu": 0.06, "Neff": 3.046, "Tcmb": 2.7255}
    fit, whole = fitter.fit(parts, fixed=fixed), fitter.LikelihoodSum(parts)
    chi2 = jax.jit(lambda x: whole.negative_log_likelihood(fitter.unflatten_vector(fit["bestfit"], x) | fixed))
    rng, x = np.random.default_rng(0), np.asarray(fit["x"])
    jumps = rng.multivariate_normal(0 * x, np.asarray(fit["inverse_FIM"]) * 2.38**2 / len(x), STEPS)
    chain, now = [], float(chi2(x))
    for jump, slack in zip(jumps, rng.exponential(2, STEPS), strict=True):
        if (tried := float(chi2(x + jump))) < now + slack:
            x, now = x + jump, tried
        chain.append(x)
    return STEPS / integrated_time(np.array(chain)[:, None], quiet=True).max()


def cobaya():
    """With CAMB's background, to R - 1 < 0.01."""
    from cobaya import run

    rulers, early, candles = ds.load("desi-dr2", "cmb-desi", "pantheon+")
    inverses = [np.linalg.inv(one.cov) for one in (rulers, early, candles)]
    sums = inverses[2].sum(axis=0)

    def ln_likelihood(ombh2, omch2, _self):
        theory = _self.provider
        M = (1 + rulers.z) * theory.get_angular_diameter_distance(rulers.z)
        H = C / theory.get_Hubble(rulers.z)
        V = np.cbrt(rulers.z * M**2 * H)
        distance = np.where(rulers.kind == "DM_over_rs", M, np.where(rulers.kind == "DH_over_rs", H, V))
        D_L = (1 + candles.z) * (1 + candles.z_hel) * theory.get_angular_diameter_distance(candles.z)
        magnitudes = candles.value - 5 * np.log10(D_L)
        residuals = (
            rulers.value - distance / theory.get_param("rdrag"),
            early.value - [theory.get_param("thetastar") / 100, ombh2, ombh2 + omch2],
            magnitudes - magnitudes @ sums / sums.sum(),
        )
        return -sum(one @ inverse @ one for one, inverse in zip(residuals, inverses, strict=True)) / 2

    needs = {"angular_diameter_distance": {"z": np.append(rulers.z, candles.z)}, "Hubble": {"z": rulers.z}}
    ranges = {
        "H0": (40, 90, 67.5, 0.1),
        "ombh2": (0.01, 0.04, 0.0223, 1e-4),
        "omch2": (0.05, 0.3, 0.119, 3e-4),
        "w": (-3, 1, -0.85, 0.01),
        "wa": (-3, 2, -0.55, 0.03),
    }
    info = {
        "likelihood": {"all": {"external": ln_likelihood, "requires": needs | {"rdrag": None, "thetastar": None}}},
        "theory": {"camb": {"extra_args": {"dark_energy_model": "ppf"}}},
        "params": {name: {"prior": [a, b], "ref": at, "proposal": step} for name, (a, b, at, step) in ranges.items()},
        "sampler": {"mcmc": {"Rminus1_stop": 0.01, "Rminus1_cl_stop": 0.2, "seed": 0}},
    }
    chain = run(info)[1].samples(to_getdist=True, skip_samples=0.3)
    return min(chain.getEffectiveSamples(i) for i in range(len(ranges)))


def cosmofit():
    """With its own copies of the data and its own compressed CMB, to R - 1 < 0.01."""
    from cosmofit import CPL, Fitter
    from cosmofit.compat import sample_on_core
    from getdist import loadMCSamples

    start = {"H0": 67.5, "Omega_m": 0.31, "w0": -0.85, "wa": -0.55, "Omega_b": 0.0493}
    fitter = Fitter(
        model=CPL,
        datasets=["desi", "pantheon", "planck"],
        dataset_kwargs={"desi": {"version": "desi2025"}},
        free_params=["H0", "Omega_m", "w0", "wa", "Omega_b"],
        compute_rd=True,
        initial=start,
    )
    fitter.best_fit()
    sample_on_core(fitter, "mcmc", {"Rminus1_stop": 0.01}, output="chains/cpl")
    chain = loadMCSamples("./chains/cpl", settings={"ignore_rows": 0.3})
    return min(chain.getEffectiveSamples(i) for i in range(5))


CODES = {code.__name__: code for code in (cosmologix, cobaya, cosmofit)}

if __name__ == "__main__":
    print(f"{CODES[sys.argv[1]]():.0f}")
