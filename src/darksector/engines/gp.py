"""The calibrated Gaussian process: ln H is a constant, a slope in x = ln(1+z), and a smooth random function."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import leggauss

from ..errors import InputError, count
from ..likelihood.joint import NODES, PANEL, Likelihood
from ..likelihood.modes import find_modes
from ..limits import MAX_DRAWS
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.kernels import Kernel, Points
from ..numerics.tempering import correct
from ..numerics.weights import normalised, resample
from ..physics.assumptions import SCALES
from ..physics.curves import LATE, REACH, STRETCH, Curves, late_change, stretched
from ..posterior.posterior import Posterior
from .base import Engine, Job

SLOPE, SLOPE_WIDTH = 0.9, 1.0  # the prior on d ln H / dx, before the process adds to it
ROUGH = {"matern32": 256, "matern52": 160, "matern72": 64, "matern92": 64, "cauchy": 64, "rq": 64}  # nodes in a panel
GRID = 3  # Gauss-Legendre points for each hyperparameter


@dataclass(frozen=True, eq=False)
class Prior:
    """For each point of the hyperparameter grid, ln E = SLOPE x + features u, with standard normal u.

    The data depend on the first `seen` features alone.
    """

    basis: Basis
    features: Array  # (grid, nodes, features)
    seen: int
    ln_weights: Array


def _process_features(basis: Basis, kernel: Kernel, stretch: float) -> Array:
    """Features of g(t(x)) - g(0), where t = (1 - stretch) x + stretch (1 - a).

    The highest derivative in use is drawn, and integrated: differentiating an interpolant instead would
    misstate the roughness of a Matern process.
    """
    order, coarse = int(min(2, kernel.shape.derivatives)), Basis(basis.edges, basis.size - 2)
    x = np.append(coarse.nodes, 0.0)
    bend = stretch * np.exp(-x)
    t, rate = stretched(x, stretch), 1 - stretch + bend
    # The chain rule, from derivatives in t to that of this order in x. The last row is the slope today.
    chain = np.diag(rate) if order == 1 else np.hstack([np.diag(-bend), np.diag(rate**2)])
    chain[-1] = np.arange(order * len(x)) == len(x) - 1
    points = Points(np.tile(t, order), np.repeat(np.arange(1, order + 1), len(x)))
    power, modes = np.linalg.eigh(chain @ kernel(points, points) @ chain.T / kernel.at(np.zeros(1)))
    kept = power > 1e-13 * power[-1]
    modes = (modes[:, kept] * np.sqrt(power[kept])).T
    values = coarse.evaluate(modes[:, :-1], basis.nodes)
    return basis.integrate(values if order == 1 else modes[:, -1:] + basis.integrate(values)).T


def _log_uniform(low: float, high: float) -> list[tuple[float, float]]:
    """Quadrature points and weights."""
    points, weights = leggauss(GRID if low < high else 1)
    return list(zip(low * (high / low) ** ((points + 1) / 2), weights / 2, strict=True))


@dataclass(frozen=True)
class CalibratedGP(Engine):
    """`amplitude` and `length` are the ranges of log-uniform priors.

    The kernel is stationary in a blend of ln(1+z) and the scale factor, of which `stretch` is the latter's
    share. That lets the history change faster at low redshift, where dark energy acts. `late` is the prior
    width of a further change in ln H since z = 0.1 or so, too quick for the kernel.
    """

    kernel: str = "se"
    amplitude: tuple[float, float] = (1.0, 2.0)
    length: tuple[float, float] = (0.39, 0.45)
    stretch: float = STRETCH
    late: float = LATE
    draws: int = 4000

    def __post_init__(self) -> None:
        Kernel(self.kernel)
        count(self.draws, "draws", 100, MAX_DRAWS)
        if not 0 <= self.stretch < 1:
            raise InputError(f"stretch must be at least 0 and below 1, not {self.stretch}.")
        if not 0 <= self.late <= 1:
            raise InputError(f"late must be from 0 to 1, not {self.late}.")
        for name, (low, high) in (("amplitude", self.amplitude), ("length", self.length)):
            least = 0.1 if name == "length" else 0.001
            if not least <= low <= high <= 10:
                raise InputError(f"{name} must be a range (low, high) within {least} to 10.")

    def for_mocks(self) -> Engine:
        return replace(self, draws=min(self.draws, 2000))

    @property
    def nodes(self) -> int:
        """How many nodes a panel needs."""
        return max(ROUGH.get(self.kernel, NODES), int(8 * PANEL / self.length[0]))

    def fit(self, job: Job) -> Posterior:
        likelihood = job.likelihood if self.nodes == job.likelihood.basis.size else Likelihood(job.data, self.nodes)
        prior = _prior(self, likelihood.basis)
        rng, scales = np.random.default_rng(job.seed), job.scales
        trend, features = SLOPE * likelihood.basis.nodes, prior.features[:, : len(likelihood.z), : prior.seen]

        def family(u: Array, which: Array) -> tuple[Array, Array]:
            return trend + (features[which] @ u[..., None])[..., 0], features[which]

        start = np.zeros((len(features), 3 + prior.seen))
        start[:, :3] = job.lcdm.mode.u[0, :3]
        modes = find_modes(likelihood, scales, family, start, np.zeros_like(start))
        spread = modes.spread()
        cost = np.sum(modes.residuals**2, axis=1) + np.sum(modes.u**2, axis=1)
        shares = normalised(prior.ln_weights - cost / 2 + np.linalg.slogdet(spread)[1])

        def ln_ratio(labels: Array, deviates: Array) -> Array:
            u = modes.u[labels] + _apply(spread, labels, deviates)
            chi2 = likelihood.chi2(trend + _apply(features, labels, u[:, 3:]), *scales.values(u[:, :3]))
            return np.asarray(cost[labels] - chi2 + np.einsum("ij,ij->i", deviates - u, deviates + u)) / 2

        # Mirrored pairs of draws take most of the sampling noise out of the median.
        half = rng.standard_normal(((self.draws + 1) // 2, start.shape[1]))
        deviates = np.stack([half, -half], axis=1).reshape(-1, start.shape[1])[: self.draws]
        labels, deviates, weights, completed = correct(ln_ratio, resample(shares, self.draws, rng), deviates, rng)

        u = modes.u[labels] + _apply(spread, labels, deviates)
        unseen = rng.standard_normal((self.draws, prior.features.shape[2] - prior.seen))
        ln_E = SLOPE * prior.basis.nodes + _apply(prior.features, labels, np.hstack([u[:, 3:], unseen]))
        values = dict(zip(SCALES, scales.values(u[:, :3]), strict=True))
        history = Curves(
            prior.basis, ln_E, values["H0"] if scales.absolute else None, "ln_E", Kernel(self.kernel).lacks(2)
        )
        best = np.argmax(shares, keepdims=True)
        pulls = likelihood.pulls(family(modes.u[best, 3:], best)[0], *scales.values(modes.u[best, :3]))
        warnings = [] if completed else ["The posterior is too far from Gaussian to be sampled well. Add data."]
        return job.posterior(history, weights, scales.reported(values), pulls, warnings=warnings)


@lru_cache(maxsize=16)
def _prior(settings: CalibratedGP, fitted: Basis) -> Prior:
    """The prior on a basis that continues the likelihood's, `fitted`, out to the highest redshift allowed."""
    basis = Basis.spanning(REACH, fitted.size, PANEL * (1 + 1e-9), fitted.edges)
    nodes, features, weights, seen = len(fitted.nodes), [], [], 0
    terms = [SLOPE_WIDTH * basis.nodes, settings.late * late_change(basis.nodes)]
    for length, length_weight in _log_uniform(*settings.length):
        process = _process_features(basis, Kernel(settings.kernel, length=length), settings.stretch)
        _, sizes, turn = np.linalg.svd(process[:nodes])
        seen, turned = max(seen, len(terms) + int(np.sum(sizes > 1e-6))), process @ turn.T
        for amplitude, amplitude_weight in _log_uniform(*settings.amplitude):
            features.append(np.column_stack([*terms, amplitude * turned]))
            weights.append(length_weight * amplitude_weight)
    width = max(block.shape[1] for block in features)
    padded = np.stack([np.pad(block, ((0, 0), (0, width - block.shape[1]))) for block in features])
    return Prior(basis, padded, seen, np.log(weights))


def _apply(matrices: Array, labels: Array, vectors: Array) -> Array:
    """Each vector times the matrix that its label names. The labels are sorted."""
    result, ends = np.empty((len(vectors), matrices.shape[1])), np.searchsorted(labels, range(len(matrices) + 1))
    for matrix, start, stop in zip(matrices, ends, ends[1:], strict=False):
        np.matmul(vectors[start:stop], matrix.T, out=result[start:stop])
    return result
