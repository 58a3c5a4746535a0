"""The Gaussian process's priors, as features: a curve is its mean plus features times standard normal variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import leggauss

from ..cosmology.functions import IN_LCDM, Function, late_change, stretched, taper
from ..cosmology.grid import Grid, continued
from ..numerics.arrays import Array, times_matrix_of_label
from ..numerics.chebyshev import Basis
from ..numerics.kernels import Kernel, Points
from ..numerics.weights import normalised, resample

SLOPE = 0.9  # the prior mean of d ln H / dx, before the process adds to it
SLOPE_WIDTH = 1.0
# The widths, in amplitudes, of three smooth terms that are part of w_de's process.
W0_WIDTH = 1.1
WA_WIDTH = 4.6
BUMP_WIDTH = 3.0
QUADRATURE_POINTS = 3  # Gauss-Legendre points for each hyperparameter
TAPERS = {"w_de": 6.0, "rho_de": 10.0, "xi": 10.0, "w_dm": 4.0}  # the redshift where each returns to LCDM


@dataclass(frozen=True)
class ProcessPrior:
    """The settings of a prior. `amplitude` and `length` are the ranges of log-uniform priors."""

    kernel: str
    amplitude: tuple[float, float]
    length: tuple[float, float]
    stretch: float
    late: float = 0.0
    roughness: float = 0.0  # the amplitude of a rough process that is added, in those of the smooth one

    def rough_kernel(self, function: Function | None) -> Kernel:
        """A physical function is a derivative of H, and so is one order rougher."""
        length = float(np.sqrt(np.prod(self.length)))
        return Kernel("matern72", length=length) if function is None else Kernel("matern52", length=length / 2)


@dataclass(frozen=True, eq=False)
class Features:
    """A prior with one component for each point of the hyperparameters' grid, as (components, nodes, features).

    `fitted` is on the likelihood's grid, and has only the features that the data depend on. `shown` has them all,
    on `basis`, which reaches the highest redshift allowed.
    """

    mean: Array
    fitted: Array
    basis: Basis
    shown_mean: Array
    shown: Array
    ln_weights: Array

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Curves on `basis`."""
        labels = resample(normalised(self.ln_weights), size, rng)
        variables = rng.standard_normal((size, self.shown.shape[2]))
        return self.shown_mean + times_matrix_of_label(self.shown, labels, variables)


def log_uniform(low: float, high: float) -> list[tuple[float, float]]:
    """Quadrature points and weights."""
    points, weights = leggauss(QUADRATURE_POINTS if low < high else 1)
    return list(zip(low * (high / low) ** ((points + 1) / 2), weights / 2, strict=True))


def _modes(cov: Array) -> Array:
    power, modes = np.linalg.eigh(cov)
    kept = power > 1e-13 * power[-1]
    return (modes[:, kept] * np.sqrt(power[kept])).T


def _of_ln_H(basis: Basis, kernel: Kernel, stretch: float) -> Array:
    """Features of g(t(x)) - g(0), where t = (1 - stretch) x + stretch (1 - a).

    The highest derivative in use is drawn, and integrated: differentiating an interpolant instead would
    misstate the roughness of a Matern process.
    """
    order = int(min(2, kernel.shape.derivatives))
    coarse = Basis(basis.edges, basis.size - 2)
    x = np.append(coarse.nodes, 0.0)
    bend = stretch * np.exp(-x)
    t = stretched(x, stretch)
    rate = 1 - stretch + bend
    # The chain rule, from derivatives in t to that of this order in x. The last row is the slope today.
    chain = np.diag(rate) if order == 1 else np.hstack([np.diag(-bend), np.diag(rate**2)])
    chain[-1] = np.arange(order * len(x)) == len(x) - 1
    points = Points(np.tile(t, order), np.repeat(np.arange(1, order + 1), len(x)))
    modes = _modes(chain @ kernel(points, points) @ chain.T / kernel.at(np.zeros(1)))
    values = coarse.evaluate(modes[:, :-1], basis.nodes)
    return basis.integrate(values if order == 1 else modes[:, -1:] + basis.integrate(values)).T


