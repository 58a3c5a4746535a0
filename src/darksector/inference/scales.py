"""H0 and r_d, where both are free. BAO measure only their product."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from ..cosmology.priors import Uniform
from ..numerics.arrays import Array


@dataclass(frozen=True)
class ScaleProduct:
    """Draws the two from their independent uniform priors as the product H0 r_d, and then as H0 given that.

    The thin, curved ridge that BAO leave in the two scales is then one variable.
    """

    H0: Uniform
    r_d: Uniform

    def scales(self, u_H0: Array, u_product: Array) -> tuple[Array, Array]:
        """H0 and r_d, from two standard normal variables."""
        products, share_below = self._distribution
        product = np.interp(ndtr(u_product), share_below, products)
        lowest, highest = self._range_of_H0(product)
        H0 = lowest * (highest / lowest) ** ndtr(u_H0)
        return H0, product / H0

    def variable(self, product: float) -> float:
        """The standard normal variable that gives this product."""
        products, share_below = self._distribution
        return float(ndtri(np.interp(product, products, share_below)))

    def _range_of_H0(self, product: Array) -> tuple[Array, Array]:
        return np.maximum(self.H0.low, product / self.r_d.high), np.minimum(self.H0.high, product / self.r_d.low)

    @cached_property
    def _distribution(self) -> tuple[Array, Array]:
        """Values of the product, and the share of the prior below each."""
        products = np.geomspace(self.H0.low * self.r_d.low, self.H0.high * self.r_d.high, 4001)
        lowest, highest = self._range_of_H0(np.sqrt(products[1:] * products[:-1]))
        below = np.append(0.0, np.cumsum(np.log(highest / lowest) * np.diff(products)))
        return products, below / below[-1]


scale_product = lru_cache(maxsize=8)(ScaleProduct)
