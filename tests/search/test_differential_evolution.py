from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from rbfront import RBFClassifier, RBFRegressor, load
from rbfront.search import DifferentialEvolution, differential_evolution
from rbfront.search.base import Problem, Round, State
from rbfront.search.differential_evolution import (
    active_slots,
    binomial_crossover,
    heuristic_radii,
    rand1_mutants,
)
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples

SMALL = DifferentialEvolution(population=12, generations=15)


def table(n_rows=60, seed=0):
    X = np.random.default_rng(seed).uniform(size=(n_rows, 3))
    return X, np.column_stack([np.sin(4 * X[:, 0]) + X[:, 1], X[:, 2] ** 2])


def samples_of(X, Y):
    return Samples(X.T, Y.T, np.ones(len(X)))


def regressor(search=SMALL, **params):
    return RBFRegressor(search, **{"max_units": 8, "random_state": 0} | params)


def test_a_mutant_comes_from_three_other_individuals_drawn_evenly():
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(1200):
        for target, mutant in enumerate(rand1_mutants(np.eye(5), 0.3, rng)):
            assert_array_equal(np.sort(mutant), [-0.3, 0, 0, 0.3, 1])
            seen[target, *(mutant.tolist().index(gene) for gene in (1, 0.3, -0.3))] += 1
    assert set(seen) == set(permutations(range(5), 4))
    assert 25 < min(seen.values()) <= max(seen.values()) < 80  # 50 expected, give or take 7


@pytest.mark.parametrize("rate", [0, 0.7, 1])
def test_crossover_takes_one_gene_surely_and_the_others_at_the_rate(rate):
    parents = np.zeros((2000, 5, 2))
    trials = binomial_crossover(parents, parents + 1, rate, np.random.default_rng(0))
    taken = trials.sum(axis=(1, 2))
    assert taken.min() >= 1
    assert taken.mean() == pytest.approx(1 + 9 * rate, abs=0.1)


@pytest.mark.parametrize(
    ("min_units", "expected"), [(0, [0, 1, 0, 0]), (1, [0, 1, 0, 0]), (3, [0, 1, 1, 1])]
)
def test_positive_flags_are_units_and_the_highest_others_make_up_the_minimum(min_units, expected):
    population = np.array([[[-0.9], [0.2], [0.0], [-0.1]]])
    assert_array_equal(active_slots(population, min_units), [expected])


@given(seed=st.integers(0, 1000))
def test_widths_follow_equation_3(seed):
    rng = np.random.default_rng(seed)
    centers, active = rng.normal(size=(4, 6, 3)), rng.random((4, 6)) < 0.5
    active[:, :2] = True
    used = [slots[on] for slots, on in zip(centers, active, strict=True)]
    sigmas = np.sqrt(np.concatenate([cdist(c, c, "sqeuclidean").mean(axis=1) for c in used]))
    radii = heuristic_radii(centers, active, samples_of(*table()))
    assert_allclose(radii[:, 0], np.sqrt(2) * sigmas)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_lone_centre_takes_its_width_from_the_rows(copies):
    X, Y = table()
    centers = np.full((1, copies, 3), 0.1)
    radii = heuristic_radii(centers, np.ones((1, copies), bool), samples_of(X, Y))
    assert_allclose(radii**2 / 2, cdist(centers[0, :1], X, "sqeuclidean").mean())


def test_the_chosen_network_is_the_papers_and_has_its_fitness():
    X, Y = table()
    model = regressor().fit(X * 7 - 3, Y)
    scaled, centers = (X - X.min(axis=0)) / np.ptp(X, axis=0), model.network_.core.centers
    variances = cdist(centers, centers, "sqeuclidean").mean(axis=1)
    units = np.exp(-cdist(scaled, centers, "sqeuclidean") / (2 * variances))
    predicted = units @ np.linalg.pinv(units) @ Y
    mse = (((predicted - Y) / Y.std(axis=0)) ** 2).sum(axis=1).mean()

    assert_allclose(model.predict(X * 7 - 3), predicted, atol=1e-9)
    assert model.history_["fitness"].iloc[-1] == pytest.approx(mse + 0.2 * len(centers) / 8)


def test_selection_keeps_the_fitter_of_parent_and_trial():
    fitness = regressor().fit(*table()).history_[["fitness", "mean_fitness"]]
    assert (fitness.diff().iloc[1:] <= 0).all(axis=None)
    assert (fitness.iloc[-1] < fitness.iloc[0]).all()


def test_the_size_penalty_trades_error_for_units():
    free, costly = (
        regressor(DifferentialEvolution(12, 30, size_penalty=k)).fit(*table()) for k in (0, 8)
    )
    assert costly.n_units_ <= 3 < 6 <= free.n_units_


