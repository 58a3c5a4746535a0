"""Numbers as they are written in a table's cells."""

import re
from math import hypot

_UNSIGNED = r"(?:\d+[.,]?\d*|[.,]\d+)(?:[ed][+-]?\d+)?"
_SYMMETRIC = rf"±({_UNSIGNED})"
_ASYMMETRIC = rf"[\^_]\{{?[+-]({_UNSIGNED})\}}?[\^_]\{{?[+-]({_UNSIGNED})\}}?"
_ERROR = re.compile(rf"{_SYMMETRIC}|{_ASYMMETRIC}", re.IGNORECASE)
_CELL = re.compile(rf"([+-]?(?:{_UNSIGNED}|nan|inf))((?:{_SYMMETRIC}|{_ASYMMETRIC})*)", re.IGNORECASE)

_TIDY = (
    (re.compile(r"\\(?:rm|mathrm|text\w*|leavevmode|nobreak|hline|\w+rule|noalign\{.*\})(?![a-z])|\\[ ,;!]|[$~]"), " "),
    (re.compile(r" *(?:\\pm(?![a-z])|\+/-|\+-|±) *"), "±"),
    (re.compile(r"(?<=[\d}]) *\( *\{? *(?:stat|syst?)\.? *\}? *\)"), ""),
    (re.compile(r"(?<=[\d}]) +(?=[\^_]\{?[+-])"), ""),
)
BLANK = ("", "-", "--", "---", "...", "\N{EN DASH}", "\N{EM DASH}")


def tidy(line: str) -> str:
    """A line without LaTeX's decoration, and with each value joined to its errors."""
    line = line.replace("\N{MINUS SIGN}", "-")
    if re.search(r"[\\$±(^~]|\+[/-]", line):
        for pattern, replacement in _TIDY:
            line = pattern.sub(replacement, line)
    return line


def is_number(cell: str) -> bool:
    return _CELL.fullmatch(cell) is not None


def parse(cell: str) -> tuple[float, float] | None:
    """The value and its error, 0 if it has none.

    Upper and lower errors are averaged, and separate errors add in quadrature (arXiv:2505.09470, Table 1).
    """
    if (match := _CELL.fullmatch(cell)) is None:
        return None
    errors = (_float(one) if one else (_float(up) + _float(down)) / 2 for one, up, down in _ERROR.findall(match[2]))
    return _float(match[1]), hypot(*errors)


def _float(digits: str) -> float:
    return float(digits.lower().replace(",", ".").replace("d", "e"))
