"""Priors as the user states them: numbers, pairs, Normals and Uniforms, checked against their parameter."""

from math import isfinite
from typing import Any

from ..errors import InputError
from ..numerics.arrays import numbers
from .parameters import Parameter, unit_text
from .priors import Normal, Uniform


def keyword_prior(parameter: Parameter, stated: Any) -> Normal | Uniform:
    """A prior that is given to a fit or a band. There, a plain pair is (value, sigma)."""
    if isinstance(stated, Normal | Uniform):
        return _checked(parameter, stated)
    normal = _as_normal(parameter, stated)
    if isinstance(stated, tuple | list) and len(stated) == 2:
        _refuse_a_possible_range(parameter, *normal)
    return _checked(parameter, normal)


def declared_prior(parameter: Parameter, stated: Any) -> Normal | Uniform:
    """A prior that a model or a probe declares. There, a plain pair is the range (low, high)."""
    if isinstance(stated, Normal | Uniform):
        return _checked(parameter, stated)
    try:
        prior = Uniform(*stated)
    except (TypeError, InputError):
        raise InputError(
            f"The prior on {parameter.name} must be a finite range (low, high) or a ds.Normal, not {stated!r}."
        ) from None
    return _checked(parameter, prior)


def _as_normal(parameter: Parameter, stated: Any) -> Normal:
    parts = stated if isinstance(stated, tuple | list) else [stated]
    try:
        return Normal(*(float(numbers(part, parameter.name, parameter.unit)) for part in parts))
    except (TypeError, ValueError):
        unit = f", in{unit_text(parameter.unit)}" if parameter.unit else ""
        raise InputError(
            f"{parameter.name} must be a number, (value, sigma), a Normal or a Uniform{unit}, not {stated!r}."
        ) from None


def _refuse_a_possible_range(parameter: Parameter, first: float, second: float) -> None:
    lowest, highest = parameter.limits
    if not lowest <= first < second <= highest:
        return
    pair = f"({first:g}, {second:g})"
    raise InputError(
        f"{parameter.name}={pair} could be a range, or a value with its error. Say which: ds.Uniform{pair} or "
        f"ds.Normal{pair}. In a run file, write {first:g}..{second:g} or {first:g}+-{second:g}."
    )


def _checked(parameter: Parameter, prior: Normal | Uniform) -> Normal | Uniform:
    name = parameter.name
    lowest, highest = parameter.limits
    unit = unit_text(parameter.unit)
    if isinstance(prior, Normal):
        prior = _as_normal(parameter, prior)
        if not (isfinite(prior.sigma) and 0 <= prior.sigma <= highest - lowest):
            raise InputError(
                f"The error of {name} must lie between 0 and {highest - lowest}{unit}, not at {prior.sigma:g}."
            )
    values = [prior.value] if isinstance(prior, Normal) else [prior.low, prior.high]
    for value in values:
        if not (isfinite(value) and lowest <= value <= highest):
            raise InputError(f"{name} must lie between {lowest} and {highest}{unit}, not at {value:g}.")
    return prior
