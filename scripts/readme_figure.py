"""Draw the figure in the README."""

from pathlib import Path

import darksector as ds
from darksector.plots.style import journal, panels

if __name__ == "__main__":
    posterior = ds.reconstruct(ds.load())
    with journal():
        figure, axes = panels(1, 3)
        for name, ax in zip(("H", "w_dm", "Q"), axes.flat, strict=True):
            posterior.plot(name, ax=ax)
        figure.savefig(Path(__file__).parents[1] / "docs" / "figure.png", dpi=140)
