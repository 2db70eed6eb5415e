import inspect
import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from estimators.quick import blobs, classifier, hill_samples, regressor
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from rbfront import RBFClassifier, RBFForecaster, RBFRegressor
from rbfront.search import SEARCHES, Newrb

X, y = hill_samples(90)


@parametrize_with_checks([regressor(max_units=1, cv=2), classifier(max_units=1, cv=2)])
def test_scikit_learns_checks(estimator, check):
    if check.func.__name__ == "check_sample_weight_equivalence_on_dense_data":
        # Its table has more columns than rows, so rounding decides whether the fits agree.
        pytest.skip(
            "A weight of 2 is not two rows: the random search draws rows, and the priors count "
            "them. That a weight of zero is a dropped row has its own tests."
        )
    check(estimator)


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), regressor())
    search = GridSearchCV(pipeline, {"rbfregressor__max_units": [0, 2]}, cv=2)
    search.fit(pd.DataFrame(X, columns=["a", "b"]), y)
    assert search.best_params_ == {"rbfregressor__max_units": 2}
    assert search.best_score_ > 0.9


@pytest.mark.filterwarnings("ignore:Neighbouring rows")
def test_a_grid_search_tunes_a_searchs_setting_and_leaves_the_callers_objects():
    model = RBFRegressor(given := Newrb(goal=1e-9), max_units=12)
    grid = {"rbfregressor__search__spread": [0.1, 1.2]}
    tuned = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(X, y)
    narrow, fitting = tuned.cv_results_["mean_test_score"]
    assert narrow < 0.4 and fitting > 0.7
    assert tuned.best_estimator_[-1].search == Newrb(goal=1e-9, spread=1.2)
    assert model.search is given and given.spread == 1


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(
    ("name", "setting"),
    [("memetic", "islands"), ("moea", "population"), ("de", "generations"), ("newrb", "spread")],
)
def test_every_searchs_settings_are_nested_parameters(name, setting, by_name):
    default, key = SEARCHES[name](), f"search__{setting}"
    search, expected = name if by_name else default, SEARCHES[name](**{setting: 7})
    assert RBFClassifier(search).get_params()[key] == getattr(default, setting)
    model = clone(RBFClassifier().set_params(**{key: 7, "search": search}))
    assert model.search == expected and model.get_params()[key] == 7
    assert model.set_params(**model.get_params()).search == expected
    both = {f"regressor__{key}": 7, "regressor__search": search}
    assert clone(RBFForecaster().set_params(**both)).get_params()[f"regressor__{key}"] == 7
    assert default == SEARCHES[name]()


def test_a_wrong_nested_parameter_is_named_and_changes_nothing():
    model = RBFRegressor("newrb")
    with pytest.raises(ValueError, match=r"no setting 'islands'.*\['goal', 'spread'\]"):
        model.set_params(search__islands=2, max_units=3)
    with pytest.raises(ValueError, match="Newrb's spread must be"):
        model.set_params(search__spread=-1)
    assert (model.search, model.max_units) == ("newrb", None)


def test_cross_val_score_with_text_labels_and_routed_groups():
    rows, codes = blobs()
    labels, groups = np.array(["a", "b", "c"])[codes], np.arange(60) // 6
    with config_context(enable_metadata_routing=True):
        model = classifier(max_units=1, cv=GroupKFold(2)).set_fit_request(groups=True)
        scores = cross_val_score(
            model, rows, labels, cv=GroupKFold(2), params={"groups": groups}, error_score="raise"
        )
    assert scores.min() > 0.95


def test_pickle_keeps_the_fit_and_clone_only_the_parameters():
    model = regressor(cv=2).fit(X, y).select(1)
    thawed = pickle.loads(pickle.dumps(model))
    assert_array_equal(thawed.predict(X, return_std=True), model.predict(X, return_std=True))
    fresh = clone(model)
    assert fresh.get_params() == model.get_params()
    assert_array_equal(fresh.fit(X, y).select(1).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.front_,
        lambda model: model.select(1),
        lambda model: model.gradient(X),
        lambda model: model.is_extrapolating(X),
        lambda model: model.predict_interval(X),
        lambda model: model.save("never.json"),
    ],
)
def test_an_unfitted_estimator_says_so(use):
    with pytest.raises(NotFittedError):
        use(regressor())


@pytest.mark.parametrize("estimator", [RBFRegressor, RBFClassifier])
def test_every_parameter_is_documented(estimator):
    for name in estimator().get_params(deep=False):
        assert f"\n{name} : " in inspect.getdoc(estimator)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("search", "genetic"),
        ("shape", "round"),
        ("trend", None),
        ("min_units", -1),
        ("max_units", 2.5),
        ("regularization", -1),
        ("row_numbers", True),
        ("cv", 1),
        ("cv", "five"),
        ("effort", 0),
        ("max_time", np.nan),
        ("n_jobs", 0),
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*; got {value!r}"):
        regressor(**{name: value}).fit(X, y)


@pytest.mark.parametrize("estimator", [regressor, classifier])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_fitting_changes_neither_the_callers_data_nor_global_state(estimator, container):
    gappy = np.column_stack([np.where(X > 0.9, np.nan, X), np.arange(90)])
    given = container(gappy), (y > 0.5) * 1.0, np.arange(90.0), np.arange(90) // 9
    copies = [part.copy() for part in given]

    def state():
        generator = np.random.get_state()  # noqa: NPY002 - the global generator is the subject
        threads = [pool["num_threads"] for pool in threadpool_info()]
        return generator[1].tolist(), generator[2], list(warnings.filters), np.geterr(), threads

    with threadpool_limits(2), pytest.warns(UserWarning, match="is ignored"):
        before = state()
        estimator(cv=2, max_units=1, random_state=None).fit(*given).predict(given[0])
        assert state() == before
    for part, copy in zip(given, copies, strict=True):
        assert_array_equal(part, copy)


@pytest.mark.parametrize(
    ("params", "rows", "target"),
    [
        pytest.param({}, X[:, :1], y * np.nan, id="reading"),
        pytest.param({"cv": 1000}, X[:, :1], y, id="splitting"),
        pytest.param({"min_units": 1}, np.ones((90, 3)), y, id="searching"),
    ],
)
def test_a_failed_refit_leaves_the_last_fit(params, rows, target):
    model = regressor(max_units=1).fit(X, y).set_params(**params)
    before = dict(vars(model))
    with pytest.raises(ValueError):
        model.fit(rows, target)
    assert vars(model).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(model).items())


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("weighted", [False, True])
def test_a_float32_memory_map_is_never_copied_whole(tmp_path, monkeypatch, weighted):
    # A dense network takes memory by the square of the searched rows, whatever the table's length.
    monkeypatch.setattr("rbfront.training.limits._MOST_ROWS", 200)
    rows = np.random.default_rng(0).random((200_000, 40), dtype=np.float32)
    np.save(tmp_path / "rows.npy", rows)
    mapped, target = np.load(tmp_path / "rows.npy", mmap_mode="r"), rows[:, 0].astype(float)
    weights = np.arange(len(rows)) % 50 if weighted else None
    model = regressor(max_units=0, trend="linear").fit(rows[:200], target[:200])  # Compiles
    assert peak_bytes(lambda: model.fit(mapped, target, weights)) < 0.75 * rows.nbytes
    assert peak_bytes(lambda: model.predict(mapped)) < 0.4 * rows.nbytes
    assert np.shares_memory(model.to_raw(pd.DataFrame(rows, copy=False)), rows)
    assert model.score(mapped, target) > 0.999
