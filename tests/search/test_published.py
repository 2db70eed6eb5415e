"""What holds for each of the three published searches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import root_mean_squared_error

from rbfront import RBFClassifier, RBFForecaster, RBFRegressor, load
from rbfront.search import MOEA, DifferentialEvolution, Newrb

X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
Y = np.column_stack([50 * np.sin(3 * X[:, 0]) * X[:, 1], X[:, 0] ** 2])

pytestmark = pytest.mark.parametrize(
    "search",
    # MOEA's final tuning would come after the last row of its history.
    [MOEA(8, 6, final_steps=0), DifferentialEvolution(12, 15), Newrb()],
    ids=lambda search: search.name,
)


def reloaded(model, folder):
    model.save(folder / "model.json")
    return load(folder / "model.json")


@pytest.mark.parametrize("y", [Y[:, 0], Y], ids=["own units", "standardised"])
def test_history_counts_from_zero_and_ends_at_the_fronts_least_error(search, y):
    weights, unit = np.linspace(1, 3, 60), y.std(axis=0) if y.ndim == 2 else 1
    model = RBFRegressor(search, max_units=6, random_state=0).fit(X, y, sample_weight=weights)
    squares = [(((m.network.predict(X).reshape(y.shape) - y) / unit) ** 2) for m in model.front_]
    least = np.sqrt(min(np.average(each, axis=0, weights=weights).mean() for each in squares))

    history = model.history_
    assert history["generation"].tolist() == list(range(len(history)))
    assert history["train_error"].is_monotonic_decreasing
    assert history["train_error"].iloc[-1] == pytest.approx(least)


@pytest.mark.parametrize("names", [["b", "007", "a"], [-5, 10, 3]])
def test_labels_come_back_as_given_with_valid_probabilities(search, names, tmp_path):
    labels = np.array(names)[np.digitize(X[:, 0], [-0.3, 0.4])]
    model = RBFClassifier(search, max_units=10, random_state=0).fit(X, labels)
    loaded = reloaded(model, tmp_path)
    assert (loaded.predict(X) == labels).mean() > 0.8  # The commonest label scores under 0.45.
    probabilities = loaded.predict_proba(np.vstack([X, 1e3 * X]))
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities[:60], model.predict_proba(X))


def test_a_forecaster_predicts_the_next_steps_of_a_wave(search, tmp_path):
    wave = np.sin(0.4 * np.arange(130))
    regressor = RBFRegressor(search, min_units=12, max_units=16, random_state=0)
    forecaster = reloaded(RBFForecaster(regressor, lags=4).fit(wave[:120]), tmp_path)
    # Repeating the last value would miss by 0.28.
    assert root_mean_squared_error(wave[120:], forecaster.predict(wave)[120:]) < 0.05
    assert_allclose(forecaster.forecast(2), wave[120:122], atol=0.05)


def test_constant_inputs_give_the_mean_however_small_it_is(search):
    y = np.tile([-0.99, 1.01], 30)
    model = RBFRegressor(search, random_state=0).fit(np.ones((60, 2)), y)
    assert_allclose(model.predict(np.ones((1, 2))), 0.01)
    assert model.history_["train_error"].iloc[-1] == pytest.approx(1)


def test_constant_inputs_give_the_commonest_of_many_classes(search):
    labels = np.r_[np.arange(10).repeat(3), 7]
    model = RBFClassifier(search, random_state=0).fit(np.ones((31, 1)), labels)
    assert model.predict([[1.0]]).tolist() == [7]


@pytest.mark.parametrize(("name", "value"), [("shape", "axis"), ("regularization", 0.5)])
def test_anything_but_plain_spheres_is_refused_by_name(search, name, value):
    with pytest.raises(ValueError, match=f"search='{search.name}' cannot honour {name}={value!r}"):
        RBFRegressor(search, **{name: value}).fit(X, Y)
