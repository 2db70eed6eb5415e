import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix

from rbfront.report import (
    plot_confusion,
    plot_forecast,
    plot_importance,
    plot_predicted,
    plot_residuals,
)


def bars(ax):
    names = (text.get_text() for text in ax.get_yticklabels())
    return dict(zip(names, (bar.get_width() for bar in ax.patches), strict=True))


def test_targets_are_matched_by_name_and_gaps_left_out(hostile, ax):
    Y = hostile.Y.copy()
    Y.iloc[0, 1] = np.nan
    plot_predicted(hostile.regressor, hostile.X, Y.iloc[:, ::-1], target=1, ax=ax)
    actual, predicted = ax.collections[0].get_offsets().T
    assert_array_equal(actual, Y.iloc[1:, 1])
    assert_allclose(predicted, hostile.regressor.predict(hostile.X)[1:, 1])


def test_a_million_residuals_are_thinned_but_keep_the_worst(model_on, ax):
    X = np.linspace(0, 1, 1_000_000)[:, None]
    y = 2 * X[:, 0]
    y[123_456] -= 50
    plot_residuals(model_on(X[::5000], slopes=[2]), X, y, ax=ax)
    residuals = ax.collections[0].get_offsets()[:, 1]
    assert len(residuals) <= 3000
    assert residuals.min() == pytest.approx(-50)
    assert ax.get_legend().texts[0].get_text() == "Sample of 1,000,000 rows, RMSE 0.05"


def test_confusion_counts_agree_with_scikit_learn_and_keep_an_unseen_label(model_on, ax):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), rng.integers(4, size=200)
    model = model_on(X, slopes=rng.normal(size=(2, 3)), classes=np.arange(3))
    plot_confusion(model, X, y.astype(float), ax=ax)
    counts = np.zeros((4, 4))
    for text in ax.texts:
        counts[text.get_position()[::-1]] = int(text.get_text())
    assert_array_equal(counts, confusion_matrix(y, model.predict(X)))


@pytest.mark.parametrize("with_y", [True, False])
def test_importance_of_a_linear_model_has_its_closed_form(model_on, ax, with_y):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    X.setflags(write=False)
    plot_importance(model_on(X, slopes=[1, 0, 3]), X, X @ [1, 0, 3] if with_y else None, ax=ax)
    # Two independent draws differ by sqrt(2) deviations; 2,000 rows leave a few percent of noise.
    assert list(bars(ax)) == ["x2", "x0", "x1"]
    assert_allclose(list(bars(ax).values()), np.sqrt(2) * np.array([3, 1, 0]), rtol=0.05)


def test_importance_has_one_bar_for_each_original_column(hostile, ax):
    plot_importance(hostile.classifier, hostile.X, hostile.labels, ax=ax)
    assert len(bars(ax)) == 3
    assert next(iter(bars(ax))).startswith("_a $x^{$")


def test_a_wrong_y_is_refused(hostile):
    with pytest.raises(ValueError, match="lacks targets"):
        plot_predicted(hostile.regressor, hostile.X, hostile.Y.iloc[:, :1])
    with pytest.raises(ValueError, match=r"60.*59|59.*60"):
        plot_confusion(hostile.classifier, hostile.X, hostile.labels[1:])
    with pytest.raises(ValueError, match="no value"):
        plot_residuals(hostile.regressor, hostile.X, None)


def test_a_forecast_continues_the_dates_of_a_shuffled_series(wave, ax):
    forecaster, series = wave
    past = series[:80]
    plot_forecast(forecaster, past.sample(frac=1, random_state=0), 10, actual=series[80:], ax=ax)
    truth, followed, predicted, forecast = ax.lines
    assert_array_equal(truth.get_ydata(), past)
    assert_array_equal(followed.get_ydata(), series[79:])
    assert_allclose(predicted.get_ydata(), forecaster.predict(past))
    assert_allclose(forecast.get_ydata()[1:], forecaster.forecast(10, history=past))
    outline = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert np.isin(forecaster.forecast_interval(10, history=past), outline).all()
    assert_array_equal(
        forecast.get_xdata(), dates.date2num(pd.date_range("2021-05-19", periods=11))
    )
