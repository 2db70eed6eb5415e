import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import qmc

import rbfront
from benchmarks.fidelities import PAIRS
from rbfront import RBFClassifier, RBFRegressor
from rbfront.export.ranges import ranges_of

X = qmc.LatinHypercube(2, rng=0).random(12)
CHEAP = np.vstack([X, qmc.LatinHypercube(2, rng=1).random(40)])
TEST = np.random.default_rng(2).uniform(0.05, 0.95, (400, 2))
LEVELS = np.repeat([1, 0], [len(X), len(CHEAP)])


def dear(X):
    return np.sin(6 * X[:, 0]) + np.cos(4 * X[:, 1]) * (1 + X[:, 0] / 2)


def cheap(X):
    return 300 * dear(X) + 200 * X[:, 1] - 50


def slopes(X):
    a, b = X.T
    return np.column_stack([6 * np.cos(6 * a) + np.cos(4 * b) / 2, -np.sin(4 * b) * (4 + 2 * a)])


def quick(**params):
    return RBFRegressor(**{"cv": 3, "effort": 0.05, "random_state": 0} | params)


def error(model):
    return np.sqrt(np.mean((model.predict(TEST) - dear(TEST)) ** 2))


def with_cheap(guesses, **params):
    return quick(**params).fit(np.vstack([X, CHEAP]), np.append(dear(X), guesses), fidelity=LEVELS)


@pytest.fixture(scope="module")
def alone():
    return quick().fit(X, dear(X))


@pytest.fixture(scope="module", params=["gradients", "fidelity"])
def informed(request):
    if request.param == "fidelity":
        return with_cheap(cheap(CHEAP), cv="auto")
    return quick(cv="auto").fit(X, dear(X), gradients=slopes(X))


def test_knowledge_cuts_the_error(informed, alone):
    assert error(informed) < 0.1 * error(alone)


def test_the_stated_errors_are_those_of_new_runs(informed):
    lower, upper = informed.predict_interval(TEST)
    assert np.mean((lower < dear(TEST)) & (dear(TEST) < upper)) > 0.7
    # Had a fold seen its held-out runs' derivatives or cheap twins, it would hardly err.
    assert informed.model_.member.validation_error > 0.3 * error(informed)


def test_the_model_is_an_ordinary_one(informed, tmp_path):
    informed.save(tmp_path / "model.json")
    for copy in (rbfront.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(informed))):
        assert_array_equal(copy.predict(TEST), informed.predict(TEST))
    exec(informed.export("python"), exported := {})
    assert_allclose(exported["predict"](TEST), informed.predict(TEST), atol=1e-6)


def test_useless_cheap_runs_give_the_model_of_the_dear_ones(alone):
    with pytest.warns(UserWarning, match="lower fidelity do not help"):
        model = with_cheap(np.random.default_rng(0).normal(size=len(CHEAP)))
    assert_array_equal(model.predict(TEST), alone.predict(TEST))


def test_a_middle_level_may_be_useless(alone):
    noise = np.random.default_rng(0).normal(size=20)
    runs = np.vstack([X, CHEAP, CHEAP[-20:]]), np.concatenate([dear(X), cheap(CHEAP), noise])
    model = quick(cv=None).fit(*runs, fidelity=np.repeat([7, -1, 3], [len(X), len(CHEAP), 20]))
    assert error(model) < 0.1 * error(alone)


@pytest.mark.parametrize("factor", [-1, 1000])
def test_wrong_derivatives_give_the_model_of_the_values(alone, factor):
    with pytest.warns(UserWarning, match=r"\['x0', 'x1'\] disagree"):
        model = quick().fit(X, dear(X), gradients=factor * slopes(X))
    assert_array_equal(model.predict(TEST), alone.predict(TEST))


def test_one_wrong_column_is_named_and_the_others_still_help():
    inputs = qmc.LatinHypercube(2, rng=4).random(20)
    with pytest.warns(UserWarning, match=r"\['x1'\] disagree"):
        model = quick(cv=None).fit(inputs, dear(inputs), gradients=slopes(inputs) * [1, 57.3])
    assert error(model) < 0.01


def test_frames_go_by_name_and_rows_without_weight_are_dropped():
    frame = pd.DataFrame(X, columns=["a", "b"])
    known = np.where([True, False], np.nan, slopes(X))
    weights = np.arange(len(X)) > 0
    by_name = pd.DataFrame({"b": known[:, 1]})
    named = quick(cv=None).fit(frame, dear(X), weights, gradients=by_name)
    plain = quick(cv=None).fit(X[1:], dear(X[1:]), gradients=known[1:])
    assert_allclose(named.predict(pd.DataFrame(TEST, columns=["a", "b"])), plain.predict(TEST))


