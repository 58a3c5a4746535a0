"""The papers' Gaussian processes: zero mean, optimised hyperparameters, linear error propagation."""

from dataclasses import dataclass

import numpy as np

from ...inference.assembly import basic_posterior
from ...inference.job import Job
from ...numerics.kernels import Kernel
from ...numerics.regression import GaussianProcess
from ...results.posterior import Posterior
from ...results.process import Process
from .conversion import UNCALIBRATED, DmEos, Interaction, Published

FLAT = "The optimised process is flat, so its errors mean nothing. These data are too weak for this recipe."
DRAWS = 4000  # for Posterior.draws; bands use none


@dataclass(frozen=True)
class PublishedGP(Published):
    kernel: str = "se"

    mocks_at_once = 25

    def __post_init__(self) -> None:
        Kernel(self.kernel)

    def fit(self, job: Job) -> Posterior:
        converted = self.convert(job := self.prepared(job))
        (z, order), y, noise = converted.observations
        gp = GaussianProcess(z, y, cov=noise, order=order, kernel=self.kernel)
        H0, unit = self.normalisation(job, converted, gp.predict(0.0, int(converted.variable == "D")).mean[0])
        history = Process(gp.conditioned, converted.variable, unit, H0, self.normalises_each_draw(job.data))
        fitted = np.empty(len(z))
        for k in np.unique(order).tolist():
            fitted[order == k] = gp.conditioned.mean(z[order == k], k)
        kernel = gp.kernel
        found = f"Hyperparameters: amplitude = {kernel.amplitude:.5g}, length = {kernel.length:.4g}"
        found += f", alpha = {kernel.alpha:.3g}" if self.kernel == "rq" else ""
        found += f"; ln L = {gp.ln_likelihood:.4f}."
        flat = kernel.length > 300 * np.ptp(z) or np.mean(fitted**2 / noise.variance) < 1e-3
        return basic_posterior(
            job,
            history,
            np.ones(DRAWS),
            converted.pulls(fitted),
            notes=[UNCALIBRATED, found],
            warnings=[FLAT] if flat else [],
        )


@dataclass(frozen=True)
class DmEosGP(PublishedGP, DmEos):
    pass


@dataclass(frozen=True)
class InteractionGP(PublishedGP, Interaction):
    pass
