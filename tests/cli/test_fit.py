import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbfront import RBFClassifier, RBFRegressor, load
from rbfront.cli.options import SearchOptions
from rbfront.datasets import load_problem
from rbfront.search import MOEA, SEARCHES, DifferentialEvolution, Memetic, Newrb

TINY = {"effort": 0.05, "max_units": 2, "cv": 2, "random_state": 0}


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model.json"


def test_options_give_the_model_that_python_gives(samples, save, fit, output):
    weights, batches = 1.0 + np.arange(80) % 3, np.arange(80) // 8
    path = save(samples.assign(w=weights, batch=batches, note="x"))
    roles = "--weight", "W", "--group", "batch", "--ignore", "note"
    assert fit(path, output, *roles, "--shape", "sphere", "--regularization", "0.5").status == 0

    X, y = samples.iloc[:, :3], samples["wear"]
    expected = RBFRegressor(shape="sphere", regularization=0.5, **TINY).fit(X, y, weights, batches)
    assert load(output).front_.to_frame().equals(expected.front_.to_frame())
    assert_array_equal(load(output).predict(X), expected.predict(X))


def test_class_weights_name_labels_as_written(samples, save, fit, output):
    frame = samples[["load", "wear", "metal"]]
    assert fit(save(frame), output, "--class-weight", "tin=4").status == 0
    expected = RBFClassifier(class_weight={"iron": 1, "tin": 4}, **TINY)
    X = frame.iloc[:, :2]
    assert_array_equal(
        load(output).predict_proba(X), expected.fit(X, frame["metal"]).predict_proba(X)
    )


@pytest.mark.parametrize("targets", [["wear"], ["metal"], ["wear", "load"]])
def test_fit_and_show_print_the_task_and_the_front_in_80_columns(data, fit, cli, output, targets):
    fitted = fit(data, output, *(word for name in targets for word in ("--target", name)))
    estimator = load(output)
    for text in fitted.out, cli("show", output).out:
        lines = text.splitlines()
        assert max(map(len, lines)) <= 80
        assert lines[0].endswith("classification" if targets == ["metal"] else "regression")
        assert lines[1].endswith(", ".join(targets)) and "Inputs:  Shaft speed" in text
        rows = [line.split() for line in lines if line[:5].strip().isdigit()]
        assert [int(row[0]) for row in rows] == estimator.front_.sizes
        assert [int(row[0]) for row in rows if row[-1] == "chosen"] == [estimator.n_units_]
        errors = estimator.front_.to_frame()["validation_error"]
        assert [float(row[3]) for row in rows] == pytest.approx(list(errors), rel=1e-3)


def test_show_writes_every_digit_as_csv(model, cli):
    assert cli("show", model, "--csv").table.equals(load(model).front_.to_frame())


@pytest.mark.parametrize("labels", [("01", "02"), ("1.50", "2.0"), ("FALSE", "TRUE"), ("2", "10")])
def test_labels_come_back_as_written(samples, save, fit, cli, output, labels):
    path = save(samples[["load"]].assign(kind=np.where(samples["load"] > 0.5, *labels)))
    assert fit(path, output, "--task", "classification").status == 0
    header, *rows = (line.split(",") for line in cli("predict", output, path).out.splitlines())
    assert header[3:5] == [f"probability_{label}" for label in labels]
    assert np.mean([row[1] == row[2] for row in rows]) > 0.9


@pytest.mark.parametrize(
    ("options", "search"),
    [
        ("newrb --spread 2 --goal 0.01 --effort 1", Newrb(goal=0.01, spread=2)),
        ("de --population 6 --mutation 0.5", DifferentialEvolution(population=6, mutation=0.5)),
        (
            "MOEA --generations 20 --final-steps 2 --operators split=2,svdp",
            MOEA(generations=20, final_steps=2, operators={"split": 2, "svdp": 1}),
        ),
        ("memetic --islands 2", Memetic(islands=2)),
    ],
)
def test_each_search_gets_its_own_settings(data, fit, output, options, search):
    assert fit(data, output, "--search", *options.split()).status == 0
    assert load(output).search == search


def test_every_search_option_belongs_to_a_search():
    settings = {name for search in SEARCHES.values() for name in search().settings()}
    assert set(vars(SearchOptions())) <= settings


def test_codes_named_as_text_are_categories(samples, save, fit, cli, output):
    path = save(samples.assign(metal=np.where(samples["metal"] == "tin", "07", "12")))
    fit(path, output, "--text", "metal")
    assert load(output).model_.columns[2].categories == ("07", "12")
    assert not cli("predict", output, path).table["extrapolating"].all()


