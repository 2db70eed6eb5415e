import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rbfront import suggest

BOUNDS = ("--bounds", "width=1,5", "--bounds", "metal=tin,iron")
RUNS = "width,metal,mass\n1.5,tin,3.2\n2.5,iron,failed\n3.5,tin,\n"


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs.csv"


def test_a_study_from_no_file_to_a_constrained_optimum(cli, runs):
    options = *BOUNDS, "--target", "mass", "--constraint", "strength>=9", "--seed", 0, "--append"
    for n in (6, 2, 2, 2, 2):
        assert cli("suggest", runs, *options, "-n", n).status == 0
        table = pd.read_csv(runs)
        assert table["mass"].isna().sum() == n
        table["mass"] = table["width"] + (table["metal"] == "tin")
        table.assign(strength=table["width"] ** 2).to_csv(runs, index=False)
    assert_allclose(table.query("width >= 3")["mass"].min(), 3, atol=0.05)


def test_it_agrees_with_the_function_on_pending_and_failed_rows(cli, save):
    X = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["a", "b"])
    y = np.sin(4 * X["a"]) + X["b"]
    cells = ["Failed", "#DIV/0!", *y[2:10], "", "running"]
    path = save(X.assign(note="x", lift=cells))
    options = "--bounds", "A=0,1", "--bounds", "b=0,1", "--goal", "maximize", "--seed", 1
    outcome = cli("suggest", path, *options, "--target", "lift", "-n", 2)
    request = {"goal": "maximize", "pending": X[10:], "random_state": 1}
    expected = suggest(X[:10], y[:10].where(X.index[:10] > 1), [(0, 1)] * 2, 2, **request)
    assert list(outcome.table) == ["a", "b", "note", "lift"]
    assert_allclose(outcome.table[["a", "b"]], expected, atol=1e-6)
    assert "8 done, 2 failed, 2 pending" in outcome.err
    assert f"at line {y[2:10].idxmax() + 2}." in outcome.err


@pytest.mark.parametrize(
    ("text", "encoding", "dialect"),
    [
        (RUNS.rstrip("\n"), "utf-8", {}),
        ("\ufeff" + RUNS.replace("\n", "\r\n"), "utf-8", {}),
        (RUNS.replace(",", ";").replace(".", ","), "cp1252", {"sep": ";", "decimal": ","}),
        (RUNS.replace(",", "\t"), "utf-16", {"sep": "\t"}),
        ("Study 7\n\nid,metal,mass,width\n1,tin,3.2,1.5\n2,tin,,2.5\n", "utf-8", {"skiprows": 2}),
        ("mass,metal,width\n", "utf-8", {}),
        (",width,metal,mass\n0,1.5,tin,3.2\n,2.5,tin,\n", "utf-8", {}),
    ],
)
def test_appending_keeps_every_byte_and_the_dialect(cli, runs, text, encoding, dialect):
    runs.write_bytes(old := text.encode(encoding))
    before = pd.read_csv(runs, encoding=encoding, **dialect)
    options = "--encoding", encoding, "-n", 2, "--append", *("--target", "mass") * ("id" in before)
    assert cli("suggest", runs, *BOUNDS, *options).status == 0
    new = pd.read_csv(runs, encoding=encoding, **dialect)[len(before) :]
    assert runs.read_bytes().startswith(old) and len(new) == 2
    assert new["width"].between(1, 5).all() and new["mass"].isna().all()
    assert set(new["metal"]) <= {"tin", "iron"}


def test_a_workbook_is_read_but_never_written(cli, tmp_path):
    path = tmp_path / "runs.xlsx"
    table = {"width": [1.5, 2, 3], "metal": "tin", "mass": [3.2, "failed", None]}
    pd.DataFrame(table).to_excel(path, index=False)
    old = path.read_bytes()
    assert "1 done, 1 failed, 1 pending" in cli("suggest", path, *BOUNDS).err
    assert "it is a workbook" in cli("suggest", path, *BOUNDS, "--append").err
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (RUNS.replace("3.2", "3.2.1"), BOUNDS, "line 2, column 'mass'"),
        (RUNS.replace("3.2", "N/A"), BOUNDS, "or the word failed"),
        (RUNS.replace("iron", "irn"), BOUNDS, "line 3, column 'metal'"),
        (RUNS, BOUNDS[:2], "--target"),
        (RUNS, (), "Give --bounds"),
        (RUNS, ("--bounds", "width=1-5"), "LOW,HIGH"),
        (RUNS, ("--bounds", "width=1,5,4,5"), "decimal points"),
        (RUNS, ("--bounds", "width=5,1", *BOUNDS[2:]), "In --bounds, input 'width'"),
        (RUNS, (*BOUNDS, "--constraint", "mass<x"), "COLUMN<=X"),
        (RUNS, (*BOUNDS, "--goal", "best"), "--goal best"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_table(cli, runs, text, options, words):
    runs.write_text(text)
    assert words in cli("suggest", runs, *options, "--append").error
    assert runs.read_text() == text


def test_the_output_cannot_replace_the_runs(cli, runs):
    assert "add --append" in cli("suggest", runs, *BOUNDS).error
    runs.write_text(RUNS)
    assert "would overwrite the runs" in cli("suggest", runs, *BOUNDS, "-o", runs).error


def test_a_header_alone_sets_the_columns_and_is_checked(cli, runs, tmp_path):
    runs.write_text("Study 7;;\n\nmass;metal;width\n;;\n")
    pd.DataFrame(columns=["mass", "metal", "width"]).to_excel(tmp_path / "runs.xlsx", index=False)
    for path in (runs, tmp_path / "runs.xlsx"):
        assert list(cli("suggest", path, *BOUNDS).table) == ["mass", "metal", "width"]
        assert "no column 'cost'" in cli("suggest", path, *BOUNDS, "--target", "cost").error


def test_a_new_table_is_not_given_the_name_of_another_format(cli, tmp_path):
    assert "not .xlsx" in cli("suggest", tmp_path / "runs.xlsx", *BOUNDS, "--append").error
    assert not list(tmp_path.iterdir())


def test_codes_have_failed_and_rows_numbered_ahead_are_no_runs(cli, runs):
    runs.write_text("id,width,metal,mass\n1,,,\n2,1,tin,-999\n3,2,tin,3\n4,3,tin,4\n5,,,\n")
    said = cli("suggest", runs, *BOUNDS, "--target", "mass").err
    assert "3 runs: 2 done, 1 failed, 0 pending" in said and "mass 3, at line 4" in said
