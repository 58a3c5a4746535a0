"""The symbols for the words in our prose, such as chi^2 and omega_m."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from ..cosmology.model_parameters import SYMBOLS as OF_MODELS
from ..cosmology.model_parameters import model_parameter
from ..cosmology.parameters import HUBBLE, PARAMETERS
from ..cosmology.quantities import QUANTITIES
from ..display.cells import Cell, Joined, Maths, Prose

KM_S_MPC = r"\mathrm{km}\,\mathrm{s}^{-1}\,\mathrm{Mpc}^{-1}"
TERMS = {
    "LCDM": r"\Lambda\mathrm{CDM}",
    "lcdm": r"\Lambda\mathrm{CDM}",
    "w0-wa": "w_0w_a",
    "chi^2": r"\chi^2",
    "chi^2 min": r"\chi^2_\mathrm{min}",
    "Delta chi^2": r"\Delta\chi^2",
    "Delta AIC": r"\Delta\mathrm{AIC}",
    "Delta BIC": r"\Delta\mathrm{BIC}",
    "Delta DIC": r"\Delta\mathrm{DIC}",
    "ln B": r"\ln B",
    "ln Z": r"\ln Z",
    "sigma": r"\sigma",
    "z": "z",
    "p": "p",
    "h": "h",
    "w_DE": r"w_\mathrm{DE}",
    "w_DM": r"w_\mathrm{DM}",
    "Omega_DE": r"\Omega_\mathrm{DE}",
    "Omega_b": r"\Omega_\mathrm{b}",
    HUBBLE: KM_S_MPC,
    "km/s/Mpc": KM_S_MPC,
    ">=": r"\geq",
    "<=": r"\leq",
}
NODE_HEIGHT = r"(?:w_d[em]|xi|rho_de)_\d+"
NEGATIVE = r"-\d+(?:\.\d+)?"  # whose hyphen is a minus sign


@cache
def glossary() -> dict[str, str]:
    """The LaTeX of every word that has a symbol."""
    of_parameters = {name: parameter.latex for name, parameter in PARAMETERS.items()}
    of_quantities = {name: quantity.label.strip("$") for name, quantity in QUANTITIES.items()}
    return OF_MODELS | of_parameters | of_quantities | TERMS


def text_and_maths(cell: Cell, verbatim: Collection[str]) -> Iterator[str | Maths]:
    """A cell in pieces. Only prose is searched for symbols, and never within the user's `verbatim` names."""
    if isinstance(cell, Joined):
        for part in cell.parts:
            yield from text_and_maths(part, verbatim)
    elif isinstance(cell, Prose):
        yield from _pieces_of(cell.words, verbatim)
    else:
        yield cell


def _pieces_of(prose: str, verbatim: Collection[str]) -> Iterator[str | Maths]:
    names = "".join(rf"(?<!\w){re.escape(name)}(?!\w)|" for name in sorted(verbatim, key=len, reverse=True))
    done = 0
    for match in re.finditer(names + _symbol_pattern(), prose):
        if word := match["symbol"]:
            yield prose[done : match.start()]
            yield Maths(word, word if word.startswith("-") else glossary().get(word) or model_parameter(word).latex)
            done = match.end()
    yield prose[done:]


@cache
def _symbol_pattern() -> str:
    """Matches a word that has a symbol, unless it is part of a name, a path or an option."""
    words = "|".join(map(re.escape, sorted(glossary(), key=len, reverse=True)))
    return rf"(?<![\w:/.,#-])(?<!-q )(?P<symbol>{words}|{NODE_HEIGHT}|{NEGATIVE})(?![\w=/:-]|[.,]\w)"
