from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from rbfront import RBFRegressor, load
from rbfront.network import Feature, Network, Predictor
from rbfront.search import MOEA
from rbfront.search.base import Problem, Round, State
from rbfront.search.moea import generations
from rbfront.search.moea.first_population import units_in
from rbfront.search.operators import golsm
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples

X = np.linspace(100, 140, 60)[:, None]
CENTERS, RADII = np.array([[110.0], [128.0]]), np.array([4.0, 7.0])
UNITS = np.exp(-(((X - CENTERS.T) / RADII) ** 2))
TWO_BUMPS, WAVE = UNITS @ [30, -20], np.sin(X[:, 0] / 2)
PROBLEM = Problem(Samples((X.T - 120) / 12, WAVE[None], np.ones(60)), max_units=5)
UNTUNED = {"local_steps": 0, "final_steps": 0}


def quick(**settings):
    return MOEA(**{"population": 8, "generations": 6, "final_steps": 30} | settings)


def regressor(search=None, **params):
    return RBFRegressor(
        search or quick(), **{"max_units": 4, "cv": None, "random_state": 0} | params
    )


def train_errors(model):
    return model.front_.to_frame().set_index("n_units")["train_error"]


def recorder(seen):
    """An operator that changes nothing, and notes the fits that it is given."""

    def record(fit, rng):
        seen.append(fit)
        return fit.network()

    return record


@pytest.fixture(scope="module")
def fitted():
    return regressor(max_units=5).fit(X, WAVE)


def test_it_recovers_the_network_that_made_the_data():
    model = RBFRegressor("moea", max_units=2, effort=0.01, cv=None, random_state=0).fit(
        X, TWO_BUMPS
    )
    assert_allclose(model.predict(X), TWO_BUMPS, atol=1e-6)
    assert_allclose(np.sort(model.network_.weights[:, 0]), [-20, 30], rtol=1e-5)


def test_the_front_is_non_dominated_spheres_without_a_bias(fitted):
    errors = train_errors(fitted)
    assert len(errors) > 2 and (np.diff(errors) < 0).all()
    assert fitted.n_units_ == errors.index[-1] <= 5
    assert all(member.network.core.n_params == 3 * member.n_units for member in fitted.front_)


def test_history_has_a_row_a_generation_in_the_targets_units():
    model = regressor(quick(**UNTUNED), effort=2).fit(X, TWO_BUMPS)
    history = model.history_
    assert history["generation"].tolist() == list(range(13))
    assert history["evaluations"][0] == 8 and history["evaluations"].diff().max() <= 8
    assert history["train_error"].is_monotonic_decreasing
    rmse = np.sqrt(np.mean((model.predict(X) - TWO_BUMPS) ** 2))
    assert history["train_error"].iloc[-1] == pytest.approx(rmse)
    assert history["front_size"].iloc[-1] == len(model.front_)


@pytest.mark.parametrize("steps", ["local_steps", "final_steps"])
def test_each_stage_of_tuning_improves_the_same_first_population(steps):
    def error(**settings):
        search = quick(generations=0, **UNTUNED | settings)
        return train_errors(regressor(search, min_units=4).fit(X, TWO_BUMPS))[4]

    assert error(**{steps: 20}) < 0.3 * error()


def test_the_fixed_size_form_never_changes_size_and_shares_first_populations():
    seen = []
    searches = [quick(operators=[op, recorder(seen)], **UNTUNED) for op in ("split", "olsp", "lrm")]
    models = [regressor(search, min_units=4).fit(X, WAVE) for search in searches]
    assert {fit.n_units for fit in seen} == {4}
    assert all(model.front_.sizes == [4] for model in models)
    assert len({model.history_["median_error"][0] for model in models}) == 1


def test_operators_are_used_at_their_rates():
    often, seldom, never = [], [], []
    rates = {recorder(often): 3, recorder(seldom): 1, recorder(never): 0}
    regressor(quick(operators=rates, mutation_rate=0.5, generations=100, **UNTUNED)).fit(X, WAVE)
    # Five standard deviations of 800 draws. Equal rates would give 200 each.
    assert abs(len(often) - 300) < 68 and abs(len(seldom) - 100) < 47 and not never


def test_without_crossover_or_mutation_nothing_new_is_evaluated():
    def evaluations(crossover_rate):
        search = quick(mutation_rate=0, crossover_rate=crossover_rate)
        return regressor(search).fit(X, WAVE).history_["evaluations"].max()

    assert evaluations(0) == 8 < evaluations(1)


