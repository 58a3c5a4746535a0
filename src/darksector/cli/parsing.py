"""From the words of an option to its value."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..data.loading import Request
from ..errors import InputError, count
from ..limits import MAX_GRID
from ..numerics.arrays import Array
from ..physics.assumptions import Assumption
from ..physics.background import redshift_grid
from ..physics.models import Model, model


def number(text: str, where: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"'{text}' in {where} is not a number.")
    return value


def pairs(texts: Iterable[str], option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value):
            raise InputError(f"{option} takes NAME=VALUE, not '{text}'.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} two values. Keep one.")
    return found


def uncertain(text: str, where: str) -> Assumption:
    """VALUE, or VALUE+-SIGMA."""
    return Assumption(*(number(part, where) for part in re.split(r"\+/?-|±", text, maxsplit=1)))


def setting(text: str) -> Any:
    """A truth value, a number or a name; with commas, several."""
    if "," in text:
        return tuple(setting(part.strip()) for part in text.strip("[]()").split(",") if part.strip())
    if re.fullmatch(r"[+-]?\d{1,30}", text):
        return int(text)
    try:
        return float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)


def steps(text: str, where: str) -> Array:
    """A,B,C or START:STOP:NUMBER."""
    if ":" not in text:
        return np.array([number(part, where) for part in text.split(",")])
    if text.count(":") != 2:
        raise InputError(f"{where} takes a list such as 0,0.5,1 or a range such as 0:2:101, not '{text}'.")
    start, stop, size = text.split(":")
    return np.linspace(
        number(start, where), number(stop, where), count(setting(size), f"The size of {where}", 1, MAX_GRID)
    )


def redshifts(text: str | None) -> Array | None:
    return None if text is None else redshift_grid(steps(text, "--z"))


def truth(text: str) -> Model:
    """NAME, or NAME:PARAMETER=VALUE,..."""
    name, *values = re.split("[:,]", text)
    return model(name, **{key: number(value, "--truth") for key, value in pairs(values, "--truth").items()})


def scanned(text: str) -> tuple[str, list[Any]]:
    """NAME=A,B,C or NAME=START:STOP:NUMBER. For data, each value is one or more sets, separated by spaces."""
    ((name, values),) = pairs([text], "--over").items()
    if name == "data":
        try:
            return name, [shlex.split(value) for value in re.split(r",(?!\w+=)", values)]
        except ValueError:
            raise InputError(f"A quote is not closed in --over {text}.") from None
    if ":" in values:
        return name, [setting(f"{value:.12g}") for value in steps(values, "--over")]
    parts = [part.strip() for part in values.split(",")]
    return name, [uncertain(part, "--over") if re.search(r"\+/?-|±", part) else setting(part) for part in parts]


def rooted_scan(values: list[list[str]], folder: Path) -> str:
    """The words of a scan over data, with relative paths taken from `folder`."""
    return "data=" + ",".join(shlex.join(Request.parse(one).rooted(folder) for one in value) for value in values)
