import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import qr
from scipy.spatial.distance import cdist

from rbfront import RBFClassifier, RBFRegressor, load
from rbfront.search import Newrb, newrb
from rbfront.search.base import Problem, Round, State
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples


def table(n_rows=40, n_outputs=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 3, size=(n_rows, 3))
    waves = np.sin(X @ rng.normal(size=(3, n_outputs))) + 1.5
    return X, waves * 30.0 ** np.arange(1, n_outputs + 1)


def radbas(X, centers, spread):
    return 0.5 ** ((cdist(X, centers) / spread) ** 2)


def fitted(basis, Y):
    return basis @ np.linalg.lstsq(basis, Y)[0]


def with_bias(X, Y, rows, spread):
    return fitted(np.column_stack([radbas(X, X[rows], spread), np.ones(len(X))]), Y)


def brute_force(X, Y, spread, n_units):
    """Try every row by a fit of its own, without the bias, and take the best."""
    units, chosen, left = radbas(X, X, spread), [], (Y**2).sum(axis=0)
    for _ in range(n_units):
        errors = {
            row: ((Y - fitted(units[:, [*chosen, row]], Y)) ** 2).sum(axis=0)
            for row in range(len(X))
            if row not in chosen
        }
        scores = {row: (((left - e) / (Y**2).sum(axis=0)) ** 2).sum() for row, e in errors.items()}
        chosen.append(max(scores, key=scores.get))
        left = errors[chosen[-1]]
    return chosen


def centers_of(model):
    return model.network_.core.centers


@given(n_outputs=st.integers(1, 3), spread=st.floats(0.7, 5), seed=st.integers(0, 1000))
def test_it_matches_a_brute_force_forward_selection(n_outputs, spread, seed):
    X, Y = table(25, n_outputs, seed)
    rows = brute_force(X, Y, spread, 8)

    model = RBFRegressor(Newrb(spread=spread), max_units=8).fit(X, Y)

    assert_array_equal(centers_of(model), X[rows])
    for size in range(9):
        expected = with_bias(X, Y, rows[:size], spread)
        assert_allclose(model.select(n_units=size).predict(X), expected, rtol=1e-8)
        assert model.history_["mse"][size] == pytest.approx(((expected - Y) ** 2).mean())


def test_it_matches_brute_force_where_the_units_are_nearly_dependent():
    rng = np.random.default_rng(0)
    X, Y = rng.uniform(size=(60, 2)), rng.normal(size=(60, 1))
    rows = brute_force(X, Y, 1.5, 24)
    assert np.linalg.cond(radbas(X, X[rows], 1.5)) > 1e9

    model = RBFRegressor(Newrb(spread=1.5), max_units=24).fit(X, Y)

    assert_array_equal(centers_of(model), X[rows])


def test_a_unit_on_every_row_gets_the_basic_solution_of_matlabs_slash():
    X, Y = table(12)
    basis, between = (np.column_stack([radbas(x, X, 1), np.ones(12)]) for x in (X, X + 0.5))
    kept = qr(basis, pivoting=True)[2][:12]  # With the bias, there is one term too many.
    model = RBFRegressor("newrb").fit(X, Y)
    assert_allclose(model.predict(X + 0.5), between[:, kept] @ np.linalg.solve(basis[:, kept], Y))


def test_matlabs_matrices_can_be_read_off_the_network():
    X, Y = table(n_outputs=2)
    model = RBFRegressor(Newrb(spread=2), max_units=6).fit(X, Y)
    net = model.network_
    IW, b1, LW, b2 = net.core.centers, 1 / net.core.radii, net.weights.T, net.bias[:, None]
    assert_allclose(b1, 0.8326 / 2, rtol=1e-4)
    assert_allclose(LW @ np.exp(-((cdist(IW, X) * b1) ** 2)) + b2, model.predict(X).T)


