"""`monotonic_cst`, judged only by what the fitted networks predict."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone

import rbfront
from rbfront import RBFClassifier, RBFForecaster, RBFRegressor
from rbfront.errors import ConstraintWarning
from rbfront.training import fitting
from rbfront.tuning.clock import Clock

QUICK = {"max_units": 4, "cv": 2, "random_state": 0}


def saturating(X):
    return expit(20 * (X[:, 0] - 0.4)) + 0.3 * np.sin(4 * X[:, 1])


def least_rise(network, raw, column=0):
    """Along lines over the column's range, through 300 mixtures of the rows' other cells."""
    rng = np.random.default_rng(0)
    lines = np.column_stack([rng.choice(cells, 300) for cells in raw.T]).repeat(100, axis=0)
    ends = np.nanmin(raw[:, column]), np.nanmax(raw[:, column])
    lines[:, column] = np.tile(np.linspace(*ends, 100), 300)
    rises = np.diff(network.predict(lines).reshape(300, 100, -1), axis=1)
    return rises[..., 1:].min() if network.softmax else rises.min()


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = rng.random((60, 2))
    return X, saturating(X) + 0.04 * rng.normal(size=60)


@pytest.fixture(scope="module")
def free(rows):
    return RBFRegressor(cv=3, random_state=0).fit(*rows)


@pytest.fixture(scope="module")
def held(rows):
    return RBFRegressor(monotonic_cst=np.array([1, 0]), cv=3, random_state=0).fit(*rows)


def test_every_size_rises_where_a_free_fit_falls(rows, free, held):
    assert min(least_rise(member.network, rows[0]) for member in free.front_) < 0
    assert held.front_.sizes == free.front_.sizes
    assert min(least_rise(member.network, rows[0]) for member in held.front_) >= 0
    assert held.model_.member.errors["monotone_proved"]


def test_a_true_constraint_costs_little(free, held):
    X = np.random.default_rng(1).uniform(0.05, 0.95, (2000, 2))
    errors = [np.sqrt(np.mean((fit.predict(X) - saturating(X)) ** 2)) for fit in (free, held)]
    assert errors[1] < 1.2 * errors[0]


def test_a_saved_model_keeps_its_constraints_and_what_is_known_of_them(held, tmp_path):
    held.save(tmp_path / "model.json")
    loaded = rbfront.load(tmp_path / "model.json")
    assert clone(loaded).monotonic_cst == [1, 0]
    pd.testing.assert_frame_equal(loaded.front_.to_frame(), held.front_.to_frame())


def test_a_contradicted_constraint_is_obeyed_and_validation_shows_its_cost(rows, tmp_path):
    X, y = rows
    with pytest.warns(ConstraintWarning, match="raise the least validation error"):
        model = RBFRegressor(monotonic_cst={0: 1}, **QUICK).fit(X, -y)
    assert min(least_rise(member.network, X) for member in model.front_) >= 0
    # No rising function can follow the step, so honest errors and intervals are as large as it.
    assert model.front_.to_frame()["validation_error"].min() > 0.3
    lower, upper = model.predict_interval(X)
    assert np.mean((lower < -y) & (-y < upper)) > 0.7
    model.save(tmp_path / "model.json")
    assert rbfront.load(tmp_path / "model.json").monotonic_cst == {0: 1}


def test_it_holds_for_each_target_category_and_gap_under_a_logarithm(rows):
    X, y = rows
    frame = pd.DataFrame({"dose": 100 ** X[:, 0], "age": X[:, 1], "site": list("abc") * 20})
    frame.loc[:5, "age"] = frame.loc[55:, "dose"] = np.nan
    targets = np.column_stack([y * (frame["site"] != "a"), np.exp(2 * y)])
    model = RBFRegressor(monotonic_cst={"dose": 1}, scales={"dose": "log"}, **QUICK)
    raw = model.fit(frame, targets).to_raw(frame)
    raw[:10, 2] = np.nan  # An unknown category
    assert min(least_rise(member.network, raw) for member in model.front_) >= 0


def test_the_second_class_grows_no_less_likely(rows):
    X, _ = rows
    labels = np.where(abs(X[:, 0] - 0.6) < 0.3, "yes", "no")
    with pytest.warns(ConstraintWarning):
        model = RBFClassifier(monotonic_cst=[1, 0], cv=3, max_units=4, random_state=0).fit(
            X, labels
        )
    assert min(least_rise(member.network, X) for member in model.front_) >= -1e-15
    assert model.score(X, labels) > 0.75


def test_among_too_many_inputs_for_a_proof_it_holds_and_is_not_called_proved():
    X = np.random.default_rng(2).random((80, 7))
    y = np.maximum(X[:, 0] + X[:, 1] - 1, 0) + X[:, 2:].prod(axis=1)
    model = RBFRegressor(monotonic_cst=[1] * 7, shape="axis", **QUICK).fit(X, y)
    assert min(least_rise(m.network, X, k) for m in model.front_ for k in (0, 6)) >= 0
    assert model.front_.to_frame()["monotone_proved"].tolist() == [1, 0, 0, 0, 0]


@pytest.mark.filterwarnings("ignore::rbfront.errors.ConstraintWarning")
def test_without_time_sizes_are_left_off_and_none_is_delivered_unchecked(rows, monkeypatch):
    constrain = fitting.assess_constrained
    monkeypatch.setattr(fitting, "assess_constrained", lambda *a: constrain(*a[:-1], Clock(0)))
    model = RBFRegressor(monotonic_cst=[1, 0], min_units=3, **QUICK).fit(*rows)
    assert model.front_.sizes == [3]
    assert least_rise(model.network_, rows[0]) >= 0


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (RBFRegressor(monotonic_cst=[1, 2, 0]), "1, -1 or 0"),
        (RBFRegressor(monotonic_cst=1), "1, -1 or 0"),
        (RBFRegressor(monotonic_cst=pd.Series({"b": 1, "a": 0, "c": 0})), "or a dict"),
        (RBFRegressor(monotonic_cst=[1]), "each of the 3 inputs"),
        (RBFRegressor(monotonic_cst={"z": 1}), "monotonic_cst has the key 'z'"),
        (RBFRegressor(monotonic_cst={"c": 1}), "'c' is a category"),
        (RBFRegressor(monotonic_cst={"a": 1}, periods={"a": 2}), "cannot repeat"),
        (RBFRegressor("newrb", monotonic_cst={"a": 1}), "needs trend='linear'"),
        (RBFClassifier(monotonic_cst={"a": 1}), "two classes"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(rows, estimator, message):
    frame = pd.DataFrame(rows[0], columns=["a", "b"]).assign(c=list("xy") * 30)
    with pytest.raises(ValueError, match=message):
        estimator.fit(frame, np.arange(60) % 3)


def test_a_forecaster_refuses_it(rows):
    with pytest.raises(ValueError, match="monotonic_cst is for tables"):
        RBFForecaster(RBFRegressor(monotonic_cst={0: 1})).fit(rows[1])
