import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, hill_samples, regressor, rmse
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("error")

N = 200
RNG = np.random.default_rng(0)
COUNT, OTHER, NOISE = np.arange(N), RNG.normal(size=N), RNG.normal(size=N)
SORTED = np.sort(NOISE)
WAVE = np.sin(COUNT / 15) + 3 * OTHER + 0.1 * NOISE
READINGS = np.random.default_rng(1).integers(600, size=N)
PARTS = {"whole": COUNT, "shuffled split": RNG.permutation(COUNT[2:])[:140]}


@pytest.fixture(params=PARTS)
def rows(request):
    return PARTS[request.param]


def table(name, counter):
    if name is None:
        return np.column_stack([counter, OTHER])
    return pd.DataFrame({name: counter, "other": OTHER})


def first_kind(X, y, rows, estimator=regressor, **params):
    part = X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
    return estimator(max_units=0, **params).fit(part, y[rows]).model_.columns[0].kind


@pytest.mark.parametrize(
    "name", ["id", "ID", "Unnamed: 0", "", "#", "customerId", "row_number", "Sr. No.", "index"]
)
def test_a_column_named_as_an_identifier_is_ignored(name):
    with pytest.warns(UserWarning, match='is ignored.*row_numbers="keep"'):
        assert first_kind(table(name, 70_000 + 37 * COUNT), OTHER + NOISE, COUNT) == "ignored"


@pytest.mark.parametrize(("name", "start"), [(None, 0), (None, 5001), ("nummer", 1)])
@pytest.mark.parametrize(
    "target", [SORTED, -SORTED, np.round(3 * SORTED)], ids=["up", "down", "ties"]
)
def test_a_counter_in_a_table_sorted_by_target_is_refused(name, start, target, rows):
    with pytest.raises(ValueError, match=r"may only number the rows.*row_numbers='keep'"):
        first_kind(table(name, start + COUNT), target, rows)


def test_classes_in_blocks_are_judged_by_the_column_s_name_and_start(rows):
    labels = np.array(["m", "a", "z"])[COUNT // 70]
    with pytest.raises(ValueError, match="may only number the rows"):
        first_kind(table(None, COUNT + 1), labels, rows, classifier)
    with pytest.warns(UserWarning, match="is ignored"):
        assert first_kind(table("Id", COUNT + 1), labels, rows, classifier) == "ignored"
    assert first_kind(table("temperature", COUNT + 20), labels, rows, classifier) == "number"


def test_a_sweep_of_a_current_named_id_is_refused():
    with pytest.raises(ValueError, match="may only number the rows"):
        first_kind(table("id", 5 * COUNT), np.sin(COUNT / 40) + OTHER, COUNT)


def test_a_counter_that_the_target_does_not_follow_is_ignored(rows):
    with pytest.warns(UserWarning, match="is ignored"):
        assert first_kind(table(None, COUNT), OTHER + NOISE, rows) == "ignored"


@pytest.mark.parametrize("target", [WAVE, COUNT + 0.05 * OTHER, COUNT / N + 2 * OTHER + NOISE / 2])
def test_a_nameless_counter_that_explains_the_target_is_used(target, rows):
    assert first_kind(table(None, COUNT), target, rows) == "number"


@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param(COUNT[:, None], SORTED, id="sole input"),
        pytest.param(np.column_stack([COUNT, np.ones(N)]), SORTED, id="sole varying input"),
        pytest.param(table("time_step", COUNT), SORTED, id="time step"),
        pytest.param(pd.DataFrame({"id": COUNT}), SORTED, id="sole identifier"),
        pytest.param(table("id", -READINGS), READINGS * OTHER, id="current"),
        pytest.param(table("NO", READINGS), READINGS / 300 + OTHER + NOISE / 2, id="gas"),
        pytest.param(table("t", COUNT), OTHER, id="t"),
        pytest.param(table("Year", COUNT + 1800), SORTED, id="year"),
        pytest.param(table(None, COUNT + 1800), SORTED, id="nameless year"),
        pytest.param(table(None, COUNT + 400), WAVE, id="wavelength"),
        pytest.param(table(None, COUNT / 7), SORTED, id="fractions"),
        pytest.param(table(None, RNG.integers(N, size=N)), OTHER, id="random counts"),
        pytest.param(table(None, 1.7e9 + 3600 * COUNT), SORTED, id="time stamps"),
        pytest.param(table("refractive_index", COUNT + 300), WAVE, id="index of a kind"),
        pytest.param(table("store_id", COUNT % 8), WAVE, id="shared identifier"),
        pytest.param(np.column_stack([COUNT, RNG.permutation(N)]), NOISE, id="Latin hypercube"),
    ],
)
def test_real_inputs_are_used_in_silence(X, y, rows):
    assert first_kind(X, y, rows) == "number"


def test_the_column_can_be_kept():
    assert first_kind(table("id", COUNT), SORTED, COUNT, row_numbers="keep") == "number"


def test_row_numbers_do_not_flatter_a_fit():
    with pytest.warns(UserWarning, match="is ignored"):
        model = regressor(cv=2, max_units=1).fit(table("id", COUNT), SORTED)
    assert model.front_.to_frame()["validation_error"].min() > 0.9 * SORTED.std()


def test_the_model_is_that_of_the_table_without_them():
    X, y = hill_samples()
    with pytest.warns(UserWarning, match="'x0' is ignored"):
        model = regressor(cv=2).fit(np.column_stack([np.arange(len(X)), X]), y)
    plain = regressor(cv=2).fit(X, y)
    for number in (1e6, np.nan, np.inf):
        later = np.column_stack([np.full(len(X), number), X])
        assert rmse(model.predict(later), plain.predict(X)) == 0
        assert_array_equal(model.is_extrapolating(later), plain.is_extrapolating(X))
    assert_array_equal(model.gradient(later)[:, 0], 0)
    with pytest.raises(ValueError, match=r"needs a place for the ignored \['x0'\]"):
        model.predict(X)
