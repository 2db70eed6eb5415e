import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rbfront import RBFRegressor, load
from rbfront.files import read_table, write_csv


@pytest.fixture(scope="module")
def expected(model, samples):
    return load(model).predict(samples.iloc[:, :3])


def test_rows_come_back_in_order_with_what_python_predicts(model, samples, save, cli):
    rows = samples.assign(load=samples["load"] * np.where(np.arange(80) == 7, 1000, 1))
    table = cli("predict", model, save(rows), "--units", 1, "--interval", 0.8).table
    estimator, X = load(model).select(n_units=1), rows.iloc[:, :3]
    assert table.iloc[:, :4].equals(rows)
    assert list(table)[4:] == ["predicted_wear", "lower_wear", "upper_wear", "extrapolating"]
    assert_array_equal(table["predicted_wear"], estimator.predict(X))
    assert_array_equal(table[["lower_wear", "upper_wear"]].T, estimator.predict_interval(X, 0.8))
    assert_array_equal(table["extrapolating"], estimator.is_extrapolating(X))
    assert table["extrapolating"][7]
    table = cli(
        "predict", model, save(rows), "--units", 1, "--interval", 0.8, "--without-noise"
    ).table
    assert_array_equal(table["upper_wear"], estimator.predict_interval(X, 0.8, False)[1])


def test_each_target_and_class_gets_its_columns(data, samples, save, fit, cli, tmp_path):
    path = tmp_path / "model.json"
    fit(data, path, "--target", "wear", "--target", "load")
    table, X = cli("predict", path, data, "--interval", 0.9).table, samples.iloc[:, [0, 2]]
    assert_array_equal(table[["predicted_wear", "predicted_load"]], load(path).predict(X))
    assert_array_equal(table[["upper_wear", "upper_load"]], load(path).predict_interval(X)[1])

    fit(data, path, "--target", "metal")
    table, X = cli("predict", path, data).table, samples.drop(columns="metal")
    assert_array_equal(table["predicted_metal"], load(path).predict(X))
    assert_array_equal(table.filter(like="probability_"), load(path).predict_proba(X))
    headerless = save(X.assign(metal=samples["metal"]), header=False)
    assert (
        cli("predict", path, headerless).table["predicted_metal"].equals(table["predicted_metal"])
    )
    assert "is for regression" in cli("predict", path, data, "--interval", 0.9).error


def test_names_match_in_any_order_case_and_spacing(model, samples, save, cli, expected):
    frame = samples.iloc[:, [2, 1, 0]].set_axis(["METAL", " Load", "shaft_speed"], axis=1)
    path = save(frame.assign(note="a"), sep=";", decimal=",")
    assert_array_equal(cli("predict", model, path).table["predicted_wear"], expected)


def test_categories_match_in_any_case_under_a_row_of_dashes(model, samples, save, cli, expected):
    dashes = pd.DataFrame([["-", "-", "", "-"]], columns=samples.columns)
    path = save(pd.concat([dashes, samples.assign(metal=samples["metal"].str.upper())]))
    assert_array_equal(cli("predict", model, path).table["predicted_wear"], expected)


@pytest.mark.parametrize("width", [3, 4])
def test_a_headerless_file_matches_by_position(model, samples, save, cli, expected, width):
    path = save(samples.iloc[:, :width], header=False)
    assert_array_equal(cli("predict", model, path).table["predicted_wear"], expected)


def test_a_position_is_not_guessed(samples, save, fit, cli, tmp_path):
    frame, model = samples[["wear", "load", "Shaft speed"]], tmp_path / "model.json"
    fit(save(frame), model, "--target", "wear")
    numbered = frame.assign(wear=np.arange(80))
    for rows in frame, numbered:
        assert "not seem to end with wear" in cli("predict", model, save(rows, header=False)).error
    assert "has 1 column," in cli("predict", model, save(frame[["load"]], header=False)).error


def test_a_model_of_a_headerless_file_remembers_its_layout(samples, save, fit, cli, tmp_path):
    frame, model = samples[["wear", "load", "Shaft speed"]], tmp_path / "model.json"
    fit(save(frame, header=False), model, "--target", "column_1")
    expected = load(model).network_.predict(frame.iloc[:, 1:])
    for rows, header in (frame, False), (frame.iloc[:, 1:], False), (frame.iloc[:, 1:], True):
        table = cli("predict", model, save(rows, header=header)).table
        assert_array_equal(table["predicted_column_1"], expected)


def test_a_model_of_arrays_matches_by_position(samples, save, cli, tmp_path):
    X = samples.iloc[:, :2]
    estimator = RBFRegressor(max_units=1, cv=None, effort=0.05).fit(X.to_numpy(), samples["wear"])
    estimator.save(model := tmp_path / "model.json")
    predicted = cli("predict", model, save(X)).table["predicted_wear"]
    assert_array_equal(predicted, estimator.predict(X.to_numpy()))
    assert "--cv" in cli("predict", model, save(X), "--interval", 0.9).error


@pytest.mark.parametrize("odd", ["3,4", "\n3,4", '"3",4', "3, 4", "3,4,", "# note\n3,4"])
def test_copied_lines_and_rewritten_ones_stay_in_step(tmp_path, odd):
    (path := tmp_path / "rows.csv").write_text(f"a,b\n1,2.50\n{odd}\n5,\n7,\n-8,9")
    write_csv(stream := io.StringIO(), pd.DataFrame({"n": range(5)}), read_table(path))
    assert stream.getvalue() == "a,b,n\n1,2.50,0\n3,4,1\n5,,2\n7,,3\n-8,9,4\n"


def test_an_output_can_be_predicted_again(model, data, cli, tmp_path, expected):
    assert cli("predict", model, data, "--units", 0, "-o", tmp_path / "first.csv").out == ""
    table = cli("predict", model, tmp_path / "first.csv").table
    assert_array_equal(table["predicted_wear_2"], expected)
    assert not np.array_equal(table["predicted_wear"], expected)


def test_standard_input_with_a_gap_and_a_new_category(model, cli, monkeypatch):
    text = b"shaft speed,load,metal\n0.5,,tin\n0.5,0.5,gold\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    outcome = cli("predict", model, "-")
    assert outcome.table["extrapolating"].all() and outcome.table["predicted_wear"].notna().all()
    assert "'gold'" in outcome.err


def test_mistakes_are_named(model, data, samples, save, cli):
    assert "fitted on: ['load']" in cli("predict", model, save(samples.drop(columns="load"))).error
    assert "Its sizes" in cli("predict", model, data, "--units", 99).error
    assert "--interval must" in cli("predict", model, data, "--interval", 90).error
    assert "not an rbfront model" in cli("predict", data, model).error
    assert "No such file" in cli("show", model.with_name("absent.json")).error
    assert "is CSV" in cli("predict", model, data, "-o", model.with_suffix(".xlsx")).error


def test_no_input_is_overwritten(model, data, cli, tmp_path, monkeypatch):
    (link := tmp_path / "link.csv").symlink_to(model)
    assert "overwrite the model" in cli("predict", model, data, "-o", link).error
    assert "overwrite the data" in cli("predict", model, data, "-o", data).error
    with data.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert "overwrite the data" in cli("predict", model, "-", "-o", data).error
