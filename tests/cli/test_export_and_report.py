import pytest

from rbfront import load


def test_export_writes_what_python_writes(model, data, samples, cli, tmp_path):
    estimator, path = load(model).select(n_units=1), tmp_path / "wear.c"
    assert cli("export", model, "--to", "python", "--units", 1).out == estimator.export("python")

    options = "--prefix", "wear", "--precision", "single", "--tolerance", 0.01, "--data", data
    assert cli("export", model, "--to", "C", "--units", 1, "-o", path, *options).status == 0
    X = estimator.to_raw(samples.iloc[:, :3])
    expected = estimator.export("c", prefix="wear", precision="single", tolerance=0.01, X=X)
    assert path.read_text() == expected
    path = tmp_path / "wear.onnx"
    assert cli("export", model, "--to", "onnx", "--units", 1, "-o", path, *options[2:]).status == 0
    assert path.read_bytes() == estimator.export("onnx", precision="single", tolerance=0.01, X=X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "rust"], "python, c"),
        (["--to", "onnx"], "-o"),
        (["--to", "python", "--prefix", "a"], "no option --prefix. It takes none."),
        (
            ["--to", "c", "--digits", "3"],
            "It takes --prefix, --precision, --tolerance, --header-file,",
        ),
        (["--to", "formula", "--prefix", "a"], "It takes --digits."),
        (["--to", "c", "--precision", "half"], "--precision must be"),
        (["--to", "c", "--precision", "single", "--tolerance", "1e-30"], "tolerance"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(model, cli, options, message):
    assert message in cli("export", model, *options).error


def test_export_writes_a_header_and_replaces_only_an_fmu_with_an_fmu(model, cli, tmp_path):
    source, header, fmu = (tmp_path / f"wear.{suffix}" for suffix in ("c", "h", "fmu"))
    assert cli("export", model, "--to", "c", "-o", source, "--header-file", header).status == 0
    assert source.read_text().startswith(header.read_text())
    assert "overwrite the model" in cli("export", model, "--to", "c", "--header-file", model).error
    for version in (2, 3):
        assert cli("export", model, "--to", "fmu", "-o", fmu, "--fmi-version", version).status == 0
    assert "another kind" in cli("export", model, "--to", "excel", "-o", fmu).error


def test_report_finds_its_columns_by_name(model, samples, save, cli, tmp_path):
    page = tmp_path / "report.html"
    assert (
        cli(
            "report", model, save(samples.iloc[:, ::-1].rename(columns=str.upper)), "-o", page
        ).status
        == 0
    )
    rmse = ((load(model).predict(samples.iloc[:, :3]) - samples["wear"]) ** 2).mean() ** 0.5
    assert f"{rmse:.3g}" in page.read_text()
    assert "no column 'wear'" in cli("report", model, save(samples.iloc[:, :3]), "-o", page).error


def test_neither_overwrites_an_input(model, data, cli):
    assert "overwrite the model" in cli("export", model, "--to", "c", "-o", model).error
    assert "overwrite the model" in cli("report", model, data, "-o", model).error
    assert "overwrite the data" in cli("report", model, data, "-o", data).error
