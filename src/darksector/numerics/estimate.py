"""A number with its error."""

from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    sigma: float

    def __str__(self) -> str:
        return f"{self.value:g} ± {self.sigma:g}"
