"""Writing a workbook's cells, and referring to them. `#` stands for a formula's own row."""

from typing import Any

from xlsxwriter.utility import xl_col_to_name, xl_range_abs


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a double needs 17."""

    def __format__(self, specification: str) -> str:
        return repr(float(self))


def write_cell(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    """Write by type. XlsxWriter's own `write` would take some text for formulas or links."""
    if value is None:
        sheet.write_blank(row, column, None, style)
    elif isinstance(value, str):
        sheet.write_string(row, column, value, style)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    else:
        sheet.write_number(row, column, _Exact(value), style)


def cell_at(column: int) -> str:
    return f"${xl_col_to_name(column)}#"


def span_of(first: int, count: int) -> str:
    return f"{cell_at(first)}:{cell_at(first + count - 1)}"


def row_of(sheet: str, index: int, count: int, first: int = 1) -> str:
    """A row of a table of constants, which has a header above and titles to the left."""
    return f"{sheet}!{xl_range_abs(index + 1, first, index + 1, first + count - 1)}"
