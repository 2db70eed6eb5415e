import datetime as dt
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators.quick import hill_samples, regressor, rmse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rbfront.data.columns import Column
from rbfront.data.inputs import MOST_CATEGORIES, learn_columns, raw_numbers
from rbfront.data.tables import as_table

pytestmark = pytest.mark.filterwarnings("error")
NAN = np.nan


def read(X):
    table = as_table(X)
    columns = learn_columns(table)
    return columns, raw_numbers(table, columns, isinstance(table, pd.DataFrame), "It")


MOMENTS = [dt.datetime(1970, 1, 2), None, dt.datetime(2001, 9, 9, 1, 46, 40, 250_000)]
ZONED = pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
# Python values; the column and raw numbers that they mean; and other spellings of them in pandas.
KINDS = {
    "float": ([1.5, None, -2.0], "number", [1.5, NAN, -2], ["Float64", "float32", "str", "Sparse"]),
    "int": ([1, None, 3], "number", [1, NAN, 3], ["Int64", "UInt8"]),
    "bool": ([True, None, False], "number", [1, NAN, 0], ["boolean", "string"]),
    "decimal": ([Decimal("0.10"), None, Decimal("7.25")], "number", [0.1, NAN, 7.25], []),
    "duration": (
        [dt.timedelta(minutes=2), None, dt.timedelta(seconds=-0.5)],
        "number",
        [120, NAN, -0.5],
        ["m8[ms]", "m8[ns]"],
    ),
    "clock": ([dt.time(1), None, dt.time(0, 1, 30)], "number", [3600, NAN, 90], []),
    "date": (
        [dt.date(1970, 1, 3), None, dt.date(1969, 12, 31)],
        "time",
        [172_800, NAN, -86_400],
        ["M8[s]", "string", "period[D]"],
    ),
    "datetime": (MOMENTS, "time", [86_400, NAN, 1e9 + 0.25], ["M8[ms]", "M8[ns]", "string"]),
    "text": (["b", None, "a"], "category", [1, NAN, 0], ["string", "category"]),
}


@pytest.mark.parametrize("name", KINDS)
def test_every_library_and_dtype_gives_the_same_raw_numbers(name):
    values, kind, expected, dtypes = KINDS[name]
    arrow, objects = pa.table({"v": values}), pd.DataFrame({"v": values}, dtype=object)
    tables = [
        objects,
        pd.DataFrame({"v": values}),
        pl.DataFrame({"v": values}),
        arrow,
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        [[value] for value in values],
        *(objects.astype(dtype) for dtype in dtypes),
    ]
    for table in tables:
        (column,), raw = read(table)
        assert column.kind == kind, table
        assert_array_equal(raw[:, 0], expected, str(table))


def test_time_zones_name_the_same_instant():
    frame = pd.DataFrame({"v": ZONED})
    for table in (frame, frame.astype("string"), pl.from_pandas(frame), pa.table(frame)):
        assert_array_equal(read(table)[1][:, 0], [86_400, NAN, 1e9 + 0.25])


def test_a_categorical_dtype_makes_categories_even_of_numbers():
    text, arrow = ["20", None, "3"], pa.table({"v": pa.array([20, None, 3]).dictionary_encode()})
    for table in (
        pd.DataFrame({"v": pd.Categorical([20, None, 3], categories=[99, 20, 3])}),
        pd.DataFrame({"v": [20.0, NAN, 3.0]}, dtype="category"),
        pl.DataFrame({"v": text}, schema={"v": pl.Categorical}),
        pl.DataFrame({"v": text}, schema={"v": pl.Enum(["3", "20", "99"])}),
        arrow,
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
    ):
        columns, raw = read(table)
        assert columns == (Column("v", "category", ("20", "3")),)
        assert_array_equal(raw[:, 0], [0, NAN, 1])


def test_lists_and_arrays_may_hold_text():
    rows = [[1.5, "b"], [NAN, "a"], [2, NAN]]
    for table in (rows, np.array(rows, dtype=object), np.array(rows)):
        columns, raw = read(table)
        assert columns == (Column("x0"), Column("x1", "category", ("a", "b")))
        assert_array_equal(raw, [[1.5, 1], [NAN, 0], [2, NAN]])


def test_a_polars_frame_of_floats_keeps_its_names_and_gaps():
    columns, raw = read(pl.DataFrame({"p": [1.5, None], "q": [NAN, 2.0]}))
    assert columns == (Column("p"), Column("q"))
    assert_array_equal(raw, [[1.5, NAN], [NAN, 2]])


