"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..numerics.kernels import KERNELS
from ..physics.quantities import QUANTITIES


def _option(panel: str, *names: str, **details: Any) -> Any:
    return Option(*names, rich_help_panel=panel, **details)


Data = Annotated[
    list[str] | None,
    Argument(
        help="Names (see `darksector datasets`), paths, or hubble:PATH, sn:PATH, bao:PATH, each optionally followed by "
        "options such as ,cov=PATH or ,zmax=1. Default: cc pantheon+ desi-dr2.",
        show_default=False,
    ),
]

Method = Annotated[str, _option("Analysis", help="gp, nodes or ann.")]
Recipe = Annotated[str, _option("Analysis", help="calibrated, or a paper's: dm-eos or interaction.")]
Kernel = Annotated[str | None, _option("Analysis", help=f"{', '.join(KERNELS)}.")]
Members = Annotated[int | None, _option("Analysis", help="Networks in an ensemble.")]
Assume = Annotated[
    list[str] | None,
    _option("Analysis", metavar="NAME=VALUE[+-SIGMA]", help="omega_de, omega_b or w_de; or a prior on H0, M_B or r_d."),
]
Settings = Annotated[
    list[str] | None, _option("Analysis", "--set", metavar="NAME=VALUE", help="Any other setting of the engine.")
]
Seed = Annotated[int, _option("Analysis", help="The seed of every random step.")]

Quantities = Annotated[list[str] | None, Option("--quantity", "-q", help=f"Repeatable: {', '.join(QUANTITIES)}.")]
Redshifts = Annotated[str | None, Option("--z", help="A list such as 0,0.5,1, or a range such as 0:2:101.")]
Mocks = Annotated[int, Option(help="The number of mocks.")]

Workers = Annotated[int | None, _option("Execution", help="Local processes. Mocks use every core by default.")]
Scheduler = Annotated[str | None, _option("Execution", metavar="ADDRESS", help="Run on this Dask cluster.")]

Out = Annotated[Path | None, _option("Output", metavar="DIR", help="Default: a new darksector-results folder.")]
Force = Annotated[bool, _option("Output", "--force", help="Replace earlier results.")]
Json = Annotated[bool, _option("Output", "--json", help="Print one JSON object; without --out, write nothing.")]
