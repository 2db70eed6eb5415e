"""Most models here are planes, whose indices are ratios of the inputs' variances."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from estimators.quick import PLANE, classifier, regressor
from numpy.testing import assert_allclose
from released.cases import FILES
from scipy import stats

from rbfront import load
from rbfront.design.sensitivity import sensitivity

pytestmark = pytest.mark.filterwarnings("error")
ORDERS, STDS = ["first_order", "total_order"], ["first_order_std", "total_order_std"]
DAY = pd.Timestamp("2020-01-01")


def assert_shares(frame, variances):
    """The sampling error is about a tenth of the tolerance."""
    for order in ORDERS:
        assert_allclose(frame[order], np.divide(variances, np.sum(variances)), atol=0.005)


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """Loaded from its file, so it has no table to look at."""
    rng = np.random.default_rng(0)

    def even(low, high):
        return rng.permutation(np.linspace(low, high, 120))

    X = pd.DataFrame({"x": even(0, 2), "gap": even(0.01, 1), "angle": even(0, 540)})
    X = X.assign(blades=rng.integers(2, 5, 120), metal=rng.choice(["iron", "tin", "zinc"], 120))
    X = X.assign(day=DAY + pd.to_timedelta(even(0, 300), "D"), fixed=3.0)
    y = X.x + np.log(X.gap) + np.sin(np.radians(X.angle)) + X.blades + 2 * (X.metal == "tin")
    y += (X.day - DAY) / pd.Timedelta(days=100)
    path = tmp_path_factory.mktemp("model") / "model.json"
    regressor(**PLANE, scales={"gap": "log"}, periods={"angle": 360}).fit(X, y).save(path)
    return load(path)


def test_each_kind_of_input_varies_evenly_over_its_training_range(untidy):
    of_log = np.log(np.linspace(0.01, 1, 100_000)).var()
    frame = untidy.sensitivity()
    assert list(frame.index) == list(untidy.feature_names_in_)
    assert_shares(frame, [4 / 12, of_log, 1 / 2, 2 / 3, 8 / 9, 9 / 12, 0])
    assert frame.attrs["distributions"]["day"] == "uniform from 2020-01-01 to 2020-10-27"


def test_the_caller_says_how_inputs_vary(untidy):
    inputs = {
        0: stats.norm(1, 0.3),
        "gap": stats.loguniform(0.1, 1),
        "angle": (-180, 180),
        "blades": (3, 4),
        "metal": {"tin": 1, "zinc": 3},
        "day": "2020-02-01",
    }
    variances = [0.09, np.log(10) ** 2 / 12, 1 / 2, 1 / 4, 4 * 3 / 16, 0, 0]
    assert_shares(untidy.sensitivity(inputs), variances)


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ([(0, 1)], "must be a dict"),
        ({"z": (0, 1)}, "no input 'z'"),
        ({"x": 1, 0: 1}, "'x' twice"),
        ({"x": (1, 0)}, "'x' needs a range from low to high"),
        ({"x": (0, np.inf)}, "finite"),
        ({"x": stats.norm(1, -1)}, "valid parameters"),
        ({"x": {0: -1, 1: 2}}, "weights"),
        ({"x": (0, 4)}, "outside its training range, 0 to 2"),
        ({"gap": stats.loguniform(1e-6, 1)}, "outside its training range"),
        ({"metal": ["tin", "gold"]}, "got 'gold'"),
        ({"metal": stats.norm()}, "needs categories"),
        ({"fixed": (2, 4)}, "did not vary"),
    ],
)
def test_a_wrong_description_is_refused(untidy, inputs, reason):
    with pytest.raises(ValueError, match=reason):
        untidy.sensitivity(inputs)


def test_an_interaction_parts_the_total_from_the_first_order():
    X = stats.qmc.LatinHypercube(2, seed=0).random(40) * 2 - 1
    model = regressor(max_units=None, cv=2).fit(X, X[:, 0] * (1 + 2 * X[:, 1]))
    frame = model.sensitivity({0: (-1, 1), 1: (-1, 1)})
    assert_allclose(frame[ORDERS], [[3 / 7, 1], [0, 4 / 7]], atol=0.02)
    assert (frame[STDS] < 0.02).all(axis=None)


def test_the_uncertainty_is_about_the_scatter_between_noisy_tables():
    misses, stds = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.random((60, 2))
        model = regressor(**PLANE, cv=3).fit(X, X @ [1, 1] + 0.15 * rng.normal(size=60))
        row = model.sensitivity({0: (0, 1), 1: (0, 1)}).iloc[0]
        misses.append(row.total_order - 0.5)
        stds.append(row.total_order_std)
    # The scatter is 0.05. Sampling alone would account for a fiftieth of it.
    assert 0.4 < np.mean(stds) / np.sqrt(np.mean(np.square(misses))) < 2.5


def test_a_model_without_intervals_claims_no_uncertainty(untidy):
    assert untidy.sensitivity()[STDS].isna().all(axis=None)


def test_targets_count_alike_whatever_their_units():
    X = np.random.default_rng(0).random((400, 3))
    model = regressor(**PLANE, cv=2).fit(X, pd.DataFrame({"a": 1e200 * X[:, 0], "b": X[:, 2]}))
    assert_allclose(model.sensitivity().total_order, [0.5, 0, 0.5], atol=0.05)
    assert_shares(model.sensitivity(target="b"), [0, 0, 1])


def test_a_classifier_has_the_indices_of_its_probabilities():
    X = np.random.default_rng(0).random((150, 2))
    model = classifier().fit(X, np.digitize(2 * X[:, 0] + X[:, 1], [1.2, 1.8]) + 1)
    oracle = stats.sobol_indices(
        func=lambda x: model.predict_proba(x.T)[:, 1], n=2**14, dists=[stats.uniform()] * 2
    )
    frame = model.sensitivity({0: (0, 1), 1: (0, 1)}, target=2)
    assert_allclose(frame[ORDERS].T, [oracle.first_order, oracle.total_order], atol=0.02)


@pytest.mark.parametrize("n_inputs", [1, 70])
def test_any_number_of_inputs(n_inputs):
    X, slopes = np.random.default_rng(0).random((200, n_inputs)), 0.5 ** np.arange(n_inputs)
    frame = regressor(**PLANE).fit(X, X @ slopes).sensitivity()
    assert_allclose(frame.total_order, slopes**2 / (slopes**2).sum(), atol=0.03)


def test_a_constant_has_indices_of_zero():
    X = np.random.default_rng(0).random((20, 2))
    assert not regressor(**PLANE).fit(X, np.full(20, 0.1)).sensitivity()[ORDERS].any(axis=None)


def test_dependent_inputs_are_refused_until_the_caller_frees_them():
    a, b, c = np.random.default_rng(0).random((3, 300))
    X = pd.DataFrame({"$a": a, "b": a + b, "c": c})
    model = regressor(**PLANE).fit(X, X.sum(axis=1))
    for inputs in (None, {"$a": (0, 1)}):
        with pytest.raises(ValueError, match=r"independent.*'b' \(\d\d%\)\. .* range in inputs"):
            model.sensitivity(inputs)
    assert_shares(model.sensitivity({"$a": (0, 1), "b": (0.5, 1.5), "c": (0, 1)}), [1, 1, 1])


def test_the_parts_of_a_mixture_are_always_refused():
    X = np.random.default_rng(0).dirichlet(np.ones(5), 40)
    with pytest.raises(ValueError, match="No model can tell"):
        regressor(max_units=0).fit(X, X[:, 0]).sensitivity(dict.fromkeys(range(5), (0.1, 0.3)))


def test_models_that_have_no_indices_say_why(untidy):
    with pytest.raises(ValueError, match="Fit it again"):
        load(FILES / "regressor.json").sensitivity()
    with pytest.raises(ValueError, match="forecaster"):
        sensitivity(replace(untidy.model_, forecasting={}))
