"""The likelihood of all the data together, for a batch of histories at a time."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..data.sets import Data
from ..numerics.arrays import Array
from ..numerics.chebyshev import Basis
from .terms import TERMS, State, SupernovaTerm, Term

NODES = 40  # in a panel
PANEL = 1.25  # the widest panel, in ln(1+z)
BATCH = 512  # histories at a time: their arrays then stay in the processor's cache


def highest_redshift(data: Data) -> float:
    return max(float(data_set.z.max()) for data_set in data)


def _part(scale: ArrayLike, rows: slice) -> Array:
    array = np.asarray(scale)
    return array[rows] if array.size > 1 else array


class Likelihood:
    """A history is ln E at the redshifts `z`, which are the nodes of `basis`; a batch is a row of each.

    `size` is the number of nodes in a panel, and `breaks` are the values of ln(1+z) where a history has kinks.
    """

    def __init__(self, data: Data, size: int = NODES, breaks: Iterable[float] = ()) -> None:
        self.data = data
        self.basis = Basis.spanning(max(float(np.log1p(highest_redshift(data))), 0.05), size, PANEL, breaks)
        x = self.basis.nodes
        self.z = np.expm1(x)
        self._terms: list[Term] = [TERMS[data_set.probe](data_set, self.basis) for data_set in data]
        self.rows = sum(len(term.y) for term in self._terms)  # of the residuals, after compression
        self._constant = sum(term.constant for term in self._terms)
        self._mean = self.basis.integrate(np.diag(1 + self.z)) / x  # from 1/H to D_M / c x
        self._standardised = [t for t in self._terms if isinstance(t, SupernovaTerm) and t.offset.any()]

    def _state(self, ln_E: Array, H0: ArrayLike, M_B: ArrayLike | None, r_d: ArrayLike) -> State:
        ln_H = np.atleast_2d(ln_E) + np.log(H0).reshape(-1, 1)
        ln_I = np.log(np.exp(-ln_H) @ self._mean)
        magnitude = self._best_M_B(ln_I) if M_B is None else M_B
        return State(ln_H, ln_I, np.reshape(magnitude, (-1, 1)), np.log(r_d).reshape(-1, 1))

    def _best_M_B(self, ln_I: Array) -> Array | float:
        terms = self._standardised
        gap = sum(t.y @ t.offset - ln_I @ (t.offset @ t.matrix) for t in terms)
        return gap / sum(t.offset @ t.offset for t in terms) if terms else 0.0

    def best_M_B(self, ln_E: Array, H0: ArrayLike) -> tuple[Array, float]:
        """Given each history, M_B is Gaussian: its mean and standard deviation."""
        precision = sum(term.offset @ term.offset for term in self._standardised)
        return self._state(ln_E, H0, None, 1.0).M_B[:, 0], float(precision**-0.5)

    def chi2(self, ln_E: Array, H0: ArrayLike = 70.0, M_B: ArrayLike | None = None, r_d: ArrayLike = 147.0) -> Array:
        """chi^2 of each history; infinite for one that is unphysical.

        With no `M_B` it takes its best value, which differs from marginalising by a constant.
        """
        ln_E = np.atleast_2d(ln_E)
        total = np.full(len(ln_E), self._constant)
        with np.errstate(all="ignore"):
            for start in range(0, len(ln_E), BATCH):
                rows = slice(start, start + BATCH)
                M = None if M_B is None else _part(M_B, rows)
                state = self._state(ln_E[rows], _part(H0, rows), M, _part(r_d, rows))
                for term in self._terms:
                    residuals = term.residuals(state)
                    total[rows] += np.einsum("ij,ij->i", residuals, residuals)
        return np.where(np.isnan(total), np.inf, total)

    def linearised(self, ln_E: Array, H0: Array, M_B: Array, r_d: Array) -> tuple[Array, Array, Array]:
        """The residuals, their derivatives by ln E, and their derivatives by (ln H0, M_B, ln r_d)."""
        state = self._state(ln_E, H0, M_B, r_d)
        residuals, start = np.concatenate([term.residuals(state) for term in self._terms], axis=1), 0
        by = {name: np.zeros((*residuals.shape, field.shape[1])) for name, field in state._asdict().items()}
        for term in self._terms:
            for name, slope in term.slopes(state).items():
                by[name][:, start : start + len(term.y)] = slope
            start += len(term.y)
        through_distance = (by["ln_I"] * np.exp(-state.ln_I)[:, None]) @ self._mean.T
        by_ln_H = by["ln_H"] - through_distance * np.exp(-state.ln_H)[:, None]
        return residuals, by_ln_H, np.dstack([by_ln_H.sum(axis=2), by["M_B"], by["ln_r_d"]])

    def pulls(self, ln_E: Array, H0: ArrayLike, M_B: ArrayLike | None, r_d: ArrayLike) -> list[Array]:
        """For one history, the whitened residuals of each data set."""
        state = self._state(ln_E, H0, M_B, r_d)
        return [term.pulls(state) for term in self._terms]
