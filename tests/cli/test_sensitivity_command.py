import pandas as pd
import pytest
from matplotlib.image import imread
from scipy import stats

from rbfront import load


def test_the_table_leads_with_the_input_that_matters_most(cli, model):
    row = load(model).sensitivity().loc["load"]
    first = cli("sensitivity", model).out.splitlines()[1]
    assert first.split()[:4] == [
        "load",
        f"{row.first_order:.3f}",
        "+-",
        f"{row.first_order_std:.3f}",
    ]


def test_csv_has_the_indices_of_the_given_inputs(cli, model):
    entries = ["Shaft speed=0.2, 0.6", "load=norm(0.5,0.1)", "metal=tin"]
    inputs = {"Shaft speed": (0.2, 0.6), "load": stats.norm(0.5, 0.1), "metal": "tin"}
    table = cli("sensitivity", model, "-o", "-", *(f"--inputs={entry}" for entry in entries)).table
    assert table.pop("distribution")[2] == "held at tin"
    pd.testing.assert_frame_equal(table, load(model).sensitivity(inputs).reset_index())


def test_a_plot_replaces_only_a_picture(cli, model, tmp_path):
    (path := tmp_path / "plot.png").write_text("notes")
    assert "another kind" in cli("sensitivity", model, "--plot", path).error
    path.write_bytes(b"\x89PNG")
    assert cli("sensitivity", model, "--plot", path).status == 0
    assert imread(path).std() > 0.05


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--inputs", "load"], "NAME=LOW,HIGH"),
        (["--inputs", "mass=0,1"], "no input 'mass'"),
        (["--inputs", "load=1,0"], "In --inputs, 'load' needs a range"),
        (["--inputs", "load=a,b"], "must hold numbers"),
        (["--inputs", "load=describe(1)"], "no distribution"),
        (["--inputs", "load=beta(1)"], "a, b, loc, scale"),
        (["--target", "tear"], "no target 'tear'"),
        (["--plot", "plot.pdf"], "ends in .png"),
    ],
)
def test_a_slip_is_named(cli, model, options, reason):
    assert reason in cli("sensitivity", model, *options).error
