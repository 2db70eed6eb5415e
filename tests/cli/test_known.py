import numpy as np
import pandas as pd
import pytest

import rbfront

FAST = "--effort", "0.05", "--cv", "none", "--seed", "0"
NEW = pd.DataFrame({"m/s": np.linspace(0.1, 0.9, 50)})


@pytest.fixture
def runs(tmp_path):
    x = np.linspace(0, 1, 7)
    slope = np.where(x > 0, 12 * np.cos(12 * x), np.nan)
    frame = pd.DataFrame({"m/s": x, "lift": np.sin(12 * x), "slope": slope})
    frame.to_csv(path := tmp_path / "runs.csv", index=False)
    return path


@pytest.mark.parametrize("entry", ["m/s=slope", "lift/m/s=slope"])
def test_a_column_of_derivatives_is_neither_input_nor_target(cli, runs, tmp_path, entry):
    outcome = cli("fit", runs, "--gradient", entry, "-o", tmp_path / "model.json", *FAST)
    assert outcome.status == 0, outcome.err
    predicted = rbfront.load(tmp_path / "model.json").predict(NEW)
    assert abs(predicted - np.sin(12 * NEW["m/s"])).max() < 0.01


def test_the_highest_fidelity_is_predicted_without_its_column(cli, tmp_path):
    x, level = np.append(np.linspace(0, 1, 25), np.linspace(0, 1, 6)), np.repeat([1, 2], [25, 6])
    frame = pd.DataFrame(
        {"m/s": x, "lift": level * np.sin(12 * x) + x * (level == 1), "mesh": level}
    )
    frame.to_csv(tmp_path / "runs.csv", index=False)
    model = tmp_path / "model.json"
    assert cli("fit", tmp_path / "runs.csv", "--fidelity", "mesh", "-o", model, *FAST).status == 0
    assert abs(rbfront.load(model).predict(NEW) - 2 * np.sin(12 * NEW["m/s"])).max() < 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--gradient", "slope"), "must be INPUT=COLUMN"),
        (("--gradient", "lift=slope"), "for an input from ['m/s']"),
        (("--gradient", "m/s=slope", "--gradient", "m/s=slope"), "already given"),
        (("--fidelity", "slope"), "column 'slope': a fidelity must be a whole number"),
    ],
)
def test_refusals_name_the_option(cli, runs, tmp_path, options, message):
    assert message in cli("fit", runs, *options, "-o", tmp_path / "model.json").error
