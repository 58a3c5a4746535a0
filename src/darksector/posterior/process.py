"""A history that is itself a Gaussian process in z, as in the papers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from ..numerics.covariance import square_root
from ..numerics.kernels import Points
from ..numerics.observations import Conditioned
from ..physics.background import Background
from ..physics.curves import distance


@dataclass(frozen=True, eq=False)
class Process:
    """The process is E or D, once divided by `unit`. Either is relative to the fixed number `H0`.

    With `rescale`, each draw is normalised by its own H(0) instead.
    """

    conditioned: Conditioned
    variable: Literal["E", "D"]
    unit: float
    H0: float | None
    rescale: bool

    def around(self, z: Array) -> tuple[int, Callable[[Array], Background]]:
        """How many standard normal variables describe the history at `z`, and the Background that they give."""
        highest = 3 if self.variable == "D" else 2
        too_rough = self.conditioned.kernel.lacks(highest)
        orders = highest + 1 - len(too_rough)
        basis = Basis.spanning(max(float(np.log1p(z.max())), 0.01), 16, 0.7)
        # Beside the derivatives at z: what gives H(0), and for E what the integral of 1 / E needs.
        extra = np.zeros(1) if self.variable == "D" else np.expm1([0.0, *basis.nodes])
        order = np.repeat([*range(orders), highest - 2], [*[len(z)] * orders, len(extra)])
        mean, cov = self.conditioned.joint(Points(np.concatenate([*[z] * orders, extra]), order))
        root = square_root(cov)

        def background(deviates: Array) -> Background:
            values = (mean + deviates @ root.T) / self.unit
            today = values[:, [orders * len(z)]] if self.rescale else np.ones((len(values), 1))
            *derivatives, rest = np.split(values / today, len(z) * np.arange(1, orders + 1), axis=1)
            scale = None if self.H0 is None else self.H0 * (1 / today if self.variable == "D" else today)
            if self.variable == "D":
                return Background.from_distance(z, derivatives, scale, too_rough)
            return Background(z, derivatives, distance(basis, 1 / rest[:, 1:], np.log1p(z)), scale, too_rough)

        return root.shape[1], background
