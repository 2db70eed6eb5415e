import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from rbfront.report import plot_effects, plot_sensitivity, render_report

X = np.random.default_rng(0).random((200, 3))
BOX = dict.fromkeys(range(3), (0, 1))


def test_the_bars_are_the_indices_from_the_largest_down(model_on, ax):
    plot_sensitivity(model_on(X, slopes=[1, 0, 2]), BOX, ax=ax)
    assert [text.get_text() for text in ax.get_yticklabels()] == ["x2", "x0", "x1"]
    assert_allclose([bar.get_width() for bar in ax.patches], [0.8, 0.2, 0] * 2, atol=0.005)


def test_a_curve_is_the_mean_over_the_other_inputs(model_on):
    model = model_on(X[:, :2], centers=[0, 0], radii=[0.5, 1], weights=[3])
    axes = plot_effects(model, {0: (0, 1), 1: (0, 1)}, figure=Figure())
    x, y = axes[0].lines[0].get_data()
    others = np.exp(-(np.linspace(0, 1, 10_001) ** 2))
    assert_allclose(y, 3 * np.exp(-4 * x**2) * others.mean(), rtol=0.005)
    band = axes[0].collections[0].get_paths()[0].vertices
    swing = 3 * (1 - np.exp(-4 * np.linspace(0, 1, 10_001) ** 2).mean())
    width = swing * np.ptp(np.quantile(others, [0.1, 0.9]))
    assert np.ptp(band[band[:, 0] == x[0], 1]) == pytest.approx(width, rel=0.05)


def test_an_additive_effect_has_no_band_and_an_idle_input_no_panel(model_on):
    axes = plot_effects(model_on(X, slopes=[1, 0, 2]), BOX, figure=Figure())
    assert [ax.get_xlabel() for ax in axes] == ["x2", "x0"]
    x, y = axes[0].collections[0].get_paths()[0].vertices.T
    assert_allclose(y, 2 * x + 0.5, atol=0.005)


def test_the_page_has_indices_unless_the_inputs_are_dependent(model_on):
    free, tied = X[:, :2], X[:, :2] @ [[1, 1], [0, 0.5]]
    assert 'alt="What moves y"' in render_report(model_on(free, slopes=[1, 2]), free)
    page = render_report(model_on(tied, slopes=[1, 2]), tied)
    assert "What moves" not in page
    assert "did not vary independently" in page
