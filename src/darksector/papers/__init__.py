"""The two papers, recomputed through the public interface."""

from ..errors import choose
from ..execution import Runner
from ..output.folder import Folder
from ..plots.style import journal
from . import dm_eos, interaction
from .reproduction import Reproduction

PAPERS = {"dm-eos": dm_eos.reproduce, "interaction": interaction.reproduce}


def reproduce(paper: str, folder: Folder, runner: Runner, seed: int, quick: bool) -> Reproduction:
    work = Reproduction(folder, runner, seed, quick)
    with journal():
        PAPERS[choose(paper, PAPERS, "paper")](work)
    folder.lead("In brief", *work.describe())
    return work
