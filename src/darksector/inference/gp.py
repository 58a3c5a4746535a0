"""The calibrated Gaussian process: a smooth random function for ln H, or for a physical function."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from ..cosmology.builtin import MATTER_PRIOR
from ..cosmology.functions import LATE, STRETCH
from ..cosmology.grid import NODES, PANEL
from ..cosmology.hypothesis import Hypothesis
from ..cosmology.integrated import Drawn
from ..cosmology.models import Model
from ..cosmology.priors import Broad
from ..errors import InputError, count
from ..limits import MAX_DRAWS
from ..numerics.arrays import Array, batched
from ..numerics.gauss_newton import by_differences, minimise
from ..numerics.importance import Refined
from ..numerics.kernels import Kernel
from ..numerics.laplace import PILOT, Laplace, apply
from ..numerics.ridges import sample_ridge
from ..numerics.streams import stream
from ..numerics.tempering import correct
from ..numerics.weights import normalised, resample
from ..probes.base import Data
from ..results.posterior import Posterior
from .assembly import Assembly, Point
from .engine import Engine, free_H
from .features import Features, Shape, features, rough_covariance
from .job import Job
from .likelihood import grid_for
from .whitened import Whitened

ROUGH = {"matern32": 256, "matern52": 160, "matern72": 64, "matern92": 64, "cauchy": 64, "rq": 64}  # nodes in a panel
DEFAULTS = {
    "H": Shape("se", (1.0, 2.0), (0.39, 0.45), STRETCH, LATE),
    "rho_de": Shape("se", (1.0, 1.0), (0.25, 0.25), STRETCH, 0.0),
    "w_de": Shape("se", (0.26, 0.26), (0.14, 0.14), 1.0, 0.0),
    "w_dm": Shape("se", (0.3, 0.3), (0.22, 0.22), STRETCH, 0.0),
    "xi": Shape("se", (0.5, 0.5), (0.2, 0.2), 1.0, 0.0),
}
AMPLITUDES = (0.25, 0.5, 2.0)  # multiples of the prior's width, at which the evidence is given as well
ROUGHNESS = np.array([0.03, 0.1, 0.3, 1.0, 3.0, 10.0])  # the amplitudes that a rough part may have,
ROUGH_ODDS = 0.02 * 0.6 ** np.arange(len(ROUGHNESS))  # and the prior odds of each against none
ROUGH_UNIT = {"w_de": 6.0, "w_dm": 2.5, "xi": 6.0}  # so that the same data see each step of every function alike
CALLED_FOR = 1.3  # the data call for a rough part when they raise its odds by this factor


class Climbed:
    """The peak of each component of a prior. A point is the Whitened's variables, then those of the features."""

    def __init__(self, job: Job, space: Whitened, prior: Features, roughness: float = 0.0) -> None:
        self.space, self.prior, self.split, self.roughness = space, prior, len(space.free), roughness
        start = np.zeros((len(prior.fitted), self.split + prior.fitted.shape[2]))
        start[:, : self.split] = space.start_near(job.lcdm.best)
        self.peaks = minimise(by_differences(self.residuals), start)
        if not np.isfinite(self.peaks.cost).any():
            raise InputError("No physical history was found to start from. Check the priors and the data.")
        self.ln_parts = prior.ln_weights + self.peaks.ln_evidence - space.likelihood.constant / 2
        self.best = int(np.argmax(self.ln_parts))

    def curve(self, u: Array, labels: Array) -> Array:
        return self.prior.mean + apply(self.prior.fitted, labels, u[:, self.split :])

    def residuals(self, u: Array, labels: Array) -> Array:
        return self.space.residuals(u[:, : self.split], self.curve(u, labels))

    @property
    def chi2(self) -> float:
        """At the best peak, with normal priors counted."""
        u, residuals = self.peaks.u[self.best, : self.split], self.peaks.residuals[[self.best]]
        return float(self.space.chi2_of(residuals)[0] + self.space.prior_chi2(u))

    @property
    def ln_evidence(self) -> float:
        """In the Gaussian approximation."""
        return float(logsumexp(self.ln_parts))

    @property
    def notes(self) -> list[str]:
        added = f"These data can see quick changes, so the prior has a rough part, of amplitude {self.roughness:g}."
        return [added] if self.roughness else []

    @property
    def freedom(self) -> float:
        """The effective number of variables of the curve: how far, in all, the data narrow their prior."""
        return float(self.prior.fitted.shape[2] - np.sum(self.peaks.covariance_factor[self.best, self.split :] ** 2))

    def ln_gains(self, covariances: Array) -> tuple[Array, Array]:
        """What ln Z would gain from a further process of each covariance, and the Occam cost that is part of that.

        This is the linear theory about the best peak.
        """
        u, label = self.peaks.u[self.best], np.array([self.best])
        linearise = by_differences(
            lambda point, _: self.space.residuals(point[:, : self.split], point[:, self.split :])
        )
        (residuals,), (slopes,) = linearise(np.append(u[: self.split], self.curve(u[None], label))[None], label)
        # Given the present prior, the data's gradient and information for a change in the curve.
        by_curve, explained = (
            slopes[:, self.split :],
            self.peaks.jacobian[self.best] @ self.peaks.covariance_factor[self.best],
        )
        shared = explained.T @ by_curve
        gradient, information = by_curve.T @ residuals, by_curve.T @ by_curve - shared.T @ shared
        growth = np.eye(len(gradient)) + covariances @ information
        steps = np.linalg.solve(growth, (covariances @ gradient)[..., None])[..., 0]
        costs = np.linalg.slogdet(growth)[1] / 2
        return np.nan_to_num(steps @ gradient / 2 - costs), costs

    def sample(self, draws: int, rng: np.random.Generator) -> tuple[Refined, Array, bool]:
        """Weighted points with ln Z, the component of each, and whether the sampling can be trusted."""
        laplace = Laplace(self.peaks, self.residuals)  # ln H and the logarithms of free scales leave nothing to bend
        if self.space.parameters.derived or not all(
            isinstance(self.space.priors[name], Broad) for name in self.space.free
        ):
            laplace = Laplace.fitted(self.peaks, self.residuals, np.full(PILOT, self.best), rng)
        if len(self.ln_parts) == 1 and isinstance(self.space.hypothesis, Model):
            found = sample_ridge(laplace, self.split, draws, rng)
            if found.effective > draws / 6:
                found = found.thinned(2 * draws, rng)._replace(
                    ln_evidence=found.ln_evidence + self.ln_evidence - self.peaks.ln_evidence[0]
                )
                return found, np.zeros(len(found.weights), dtype=int), found.covered
        # Mirrored pairs of draws take most of the sampling noise out of the median.
        deviates = np.repeat(rng.standard_normal(((draws + 1) // 2, self.peaks.u.shape[1])), 2, axis=0)[:draws]
        deviates[1::2] *= -1
        labels = resample(normalised(self.ln_parts), draws, rng)
        labels, deviates, weights, gained, error, completed = correct(laplace.ln_ratio, labels, deviates, rng)
        with np.errstate(all="ignore"):
            u = batched(lambda rows: laplace.points(labels[rows], deviates[rows]), draws)
        return Refined(u, weights, self.ln_evidence + gained, error), labels, completed


@dataclass(frozen=True)
class CalibratedGP(Engine):
    """`amplitude` and `length` are the ranges of log-uniform priors. Their defaults depend on the `function`.

    The kernel is stationary in a blend of ln(1+z) and the scale factor, of which `stretch` is the latter's
    share. That lets the history change faster at low redshift, where dark energy acts. `late` is the prior
    width of a further change in ln H since z = 0.1 or so, too quick for the kernel. With `rough`, a rougher process
    is added where the data call for it; that is the default unless the kernel, amplitude or length is given.
    """

    function: Literal["H", "rho_de", "w_de", "w_dm", "xi"] = "H"
    kernel: str = "se"
    amplitude: tuple[float, float] | None = None
    length: tuple[float, float] | None = None
    stretch: float | None = None
    late: float | None = None
    rough: bool | None = None
    draws: int = 4000

    mocks_at_once = 25

    def __post_init__(self) -> None:
        if self.late and self.function != "H":
            raise InputError("late is a term of ln H, and has no meaning for another function. Leave it out.")
        usual = (self.kernel, self.amplitude, self.length) == ("se", None, None)
        defaults = {**vars(DEFAULTS[self.function]), "rough": usual}
        vars(self).update({name: value for name, value in defaults.items() if getattr(self, name, 0) is None})
        shape = self.shape
        Kernel(self.kernel)
        count(self.draws, "draws", 100, MAX_DRAWS)
        if not 0 <= shape.stretch <= 1 or (shape.stretch == 1 and self.function == "H"):
            raise InputError(f"stretch must be from 0 to 1, and below 1 for H, not {self.stretch}.")
        if not 0 <= shape.late <= 1:
            raise InputError(f"late must be from 0 to 1, not {self.late}.")
        for name, (low, high) in (("amplitude", shape.amplitude), ("length", shape.length)):
            least = 0.1 if name == "length" else 0.001
            if not least <= low <= high <= 10:
                raise InputError(f"{name} must be a range (low, high) within {least} to 10.")

    @cached_property
    def shape(self) -> Shape:
        return Shape(**{name: getattr(self, name) for name in vars(DEFAULTS["H"]) if name != "roughness"})

    def for_mocks(self) -> Engine:
        return replace(self, draws=min(self.draws, 2000))

    def hypothesis(self, data: Data) -> Hypothesis:
        return (
            free_H(data) if self.function == "H" else Model(f"gp:{self.function}", Drawn(self.function), MATTER_PRIOR)
        )

    def climb(self, job: Job, widen: float = 1.0) -> Climbed:
        """The peaks under the smooth prior; or, if the data call for it, with the rough part that they need."""
        function = None if self.function == "H" else self.function

        def climbed(shape: Shape, ln_weight: float = 0.0) -> Climbed:
            nodes = ROUGH.get("matern72" if shape.roughness and self.kernel == "se" else self.kernel, NODES)
            grid = grid_for(job.data, max(nodes, int((4 if function else 8) * PANEL / shape.length[0])))
            space = Whitened(job.likelihood_on(grid), self.hypothesis(job.data), job.priors, broad=function is None)
            prior = features(function, shape, grid)
            prior = replace(prior, fitted=widen * prior.fitted, ln_weights=prior.ln_weights + ln_weight)
            return Climbed(job, space, prior, shape.roughness)

        smooth = climbed(self.shape)
        if not self.rough:
            return smooth
        unit = widen**2 * rough_covariance(function, self.shape, smooth.space.likelihood.grid)
        ladder = ROUGHNESS * ROUGH_UNIT.get(self.function, 1.0)
        gains, costs = smooth.ln_gains(ladder[:, None, None] ** 2 * unit)
        if logsumexp(gains, b=ROUGH_ODDS / ROUGH_ODDS.sum()) > np.log(CALLED_FOR):
            # A feature in one place needs more room than its evidence asks for, so go one step further.
            rung = int(np.clip(np.argmax(gains + np.log(ROUGH_ODDS)) + 1, 2, len(ROUGHNESS) - 1))
        elif costs[1] > 1:  # data this precise could hide a feature that the smooth part would not allow for
            rung = 0
        else:
            return smooth
        ln_mixture = logsumexp(np.append(0.0, gains), b=np.append(1.0, ROUGH_ODDS) / (1 + ROUGH_ODDS.sum()))
        return climbed(replace(self.shape, roughness=float(ladder[rung])), ln_mixture - gains[rung])

    def chi2(self, job: Job) -> float:
        return self.climb(job).chi2

    def statistic(self, job: Job) -> float:
        return self.climb(job).ln_evidence - job.lcdm_evidence()

    def evidence_by_amplitude(self, job: Job, ln_evidence: float) -> dict[str, float]:
        """ln Z by the amplitude of the prior: as it was found for this one, and for narrower and wider ones."""
        rng, middle = stream(job.seed, "amplitudes"), np.sqrt(np.prod(self.shape.amplitude))
        found = {widen: self.climb(job, widen).sample(600, rng)[0].ln_evidence for widen in AMPLITUDES} | {
            1.0: ln_evidence
        }
        return {f"{widen * middle:.3g}": found[widen] for widen in sorted(found)}

    def fit(self, job: Job) -> Posterior:
        climbed, rng = self.climb(job), stream(job.seed, "gp")
        prior, split, peak = climbed.prior, climbed.split, climbed.peaks.u[[climbed.best]]
        (u, weights, ln_evidence, error, _), labels, completed = climbed.sample(self.draws, rng)
        if self.function != "H":  # the best fit leads the draws
            u, labels, weights = np.vstack([peak, u]), np.append(climbed.best, labels), np.append(0.0, weights)
        drawn = weights[:, None] > 0

        def curve(rows: slice, shown: bool = False) -> Array:
            variables = u[rows, split:]
            if not shown:
                return prior.mean + apply(prior.fitted, labels[rows], variables)
            unseen = rng.standard_normal((len(variables), prior.shown.shape[2] - variables.shape[1]))
            return prior.shown_mean + apply(prior.shown, labels[rows], np.hstack([variables, unseen * drawn[rows]]))

        outcome = Assembly(job, climbed.space, u[:, :split], weights, curve)
        too_rough = Kernel(self.kernel).lacks(2 if self.function in ("H", "rho_de") else 1)
        history = outcome.history(prior.basis, lambda rows: curve(rows, shown=True), too_rough)
        best = Point(peak[0, :split], climbed.curve(peak, np.array([climbed.best])))
        warnings = [] if completed else ["The posterior is too far from Gaussian to be sampled well. Add data."]
        if not climbed.peaks.converged[climbed.best]:
            warnings.append("The search for the best fit did not converge. Check the data for outliers.")
        sampling = (
            None if self.function == "H" else outcome.sampling(best, ln_evidence, error, completed, climbed.freedom)
        )
        return outcome.posterior(history, best, climbed.notes, warnings, sampling, prior.draw)
