"""Published results, recomputed through the public interface."""

from ...display.sections import Section
from ...errors import choose, held_warnings
from ...execution import Runner
from . import desi, dm_eos, interaction
from .reproduction import Reproduction, Work

PAPERS = {"desi-dr2": desi.reproduce, "dm-eos": dm_eos.reproduce, "interaction": interaction.reproduce}


def reproduce(paper: str, runner: Runner, seed: int, quick: bool) -> Reproduction:
    work = Work(runner, seed, quick)
    with held_warnings() as warned:
        PAPERS[choose(paper, PAPERS, "paper")](work)
    if texts := warned():
        work.add("Warnings", Section("Raised by one or another of the fits above", texts))
    return work.finished()
