"""How a user's mistake is reported."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the cause and the cure."""


class FitWarning(UserWarning):
    """The result exists but should not be trusted as it stands."""


@contextmanager
def held_warnings() -> Iterator[Callable[[], list[str]]]:
    """Hold warnings back. It gives a way to the FitWarnings so far, each of them once."""
    with warnings.catch_warnings(record=True, action="always", category=FitWarning) as caught:
        yield lambda: list(dict.fromkeys(str(one.message) for one in caught if one.category is FitWarning))


def warn(texts: Iterable[str]) -> None:
    """Issue a FitWarning for each, as from the line that called the function which calls this."""
    for text in texts:
        warnings.warn(text, FitWarning, stacklevel=3)


def choose(name: object, options: Iterable[str], what: str) -> str:
    """Return `name` if it is one of `options`; otherwise raise."""
    options = list(options)
    if isinstance(name, str) and name in options:
        return name
    raise unknown(name, options, what)


def unknown(name: object, options: Collection[str], what: str) -> InputError:
    """The error for a name that is none of the `options`. It suggests the nearest spelling."""
    spelled = {option.lower(): option for option in options}
    close = get_close_matches(str(name).lower(), spelled, n=1)
    hint = f" Did you mean '{spelled[close[0]]}'?" if close else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choose from: {', '.join(options)}.")


def count(value: object, what: str, least: int, most: int) -> int:
    """Return `value` if it is a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)