def test_the_goal_is_a_mean_over_rows_and_outputs_in_the_callers_units():
    X, Y = table(n_outputs=2)
    mse = ((with_bias(X, Y, brute_force(X, Y, 2, 7), 2) - Y) ** 2).mean()
    sizes = [RBFRegressor(Newrb(mse * slack, 2)).fit(X, Y).n_units_ for slack in (1.0001, 0.9999)]
    assert sizes == [7, 8]


@pytest.mark.parametrize(("least", "most", "expected"), [(0, None, 2), (0, 1, 1), (5, None, 5)])
def test_the_goal_is_first_checked_at_two_units_or_min_units(least, most, expected):
    model = RBFRegressor(Newrb(goal=1e9), min_units=least, max_units=most).fit(*table())
    assert model.n_units_ == expected


def test_by_default_it_interpolates_and_the_front_thins_out():
    X, Y = table(210)
    model = RBFRegressor(Newrb(spread=0.5)).fit(X, Y)
    assert model.front_.to_frame()["n_units"].tolist() == [*range(101), 125, 150, 175, 200, 210]
    assert model.history_["n_units"].tolist() == list(range(211))
    assert_allclose(model.predict(X), Y, rtol=1e-9)


def test_a_goal_met_between_the_fronts_sizes_stops_there():
    X, Y = table(150)
    mse = RBFRegressor(Newrb(spread=0.5)).fit(X, Y).history_["mse"]
    model = RBFRegressor(Newrb((mse[112] + mse[113]) / 2, 0.5)).fit(X, Y)
    assert model.n_units_ == 113
    assert ((model.predict(X) - Y) ** 2).mean() == pytest.approx(mse[113])


def test_it_stops_when_no_candidate_is_independent():
    X = np.linspace(-1, 1, 200)[:, None]
    model = RBFRegressor("newrb").fit(X, np.sin(3 * X[:, 0]))
    between = (X[1:] + X[:-1]) / 2
    assert model.n_units_ < 40
    assert_allclose(model.predict(between), np.sin(3 * between[:, 0]), atol=1e-6)


def test_a_repeated_row_gets_one_unit():
    X, Y = table(10)
    model = RBFRegressor("newrb").fit(np.vstack([X, X]), np.vstack([Y - 1, Y + 1]))
    assert model.n_units_ == 10
    assert_allclose(model.predict(X), Y)


def test_a_whole_weight_is_a_repeated_row():
    X, Y = table()
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = RBFRegressor(Newrb(goal=20)).fit(X, Y, sample_weight=counts)
    repeated = RBFRegressor(Newrb(goal=20)).fit(X.repeat(counts, 0), Y.repeat(counts, 0))
    assert_array_equal(centers_of(weighted), centers_of(repeated))
    assert_allclose(weighted.predict(X), repeated.predict(X))


def test_a_target_of_zeros_has_no_say_in_the_selection():
    X, Y = table()
    model = RBFRegressor("newrb", max_units=5).fit(X, np.column_stack([0 * Y, Y]))
    assert_array_equal(centers_of(model), X[brute_force(X, Y, 1, 5)])


@pytest.mark.parametrize(("trend", "n_terms"), [("none", 0), ("linear", 4)])
def test_another_trend_replaces_the_bias(trend, n_terms):
    X, Y = table()
    model = RBFRegressor("newrb", trend=trend, max_units=5).fit(X, Y)
    basis = np.column_stack([radbas(X, centers_of(model), 1), np.ones(len(X)), X])
    assert_allclose(model.predict(X), fitted(basis[:, : 5 + n_terms], Y), atol=1e-9)


def test_classes_are_one_hot_targets():
    X, Y = table(n_outputs=3)
    codes = (Y / Y.mean(axis=0)).argmax(axis=1)
    labels, one_hot = np.array(["a", "b", "c"]), np.eye(3)[codes]
    scores = with_bias(X, one_hot, brute_force(X, one_hot, 2, 6), 2)
    model = RBFClassifier(Newrb(spread=2), max_units=6).fit(X, labels[codes])
    assert_array_equal(model.predict(X), labels[scores.argmax(axis=1)])