def test_a_users_operator_steers_the_search_and_its_model_loads_without_it(tmp_path):
    def answer(fit, rng):
        centers, radii = (CENTERS - X.mean()) / X.std(), RADII[:, None] / X.std()
        return replace(fit.network(), centers=centers, radii=radii)

    model = regressor(quick(operators=answer, **UNTUNED), min_units=2, max_units=2)
    assert_allclose(model.fit(X, TWO_BUMPS).predict(X), TWO_BUMPS, atol=1e-9)
    model.save(tmp_path / "model.json")
    assert_array_equal(load(tmp_path / "model.json").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda n: None, "NoneType in place of a Network"),
        (lambda n: replace(n, radii=-n.radii), "a radius that is not a positive number"),
        (lambda n: replace(n, centers=n.centers * np.nan), "a centre that is not finite"),
        (lambda n: replace(n, centers=np.tile(n.centers, 2)), "centres of shape"),
    ],
)
def test_an_operator_that_returns_nonsense_is_named(spoil, fault):
    def mine(fit, rng):
        return spoil(fit.network())

    with pytest.raises(ValueError, match=f"operator mine returned {fault}"):
        regressor(quick(operators=[mine])).fit(X, WAVE)


@pytest.mark.parametrize("cap", [1, 5, 21])
def test_the_cap_on_evaluations_is_met_exactly(cap):
    history = regressor(quick(max_evaluations=cap, generations=1000)).fit(X, WAVE).history_
    assert history["evaluations"].iloc[-1] == cap and len(history) < 6


def test_a_first_population_is_given_in_the_callers_units():
    search = quick(first_population=[(CENTERS, RADII)], generations=0, **UNTUNED)
    model = clone(regressor(search)).fit(X, TWO_BUMPS)
    assert_allclose(model.select(n_units=2).predict(X), TWO_BUMPS, atol=1e-9)


def test_a_front_fitted_to_other_rows_is_a_first_population():
    # Two units far apart, as solving for the weights of nearly dependent ones costs digits.
    exact = quick(first_population=[(CENTERS, RADII)], generations=0, **UNTUNED)
    front = regressor(exact, max_units=2).fit(X, TWO_BUMPS).front_
    rows, targets = X[:45], TWO_BUMPS[:45]  # Their mean and spread, and so scaled inputs, differ.
    search = quick(first_population=front, generations=0, **UNTUNED)
    model = regressor(search, max_units=None).fit(rows, targets)
    assert_allclose(model.select(n_units=2).predict(rows), targets, atol=1e-9)


def test_warped_inputs_and_axis_radii_become_spheres_at_the_same_place():
    old = Feature(0, "asinh", 5.0, 2.0, 3.0, -1.0), Feature(1, "linear", 10.0, 4.0)
    core = Network([[2.0, 0.5]], [[0.3, 2.0]], [[1.0]], np.zeros((0, 1)))
    new = Feature(0, "linear", 1.0, 10.0), Feature(1, "linear", 0.0, 2.0), Feature(2, fill=0.25)
    centers, radii = units_in(new, Predictor(3, old, core, np.zeros(1), np.ones(1)))
    raw_center, raw_radius = 5 + 2 * np.sinh(1), 0.3 * 2 * np.cosh(1) / 3
    assert_allclose(centers, [[(raw_center - 1) / 10, 12 / 2, 0.25]])
    assert_allclose(radii, [[np.sqrt(raw_radius / 10 * 8 / 2)]])


def test_a_first_population_cannot_leak_into_validation():
    def front(**settings):
        search = quick(generations=0, **UNTUNED, **settings)
        model = regressor(search, min_units=2, max_units=2, cv=2).fit(X, TWO_BUMPS)
        return model.front_.to_frame().iloc[0]

    seeded, plain = front(first_population=[(CENTERS, RADII)]), front()
    assert seeded["train_error"] < 1e-9
    assert seeded["validation_error"] == plain["validation_error"] > 1


def test_weights_solve_weighted_least_squares_for_every_target_with_the_trend():
    weights, Y = np.linspace(0.1, 3, 60), np.c_[WAVE, 1000 * np.cos(X[:, 0] / 7)]
    model = regressor(trend="linear", max_units=3).fit(X, Y, sample_weight=weights)
    core, z = model.network_.core, (X - X.mean()) / X.std()
    basis = np.c_[np.exp(-(((z - core.centers.T) / core.radii.T) ** 2)), np.ones(60), z]
    roots = np.sqrt(weights)[:, None]
    expected = basis @ np.linalg.lstsq(roots * basis, roots * Y)[0]
    # Tuned units can be nearly dependent, which costs the normal equations digits.
    assert_allclose(model.predict(X) / Y.std(axis=0), expected / Y.std(axis=0), atol=1e-2)


