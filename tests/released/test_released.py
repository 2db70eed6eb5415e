"""What version 0.1.0 wrote still opens, whole, and what its manual showed still works."""

import json
import shutil
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from estimators.fronts import assert_same_fit
from numpy.testing import assert_allclose, assert_array_equal
from released.cases import FILES, FINISHED, N_TRAINING, SEARCHES, answers, search, table

from rbfront import RBFClassifier, RBFForecaster, RBFRegressor, load, report
from rbfront.search import MOEA, DifferentialEvolution, Memetic, Newrb

MODELS = ["regressor", "targets", "classifier", "forecaster", "newrb"]


def parsed(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_answers_that_it_gave(name):
    found = answers(name, load(FILES / f"{name}.json"))
    expected = parsed(FILES / f"{name}.answers.json")
    assert found.keys() == expected.keys()
    for size, part in expected.items():
        for question, answer in part.items():
            if np.asarray(answer).dtype.kind == "f":  # Processors differ in the last digits.
                assert_allclose(found[size][question], answer, 1e-9, 1e-11, err_msg=question)
            else:
                assert found[size][question] == answer


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_saved_again_with_nothing_lost(name, tmp_path):
    load(FILES / f"{name}.json").save(tmp_path / "again.json")
    again, released = parsed(tmp_path / "again.json"), parsed(FILES / f"{name}.json")
    for member in released["front"]:
        member |= {"roughness": 0.0, "coordinates": None}
        if calibration := member["calibration"]:
            member |= {"calibration": None, "ball_calibration": calibration}
    assert again == released | {"version": 2, "posterior": None, "sha256": again["sha256"]}


def test_the_pinned_regressor_has_every_kind_of_input():
    document = parsed(FILES / "regressor.json")
    assert {column["kind"] for column in document["columns"]} == {"number", "category", "time"}
    assert {f["kind"] for f in document["features"]} == {"linear", "asinh", "equals", "missing"}


def test_a_support_whose_radii_are_zero_opens():
    assert parsed(FILES / "no_extent.json")["support"]["radii"] == [0, 0]
    model = load(FILES / "no_extent.json")
    assert_allclose(model.predict([[1.0], [2.0]]), [1.00263681, 4.00382766], rtol=1e-8)
    assert model.is_extrapolating([[1.0], [1.5], [2.0]]).tolist() == [False, True, False]


@pytest.mark.parametrize("name", SEARCHES)
def test_a_checkpoint_resumes(name, tmp_path):
    path = shutil.copy(FILES / f"{name}.checkpoint", tmp_path)
    saved = parsed(FILES / f"{name}.checkpoint")["states"][0][0]
    before, model = pd.DataFrame(saved["history"]), search(name, path)
    # A fresh search would also find a front, but it would not have this past.
    pd.testing.assert_frame_equal(model.history_[list(before)][: len(before)], before)
    assert (len(model.history_) > len(before)) != saved["finished"]
    rows = table()[:N_TRAINING]
    assert model.score(rows[["a", "b"]], rows["hill"]) > 0.6  # A plane scores under 0.3.


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_checkpoint_carries_on_as_a_warm_start(name, tmp_path):
    path = shutil.copy(FILES / f"{name}.checkpoint", tmp_path)
    saved = parsed(FILES / f"{name}.checkpoint")["states"][0][0]
    before, model = pd.DataFrame(saved["history"]), FINISHED[name](path)
    assert saved["finished"] and len(model.history_) > len(before)
    pd.testing.assert_frame_equal(model.history_[list(before)][: len(before)], before)
    warm, cold = (fit.front_.to_frame().validation_error for fit in (model, FINISHED[name](None)))
    assert warm.min() < 1.5 * cold.min()
    assert_same_fit(FINISHED[name](path), model)  # The file is now of today's format, and done.


NAMES = {
    "rbfront": "RBFRegressor RBFClassifier RBFForecaster load",
    "rbfront.search": "Memetic MOEA DifferentialEvolution Newrb",
    "rbfront.datasets": "load_problem PROBLEMS mackey_glass nrmse",
    "rbfront.report": "plot_front plot_fit plot_regions plot_predicted plot_residuals "
    "plot_confusion plot_importance plot_forecast plot_convergence render_report write_report",
}
NAMES["rbfront.search.operators"] = "crossover svdp olsp split lrm lsvdm lolsm gsvdm golsm"
NAMES["rbfront.search.pareto"] = "pareto_ranks shared_fitness universal_sample"
NAMES["rbfront.search.differential_evolution"] = (
    "active_slots heuristic_radii rand1_mutants binomial_crossover"
)
SHARED = "shape trend min_units max_units regularization row_numbers cv effort max_time "
SHARED += "search warm_start checkpoint n_jobs verbose random_state"
PARAMETERS = {
    RBFRegressor: SHARED,
    RBFClassifier: SHARED + " class_weight",
    RBFForecaster: "regressor lags horizon difference limits",
    Memetic: "islands",
    MOEA: "population generations operators crossover_rate mutation_rate niche_radius "
    "local_steps final_steps max_evaluations first_population",
    DifferentialEvolution: "population generations mutation crossover size_penalty",
    Newrb: "goal spread",
}


@pytest.mark.parametrize("module", NAMES)
def test_the_names_in_the_manual_import(module):
    found = {name: resolve_name(f"{module}:{name}") for name in NAMES[module].split()}
    assert {name for name, value in found.items() if not callable(value)} <= {"PROBLEMS"}


def test_the_reader_in_the_manual_reads():
    from rbfront.cli.tables import read_table

    assert_allclose(read_table(FILES / "table.csv").frame()["hill"], table()["hill"])


@pytest.mark.parametrize("owner", PARAMETERS)
def test_the_parameters_in_the_manual_are_taken(owner):
    defaults = {name: getattr(owner(), name) for name in PARAMETERS[owner].split()}
    assert repr(owner(**defaults)) == repr(owner())


def test_the_attributes_in_the_manual_mean_what_it_said():
    model, rows = load(FILES / "targets.json").select(max_units=2).select(n_units=2), table()[:9]
    X, network = rows[["a", "b"]], model.network_
    raw = model.to_raw(X)
    z = np.column_stack([(raw[:, f.column] - f.center) / f.scale for f in network.features])
    squares = (((z[:, None] - network.core.centers) / network.core.radii) ** 2).sum(axis=2)
    by_hand = network.bias + z @ network.slopes + np.exp(-squares) @ network.weights
    assert_allclose(network.predict(raw, n_threads=1), by_hand, atol=1e-10)
    assert_array_equal(network.gradient(raw), model.gradient(X))
    assert (model.n_units_, model.n_features_in_) == (2, 2)
    assert [(m.n_units, m.network.n_units) for m in model.front_] == [(0, 0), (1, 1), (2, 2)]
    assert {"generation", "n_units", "train_error"} <= set(model.history_)
    forecaster, classifier = load(FILES / "forecaster.json"), load(FILES / "classifier.json")
    assert (forecaster.lags_, forecaster.differenced_) == ([0, 1], False)
    assert classifier.classes_.tolist() == ["high", "low", "middle"]
    assert_allclose(np.exp(classifier.predict_log_proba(X)).sum(axis=1), 1)


@pytest.mark.parametrize("to", ["python", "c", "onnx", "excel", "formula", "latex"])
def test_the_exports_in_the_manual_are_written(to, tmp_path):
    content = load(FILES / "regressor.json").export(to, tmp_path / "out")
    expected = content if isinstance(content, bytes) else content.encode()
    assert len(expected) > 100 and (tmp_path / "out").read_bytes() == expected


def test_the_report_and_the_problems_in_the_manual_work():
    from rbfront.datasets import load_problem, nrmse

    rows, problem = table()[:20], load_problem("dick", seed=0)
    assert "hill" in report.render_report(load(FILES / "newrb.json"), rows[["a", "b"]], rows.hill)
    model = RBFRegressor(Newrb(goal=0.0, spread=1.0), max_units=8)
    model.fit(problem.X_train, problem.y_train)
    assert nrmse(problem.y_test, model.predict(problem.X_test)) < 0.9  # The mean scores 1.
