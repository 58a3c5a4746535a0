"""What a result must say of itself: reasons to doubt it, and what it rests on."""

from collections.abc import Iterator, Mapping, Sequence
from math import erfc, sqrt

import numpy as np
from scipy.special import chdtr, chdtrc

from ..cosmology.early import emulator
from ..cosmology.functions import FreeH
from ..cosmology.models import Model
from ..cosmology.parameters import SCALES
from ..cosmology.priors import Normal, Uniform, is_fixed
from ..numerics.arrays import Array
from ..numerics.weights import moments
from ..probes.base import Data, DataSet, has_growth
from .best_fit import LCDMFit
from .whitened import Space

POOR_FIT = 1e-4  # a p-value below this earns a warning
FITTED = 8  # about the most rows that a fit can absorb
CHECK = "Check for outliers, wrong units or underestimated errors."
METHOD = "LCDM fits these data well, so the cause lies in this recipe, model or settings."

PriorPulls = Mapping[str, tuple[Normal, float]]


def prior_name(parameter: str) -> str:
    """What a normal prior is called among the data sets."""
    return f"{parameter} prior"


def _poor_fit(data: DataSet, pulls: Array) -> str:
    chi2, worst = float(pulls @ pulls), int(np.argmax(np.abs(pulls)))
    if min(chdtrc(len(data), chi2), len(data) * erfc(abs(pulls[worst]) / sqrt(2))) > POOR_FIT:
        return ""
    return (
        f"{data.name} is fitted poorly, so the bands cannot be trusted: chi^2 = {chi2:.4g} for {len(data)} rows, and "
        f"row {worst + 1} (z = {data.z[worst]:g}) is {abs(pulls[worst]):.3g} sigma off."
    )


def _misfits(data: Data, pulls: Sequence[Array], lcdm: LCDMFit, priors: int) -> Iterator[str]:
    if poor := list(filter(None, map(_poor_fit, data, pulls))):
        cause = CHECK if any(map(_poor_fit, data, lcdm.pulls)) else METHOD
        yield from (f"{text} {cause}" for text in poor)
    elif chdtrc((rows := sum(map(len, data))) + priors, lcdm.chi2) < POOR_FIT**2:
        yield f"LCDM fits these data very badly (chi^2 = {lcdm.chi2:.4g} for {rows} rows). {CHECK}"


def of_the_fit(data: Data, pulls: Sequence[Array], prior_pulls: PriorPulls, lcdm: LCDMFit) -> Iterator[str]:
    """`pulls` are each data set's whitened residuals at the best history."""
    if not all(one.origin.noiseless for one in data):
        yield from _misfits(data, pulls, lcdm, len(prior_pulls))
    for name, (prior, pull) in prior_pulls.items():
        if erfc(abs(pull) / sqrt(2)) < 10 * POOR_FIT:  # a fit shares a conflict out, so one pull understates it
            yield (
                f"{name} ends {abs(pull):.1f} sigma from its prior, {prior}, so the fit is a compromise between "
                "measurements that disagree. darksector consistency shows which."
            )
    for one, whitened in zip(data, pulls, strict=True):
        chi2, freedom = float(whitened @ whitened), len(one) - FITTED
        if not one.origin.simulated and chi2 < freedom / 4 and chdtr(freedom, chi2) < POOR_FIT**1.5:
            yield (
                f"{one.name} is fitted far too well: chi^2 = {chi2:.3g} for {len(one)} rows. Its errors may be too "
                "large or counted twice, or its values may have no noise."
            )
        if (ruled := one.rows_from_bao()).size and not one.origin.simulated:
            yield (
                f"{one.name}: {len(ruled)} rows are BAO that assume a value of r_d, so H0 is not free of that. "
                "Add ,without=BAO to leave them out."
            )
    late = [one.z[:100] for one in data if one.reach]
    if sum(map(len, data)) < 100 and late and len(np.unique(np.concatenate(late))) < 3:
        yield "With fewer than three redshifts, the shape of the history comes from the prior alone."


def of_the_priors(space: Space, draws: Mapping[str, Array], weights: Array, lcdm: LCDMFit) -> Iterator[str]:
    for name in space.names:
        prior = space.priors[name]
        if isinstance(prior, Uniform) and (space.absolute or name not in SCALES):
            mean, sigma = moments(draws[name], weights)
            gap, width = min(mean - prior.low, prior.high - mean), prior.high - prior.low
            if gap < 1.4 * sigma and sigma < 0.15 * width:  # the data constrain it, and the prior cuts it
                yield (
                    f"{name} presses against its prior, {prior}, which cuts it off and shifts everything else. "
                    f"Unless that is a physical limit, widen it: --assume {name}=LOW..HIGH."
                )
            elif name in lcdm.space.names:
                lowest, highest = lcdm.interval(name)
                if lowest > prior.high or highest < prior.low:
                    yield (
                        f"In LCDM, {name} presses against its prior, {prior}: it needs {lcdm.best[name]:.3g}. "
                        f"That alone can look like a deviation. Widen it: --assume {name}=LOW..HIGH."
                    )
    ladder = [f"the prior on {name}" for name in ("H0", "M_B") if isinstance(space.given.get(name), Normal)]
    ladder += [one.name for one in space.likelihood.data if "M_B" in one.measures]
    if len(ladder) > 1:
        yield (
            f"Both {ladder[0]} and {ladder[1]} may be one measurement, the distance ladder's, which would then "
            "count twice. Unless they are independent, keep one."
        )
    for name, (low, high) in emulator()["ranges"].items() if space.likelihood.grid.early else ():
        if np.average((draws[name] < low) | (draws[name] > high), weights=weights) > 0.1:
            yield f"{name} strays outside {low:g} to {high:g}, where the sound horizon is only approximate. Add cmb."


def premises(space: Space, u: Array, curve: Array | None) -> Iterator[str]:
    """What the history assumes beyond the data."""
    hypothesis, grid = space.hypothesis, space.likelihood.grid
    if isinstance(hypothesis, FreeH) and hypothesis.matter:
        yield (
            f"H(z) is free up to z = {np.expm1(hypothesis.join):.3g}. Beyond that, matter is conserved and whatever "
            "else is left keeps its density."
        )
    if grid.early and isinstance(hypothesis, Model):
        with np.errstate(all="ignore"):
            universe = space.universe(np.vstack([u, u + 0.01]), curve)
            drift = universe.matter_at(int(np.searchsorted(grid.z, 300))) / universe.ombch2 - 1
        if np.any(np.abs(drift) > 1e-4):
            yield (
                f"In {hypothesis.name}, matter is not cold and conserved at recombination. The sound horizon takes "
                "its density then, and is approximate."
            )
    if has_growth(space.likelihood.data):
        yield f"Growth is {space.universe(u[None], curve).seeds.premise}."
    if isinstance(hypothesis, Model):
        curved = not is_fixed(space.priors["omega_k"]) or space.priors["omega_k"].at(0.0)
        if curved and not (hypothesis.names("omega_k") or hypothesis.names("omega_m")):
            yield f"{hypothesis.name} names no omega_m, so its densities are shares of 1 - omega_k."
        if hypothesis.names("h"):
            yield f"h is a parameter of {hypothesis.name}, and has no tie to H0. If E needs the latter, name it H0."
