import numpy as np
import pytest
from estimators.quick import regressor
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct

from rbfront import RBFRegressor, load
from rbfront.model.document import read_document, write_document
from rbfront.model.posterior import Kernel, Posterior
from rbfront.network.coordinates import Coordinates


def missed(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((y < lower) | (y > upper))


def function_std(model, X):
    return model.predict(X, return_std=True, include_noise=False)[1]


def test_the_posterior_is_that_of_a_gaussian_process():
    rng = np.random.default_rng(0)
    points, places, noise = rng.normal(size=(1, 9)), 2 * rng.normal(size=(1, 30)), rng.random(9)
    kernel = Kernel(Coordinates(matrix=[[1.5]]), np.zeros(1), np.ones(1), 0.0)
    oracle = GaussianProcessRegressor(
        RBF(0.5**0.5 / 1.5) + DotProduct(), alpha=noise, optimizer=None
    )
    std = oracle.fit(points.T, np.zeros(9)).predict(places.T, return_std=True)[1]
    assert_allclose(Posterior(kernel, points, noise).variance(places), std**2, rtol=1e-9)


def test_exact_samples_are_far_more_certain_than_the_points_between_them():
    X, between = np.split(np.random.default_rng(0).random((540, 3)), [40])
    model = RBFRegressor(noise=0, effort=0.05, random_state=0).fit(X, np.sin(5 * X).prod(axis=1))
    assert np.quantile(function_std(model, X), 0.9) < 0.2 * np.median(function_std(model, between))
    posterior = model.front_.posterior
    rows = posterior.kernel.places(
        np.array([f.value(X[:, f.column]) for f in model.network_.features])
    )
    assert np.linalg.norm(rows[:, None] - posterior.points[:, :, None], axis=0).min() > 1e-4


@pytest.mark.parametrize("shape", ["auto", "axis"])
def test_intervals_follow_the_noise_and_the_function_is_known_better(shape):
    rng = np.random.default_rng(1)

    def draw(low, high, n):
        X = rng.uniform([low, 0], [high, 1], (n, 2))
        return X, X[:, 1] + (0.1 + X[:, 0]) * rng.normal(size=n)

    model = regressor(cv=3, max_units=0, shape=shape).fit(*draw(0, 1, 1000))
    for end in ((0, 0.2), (0.8, 1)):  # One width for all would miss 0% and 26%.
        X, y = draw(*end, 3000)
        assert missed(model, X, y) == pytest.approx(0.1, abs=0.05)
    assert np.median(function_std(model, X)) < 0.4 * 0.9  # The noise is 1 here.


def test_skewed_noise_gives_a_lopsided_interval():
    rng = np.random.default_rng(2)
    X = rng.random((3000, 1))
    y = 3 * X[:, 0] - rng.exponential(size=3000)
    model = regressor(cv=3, max_units=0, shape="axis").fit(X[:1000], y[:1000])
    (lower, upper), predicted = model.predict_interval(X), model.predict(X)
    assert ((predicted - lower) > 1.5 * (upper - predicted)).all()
    # The noise ends sharply above, so a slight margin there covers several rows in a hundred.
    assert 0.02 < missed(model, X[1000:], y[1000:]) < 0.13


def test_a_direction_that_the_rows_never_took_is_uncertain():
    rng = np.random.default_rng(3)
    x = rng.random(100)
    X = np.column_stack([x, x + 1e-3 * rng.normal(size=100)])
    model = regressor(cv=3).fit(X, np.sin(3 * x) + 0.01 * rng.normal(size=100))
    along, across = function_std(model, [[0.5, 0.5], [0.2, 0.8]])
    assert across > 10 * along


@pytest.mark.parametrize("field", ["noise", "center", "below", "levels"])
def test_a_file_that_lacks_a_number_is_refused(field, tmp_path):
    X, path = np.random.default_rng(4).random((30, 2)), tmp_path / "model.json"
    regressor(cv=2, max_units=0, shape="axis").fit(X, X[:, 0] ** 2).save(path)
    content = read_document(path, "model")
    (content["front"][0]["calibration"][0] | content["posterior"])[field].pop()
    write_document(path, "model", content)
    with pytest.raises(ValueError, match="misshapen"):
        load(path)


def test_intervals_hold_between_dense_sweeps():
    def response(X):
        return np.sin(3 * X[:, 0] + 2 * X[:, 1]) * np.exp(X[:, 1])

    X = np.stack(np.meshgrid(np.linspace(0, 1, 20), np.linspace(0, 1, 4)), -1).reshape(-1, 2)
    model, between = (
        RBFRegressor(effort=0.05, random_state=0),
        np.random.default_rng(5).random((500, 2)),
    )
    assert missed(model.fit(X, response(X)), between, response(between)) < 0.25
