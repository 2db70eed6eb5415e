import io
import re
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from export.cases import HOSTILE, NAMES, Case, case_named, field, mixed, numeric

from rbfront.export import export

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # From pandas

HEADER = 3  # Rows above the header
# Rows typed over the example, as they would be in a spreadsheet program.
TYPED = [[0.5, " ", "teal"], [0.5, 2, 7], ["word", 2, "red"]]


def shortened(name):
    model, raw = case_named(name)
    return Case(model, raw[: 2 if name == "largest" else None])


@pytest.fixture(scope="module")
def workbooks():
    return {name: export(case_named(name).model, "excel", X=shortened(name).raw) for name in NAMES}


def without_results(workbook):
    """With no cached value left, a program can show only what it calculates."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(out, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, re.sub(rb"</f><v>[^<]*</v>", b"</f>", source.read(name)))
    return out.getvalue()


def typed_into(name, rows):
    book = openpyxl.load_workbook(io.BytesIO(export(case_named(name).model, "excel")))
    for row, cells in enumerate(rows, HEADER + 2):
        book["Predict"].cell(row, 1).value = "a case"
        for k, value in enumerate(cells, 2):
            cell = book["Predict"].cell(row, k)
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.fixture(scope="module")
def recalculated(workbooks, tmp_path_factory):
    books = {name: without_results(workbook) for name, workbook in workbooks.items()}
    books["typed"] = typed_into("mixed", [*case_named("mixed").cells(), *TYPED])
    return recalculate(books, tmp_path_factory.mktemp("excel"))


def recalculate(books, folder):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    for name, workbook in books.items():
        (folder / f"{name}.xlsx").write_bytes(workbook)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    files = [f"{name}.xlsx" for name in books]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True, timeout=600)
    return {name: (folder / "done" / f"{name}.xlsx").read_bytes() for name in books}


def table(workbook):
    options = {"engine": "calamine", "header": None, "dtype": object, "na_filter": False}
    return pd.read_excel(io.BytesIO(workbook), "Predict", **options).to_numpy()[HEADER:]


def by_line(label):
    """LibreOffice writes every kind of line break alike."""
    return label.splitlines() if isinstance(label, str) else label


def check_results(workbook, case):
    model, n = case.model, len(case.raw)
    rows = table(workbook)[1:, 1 + len(model.columns) :]
    if model.classes is not None:
        expected = model.predict(case.raw)
        expected = expected.astype(str) if expected.dtype.kind == "M" else expected
        assert list(map(by_line, rows[:n, 0])) == list(map(by_line, expected.tolist()))
        rows = rows[:, 1:]
    assert case.error(rows[:n, : case.expected.shape[1]]) < 1e-8
    assert rows[-1, 0] == ""  # A row that nobody has typed in


@pytest.mark.parametrize("name", NAMES)
def test_cached_values_agree_with_predict(workbooks, name):
    check_results(workbooks[name], shortened(name))


@pytest.mark.parametrize("name", NAMES)
def test_recalculated_values_agree_with_predict(recalculated, name):
    check_results(recalculated[name], shortened(name))


def test_stripping_leaves_no_result_to_read(workbooks):
    assert set(table(without_results(workbooks["spheres"]))[1:, 4:].ravel()) == {""}


def test_cached_working_is_what_the_formulas_give(workbooks, recalculated):
    cached, live = (table(books["integer labels"])[1:41, 6:] for books in (workbooks, recalculated))
    assert cached.astype(float) == pytest.approx(live.astype(float), abs=1e-12)


def test_typed_names_dates_and_blanks(recalculated):
    model, raw = case_named("mixed")
    seven = model.columns[2].categories.index("7")
    extra = np.full((2, 5), np.nan)
    extra[:, :3] = [[0.5, np.nan, np.nan], [0.5, 2, seven]]
    check_results(recalculated["typed"], Case(model, np.vstack([raw, extra])))


def test_a_word_in_place_of_a_number_shows_an_error(recalculated):
    sheet = openpyxl.load_workbook(io.BytesIO(recalculated["typed"]), data_only=True)["Predict"]
    assert sheet.cell(HEADER + 1 + len(case_named("mixed").raw) + 3, 7).value == "#VALUE!"


def test_the_example_row_is_predicted():
    model = case_named("noisy fit").model
    speed, angle, grade, predicted = table(export(model, "excel"))[1, 1:5]
    assert 10 < speed < 20
    raw = [speed, angle, model.columns[2].categories.index(grade)]
    assert predicted == pytest.approx(model.network.predict(raw)[0], abs=1e-8)


def formulas(workbook):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        sheets = [archive.read(name) for name in archive.namelist() if "worksheets/" in name]
    return re.findall(rb"<f[ >].*?</f>", b"".join(sheets), re.DOTALL)


def test_names_stay_text_and_enter_no_formula(workbooks):
    plain = tuple("abcdefghijkl")
    twin = mixed(plain, plain, len(plain), classes=np.array(plain))
    hostile = workbooks["hostile labels"]
    assert formulas(hostile) == formulas(export(twin.model, "excel", X=twin.raw))
    assert tuple(table(hostile)[0, 1:13]) == tuple(table(hostile)[1:13, 3]) == HOSTILE


def test_formulas_do_not_grow_with_the_network(workbooks):
    assert 0 < max(map(len, formulas(workbooks["largest"]))) < 200


def test_categories_have_a_drop_down_list(workbooks):
    book = openpyxl.load_workbook(io.BytesIO(workbooks["mixed"]))
    (rule,) = book["Predict"].data_validations.dataValidation
    sheet, cells = rule.formula1.split("!")
    assert "D5" in rule.sqref
    listed = tuple(cell.value for cell in book[sheet][cells][0])
    assert listed == case_named("mixed").model.columns[2].categories


def test_limits_are_refused():
    wide = mixed(categories=tuple(map(str, range(16_400))))
    with pytest.raises(ValueError, match="Excel has 16,384"):
        export(wide.model, "excel")
    with pytest.raises(
        ValueError, match=r"Excel has 16,384\. Refit with fewer than its 20,000 tar"
    ):
        export(field(numeric(2, 2, 2), 20_000).model, "excel")
    with pytest.raises(ValueError, match="200,000 rows"):
        export(case_named("spheres").model, "excel", X=np.zeros((200_000, 3)))
