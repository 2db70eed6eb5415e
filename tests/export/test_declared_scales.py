"""A fit with a logarithm and a period, through every export."""

import numpy as np
import pytest
from estimators.quick import regressor
from export.cases import Case
from export.test_excel import check_results, recalculate, without_results
from export.test_extending import LANGUAGES, outputs_of
from export.test_portable import check_stated_error

from rbfront.export import export

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # From pandas


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    X = np.c_[10 ** rng.uniform(-3, 3, 60), rng.uniform(0, 360, 60)]
    y = np.exp(np.sin(np.radians(X[:, 1])) * np.tanh(np.log(X[:, 0])))
    model = regressor(scales={0: "log"}, periods={1: 360}).fit(X, y).select(2)
    return Case(model.model_, np.r_[X[:9], [[0, -400], [-5, 9000], [1e-7, np.nan], [np.nan, 0]]])


@pytest.mark.parametrize("to", LANGUAGES)
def test_code_agrees_with_the_model(case, to, tmp_path):
    assert case.error(outputs_of(to, case, tmp_path)) < 1e-9


def test_a_workbook_agrees_with_the_model(case, tmp_path):
    book = without_results(export(case.model, "excel", X=case.raw))
    check_results(recalculate({"declared": book}, tmp_path)["declared"], case)


def test_single_precision_is_measured_on_rows_around_the_circle(case):
    assert "sinf(" in export(case.model, "c", precision="single", tolerance=1e-3)


def test_the_portable_graph_keeps_within_its_stated_error(case):
    check_stated_error(case, X=case.raw)


def test_the_formula_takes_the_logarithm_of_the_column_itself(case):
    assert " = log_above(x0_, " in export(case.model, "formula")