@pytest.mark.parametrize(
    ("inputs", "targets", "expected"),
    [
        ([[1.0], [2.0]], [3.0, -5.0], [3, -5]),
        ([[1.0], [1.0], [2.0], [2.0]], [1.0, 3.0, 7.0, 7.0], [2, 2, 7, 7]),
        ([[1.0], [1.0], [1.0]], [1.0, 2.0, 6.0], [3, 3, 3]),
        (X, np.zeros(60), np.zeros(60)),
        (X, np.full(60, 7.0), np.full(60, 7)),
    ],
    ids=["two rows", "repeated rows", "constant input", "zero target", "constant target"],
)
def test_degenerate_tables_get_their_least_squares_values(inputs, targets, expected):
    model = regressor(max_units=None).fit(inputs, targets)
    assert_allclose(model.predict(inputs), expected, atol=1e-3)


def test_a_seed_fixes_the_result_for_any_number_of_workers():
    one, two = (regressor(cv=2, n_jobs=n).fit(X, WAVE).front_.to_frame() for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one["validation_error"].notna().any()


def test_a_killed_fit_resumes_from_its_checkpoint_to_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr(generations, "_ROUND_WORK", 1)  # A round a generation
    calls = []

    def fragile(fit, rng):
        calls.append(fit)
        if len(calls) == 25:
            raise RuntimeError("killed")
        return golsm(fit, rng)

    model = regressor(quick(operators=[fragile]), checkpoint=tmp_path / "checkpoint.json")
    with pytest.raises(RuntimeError, match="killed"):
        model.fit(X, WAVE)
    model.fit(X, WAVE)
    resumed = len(calls) - 25
    whole = regressor(quick(operators=[fragile])).fit(X, WAVE)
    assert resumed < (len(calls) - 25) / 2
    assert_array_equal(model.predict(X), whole.predict(X))


def test_a_warm_start_continues_and_forgets_the_errors_of_other_rows():
    model = regressor(warm_start=True).fit(X, TWO_BUMPS)
    before = train_errors(model)[1]
    assert train_errors(model.fit(X, TWO_BUMPS))[1] <= before * (1 + 1e-9)
    assert model.history_["generation"].tolist() == list(range(14))
    model.set_params(max_units=3).fit(X, WAVE)
    assert max(model.front_.sizes) <= 3
    assert model.history_["train_error"].iloc[-1] >= 0.999 * train_errors(model).min() > 0.01


def test_an_expired_clock_leaves_an_elite_and_a_state_that_can_go_on():
    search, rng = quick(), np.random.default_rng(0)
    stopped = search.advance(PROBLEM, State(), Round(rng, Clock(0)))
    assert len(stopped.elites) == 1 and not stopped.finished
    done = search.advance(PROBLEM, stopped, Round(rng))
    assert done.finished and len(done.population) == 8 and len(stopped.history) == 1
    reopened = replace(done, finished=False, first_generation=len(done.history))
    assert (
        search.advance(PROBLEM, reopened, Round(rng, Clock(0))).elites.keys() == done.elites.keys()
    )


def test_settings_survive_the_model_file(tmp_path):
    search = quick(operators={"LRM": 2, golsm: 1}, max_evaluations=20)
    regressor(search).fit(X, WAVE).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").search == search
    assert search.operators == (("lrm", 2.0), ("golsm", 1.0))


@pytest.mark.parametrize(
    "settings",
    [
        {"population": 1},
        {"generations": 2.5},
        {"local_steps": True},
        {"crossover_rate": 1.5},
        {"mutation_rate": float("nan")},
        {"niche_radius": -1},
        {"max_evaluations": 0},
        {"operators": ["prune"]},
        {"operators": []},
        {"operators": {"lrm": -1}},
        {"first_population": [CENTERS]},
        {"first_population": [(CENTERS, [1, 2, 3])]},
        {"first_population": [(CENTERS, [1, 0])]},
        {"first_population": "model.json"},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        MOEA(**settings)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_units": 0}, "max_units=0"),
        ({"min_units": 10_000, "max_units": 10_000}, "GB"),
        ({"search": quick(first_population=[(CENTERS, RADII)])}, "network of 1 columns"),
        ({"search": quick(first_population=[(np.ones((9, 2)), 1)])}, "has 1 to 4 units"),
    ],
)
def test_what_it_cannot_honour_is_refused_by_name(params, message):
    with pytest.raises(ValueError, match=message):
        regressor(**params).fit(np.c_[X, WAVE], WAVE)


def test_by_default_validation_chooses_the_size():
    rng = np.random.default_rng(0)
    rows, noise = rng.random((40, 2)), rng.normal(size=40)
    model = RBFRegressor(quick(), max_units=8, random_state=0).fit(rows, 3 + noise)
    front = model.front_.to_frame().set_index("n_units")
    assert front["validation_error"].notna().any()
    assert model.n_units_ < front["train_error"].idxmin()