def test_masked_and_record_arrays():
    assert_array_equal(read(np.ma.masked_equal([[1, -9], [3, 4]], -9))[1], [[1, NAN], [3, 4]])
    columns, raw = read(np.array([(1.5, "a"), (2, "b")], dtype=[("p", "f8"), ("q", "U1")]))
    assert [column.name for column in columns] == ["p", "q"]
    assert_array_equal(raw, [[1.5, 0], [2, 1]])


def test_blank_text_is_missing():
    raw = read(pd.DataFrame({"a": [" 1", " ", "2e1"], "b": ["x", "", "y"]}))[1]
    assert_array_equal(raw, [[1, 0], [NAN, NAN], [20, 1]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "oops", "4"], "'v' must hold numbers, but row 2 holds 'oops'"),
        ([1.5, 2, "?", 4], "row 2 holds '\\?'"),
        (["?"] * 9 + [1, 2], "row 0 holds '\\?'"),
        ([0] * 9 + ["n/a", "none"], "row 9 holds 'n/a'"),
        (["1,5", "2,25", "3,5"], "row 0 holds '1,5'"),
        (["$1,200", "$900"], "row 0 holds"),
        (["2024-01-02", "soon", "2024-01-05"], "must hold times, but row 1 holds 'soon'"),
        (["01/02/2024", "03/02/2024"], "row 0 holds '01/02/2024'. Write dates as"),
        (["01.02.2024", "03.02.2024"], "must hold times"),
        ([1.0, -np.inf], "'v' is infinite in row 1"),
        (["1", "inf", "2"], "'v' is infinite in row 1"),
        (np.nan_to_num([0, 1, np.inf]), "'v' is infinite in row 2"),
        ([1j, 2], "Complex data"),
    ],
)
def test_a_stray_cell_is_refused_and_never_makes_categories(cells, message):
    with pytest.raises(ValueError, match=message):
        read(pd.DataFrame({"v": cells}))


def test_rows_are_named_by_their_index():
    with pytest.raises(ValueError, match="row 'q' holds 'x'"):
        read(pd.DataFrame({"v": [1, "x", 2]}, index=["p", "q", "r"]))
    rows = np.zeros((40_000, 2))
    rows[33_333, 1] = np.inf
    with pytest.raises(ValueError, match="'x1' is infinite in row 33333"):
        read(rows)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "several columns named 'a'"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), ValueError, "several columns named '1'"),
        (pd.DataFrame({"a": []}), ValueError, "X is empty"),
        (pd.DataFrame(index=[0, 1]), ValueError, "X is empty"),
        (pl.DataFrame(), ValueError, "X is empty"),
        (pd.Series([1.0, 2.0]), ValueError, "to_frame"),
        (np.arange(3.0), ValueError, "Reshape your data"),
        (np.ones((2, 2)) * 1j, ValueError, "Complex data"),
        (sparse.eye(3).tocsr(), TypeError, "toarray"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pl.DataFrame({"a": [[1], [2]]}), TypeError, "'a' holds lists"),
    ],
)
def test_what_is_not_a_table_of_cells_is_refused(X, error, message):
    with pytest.raises(error, match=message):
        read(X)


def test_only_the_commonest_of_very_many_categories_are_told_apart():
    common = [f"c{k:02}" for k in range(MOST_CATEGORIES)]
    cells = pd.DataFrame({"v": ["a", "b"] * 2 + common * 3})
    with pytest.warns(UserWarning, match="has 66 categories"):
        (column,), raw = read(cells)
    assert column.categories == tuple(common)
    assert_array_equal(np.isnan(raw[:, 0]), np.arange(len(raw)) < 4)


def shop(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.uniform(-1, 1, n),
            "colour": rng.choice(["red", "green", "blue"], n),
            "new": rng.random(n) < 0.5,
            "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n), "D"),
        }
    )
    by_colour = frame["colour"].map({"red": 0, "green": 3, "blue": -1}).astype(float)
    price = frame["size"] + by_colour + 2 * frame["new"] + frame["sold"].dt.day_of_year / 100
    return frame, price + 0.02 * rng.normal(size=n)


FRAME, PRICE = shop(100, 0)


@pytest.fixture(scope="module")
def model():
    return regressor(max_units=1).fit(FRAME, PRICE)


def test_a_mixed_frame_is_fitted(model):
    frame, price = shop(200, 1)
    assert rmse(model.predict(frame), price) < 0.1
    assert_array_equal(model.feature_names_in_, ["size", "colour", "new", "sold"])


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.table,
        pa.RecordBatch.from_pandas,
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_dict("list"),
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.astype(object),
        lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str),
    ],
)
def test_other_frames_give_the_same_model(model, convert):
    refitted = regressor(max_units=1).fit(convert(FRAME), pl.from_pandas(PRICE))
    assert_array_equal(refitted.predict(FRAME), model.predict(FRAME))
    assert_array_equal(model.predict(convert(FRAME)), model.predict(FRAME))