def test_periods_logarithms_and_categories_pass_through_the_chain_rule():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"angle": rng.uniform(0, 360, 216), "size": 10 ** rng.uniform(0, 2, 216)})
    frame["kind"] = np.resize(["a", "b"], 216)
    radians = np.radians(frame["angle"])
    y = np.exp(np.sin(radians) + (frame["kind"] == "a") / 2) * np.sqrt(frame["size"])
    known = pd.DataFrame({"angle": y * np.radians(np.cos(radians)), "size": y / frame["size"] / 2})
    model = quick(cv=None, periods={"angle": 360}, scales={"size": "log", "y": "log"})
    model.fit(frame[:16], y[:16].rename("y"), gradients=known[:16])
    assert_allclose(model.predict(frame[16:]), y[16:], rtol=0.02)


def test_only_one_of_several_targets_may_have_derivatives(alone):
    known = np.stack([np.full(X.shape, np.nan), slopes(X)], axis=1)
    model = quick(cv=None).fit(X, np.column_stack([X.sum(axis=1), dear(X)]), gradients=known)
    misses = model.predict(TEST) - np.column_stack([TEST.sum(axis=1), dear(TEST)])
    assert np.sqrt(np.mean(misses**2, axis=0)).max() < 0.1 * error(alone)


def test_exact_runs_are_passed_through():
    model = quick(noise=0).fit(X, dear(X), gradients=slopes(X))
    assert_allclose(model.predict(X), dear(X), atol=1e-4)


def test_exact_runs_are_passed_through_beside_cheap_ones():
    model = with_cheap(dear(CHEAP) + 0.3 * np.sin(3 * CHEAP.sum(axis=1)), noise=0, cv=None)
    assert_allclose(model.predict(X), dear(X), rtol=0, atol=2e-7)
    assert error(model) < 0.05


def test_the_ranges_cover_the_cheap_runs():
    few = X / 2 + 0.25
    runs = np.vstack([few, CHEAP]), np.append(dear(few), cheap(CHEAP))
    model = quick(cv=None).fit(*runs, fidelity=LEVELS)
    assert_allclose(ranges_of(model.model_), [CHEAP.min(axis=0), CHEAP.max(axis=0)], atol=1e-3)


def test_a_checkpoint_belongs_to_its_derivatives(tmp_path):
    model = quick(cv=None, checkpoint=tmp_path / "fit.json").fit(X, dear(X), gradients=slopes(X))
    first = model.predict(TEST)
    assert_array_equal(model.fit(X, dear(X), gradients=slopes(X)).predict(TEST), first)
    with pytest.raises(ValueError, match="other data"):
        model.fit(X, dear(X), gradients=2 * slopes(X))


@pytest.mark.parametrize(
    ("params", "known", "message"),
    [
        ({}, {"gradients": X.T}, r"shape \(rows, inputs\), here \(12, 2\)"),
        ({}, {"gradients": np.where(X > 0.9, np.inf, X)}, "infinite or huge by 'x"),
        ({}, {"gradients": pd.DataFrame(X, columns=["x0", "z"])}, "has the column 'z'"),
        ({}, {"gradients": X, "fidelity": np.ones(12)}, "cannot go together"),
        ({}, {"fidelity": np.ones(11)}, "each of the 12 rows"),
        ({}, {"fidelity": ["low", "high"] * 6}, "whole number, .* but is low in row 0"),
        ({}, {"fidelity": np.arange(12)}, "12 levels, and the limit is 5"),
        ({}, {"fidelity": np.arange(12) > 9}, "needs 3 runs or more, and has 2"),
        ({"shape": "sphere"}, {"gradients": X}, "cannot go with shape='sphere'"),
        (
            {"search": "newrb", "effort": 1},
            {"fidelity": np.arange(12) % 2},
            "cannot go with search='newrb'",
        ),
    ],
)
def test_refusals_name_their_cause(params, known, message):
    with pytest.raises(ValueError, match=message):
        quick(**params).fit(X, dear(X), **known)


def test_classes_and_too_many_runs_are_refused():
    with pytest.raises(ValueError, match="gradients is for regression"):
        RBFClassifier().fit(X, dear(X) > 0, gradients=X)
    many = np.random.default_rng(0).random((1001, 2))
    with pytest.raises(ValueError, match="1,001 runs, and the limit with gradients is 1,000"):
        quick(outliers="keep").fit(many, dear(many), gradients=slopes(many))


@pytest.mark.parametrize("noise", ["auto", 0])
def test_the_copy_of_a_teacher_stays_tame_in_the_corners(noise):
    currin, blurred, _ = PAIRS["currin"]
    rng = np.random.default_rng([13, 101])  # It leaves a strip at the steep edge without runs.
    fine, more = (qmc.LatinHypercube(2, rng=rng).random(n) for n in (8, 24))
    coarse, box = np.vstack([more, fine]), rng.random((2000, 2))
    runs = np.vstack([coarse, fine]), np.append(blurred(*coarse.T), currin(*fine.T))
    model = quick(cv=None, noise=noise).fit(*runs, fidelity=np.repeat([0, 1], [32, 8]))
    dense = model.select(model.front_.sizes[-1])
    assert np.std(dense.predict(box) - currin(*box.T)) < 0.4 * currin(*box.T).std()
