import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from export.cases import Case, case_named
from export.test_formula import evaluate

from rbfront import RBFRegressor
from rbfront.export import FORMATS, export
from rbfront.export.rows import drawn_rows

SINGLE = {"precision": "single"}


@pytest.mark.parametrize("to", FORMATS)
def test_the_file_holds_what_is_returned(to, tmp_path):
    estimator = RBFRegressor.from_model(case_named("noisy fit").model)
    content = estimator.export(to, tmp_path / "out")
    assert isinstance(content, bytes if to in ("onnx", "excel", "fmu") else str)
    written = (tmp_path / "out").read_bytes()
    assert content == (written if isinstance(content, bytes) else written.decode())


def test_the_selected_size_is_exported():
    estimator = RBFRegressor.from_model(case_named("clean fit").model)
    for size in estimator.front_.sizes:
        case = Case(estimator.select(n_units=size).model_, case_named("clean fit").raw)
        assert case.model.network.n_units == size
        assert case.error(evaluate(estimator.select(n_units=size).export("formula"), case)) < 1e-8


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("rust", {}, "Unknown export format 'rust'"),
        ("fortran", {"prefix": "a" * 60}, "at most 48"),
        ("matlab", {"name": "2pumps"}, "cannot start a MATLAB name"),
        ("fmu", {"fmi_version": 1}, "must be 2 or 3"),
        ("c", {"header_file": True}, "must be a file's name"),
        ("single", {}, "Unknown export format 'single'"),
        ("onnx", {"prefix": "a"}, "no option 'prefix'. It takes precision, tolerance, X"),
        ("c", {"precison": "single"}, "no option 'precison'. It takes prefix, precision"),
        ("c", {"prefix": "my model"}, "prefix='my model'"),
        ("c", {"prefix": "ok\n"}, "cannot start a C name"),
        ("c", {"precision": "half"}, "not 'half'"),
        ("c", {"tolerance": 0.1}, "Add precision='single'"),
        ("c", SINGLE | {"tolerance": np.nan}, "positive number"),
        ("c", SINGLE | {"tolerance": 1e-12}, "past tolerance"),
        ("c", SINGLE | {"X": np.zeros((2, 4))}, "expecting 3 features"),
        ("c", SINGLE | {"X": np.zeros((0, 3))}, "0 sample"),
        ("c", SINGLE | {"X": [["a", "b", "c"]]}, "must hold numbers"),
        ("excel", {"X": [[0, np.inf, 0]]}, "'x1' is infinite"),
        ("excel", {"X": pd.DataFrame({"x0": [1], "x1": [2]})}, r"lacks columns.*'x2'"),
        ("latex", {"digits": 0}, "from 1 to 17"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_file(to, options, message, tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(ValueError, match=message):
        export(case_named("spheres").model, to, path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("to", "package"), [("onnx", "onnx"), ("excel", "xlsxwriter")])
def test_a_missing_extra_is_named(to, package, monkeypatch):
    monkeypatch.delitem(sys.modules, f"rbfront.export.{to}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=rf"pip install 'rbfront\[{to}\]'"):
        export(case_named("spheres").model, to)


def test_source_formats_import_no_scikit_learn_and_no_extra():
    modules = ", ".join(f"rbfront.export.{to}" for to in ("python", "c", "formula"))
    script = f"import sys, {modules}; print({{'sklearn', 'onnx', 'xlsxwriter'}} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_drawn_rows_are_like_the_training_rows():
    model, raw = case_named("noisy fit")
    drawn = drawn_rows(model)
    assert np.isnan(drawn).any(axis=0).tolist() == [False, True, False]
    assert set(drawn[:, 2]) == {0, 1, 2}
    assert np.nanmean(drawn[:, :2], axis=0) == pytest.approx([15, 0], abs=0.5)
    assert (np.nanmin(drawn, axis=0) <= np.nanmin(raw, axis=0)).all()
    assert (np.nanmax(drawn, axis=0) >= np.nanmax(raw, axis=0)).all()
