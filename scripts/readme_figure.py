"""Draw the figure in the README."""

from pathlib import Path

import darksector as ds
from darksector.plots.style import journal, panels

if __name__ == "__main__":
    with journal():
        figure, axes = panels(1, 3)
        for name, ax in zip(("w_de", "w_dm", "xi"), axes.flat, strict=True):
            ds.reconstruct(["desi-dr2", "cmb", "des-dovekie"], function=name).plot(name, ax=ax)
        figure.savefig(Path(__file__).parents[1] / "docs" / "figure.png", dpi=140)