def test_a_few_whole_numbers_need_a_task(samples, save, fit, output):
    path = save(samples.assign(wear=np.arange(80) % 3))
    assert "--task" in fit(path, output).error
    assert fit(path, output, "--task", "regression").status == 0
    assert isinstance(load(output), RBFRegressor)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "waer"], "Close names: 'wear'"),
        (["--target", "wear", "--ignore", "WEAR"], "--target and --ignore both name"),
        (["--task", "classification"], "too many to be classes"),
        (["--task", "ranking"], "--task must be"),
        (["--target", "metal", "--task", "regression"], "line 2"),
        (["--search", "annealing"], "--search must be one of memetic"),
        (["--spread", "2"], "--spread is a setting of --search newrb, and not of memetic"),
        (["--shape", "cube"], "--shape must be"),
        (["--min-units", "5"], "--max-units must be"),
        (["--cv", "1"], "--cv must be"),
        (["--regularization", "lots"], "--regularization needs a number"),
        (["--effort", "nan"], "--effort must be"),
        (["--seed", "-1"], "--seed must be"),
        (["--jobs", "0"], "--jobs must be"),
        (["--class-weight", "balanced"], "is for classification"),
        (["--target", "metal", "--class-weight", "gold=2"], "['iron', 'tin']"),
        (["--encoding", "klingon"], "--encoding klingon"),
    ],
)
def test_a_slip_is_refused_by_name_before_the_fit(data, fit, output, options, message):
    outcome = fit(data, output, *options)
    assert message in outcome.error
    assert not outcome.out and not output.exists()


@pytest.mark.parametrize(
    ("cells", "column"),
    [("1,1,a,", "y"), ("1,1,a,inf", "y"), ("inf,1,a,1", "x"), ("1,-1,a,1", "w"), ("1,1,,1", "g")],
)
def test_errors_cite_the_line_of_the_file(tmp_path, fit, output, cells, column):
    rows = [f"{k}.5,1,{'ab'[k % 2]},{k}.25" for k in range(9)]
    path = tmp_path / "titled.csv"
    path.write_text("\n".join(["Bench 4", "", "x,w,g,y", *rows[:4], "", cells, *rows[4:]]))
    assert f"line 9, column '{column}'" in fit(path, output, "--weight", "w", "--group", "g").error


def test_library_warnings_are_plain_lines(samples, save, fit, output):
    path = save(samples.assign(serial=[f"part {chr(65 + k % 26)}{k}" for k in range(80)]))
    outcome = fit(path, output, "--target", "wear")
    (warning,) = [line for line in outcome.err.splitlines() if "serial" in line]
    assert warning.startswith("Warning: ") and ".py" not in outcome.err


def test_names_are_neither_markup_nor_escapes(samples, save, fit, cli, output):
    path = save(samples.rename(columns={"load": "[/b]\x1b[2J", "wear": "[red]w\x07"}))
    texts = fit(path, output).out, cli("show", output).out, fit(path, output, "--ignore", "q").err
    for text in texts:
        assert r"[/b]\x1b[2J" in text and r"[red]w\x07" in text and "\x1b" not in text


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("option", ["-o", "--checkpoint"])
def test_the_data_is_never_overwritten(data, fit, output, link, option):
    own = alias = shutil.copy(data, output.with_name("own.csv"))
    if link:
        link(own, alias := output.with_name("alias.json"))
    assert "would overwrite the data" in fit(own, output, option, alias).error
    assert own.read_bytes() == data.read_bytes()


def test_unusable_outputs_are_refused_before_the_data_is_read(tmp_path, fit, output):
    absent = tmp_path / "absent.csv"
    assert "there is no folder" in fit(absent, tmp_path / "new" / "model.json").error
    assert "is a folder" in fit(absent, tmp_path).error
    assert "overwrite the checkpoint" in fit(absent, output, "--checkpoint", output).error
    assert "absent.csv: No such file" in fit(absent, output).error
    assert not list(tmp_path.iterdir())


def test_a_last_column_of_one_word_is_named(samples, save, fit, output):
    message = fit(save(samples.assign(remark="checked")), output).error
    assert "'remark' holds only 'checked'" in message
    assert "--target" in message


def test_demo_prints_test_errors(cli, output):
    outcome = cli("demo", "noisy_f5", "-o", output)
    (row,) = [line.split() for line in outcome.out.splitlines() if line.endswith("<- chosen")]
    problem = load_problem("noisy_f5")
    error = np.sqrt(np.mean((load(output).predict(problem.X_test) - problem.y_test) ** 2))
    assert float(row[-3]) == pytest.approx(error, rel=1e-3)


def test_scales_periods_and_noise_are_options(fit, data, tmp_path):
    path, options = tmp_path / "model.json", ("--scale", "LOAD=Linear", "--noise", "auto")
    assert fit(data, path, *options, "--period", "shaft_speed=2").status == 0
    assert (load(path).scales, load(path).periods) == ({"load": "linear"}, {"Shaft speed": 2})
    assert "COLUMN=log or" in fit(data, path, "--scale", "load").error
    assert "above 0" in fit(data, path, "--period", "load=0").error
    assert "--noise 0 needs" in fit(data, path, "--noise", "0", "--shape", "axis").error


def test_fit_lists_what_it_set_aside_unless_told_to_keep_it(fit, samples, save, tmp_path):
    table = save(samples.assign(wear=samples.wear.mask(samples.index == 4, -999)))
    said = " ".join(fit(table, tmp_path / "a.json").out.split())
    assert "1 value of 'wear' written as the code -999" in said
    assert "with them" in said
    assert "In rows: 6." in said
    said = " ".join(fit(table, tmp_path / "b.json", "--outliers", "keep").out.split())
    assert "Set aside" not in said
    assert "No size beats guessing the mean" in said