@pytest.mark.parametrize("colour", ["pink", None, NAN])
def test_a_new_category_or_gap_gives_the_average_and_is_flagged(model, colour):
    row = FRAME.iloc[:1]
    shares = FRAME["colour"].value_counts(normalize=True)
    average = sum(share * model.predict(row.assign(colour=c)) for c, share in shares.items())
    assert_allclose(model.predict(row.assign(colour=colour)), average, atol=0.1)
    assert model.is_extrapolating(row.assign(colour=colour)).all()


def test_a_rare_category_leaves_the_others_alone():
    frame = FRAME.assign(colour=["gold", *FRAME["colour"][1:]])
    new, price = shop(200, 1)
    assert rmse(regressor(max_units=1, cv=2).fit(frame, PRICE).predict(new), price) < 0.15


def test_categories_that_a_reader_took_for_numbers_are_recognised():
    column = Column("v", "category", ("01", "2.50", "x"))
    assert_array_equal(column.raw(pd.Series([2.5, 1, 7])), [1, 0, NAN])


def test_columns_are_matched_by_name(model):
    shuffled = FRAME.assign(note="x", price=PRICE).iloc[:, ::-1]
    assert_array_equal(model.predict(shuffled), model.predict(FRAME))
    with pytest.raises(ValueError, match=r"lacks.*\['size'\].*\['Size'\]"):
        model.predict(FRAME.rename(columns={"size": "Size"}))
    with pytest.raises(ValueError, match="several columns named 'new'"):
        model.predict(FRAME.iloc[:, [0, 1, 2, 3, 2]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"size": "big"}, "'size' must hold numbers, but row 0 holds 'big'"),
        ({"size": FRAME["sold"]}, "'size' must hold numbers"),
        ({"sold": 2024}, "'sold' must hold times"),
        ({"colour": 1}, "'colour' holds numbers, but was fitted on categories"),
    ],
)
def test_a_column_that_changed_its_kind_is_refused(model, cells, message):
    with pytest.raises(ValueError, match=message):
        model.predict(FRAME.assign(**cells))


def test_a_bare_array_is_read_by_position_with_a_warning(model):
    with pytest.warns(UserWarning, match="does not have valid feature names") as caught:
        assert_array_equal(model.predict(FRAME.to_numpy()), model.predict(FRAME))
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="takes their codes"):
        model.predict(model.to_raw(FRAME))
    with pytest.raises(ValueError, match="X has 3 features"):
        model.predict(FRAME.to_numpy()[:, :3])


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_model_fitted_without_names(container):
    X, y = hill_samples(30)
    model = regressor(max_units=0).fit(container(X), y)
    expected = model.predict(X)
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.predict(pd.DataFrame(X)), expected)
    with pytest.raises(ValueError, match="X has 3 features"):
        model.predict(pd.DataFrame(X[:, [1, 0, 1]]))
    with pytest.warns(UserWarning, match="was fitted without feature names"):
        assert_array_equal(model.predict(pd.DataFrame(X, columns=["b", "a"])), expected)
    if container is pd.DataFrame:
        assert_array_equal(model.predict(pd.DataFrame(X)[[1, 0]]), expected)


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_unique_names_are_ignored_and_not_needed_later(model, dtype):
    names = pd.Series([f"item {k % 95}" for k in range(len(FRAME))], dtype=dtype)
    with pytest.warns(UserWarning, match="'name' is ignored"):
        named = regressor(max_units=1).fit(FRAME.assign(name=names), PRICE)
    assert_array_equal(named.predict(FRAME), model.predict(FRAME))


@pytest.mark.parametrize("gap", [NAN, None, pd.NaT, ""])
def test_an_empty_column_is_never_read(model, gap):
    padded = regressor(max_units=1).fit(FRAME.assign(remark=gap), PRICE)
    assert_array_equal(padded.predict(FRAME.assign(remark="late")), model.predict(FRAME))


def test_indexes_in_different_orders_are_refused(model):
    with pytest.raises(ValueError, match="X and y list the same rows in different orders"):
        regressor().fit(FRAME, PRICE.sort_values())
    with pytest.raises(ValueError, match="X and sample_weight list the same rows"):
        regressor().fit(FRAME, PRICE, sample_weight=PRICE.abs().sort_values())
    with pytest.raises(ValueError, match="different orders"):
        model.select(validation=(FRAME, PRICE.sort_values()))
    with pytest.raises(ValueError, match="different orders"):
        model.score(FRAME, PRICE.sort_values())
    renumbered = regressor(max_units=1).fit(FRAME.set_axis(FRAME.index + 50), PRICE)
    assert_array_equal(renumbered.predict(FRAME), model.predict(FRAME))