def _of_function(function: Function, x: Array, size: int, kernel: Kernel, stretch: float, smooth: bool) -> Array:
    """Features of g(t(x)) at `x`, tapered. For rho_de, which is 1 today, they are those of g - g(0)."""
    end = np.log1p(TAPERS[function]) + 1.8  # nothing is left of the taper
    t = Basis((0.0, float(stretched(end, stretch))), size)
    modes = _modes(kernel.at(t.nodes[:, None] - t.nodes) / kernel.at(np.zeros(1)))
    values = t.evaluate(modes, stretched(np.append(0.0, x).clip(max=end), stretch))
    values = values[:, 1:] - values[:, :1] if function == "rho_de" else values[:, 1:]
    if function == "w_de" and smooth:
        w0 = np.full(len(x), W0_WIDTH)
        wa = WA_WIDTH * (0.7 - np.exp(-x))  # about z = 0.4
        bump = BUMP_WIDTH * np.exp(-(((x - 1.3) / 0.2) ** 2) / 2)  # near z = 2.7, where the data end
        values = np.vstack([values, w0, wa, bump])
    return (values * taper(x, TAPERS[function])).T


def _stacked(blocks: Sequence[Array]) -> Array:
    width = max(block.shape[1] for block in blocks)
    return np.stack([np.pad(block, ((0, 0), (0, width - block.shape[1]))) for block in blocks])


@lru_cache(maxsize=32)
def features(function: Function | None, prior: ProcessPrior, grid: Grid) -> Features:
    """The prior of a physical function or, with None, of ln E."""
    basis = continued(grid.late)
    if function is None:  # the data see the first nodes of the basis
        x = basis.nodes
        fitted = slice(len(grid.late.nodes))
        shown = slice(None)
        mean = SLOPE * x
        terms = [SLOPE_WIDTH * x, prior.late * late_change(x)]
    else:
        x = np.append(grid.x, basis.nodes)
        fitted = slice(len(grid.x))
        shown = slice(len(grid.x), None)
        mean = np.full(len(x), IN_LCDM[function])
        terms = []

    def features_of(kernel: Kernel, smooth: bool = True) -> Array:
        if function is None:
            return _of_ln_H(basis, kernel, prior.stretch)
        return _of_function(function, x, grid.late.size + 16, kernel, prior.stretch, smooth)

    rough = [prior.roughness * features_of(prior.rough_kernel(function), smooth=False)] if prior.roughness else []
    blocks = []
    weights = []
    seen = 0  # how many features the data depend on
    for length, length_weight in log_uniform(*prior.length):
        process = np.hstack([features_of(Kernel(prior.kernel, length=length)), *rough])
        # Rotate the features so that those that are largest over the data come first.
        _, sizes, rotation = np.linalg.svd(process[fitted])
        seen = max(seen, len(terms) + int(np.sum(sizes > (1e-6 if function is None else 1e-4))))
        rotated = process @ rotation.T
        for amplitude, amplitude_weight in log_uniform(*prior.amplitude):
            blocks.append(np.column_stack([*terms, amplitude * rotated]))
            weights.append(length_weight * amplitude_weight)
    whole = _stacked(blocks)
    return Features(
        mean=mean[fitted],
        fitted=whole[:, fitted, :seen],
        basis=basis,
        shown_mean=mean[shown],
        shown=whole[:, shown],
        ln_weights=np.log(weights),
    )


@lru_cache(maxsize=32)
def rough_covariance(function: Function | None, prior: ProcessPrior, grid: Grid) -> Array:
    """That of the rough process at the nodes of a fit, for a roughness of 1."""
    x = np.append(0.0, grid.late.nodes if function is None else grid.x)
    t = stretched(x, prior.stretch)
    cov = np.prod(prior.amplitude) * prior.rough_kernel(function).at(t[:, None] - t)
    if function in (None, "rho_de"):  # these are known today, so the process is taken less its value there
        cov = cov - cov[:1] - cov[:, :1] + cov[0, 0]
    cov = cov[1:, 1:]
    fade = np.ones(len(cov)) if function is None else taper(x[1:], TAPERS[function])
    return cov * np.outer(fade, fade)


@lru_cache(maxsize=8)
def rough_features(prior: ProcessPrior, grid: Grid) -> Array:
    """Those of the rough part of ln E alone, at the nodes of the continued basis."""
    amplitude = prior.roughness * np.sqrt(np.prod(prior.amplitude))
    return amplitude * _of_ln_H(continued(grid.late), prior.rough_kernel(None), prior.stretch)
