import numpy as np
import pytest
from estimators.quick import blobs, classifier, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal

from rbfront import load

X = np.linspace(-1, 1, 80)[:, None]
RAMP, FAR = np.maximum(X[:, 0], 0), np.linspace(-3, 3, 61)[:, None]


def test_a_target_that_reaches_zero_is_never_predicted_under_it():
    bounded, free = (
        regressor(max_units=0, cv=2, target_bounds=bounds).fit(X, RAMP) for bounds in ("auto", None)
    )
    line = free.predict(FAR)
    assert line.min() < -1
    assert_allclose(bounded.predict(FAR), np.maximum(line, 0))
    assert_allclose(bounded.gradient(FAR), free.gradient(FAR) * (line > 0)[:, None])
    assert bounded.predict_interval(FAR)[0].min() == 0
    ours, theirs = (model.front_.to_frame().iloc[0] for model in (bounded, free))
    assert ours.train_error == pytest.approx(rmse(bounded.predict(X), RAMP))
    assert ours.validation_error < theirs.validation_error


def test_an_exact_margin_that_is_positive_on_every_row_may_still_cross_zero():
    margin, noise = X[:, 0] + 1.1, np.random.default_rng(0).uniform(-0.05, 0.05, len(X))
    assert_allclose(regressor().fit(X, margin).predict(FAR), FAR[:, 0] + 1.1, atol=1e-4)
    assert regressor().fit(X, margin + noise).predict(FAR).min() == 0


@pytest.mark.parametrize("y", [X[:, 0] + 0.9, X[:, 0] + 2])
def test_a_target_that_is_ever_negative_or_stays_far_from_zero_is_free(y):
    assert regressor(max_units=0).fit(X, y).predict(FAR).min() < -0.5


@pytest.mark.parametrize(("bounds", "low"), [((0, 1), 0), ((-np.inf, 1), None), ((None, 1), None)])
def test_given_bounds_hold_and_are_saved(bounds, low, tmp_path):
    model = regressor(max_units=0, target_bounds=bounds).fit(X, RAMP)
    line = regressor(max_units=0, target_bounds=None).fit(X, RAMP).predict(FAR)
    assert_allclose(model.predict(FAR), line.clip(low, 1))
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.target_bounds == (low, 1)
    assert_array_equal(loaded.predict(FAR), model.predict(FAR))


@pytest.mark.parametrize("bounds", [(1, 0), (0,), 0, "positive", (0, np.nan), ("0", 1), (5, 100)])
def test_bounds_that_cannot_be_meant_are_refused(bounds):
    with pytest.raises(ValueError, match="target_bounds"):
        regressor(target_bounds=bounds).fit(X, RAMP)


def test_classes_have_no_bounds():
    with pytest.raises(ValueError, match="for regression"):
        classifier(target_bounds=(0, 1)).fit(*blobs())
