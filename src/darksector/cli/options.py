"""The options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..cosmology.quantities import QUANTITIES
from ..numerics.kernels import KERNELS


def _option(panel: str, *names: str, **details: Any) -> Any:
    return Option(*names, rich_help_panel=panel, **details)


Data = Annotated[
    list[str] | None,
    Argument(
        help="Names (see `darksector datasets`), paths, or hubble:PATH, sn:PATH, bao:PATH, each optionally followed by "
        "options such as ,cov=PATH or ,zmax=1. Usual default: cc pantheon+ desi-dr2.",
        show_default=False,
    ),
]

A_MODEL = "a name from `darksector models`, gp:FUNCTION, nodes:FUNCTION or FILE.py:NAME"
Quantities = Annotated[list[str] | None, Option("--quantity", "-q", help=f"Repeatable: {', '.join(QUANTITIES)}.")]
Redshifts = Annotated[str | None, Option("--z", help="A list such as 0,0.5,1, or a range such as 0:2:101.")]
Bins = Annotated[str | None, Option(help="The edges of bins in z to average over, such as 0,0.5,1,2.3.")]
Truth = Annotated[str | None, Option(help="The true model, with any parameters: cpl:w0=-0.75,wa=-0.86.")]
Model = Annotated[str | None, Option(help=f"What to fit: {A_MODEL}.")]
Models = Annotated[list[str] | None, Option(help=f"Repeatable: {A_MODEL}.")]

Workers = Annotated[int | None, _option("Execution", help="Local processes. Mocks use every core by default.")]
Scheduler = Annotated[str | None, _option("Execution", metavar="ADDRESS", help="Run on this Dask cluster.")]
Out = Annotated[Path | None, _option("Output", metavar="DIR", help="Default: a new darksector-results folder.")]
Force = Annotated[bool, _option("Output", "--force", help="Replace earlier results.")]
Json = Annotated[bool, _option("Output", "--json", help="Print one JSON object; without --out, write nothing.")]
PRIORS = "A prior on any parameter, or an assumption: NAME=VALUE, NAME=VALUE+-SIGMA or NAME=LOW..HIGH."


@dataclass(frozen=True)
class Shared:
    """A command has those of these that it does not leave out."""

    data: Data = None
    method: Annotated[str | None, _option("Analysis", help="gp (the default), nodes or ann.")] = None
    function: Annotated[str | None, _option("Analysis", help="What is free: H, rho_de, w_de, w_dm or xi.")] = None
    recipe: Annotated[str, _option("Analysis", help="calibrated, or a paper's: dm-eos or interaction.")] = "calibrated"
    kernel: Annotated[str | None, _option("Analysis", help=f"{', '.join(KERNELS)}.")] = None
    members: Annotated[int | None, _option("Analysis", help="Networks in an ensemble.")] = None
    assume: Annotated[list[str] | None, _option("Analysis", metavar="NAME=PRIOR", help=PRIORS)] = None
    settings: Annotated[
        list[str] | None, _option("Analysis", "--set", metavar="NAME=VALUE", help="Any other setting of the engine.")
    ] = None
    seed: Annotated[int, _option("Analysis", help="The seed of every random step.")] = 0
    workers: Workers = None
    scheduler: Scheduler = None
    out: Out = None
    force: Force = False
    json: Json = False


SHORTCUTS = ("function", "kernel", "members")  # settings of an engine that have options of their own
