"""Figures overlay on the user's axes and show the right things."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import darksector as ds
from darksector import plots


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_bands_overlay_in_their_own_colours(posterior, nodes):
    ax = posterior.plot("w_dm", label="GP")
    assert nodes.plot("w_dm", ax=ax, label="nodes") is ax
    lines = {line.get_label(): line for line in ax.lines}
    assert lines["GP"].get_color() != lines["nodes"].get_color()
    assert_allclose(lines["GP"].get_ydata(), posterior.band("w_dm").value)
    assert [text.get_text() for text in ax.get_legend().get_texts()].count(r"$\Lambda$CDM") == 1


def test_axes_stay_sensible_near_a_pole(posterior):
    low, high = posterior.plot("w_de", omega_de=(0.6847, 0.0073)).get_ylim()
    assert posterior.band("w_de").lo95.min() < -6 < low < -1 < high < 2


@pytest.mark.parametrize(("name", "sets"), [("H", 2), ("D_H", 2), ("D_M", 2), ("D_V", 1), ("mu", 1), ("q", 0)])
def test_data_are_drawn_where_they_measure_the_quantity(posterior, name, sets):
    drawn = posterior.plot(name).containers
    assert len(drawn) == sets
    for container in drawn:
        z, value = (np.asarray(column, dtype=float) for column in container[0].get_data())
        assert np.median(value / posterior.band(name, z).value) == pytest.approx(1, abs=0.04)


def test_a_triangle_overlays_what_posteriors_share(nodes):
    lcdm = ds.compare("cc", "lcdm", draws=500)["lcdm"].posterior
    figure = plots.triangle({"nodes": nodes, "cc": lcdm})
    assert len(figure.axes) == 3
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["nodes", "cc"]
