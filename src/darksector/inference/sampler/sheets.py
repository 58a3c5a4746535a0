"""Coordinates in which a posterior that lies on thin, curved sheets is flat.

Precise data, such as the CMB's acoustic angle, confine the posterior to such a sheet. Straight steps leave it, and it
would take hundreds of flat components to cover. So from one coordinate is subtracted the height of the sheet, which is
a function of the others. That is a triangular transport map. Its Jacobian is 1, however badly the height is known.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from ...numerics.arrays import Array, monomials
from ...numerics.weights import effective_size
from .target import Target

PREDICTABLE = 0.2  # a coordinate lies on a sheet if a quadratic leaves less than this share of its variance
POINTS_PER_TERM = 8  # effective points that a polynomial needs, so as not to fit their noise
STEP = 1e-7  # of a finite difference


@dataclass(frozen=True, eq=False)
class Sheet:
    """One `coordinate` as a polynomial of this `degree` in the `others`, once those are standardised."""

    coordinate: int
    others: list[int]
    centre: Array
    scale: Array
    degree: int
    coefficients: Array

    def height(self, x: Array) -> Array:
        return self.coefficients @ monomials((x[:, self.others] - self.centre) / self.scale, self.degree)


@dataclass(frozen=True, eq=False)
class Flattened:
    """A target in the coordinates in which its `sheets` are flat.

    No polynomial follows the thinnest sheet to its ends. If the map is `exact`, the likelihood itself corrects the
    height of the first sheet, which triples the cost of a point.
    """

    target: Target
    sheets: list[Sheet]
    exact: bool

    @classmethod
    def fitted(cls, target: Target, x: Array, weights: Array, exact: bool = False) -> "Flattened":
        return cls(target, _find_sheets(x, weights / weights.sum()), exact)

    def flatten(self, x: Array) -> Array:
        flat = x.copy()
        for sheet in self.sheets:
            flat[:, sheet.coordinate] -= self._height(sheet, x)
        return flat

    def bend(self, flat: Array) -> Array:
        """The inverse of `flatten`."""
        x = flat.copy()
        for sheet in reversed(self.sheets):
            x[:, sheet.coordinate] += self._height(sheet, x)
        return x

    def ln_densities(self, flat: Array) -> tuple[Array, Array]:
        return self.target.ln_densities(self.bend(flat))

    def _height(self, sheet: Sheet, x: Array) -> Array:
        height = sheet.height(x)
        if self.exact and sheet is self.sheets[0]:
            return _nearer_to_the_best(self.target, x, sheet.coordinate, height)
        return height


def _nearer_to_the_best(target: Target, x: Array, coordinate: int, guess: Array) -> Array:
    """One Gauss-Newton step from a guess, towards the value of one coordinate that is best given the others."""
    if target.is_uniform[coordinate]:
        guess = guess.clip(STEP, 1 - 2 * STEP)
    points = np.vstack([x, x])
    points[:, coordinate] = np.append(guess, guess + STEP)
    residuals, beside = np.split(target.residuals_at(points), 2)
    slopes = (beside - residuals) / STEP
    step = -np.einsum("ij,ij->i", residuals, slopes) / (1 + np.einsum("ij,ij->i", slopes, slopes))
    return guess + np.where(np.isfinite(step), step, 0.0)


def _find_sheets(x: Array, weights: Array) -> list[Sheet]:
    """Each sheet takes one coordinate, and the later sheet does not depend on the earlier one's."""
    dimensions = x.shape[1]
    affordable_terms = effective_size(weights) / POINTS_PER_TERM
    if comb(dimensions + 1, 2) > affordable_terms:
        return []
    centre = weights @ x
    scale = np.sqrt(weights @ (x - centre) ** 2) + 1e-300
    standard = (x - centre) / scale

    sheets = []
    others = list(range(dimensions))
    for coordinate in _choose_coordinates(standard, weights):
        others = [one for one in others if one != coordinate]
        degree = 3 if comb(len(others) + 3, 3) <= affordable_terms else 2
        terms = monomials(standard[:, others], degree)
        coefficients = _solve(_gram(terms, weights), terms @ (weights * x[:, coordinate]))
        sheets.append(Sheet(coordinate, others, centre[others], scale[others], degree, coefficients))
    return sheets


def _choose_coordinates(standard: Array, weights: Array) -> dict[int, float]:
    """Up to two coordinates, in order, and the share of each one's variance that a quadratic does not explain.

    The CMB makes two sheets: one for theta_*, and one for the density of matter. The choice of coordinates is the one
    that leaves the flattened points the least volume.
    """
    dimensions = standard.shape[1]
    gram = _gram(monomials(standard, 2), weights)
    terms = [term for degree in (0, 1, 2) for term in combinations_with_replacement(range(dimensions), degree)]
    correlation = gram[1 : dimensions + 1, 1 : dimensions + 1]

    def predictable(taken: dict[int, float]) -> list[dict[int, float]]:
        """Each way to add one more coordinate to those that are `taken`."""
        choices = []
        for coordinate in set(range(dimensions)) - set(taken):
            left_out = {*taken, coordinate}
            usable = [place for place, term in enumerate(terms) if left_out.isdisjoint(term)]
            overlap = gram[usable, coordinate + 1]
            unexplained = 1 - overlap @ _solve(gram[np.ix_(usable, usable)], overlap)
            if unexplained < PREDICTABLE:
                choices.append(taken | {coordinate: float(unexplained)})
        return choices

    def squared_volume(choice: dict[int, float]) -> float:
        rest = [one for one in range(dimensions) if one not in choice]
        return float(np.linalg.det(correlation[np.ix_(rest, rest)]) * np.prod(list(choice.values())))

    singles = predictable({})
    pairs = [pair for single in singles for pair in predictable(single)]
    return min([*singles, *pairs], key=squared_volume, default={})


def _gram(terms: Array, weights: Array) -> Array:
    scaled = terms * np.sqrt(weights)
    return scaled @ scaled.T


def _solve(gram: Array, vector: Array) -> Array:
    """Least squares, with a ridge for terms that the points do not tell apart."""
    return np.linalg.solve(gram + 1e-8 * np.eye(len(gram)), vector)
