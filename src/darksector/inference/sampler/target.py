"""What the sampler is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...numerics.arrays import Array, batched


def squared_norms(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def ln_normal(u: Array) -> Array:
    """The standard normal density of each row."""
    return -(squared_norms(u) + u.shape[1] * np.log(2 * np.pi)) / 2


@dataclass(frozen=True, eq=False)
class Target:
    """The likelihood exp(-(|residuals(u)|^2 + constant) / 2), of parameters u that are standard normal under the prior.

    Sequential Monte Carlo works in coordinates x that undo the whitening of each parameter that `is_uniform`: x is then
    its place in its range, from 0 to 1. A ridge that is straight in the parameters stays straight in x.
    """

    residuals: Callable[[Array], Array]  # NaN where a history is unphysical
    constant: float
    is_uniform: Array

    @property
    def dimensions(self) -> int:
        return len(self.is_uniform)

    def ln_likelihood(self, u: Array) -> Array:
        chi2 = self.constant + batched(lambda rows: squared_norms(self.residuals(u[rows])), len(u))
        return np.where(np.isnan(chi2), -np.inf, -chi2 / 2)

    def whitened(self, x: Array) -> Array:
        u = x.copy()
        u[:, self.is_uniform] = ndtri(x[:, self.is_uniform])
        return u

    def coordinates(self, u: Array) -> Array:
        return np.where(self.is_uniform, ndtr(u), u)

    def residuals_at(self, x: Array) -> Array:
        """They are NaN outside the prior."""
        return batched(lambda rows: self.residuals(self.whitened(x[rows])), len(x))

    def ln_densities(self, x: Array) -> tuple[Array, Array]:
        """The logarithms of the prior's density and of the likelihood. Both are -inf outside the prior."""
        places = x[:, self.is_uniform]
        inside = np.all((places > 0) & (places < 1), axis=1)
        ln_prior = np.where(inside, ln_normal(x[:, ~self.is_uniform]), -np.inf)
        ln_likelihood = np.full(len(x), -np.inf)
        if inside.any():
            ln_likelihood[inside] = self.ln_likelihood(self.whitened(x[inside]))
        return ln_prior, ln_likelihood
