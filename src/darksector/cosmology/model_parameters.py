"""What the names in a model mean: a few are the cosmology's parameters, and the rest are the model's own."""

from .functions import IN_LCDM
from .parameters import MODEL, PARAMETERS, Parameter, upright

DENSITIES = ("omega_m", "omega_b", "omega_de", "omega_k")
COSMOLOGICAL = frozenset({*DENSITIES, "H0", "ombh2", "w_de"})  # arguments of E that are the cosmology's parameters
ONLY_AS_ARGUMENTS = ("omega_m", "omega_b", "omega_de", "w_de")  # a model can set these only if its E takes them

GREEK = ("alpha", "beta", "gamma", "epsilon", "zeta", "eta", "kappa", "mu", "nu", "xi", "tau", "phi")
SYMBOLS = {name: f"\\{name}" for name in GREEK} | {
    "w0": "w_0",
    "wa": "w_a",
    "w_de": r"w_\mathrm{DE}",
    "w_dm": r"w_\mathrm{DM}",
    "rho_de": r"f_\mathrm{DE}",
    "z_switch": r"z_\dagger",
    "delta": r"\Delta",
}
VALUES_IN_LCDM = IN_LCDM | {"w0": -1.0, "wa": 0.0}


def symbol_for(name: str) -> str:
    """The LaTeX for a name that a model or a user's probe chose."""
    return SYMBOLS.get(name) or upright(name)


def model_parameter(name: str) -> Parameter:
    """A model's own parameter. The height of a node, such as w_dm_3, has the symbol of its function."""
    function, _, node = name.rpartition("_")
    if function in IN_LCDM and node.isdigit():
        return Parameter(name, f"{{{SYMBOLS[function]}}}^{{({node})}}", owner=MODEL, in_lcdm=IN_LCDM[function])
    return Parameter(name, symbol_for(name), owner=MODEL, in_lcdm=VALUES_IN_LCDM.get(name))


def parameter_of_argument(name: str) -> Parameter:
    """What an argument of E stands for."""
    return PARAMETERS[name] if name in COSMOLOGICAL else model_parameter(name)


def settable_by_any_model() -> list[str]:
    """The built-in parameters to which a model may give a prior or a value, whether or not its E takes them."""
    can_be_free = [name for name, parameter in PARAMETERS.items() if parameter.prior or parameter.optional]
    return [name for name in can_be_free if name not in ONLY_AS_ARGUMENTS]
