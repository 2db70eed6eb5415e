"""Plots and words for networks that learned their coordinates."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from report.test_fit_plots import drawn, uniform

from rbfront.cli.summary import front_lines
from rbfront.model.front import Front
from rbfront.network import Feature, Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.transforms import Linear
from rbfront.network.warps import Exp, Log
from rbfront.report import plot_fit, plot_warps, render_report

X = np.c_[uniform(80, 2), np.geomspace(1, 1000, 80)]
FEATURES = Feature(0), Feature(1, scale=0.5), Feature(2, "linear", 100, 200)
LOG = Log(pole=-0.5, reach=0.005, gain=0.5, shift=-1.5)  # 0.5 log(x2) - 1.5
WARPED = Coordinates(read=(1, 2), bends=(Linear(), LOG), splines=[[0.3, 0.1], [0, 0]])
ALL = replace(WARPED, matrix=[[1, -0.7]], unwarps=(Exp(0, 2, 3, 1, 30),))


@pytest.fixture(scope="module")
def with_core(model_on):
    def build(coordinates, centers, radii, roughness=0.0):
        model, weights = model_on(X, features=FEATURES), np.ones((len(centers), 1))
        core = Network(centers, radii, weights, np.zeros((0, 1)), roughness, coordinates)
        member = replace(model.member, network=replace(model.network, core=core))
        return replace(model, front=Front((member,), core.n_units))

    return build


def gids(ax):
    return {collection.get_gid() for collection in ax.collections}


@pytest.mark.parametrize("roughness", [0, 3])
def test_an_outline_is_at_half_height_through_the_warps(with_core, ax, roughness):
    model = with_core(WARPED, [[0.2, 0.4]], [[0.8, 0.6]], roughness)
    plot_fit(model, X, ax=ax)
    (outline,) = drawn(ax, "units").get_segments()
    # A spline is inverted by interpolation.
    assert_allclose(model.predict(np.c_[np.zeros(241), outline]), 0.5, atol=1e-4)
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_yscale()) == ("x1", "x2", "log")


@pytest.mark.parametrize(
    ("coordinates", "inputs"),
    [(ALL, [1, 2]), (WARPED, [0, 1]), (replace(WARPED, splines=[[0, 2], [0, 0]]), [1, 2])],
)
def test_outlines_are_left_out_where_a_unit_has_no_centre(with_core, ax, coordinates, inputs):
    model = with_core(coordinates, [[0.2] * (len(coordinates.matrix) or 2)], [[0.8]])
    assert "units" not in gids(plot_fit(model, X, inputs=inputs, ax=ax))


def test_a_bell_is_the_activation_behind_a_matrix_and_an_unwarp(with_core, ax):
    plot_fit(with_core(ALL, [[0.2]], [[0.8]], 2.0), X, inputs=2, ax=ax)
    (bell,), curve = drawn(ax, "units").get_segments(), ax.lines[0].get_ydata()
    activation = (np.log(curve / 2) - 1) / 3
    assert_allclose(bell[:, 1] / bell[:, 1].max(), activation / activation.max(), atol=1e-10)


@pytest.mark.parametrize("inputs", [[1], [1, 2]])
def test_few_of_a_dense_networks_units_are_drawn(with_core, ax, inputs):
    plot_fit(with_core(WARPED, uniform(400, 2), [[0.3, 0.4]]), X, inputs=inputs, ax=ax)
    assert len(drawn(ax, "units").get_segments()) == 8


def test_warps_are_in_the_callers_units(with_core):
    model = with_core(ALL, [[0.2]], [[0.8]])
    curve, log, target = plot_warps(model, X, model.predict(X), figure=Figure())
    x, w = curve.lines[0].get_data()
    q = 2 * x / np.sqrt(4 * x**2 + 2)
    assert_allclose(w, 2 * x + 0.3 * q + 0.1 * (2 * q**2 - 1))
    x, w = log.lines[0].get_data()
    assert_allclose(w, 0.5 * np.log(x) - 1.5, atol=1e-10)
    y, sums = target.lines[0].get_data()
    assert_allclose(2 * np.exp(3 * sums + 1), y)
    marks = [start[0] for start, _ in drawn(log, "rows").get_segments()]
    assert_allclose(np.sort(marks), X[:, 2])
    assert [ax.get_xlabel() for ax in (curve, log, target)] == ["x1", "x2", "y"]


def test_a_mild_logarithm_keeps_a_linear_axis(with_core):
    mild = replace(WARPED, bends=(Linear(), Log(pole=-3, reach=2.5, gain=5, shift=0)))
    panels = plot_warps(with_core(mild, [[0, 0]], [[1]]), X, figure=Figure())
    assert panels[1].get_xscale() == "linear"


def test_warps_need_no_rows(with_core):
    _, log, _ = plot_warps(with_core(ALL, [[0.2]], [[0.8]]), figure=Figure())
    assert 0.99 < log.get_xlim()[0] < 10 and 300 < log.get_xlim()[1] < 3000
    assert not drawn(log, "rows").get_segments()


def test_warps_of_untidy_columns(hostile):
    for model, n_panels in ((hostile.classifier, 2), (hostile.regressor, 4)):
        axes = plot_warps(model, hostile.X, figure=(figure := Figure(layout="constrained")))
        figure.draw_without_rendering()
        assert 1 <= len(axes) <= n_panels and hostile.X.columns[1] not in [
            a.get_xlabel() for a in axes
        ]


def test_what_was_learned_is_said(with_core, model_on):
    model = with_core(ALL, [[0.2]], [[0.8]], 2.0)
    assert " ".join(" ".join(front_lines(model)).split()).endswith(
        "Learned: no use for x0; a logarithm of x2, y; a curved scale for x1; inputs combined into "
        "1 direction; units rougher than Gaussians"
    )
    page = render_report(model, X, model.predict(X))
    for words in ("without <bdi>x0", "x2</bdi> on a logarithmic", "1 weighted sum", "sharper tops"):
        assert words in page
    assert "The scale of each input" in page and "A cross is" not in page
    assert "Learned" not in "".join(front_lines(model_on(X)))
