import ast
import io
import sys
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from export.cases import NAMES, case_named, mixed, numeric
from export.oracles import assert_gradient, probed
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rbfront.export import export


def module_of(model):
    namespace = {}
    exec(export(model, "python"), namespace)
    return SimpleNamespace(**namespace)


@pytest.mark.parametrize("name", NAMES)
def test_module_agrees_with_predict(name):
    case = case_named(name)
    module, before = module_of(case.model), case.raw.copy()
    table = {c.name: cells for c, cells in zip(case.model.columns, case.cells().T, strict=True)}

    assert module.predict(case.raw).shape == case.model.network.predict(case.raw).shape
    assert case.error(module.predict(case.raw)) < 1e-8
    assert case.error(module.predict(table)) < 1e-8
    assert_gradient(module.gradient(case.raw), case)
    assert_array_equal(case.raw, before)
    if case.model.classes is not None:
        assert_array_equal(module.predict_label(case.raw), case.model.predict(case.raw))


def test_check_flags_what_is_missing_or_out_of_range():
    case, flags = probed()
    module = module_of(case.model)
    assert_array_equal(module.check(case.raw), flags)
    assert (module.INPUT_MIN[0], module.INPUT_MAX[0]) == (2, 4.5)
    row = {"volts": None, "angle": 1, "grade": "b", "unread": 3}
    assert module.check(row).tolist() == [[module.MISSING, 0, 0, 0, module.OUT_OF_RANGE]]


def test_a_code_counts_as_missing():
    case = case_named("coded")
    assert module_of(case.model).check(case.raw)[2:4, 0].tolist() == [1, 1]


def test_a_file_without_training_ranges_gets_some_that_hold_its_rows():
    model, raw = case_named("spheres")
    for lacking in ({"extents": ()}, {"extents": (), "ranges": ()}):
        module = module_of(replace(model, support=replace(model.support, **lacking)))
        assert not module.check(raw).any()
        assert module.check(raw + 100).all()


def test_gradient_of_a_periodic_input_matches_differences():
    module, x = module_of(probed()[0].model), np.array([3.0, 1.0, 1, 0, 0])
    step = 1e-6 * np.eye(5)[:2]
    differences = (module.predict(x + step) - module.predict(x - step)) / 2e-6
    assert module.gradient(x)[0, :2] == pytest.approx(differences, abs=1e-8)


def test_module_needs_no_package_but_numpy():
    tree = ast.parse(export(case_named("hostile labels").model, "python"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules - sys.stdlib_module_names == {"numpy"}


@pytest.mark.parametrize("library", ["pandas", "nullable", "zoned", "polars", "csv"])
def test_frames_are_matched_by_name(library):
    case = case_named("mixed")
    names = [column.name for column in case.model.columns]
    table = dict(reversed(list(zip(names[:4], case.cells().T.tolist(), strict=False))))
    frame = pl.DataFrame(table) if library == "polars" else pd.DataFrame(table)
    if library == "nullable":
        frame = frame.convert_dtypes()
    if library == "zoned":
        frame["when"] = frame["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    if library == "csv":
        text = io.StringIO(frame.to_csv())
        frame = pd.read_csv(text, keep_default_na=False, na_values="")
    assert_array_equal(module_of(case.model).encode(frame), case.raw)


def test_frames_are_matched_by_position_after_a_fit_without_names():
    case = case_named("spheres")
    module = module_of(replace(case.model, named=False))
    assert case.error(module.predict(pd.DataFrame(case.raw, columns=list("cba")))) < 1e-8


def test_one_row_by_name_with_an_unknown_category():
    module = module_of(case_named("mixed").model)
    row = {"load": 1, "income": None, "colour": "teal", "when": "1970-01-02"}
    assert_array_equal(module.encode(row), [[1, np.nan, np.nan, 86400, np.nan]])


def test_times_in_seconds_or_with_a_zone():
    module = module_of(case_named("mixed").model)
    table = {"load": 1, "income": 1, "colour": "red", "when": [60, None, "1970-01-01T02:00+01:00"]}
    assert_array_equal(module.encode(table)[:, 3], [60, np.nan, 3600])


def test_categories_that_were_read_as_numbers_keep_their_codes():
    module = module_of(mixed(categories=("01", "2.50", "3", "other")).model)
    row = {"load": 1, "income": 1, "colour": [1.0, 2.5, 3.0, 4.0], "when": 0}
    assert_array_equal(module.encode(row)[:, 2], [0, 1, 2, np.nan])


def test_wrong_inputs_are_named():
    module = module_of(case_named("mixed").model)
    with pytest.raises(ValueError, match="rows of 5 numbers"):
        module.predict(np.zeros((3, 4)))
    with pytest.raises(ValueError, match=r"lacks the columns \['when'\]"):
        module.predict({"load": 1, "income": 2, "colour": "red"})
    with pytest.raises(ValueError, match="'colour' holds numbers"):
        module_of(mixed(categories=("red", "blue")).model).predict(
            {"load": 1, "income": 2, "colour": 0, "when": 0}
        )


def test_one_row_and_no_rows():
    case = case_named("three targets")
    module = module_of(case.model)
    assert module.predict(case.raw[0].tolist()) == pytest.approx(case.expected[:1])
    assert module.predict(case.raw[:0]).shape == (0, 3)


@pytest.mark.parametrize("name", ["spheres", "cancelling"])
def test_working_memory_does_not_grow_with_the_rows(name):
    case = case_named(name)
    module, raw = module_of(case.model), np.tile(case.raw, (5000, 1))
    tracemalloc.start()
    outputs = module.predict(raw)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - outputs.nbytes < raw.nbytes / 3
    assert case.error(outputs[-len(case.raw) :]) < 1e-8


@given(
    n_units=st.integers(0, 5),
    d=st.integers(1, 4),
    n_outputs=st.integers(1, 3),
    trend=st.sampled_from(["none", "constant", "linear"]),
    spheres=st.booleans(),
    center=st.floats(-1e9, 1e9),
    seed=st.integers(0, 99),
)
def test_any_shape_of_network(n_units, d, n_outputs, trend, spheres, center, seed):
    case = numeric(n_units, d, n_outputs, trend=trend, spheres=spheres, center=center, seed=seed)
    module = module_of(case.model)
    assert case.error(module.predict(case.raw)) < 1e-8
    assert_gradient(module.gradient(case.raw), case)


@given(st.lists(st.text(), min_size=5, max_size=5, unique=True))
def test_any_text_survives(names):
    module = module_of(mixed(names, tuple(names)).model)
    assert [name for name, _ in module.COLUMNS] == module.CATEGORIES[names[2]] == names
