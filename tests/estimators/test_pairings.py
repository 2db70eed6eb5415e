"""Features that meet in one fit: each keeps its promise, or is refused by name."""

import numpy as np
import pytest
from estimators.quick import regressor
from estimators.test_monotonic_cst import least_rise
from numpy.testing import assert_allclose, assert_array_equal

import rbfront

pytestmark = pytest.mark.filterwarnings("ignore::rbfront.errors.ConstraintWarning")

X = np.random.default_rng(0).random((40, 2))
LEVELS = (np.arange(40) < 12).astype(int)


def curves(n_targets, X=X):
    t = np.linspace(0, 1, n_targets)
    return 3 + np.tanh((9 + t) * (X[:, :1] - 0.4)) + 0.3 * np.sin(3 * X[:, 1:] + t)


def with_gaps(Y):
    return np.where(np.outer(np.arange(len(Y)) % 7 == 3, np.arange(Y.shape[1]) % 2), np.nan, Y)


def slopes(n_targets):
    steps = (curves(n_targets, X + step) - curves(n_targets, X - step) for step in 1e-6 * np.eye(2))
    return np.stack([step / 2e-6 for step in steps], axis=-1)


@pytest.mark.parametrize("most", [12, 17, 28])
@pytest.mark.parametrize("wiggle", [0, 0.5])
def test_constraints_keep_to_a_budget_and_a_budget_keeps_to_constraints(most, wiggle):
    y = curves(1)[:, 0] + wiggle * np.sin(12 * X[:, 0])
    model = regressor(monotonic_cst=[1, 0], max_params=most, max_units=6, cv=2).fit(X, y)
    for member in model.front_:
        assert member.n_params <= most
        assert least_rise(member.network, X) >= 0


def test_a_budget_does_not_take_the_slopes_that_constraints_need():
    assert regressor(max_params=6).fit(X, curves(1)).model_.member.n_params == 5
    with pytest.raises(ValueError, match="max_params=6: the smallest stores 7"):
        regressor(max_params=6, monotonic_cst=[1, 0]).fit(X, curves(1))


@pytest.mark.parametrize(
    ("Y", "known"),
    [(with_gaps(curves(2)), {}), (curves(2), {"gradients": slopes(2)})],
    ids=["gaps", "gradients"],
)
def test_constraints_a_budget_and_the_worst_case_hold_together(Y, known, tmp_path):
    model = regressor(monotonic_cst=[1, 0], loss="worst", max_params=40, cv=2).fit(X, Y, **known)
    for member in model.front_:
        misses = np.nanmax(abs(member.network.predict(X) - Y), axis=0)
        stated = [member.errors[f"largest_error[y{k}]"] for k in range(2)]
        assert (misses <= np.multiply(stated, 1 + 1e-6)).all()
        assert member.n_params <= 40
        assert least_rise(member.network, X) >= 0
    assert np.sqrt(np.mean((model.predict(X) - curves(2)) ** 2)) < 0.15  # A plane's is 0.37.
    model.save(tmp_path / "model.json")
    assert_array_equal(rbfront.load(tmp_path / "model.json").predict(X), model.predict(X))


def test_ctrl_c_leaves_a_front_that_keeps_its_promises_or_none(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("rbfront.training.fitting._finish", interrupt)
    kept, hopeless = (regressor(monotonic_cst=[1, 0], max_params=most) for most in (25, 3))
    for model in (kept, hopeless):
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, curves(1))
    assert all(m.n_params <= 25 and least_rise(m.network, X) >= 0 for m in kept.front_)
    assert not hasattr(hopeless, "model_")


def test_a_constraint_holds_as_far_as_the_cheap_runs_reach():
    rows = X * np.where(LEVELS[:, None], [0.5, 1], 1)
    y = np.sin(3 * rows[:, 0]) + rows[:, 1]  # It falls only past the dear runs.
    model = regressor(monotonic_cst=[1, 0]).fit(rows, y * (1 + LEVELS), fidelity=LEVELS)
    assert min(least_rise(member.network, rows) for member in model.front_) >= 0


@pytest.mark.parametrize("cv", [None, 2])
def test_a_field_s_worst_case_is_that_of_its_cells(cv):
    Y = with_gaps(100 * curves(60))
    model = regressor(cv=cv).fit(X, Y)
    assert model.network_.basis
    for member in model.front_:
        stated, miss = member.errors["largest_error"], np.nanmax(abs(member.network.predict(X) - Y))
        assert miss <= stated * (1 + 1e-9)
        if cv is None:
            assert_allclose(stated, miss)
    if cv:
        bound = model.front_.to_frame()["largest_error"].min()
        assert model.select(largest_error=bound).model_.member.errors["largest_error"] == bound


def test_a_field_s_basis_counts_against_a_budget():
    front = regressor(basis=3, max_params=270, max_units=6).fit(X, curves(60)).front_
    assert 255 < front.to_frame()["n_params"].max() <= 270
    with pytest.raises(ValueError, match=r"max_params=240.*modes in basis"):
        regressor(basis=3, max_params=240).fit(X, curves(60))


@pytest.mark.parametrize("wish", [{"loss": "worst"}, {"monotonic_cst": [1, 0]}])
def test_a_short_curve_does_without_a_basis_that_would_not_suit(wish):
    assert regressor(max_units=0).fit(X, curves(40)).network_.basis
    assert regressor(max_units=0, **wish).fit(X, curves(40)).network_.basis is None


@pytest.mark.parametrize(
    ("params", "Y", "known", "message"),
    [
        ({"loss": "worst"}, curves(300), {}, "loss='worst' concerns each target.*Fit a few"),
        ({"monotonic_cst": [1, 0], "basis": 2}, curves(4), {}, "monotonic_cst concerns.*default"),
        ({"basis": "always"}, curves(4), {"gradients": slopes(4)}, "gradients concerns each"),
        ({}, curves(300), {"fidelity": LEVELS}, "fidelity concerns each"),
        ({}, with_gaps(curves(2)), {"gradients": slopes(2)}, "gradients.*'y1' is missing in row 3"),
        ({}, np.vstack([curves(2)[:39], [3, np.nan]]), {"fidelity": LEVELS}, "fidelity.*row 39"),
        ({}, np.append(curves(1)[:39], -999), {"fidelity": LEVELS}, "-999 in row 39.*Drop such"),
    ],
)
def test_what_cannot_go_together_is_refused_by_name(params, Y, known, message):
    with pytest.raises(ValueError, match=message):
        regressor(**params).fit(X, Y, **known)


@pytest.mark.filterwarnings("ignore::rbfront.errors.OutlierWarning")
def test_a_code_in_an_input_is_a_gap_in_the_cheap_runs_too():
    coded, blank, y = X.copy(), X.copy(), curves(1)[:, 0] * (1 + LEVELS)
    coded[::4, 1], blank[::4, 1] = -999, np.nan
    ours, theirs = (regressor().fit(rows, y, fidelity=LEVELS) for rows in (coded, blank))
    assert_allclose(ours.predict(X), theirs.predict(X))
