"""The calibrated Gaussian process: a smooth random function for ln H, or for a physical function."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from ..errors import InputError, count
from ..likelihood.joint import grid_for
from ..likelihood.space import Space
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
from ..physics.builtin import MATTER
from ..physics.functions import LATE, STRETCH
from ..physics.grid import NODES, PANEL
from ..physics.models import Drawn, Model
from ..physics.universe import Hypothesis
from ..posterior.posterior import Posterior
from .base import Engine, Job, Outcome, Sample
from .features import Features, Shape, features
from .sampling import summarised

ROUGH = {"matern32": 256, "matern52": 160, "matern72": 64, "matern92": 64, "cauchy": 64, "rq": 64}  # nodes in a panel
DEFAULTS = {
    "H": Shape("se", (1.0, 2.0), (0.39, 0.45), STRETCH, LATE),
    "rho_de": Shape("se", (1.0, 1.0), (0.25, 0.25), STRETCH, 0.0),
    "w_de": Shape("se", (0.27, 0.27), (0.14, 0.14), 1.0, 0.0),
    "w_dm": Shape("se", (0.25, 0.25), (0.25, 0.25), STRETCH, 0.0),
    "xi": Shape("se", (0.5, 0.5), (0.2, 0.2), 1.0, 0.0),
}
AMPLITUDES = (0.25, 0.5, 2.0)  # multiples of the prior's width, at which the evidence is given as well


class Climbed:
    """The peak of each component of a prior. A point is the Space's variables, then those of the features."""

    def __init__(self, job: Job, space: Space, prior: Features) -> None:
        self.space, self.prior, self.split = space, prior, len(space.names)
        start = np.zeros((len(prior.fitted), self.split + prior.fitted.shape[2]))
        start[:, : self.split] = space.variables(job.lcdm.best)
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
        return float(self.space.misfit(residuals)[0] + np.sum(u[self.space.measured] ** 2))

    @property
    def freedom(self) -> float:
        """The effective number of variables of the curve: how far, in all, the data narrow their prior."""
        return float(self.prior.fitted.shape[2] - np.sum(self.peaks.spread[self.best, self.split :] ** 2))

    def sample(self, draws: int, rng: np.random.Generator) -> tuple[Refined, Array, bool]:
        """Weighted points with ln Z, the component of each, and whether the sampling can be trusted."""
        laplace = Laplace(self.peaks, self.residuals)
        if self.space.implied:  # with H free and nothing derived from it, no sheet is curved enough to matter
            laplace = Laplace.fitted(self.peaks, self.residuals, np.full(PILOT, self.best), rng)
        approximate = float(logsumexp(self.ln_parts))
        if len(self.ln_parts) == 1 and isinstance(self.space.hypothesis, Model):
            found = sample_ridge(laplace, self.split, draws, rng)
            if found.effective > draws / 6:
                found = found.thinned(2 * draws, rng)._replace(
                    ln_evidence=found.ln_evidence - self.space.likelihood.constant / 2
                )
                return found, np.zeros(len(found.weights), dtype=int), found.covered
        # Mirrored pairs of draws take most of the sampling noise out of the median.
        deviates = np.repeat(rng.standard_normal(((draws + 1) // 2, self.peaks.u.shape[1])), 2, axis=0)[:draws]
        deviates[1::2] *= -1
        labels = resample(normalised(self.ln_parts), draws, rng)
        labels, deviates, weights, gained, error, completed = correct(laplace.ln_ratio, labels, deviates, rng)
        with np.errstate(all="ignore"):
            u = batched(lambda rows: laplace.points(labels[rows], deviates[rows]), draws)
        return Refined(u, weights, approximate + gained, error), labels, completed


@dataclass(frozen=True)
class CalibratedGP(Engine):
    """`amplitude` and `length` are the ranges of log-uniform priors. Their defaults depend on the `function`.

    The kernel is stationary in a blend of ln(1+z) and the scale factor, of which `stretch` is the latter's
    share. That lets the history change faster at low redshift, where dark energy acts. `late` is the prior
    width of a further change in ln H since z = 0.1 or so, too quick for the kernel.
    """

    function: Literal["H", "rho_de", "w_de", "w_dm", "xi"] = "H"
    kernel: str = "se"
    amplitude: tuple[float, float] | None = None
    length: tuple[float, float] | None = None
    stretch: float | None = None
    late: float | None = None
    draws: int = 4000

    quick = True

    def __post_init__(self) -> None:
        if self.late and self.function != "H":
            raise InputError("late is a term of ln H, and has no meaning for another function. Leave it out.")
        unset = {name: value for name, value in vars(DEFAULTS[self.function]).items() if getattr(self, name) is None}
        vars(self).update(unset)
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
        return Shape(**{name: getattr(self, name) for name in vars(DEFAULTS["H"])})

    def for_mocks(self) -> Engine:
        return replace(self, draws=min(self.draws, 2000))

    def hypothesis(self, job: Job) -> Hypothesis:
        return job.free_H() if self.function == "H" else Model(f"gp:{self.function}", Drawn(self.function), MATTER)

    def climb(self, job: Job, widen: float = 1.0) -> Climbed:
        nodes = max(
            ROUGH.get(self.kernel, NODES), int((8 if self.function == "H" else 4) * PANEL / self.shape.length[0])
        )
        likelihood = job.likelihood_on(grid_for(job.data, nodes))
        space = Space(likelihood, self.hypothesis(job), job.priors, broad=self.function == "H")
        prior = features(None if self.function == "H" else self.function, self.shape, likelihood.grid)
        return Climbed(job, space, prior if widen == 1 else replace(prior, fitted=widen * prior.fitted))

    def chi2(self, job: Job) -> float:
        return self.climb(job).chi2

    def by_amplitude(self, job: Job, ln_evidence: float) -> dict[str, float]:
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

        outcome = Outcome(job, climbed.space, Sample(u[:, :split], weights, curve))
        too_rough = Kernel(self.kernel).lacks(2 if self.function in ("H", "rho_de") else 1)
        history = outcome.history(prior.basis, lambda rows: curve(rows, shown=True), too_rough)
        best = peak[0, :split], climbed.curve(peak, np.array([climbed.best]))
        warnings = [] if completed else ["The posterior is too far from Gaussian to be sampled well. Add data."]
        if not climbed.peaks.converged[climbed.best]:
            warnings.append("The search for the best fit did not converge. Check the data for outliers.")
        if self.function == "H":
            return outcome.posterior(history, best, warnings=warnings)
        sampling = summarised(outcome, best, ln_evidence, error, climbed.freedom)
        return outcome.posterior(history, best, warnings=warnings, sampling=sampling)