@pytest.mark.parametrize(("least", "most"), [(0, 0), (1, 1), (5, 7), (6, 6), (40, None)])
def test_sizes_stay_in_the_range(least, most):
    model = regressor(min_units=least, max_units=most, effort=0.2).fit(*table())
    assert model.history_["n_units"].between(least, 80 if most is None else most).all()
    assert len(model.history_) == 4


def test_weights_and_trend_enter_the_least_squares():
    X, Y = table()
    weights = np.random.default_rng(0).uniform(0.1, 5, len(X))
    model = regressor(trend="linear").fit(X, Y, sample_weight=weights)
    residuals = (Y - model.predict(X)) * weights[:, None]
    assert_allclose(np.column_stack([np.ones(len(X)), X]).T @ residuals, 0, atol=1e-8)


def test_inputs_that_never_vary_give_the_mean(tmp_path):
    X, Y = table()
    regressor().fit(0 * X, Y).save(tmp_path / "model.json")
    assert_allclose(load(tmp_path / "model.json").predict(X[:1]), [Y.mean(axis=0)])


def test_iris_is_classified_with_a_few_units():
    iris = load_iris()
    X, X_test, y, y_test = train_test_split(
        iris.data, iris.target_names[iris.target], test_size=0.4, random_state=100
    )
    model = RBFClassifier(DifferentialEvolution(generations=100), random_state=0).fit(X, y)
    assert model.score(X_test, y_test) > 0.9
    assert model.n_units_ < 12  # Of 30 slots, half of which start as units
    assert_allclose(model.predict_proba(X_test).sum(axis=1), 1)


def test_a_seed_fixes_the_validated_front_on_any_number_of_threads():
    one, two = (regressor(cv=2, n_jobs=n).fit(*table()).front_.to_frame() for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one["validation_error"].notna().any()


def test_a_warm_start_continues_the_population():
    model = regressor(warm_start=True).fit(*table()).fit(*table())
    assert model.history_["generation"].tolist() == list(range(32))
    assert (model.history_["mean_fitness"].diff().iloc[1:] <= 1e-12).all()


@pytest.mark.parametrize("max_units", [5, 8, 12])
def test_a_warm_start_on_new_rows_trusts_no_old_error(max_units):
    model = regressor(warm_start=True).fit(*table())
    X, _ = table(80, seed=1)
    noise = np.random.default_rng(2).normal(size=(80, 2))
    model.set_params(max_units=max_units).fit(X, noise)
    assert model.history_["mse"].iloc[-1] > 1
    for member in model.front_:  # Least squares leaves residuals at right angles to predictions.
        predicted = member.network.predict(X)
        assert_allclose((predicted * (noise - predicted)).sum(axis=0), 0, atol=1e-7)


def test_an_expired_clock_leaves_an_elite_and_a_state_that_can_go_on(monkeypatch):
    monkeypatch.setattr(differential_evolution, "_WORK_A_SECOND", 1e5)  # One individual at a time
    problem = Problem(samples_of(*table()), max_units=8)

    def finish(clock):
        rng = np.random.default_rng(0)
        states = [SMALL.advance(problem, State(), Round(rng, clock))]
        while not states[-1].finished:
            states.append(SMALL.advance(problem, states[-1], Round(rng)))
        return states[0], states[-1]

    (cut, resumed), (_, whole) = finish(Clock(0)), finish(Clock())
    assert list(cut.elites) == [cut.choice]
    assert [row["generation"] for row in cut.history] == [0]
    assert resumed.history[1:] == whole.history[1:]


@pytest.mark.parametrize("max_units", [0, 8])
def test_a_checkpoint_and_a_model_file_give_the_same_network(tmp_path, max_units):
    X, Y = table()
    model = regressor(checkpoint=tmp_path / "checkpoint.json", max_units=max_units)
    expected = model.fit(X, Y).predict(X)
    model.fit(X, Y).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert_array_equal(loaded.predict(X), expected)
    assert loaded.search == SMALL


def test_the_largest_mutation_factor_leaves_the_genes_finite():
    search = DifferentialEvolution(4, 1500, mutation=2, crossover=1, size_penalty=1e3)
    problem, rng = Problem(samples_of(*table(5)), max_units=1), np.random.default_rng(0)
    state = search.advance(problem, State(), Round(rng))
    assert np.isfinite(state.memory.population).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("population", 3),
        ("population", 10.5),
        ("generations", 0),
        ("generations", True),
        ("mutation", 2.5),
        ("crossover", "high"),
        ("size_penalty", -1),
        ("size_penalty", np.inf),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"DifferentialEvolution's {name} must be"):
        DifferentialEvolution(**{name: value})


def test_a_generation_that_would_take_too_long_is_refused_with_its_cost():
    with pytest.raises(ValueError, match=r"search='de'.*max_units=100000.*[\d,]+ minutes"):
        regressor("de", max_units=100_000).fit(*table())
