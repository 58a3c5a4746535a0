"""Plain text, set with real symbols: chi^2 and omega_m in HTML or in LaTeX."""

import re
from collections.abc import Callable, Collection
from html import escape
from unicodedata import lookup

from ..cosmology.parameters import PARAMETERS, parameter
from ..cosmology.quantities import HUBBLE, QUANTITIES

SYMBOLS = {name: one.label for name, one in PARAMETERS.items()}
SYMBOLS |= {name: one.label.strip("$") for name, one in QUANTITIES.items()}
SYMBOLS |= {f"Delta {name}": rf"\Delta\mathrm{{{name}}}" for name in ("AIC", "BIC", "DIC")}
SYMBOLS |= dict.fromkeys(("LCDM", "lcdm"), r"\Lambda\mathrm{CDM}")
SYMBOLS |= dict.fromkeys((HUBBLE, "km/s/Mpc"), r"\mathrm{km}\,\mathrm{s}^{-1}\,\mathrm{Mpc}^{-1}")
SYMBOLS |= {"chi^2": r"\chi^2", "chi^2 min": r"\chi^2_\mathrm{min}", "Delta chi^2": r"\Delta\chi^2", "sigma": r"\sigma"}
SYMBOLS |= {"ln B": r"\ln B", "ln Z": r"\ln Z", "w0-wa": "w_0w_a", "z": "z", "p": "p", "h": "h"}
SYMBOLS |= {"w_DE": SYMBOLS["w_de"], "w_DM": SYMBOLS["w_dm"], "Omega_DE": SYMBOLS["omega_de"]}
SYMBOLS |= {"Omega_b": SYMBOLS["omega_b"], ">=": r"\geq", "<=": r"\leq"}
NUMBER = r"\d+(?:\.\d+)?"
# Not within a name, a path or an option.
MATHS = (
    r"(?<![\w:/.,#-])(?<!-q )(?:"
    rf"(?P<value>[+-]?{NUMBER})(?: \+(?P<upper>{NUMBER}) -(?P<lower>{NUMBER})| ± (?P<error>{NUMBER}))?"
    rf"|(?P<name>{'|'.join(map(re.escape, sorted(SYMBOLS, key=len, reverse=True)))}|(?:w_d[em]|xi|rho_de)_\d+)"
    r")(?![\w=/:-]|[.,]\w)"
)
SIGNS = {
    "dagger": "†",
    "pm": " ± ",
    "geq": "≥",
    "leq": "≤",
    "ln": "ln\N{THIN SPACE}",
    "theta": "θ",
    "Lambda": "Λ",
    ",": "\N{THIN SPACE}",
}
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "±": r"$\pm$"}
    | {"<": "$<$", ">": "$>$", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def _formula(match: re.Match[str]) -> str:
    if name := match["name"]:
        return SYMBOLS.get(name) or parameter(name).label
    if match["upper"]:
        return f"{match['value']}^{{+{match['upper']}}}_{{-{match['lower']}}}"
    return rf"{match['value']}\pm{match['error']}" if match["error"] else match["value"]


def _typeset(text: str, verbatim: Collection[str], words: Callable[[str], str], maths: Callable[[str], str]) -> str:
    """`verbatim` are a user's names, which stay as they are."""
    kept = "".join(rf"(?<!\w){re.escape(name)}(?!\w)|" for name in sorted(verbatim, key=len, reverse=True))
    parts, done = [], 0
    for match in re.finditer(kept + MATHS, text):
        if match["name"] or match["value"]:
            parts += [words(text[done : match.start()]), maths(_formula(match))]
            done = match.end()
    return "".join([*parts, words(text[done:])])


def _sign(match: re.Match[str]) -> str:
    case = "CAPITAL" if match[1].istitle() else "SMALL"
    sign = SIGNS.get(match[1]) or lookup(f"GREEK {case} LETTER {match[1].upper()}")
    return f"<i>{sign}</i>" if match[1].islower() and match[1] not in SIGNS else sign


def _from_latex(formula: str) -> str:
    """Enough for the labels of parameters and quantities."""
    html = re.sub(r"\\widetilde\{(\w)\}", "\\1\N{COMBINING TILDE}", formula).replace("-", "\N{MINUS SIGN}")
    html = re.sub(r"\\mathrm(\{.*?\})|(\\[a-zA-Z]+)|[a-zA-Z]\N{COMBINING TILDE}?", _letters, html)
    html = re.sub(r"\^\{(\+[^{}]*)\}_\{([^{}]*)\}", r'<span class="errors"><span>\1</span><span>\2</span></span>', html)
    html = re.sub(r"\\([a-zA-Z]+|,) ?", _sign, html)
    for mark, tag in (("_", "sub"), (r"\^", "sup")):
        html = re.sub(rf"{mark}(\{{[^{{}}]*\}}|<i>.</i>|.)", rf"<{tag}>\1</{tag}>", html)
    return re.sub("[{}]", "", html)


def _letters(match: re.Match[str]) -> str:
    return match[1] or match[2] or f"<i>{match[0]}</i>"


def html(text: str, verbatim: Collection[str] = ()) -> str:
    return _typeset(text, verbatim, escape, _from_latex)


def latex(text: str, verbatim: Collection[str] = ()) -> str:
    return _typeset(text, verbatim, lambda words: words.translate(ESCAPES), "${}$".format)