def test_rounds_do_not_change_the_network(monkeypatch):
    X, Y = table(160)
    whole = RBFRegressor("newrb", max_units=140).fit(X, Y)
    monkeypatch.setattr(newrb, "_ENTRIES_A_ROUND", 0)
    in_rounds = RBFRegressor("newrb", max_units=140).fit(X, Y)
    assert_array_equal(centers_of(in_rounds), centers_of(whole))
    assert_allclose(in_rounds.history_, whole.history_, rtol=1e-6)


@pytest.mark.parametrize("first", [4, 15])
def test_a_warm_start_on_the_same_rows_ends_where_a_cold_one_does(first):
    X, Y = table()
    model = RBFRegressor("newrb", max_units=first, warm_start=True).fit(X, Y)
    model.set_params(max_units=9).fit(X, Y)
    assert_array_equal(centers_of(model), X[brute_force(X, Y, 1, 9)])


@pytest.mark.parametrize("n_rows", [5, 30])
def test_a_warm_start_on_new_rows_keeps_centres_and_solves_afresh(n_rows):
    model = RBFRegressor(Newrb(spread=2), max_units=8, warm_start=True).fit(*table())
    before, (X, Y) = centers_of(model), table(n_rows, seed=1)
    model.set_params(max_units=12).fit(X, Y)
    assert model.n_units_ == min(n_rows, 12)
    assert_array_equal(centers_of(model)[:8], before[:n_rows])
    basis = np.column_stack([radbas(X, before[:3], 2), np.ones(n_rows)])
    assert_allclose(model.select(n_units=3).predict(X), fitted(basis, Y))


def test_an_expired_clock_leaves_an_elite_and_a_state_that_can_go_on():
    X, Y = table()
    problem = Problem(Samples(X.T, Y.T, np.ones(len(X)), "constant"), max_units=5)
    rng = np.random.default_rng(0)
    state = Newrb().advance(problem, State(), Round(rng, Clock(0)))
    assert (list(state.elites), state.finished) == ([0], False)
    state = Newrb().advance(problem, state, Round(rng))
    assert_array_equal(state.elites[5].centers, X[brute_force(X, Y, 1, 5)])


def test_validation_stops_between_no_units_and_interpolating_noise():
    x = np.linspace(-3, 3, 80)[:, None]
    noisy = np.sin(2 * x[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 80)
    validated, free = (
        RBFRegressor(Newrb(spread=0.4), cv=cv, random_state=0).fit(x, noisy) for cv in (3, None)
    )
    assert 3 < validated.n_units_ < 25 < 40 < free.n_units_  # The wave has four humps.


def test_a_checkpoint_and_a_model_file_give_the_same_network(tmp_path):
    X, Y = table()
    model = RBFRegressor(Newrb(5, 2), checkpoint=tmp_path / "checkpoint.json")
    expected = model.fit(X, Y).predict(X)
    model.fit(X, Y).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert_array_equal(loaded.predict(X), expected)
    assert loaded.search == Newrb(goal=5, spread=2)


@pytest.mark.parametrize(
    ("name", "value"), [("goal", -1), ("goal", None), ("spread", 0), ("spread", np.nan)]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"Newrb's {name} must be"):
        Newrb(**{name: value})


@pytest.mark.parametrize(("name", "value"), [("effort", 2.0), ("min_units", 41)])
def test_what_the_method_cannot_honour_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"search='newrb'.*{name}={value!r}"):
        RBFRegressor("newrb", **{name: value}).fit(*table())


def test_too_many_rows_are_refused_with_the_cost():
    with pytest.raises(ValueError, match=r"at most 15,000 rows.*3\.2 GB.*sample"):
        RBFRegressor("newrb").fit(*table(20_000))


def test_a_spread_far_under_the_gaps_between_rows_is_named():
    x = 10.0 * np.arange(30)[:, None]
    with pytest.warns(UserWarning, match="about 10 apart and spread is 1,"):
        RBFRegressor("newrb").fit(x, np.sin(x[:, 0] / 50))
