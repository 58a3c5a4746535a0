"""The package's own likelihood, for any history."""

import numpy as np

from darksector.cosmology.free_expansion import FreeH
from darksector.cosmology.priors import Normal
from darksector.inference.likelihood import JointLikelihood, grid_for
from darksector.inference.whitened import Whitened


def chi2_of(data, M_B=None):
    """A function of ln E at the nodes, a row for each history, and of the scales. With no M_B it takes its best."""
    given = {"H0": Normal(70), "r_d": Normal(147)} | ({} if M_B is None else {"M_B": Normal(M_B)})
    whitened = Whitened(JointLikelihood(data, grid_for(data)), FreeH(np.inf), given)

    def chi2(ln_E, H0, r_d):
        ln_E, scales = np.atleast_2d(ln_E), {"H0": np.reshape(H0, (-1, 1)), "r_d": np.reshape(r_d, (-1, 1))}
        return whitened.chi2_of(whitened.residuals(np.empty((len(ln_E), 0)), ln_E, scales))

    return chi2
