"""Lossless compression of measurements that are linear in a few unknowns."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from .arrays import Array
from .covariance import Covariance


class Summary(NamedTuple):
    """Whitened measurements, split into what the unknowns can fit and the `rest`, which they cannot."""

    y: Array
    rest: Array


class Compression:
    """For y = design f + noise: chi^2 = |summary.y - matrix f|^2 + |summary.rest|^2.

    `matrix` has no more rows than f has elements.
    """

    def __init__(self, design: Array, noise: Covariance) -> None:
        self._noise = noise
        white = np.asfortranarray(noise.whiten(design))
        self.axes, self.matrix = qr(white, mode="economic", overwrite_a=True, check_finite=False)

    def summarise(self, y: Array) -> Summary:
        white = self._noise.whiten(y[:, None])[:, 0]
        summary = white @ self.axes
        return Summary(summary, white - self.axes @ summary)
