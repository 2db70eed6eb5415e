"""What must be seen in an xlsx file before calamine reads it.

Calamine gives a formula's stored value without a sign that it is a formula, and it allocates the
whole rectangle that a sheet's cells span.
"""

import io
import re
import zipfile
from collections import Counter
from functools import cache
from typing import IO
from xml.etree import ElementTree

from rbfront.files.columns import UNCALCULATED
from rbfront.files.grid import isolated

_MOST_EMPTY_CELLS = 5_000_000

_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"([^>]*)(?<!/)>(.*?)</c>', re.DOTALL)
_SPAN = re.compile(rb'<dimension ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
_FORMULA = re.compile(rb"<f[ >/]")
_STORED = re.compile(rb"<v[^>]*>([^<]+)")
_AWAITS_CALCULATION = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def mended(stream: IO[bytes]) -> tuple[IO[bytes], dict[str, str]]:
    """Return the workbook without stray cells, and with `UNCALCULATED` for such formulas.

    Also return, by name, the last cell of each sheet that is still too sparse to be opened.
    """
    if not zipfile.is_zipfile(stream):
        return stream, {}
    changed, scattered = {}, {}
    with zipfile.ZipFile(stream) as book:
        if "xl/workbook.xml" not in book.namelist():
            return stream, {}
        awaits_calculation = bool(_AWAITS_CALCULATION.search(book.read("xl/workbook.xml")))
        for name, part in _sheet_parts(book).items():
            original = book.read(part)
            xml, last = _without_strays(original)
            if last:
                scattered[name] = last
            if (xml := _with_formulas_marked(xml, awaits_calculation)) != original:
                changed[part] = xml
        if not changed:
            return stream, scattered
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            for part in dict.fromkeys(book.namelist()):
                new.writestr(part, changed.get(part) or book.read(part))
    return copy, scattered


def _sheet_parts(book: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link in targets
    }


def _with_formulas_marked(xml: bytes, awaits_calculation: bool) -> bytes:
    """Libraries that write formulas store no value, or a 0 and a request to calculate."""
    if not _FORMULA.search(xml):
        return xml
    calculated = {
        cell[1]
        for cell in _CELL.finditer(xml)
        if _FORMULA.search(cell[4])
        and (value := _STORED.search(cell[4]))
        and (value[1] != b"0" or not awaits_calculation)
    }

    def marked(cell: re.Match[bytes]) -> bytes:
        known = cell[1] in calculated if _STORED.search(cell[4]) else b't="str"' in cell[3]
        if known or not _FORMULA.search(cell[4]):
            return cell[0]
        place = b'<c r="%s%s"' % cell.group(1, 2)
        return place + b' t="inlineStr"><is><t>%s</t></is></c>' % UNCALCULATED.encode()

    return _CELL.sub(marked, xml)


def _without_strays(xml: bytes) -> tuple[bytes, str | None]:
    """Drop each cell that has a row or a column to itself, far from any other."""
    if span := _SPAN.search(xml, 0, 4096):
        area = (_number(span[3]) - _number(span[1]) + 1) * (int(span[4]) - int(span[2]) + 1)
        if 100_000 < area <= 1.5 * xml.count(b"</c>"):  # Large and full, so spare the search.
            return xml, None
    rows, columns = _tally(xml)
    far_rows, far_columns = isolated(rows), isolated(columns)
    if far_rows or far_columns:
        xml = _CELL.sub(
            lambda c: b"" if int(c[2]) in far_rows or _number(c[1]) in far_columns else c[0], xml
        )
        rows, columns = _tally(xml)
    area = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) if rows else 0
    if area <= 10 * rows.total() + _MOST_EMPTY_CELLS:
        return xml, None
    last = max(_CELL.finditer(xml), key=lambda cell: _number(cell[1]) * int(cell[2]))
    return xml, (last[1] + last[2]).decode()


def _tally(xml: bytes) -> tuple[Counter[int], Counter[int]]:
    """Count the filled cells of each row and of each column."""
    rows: Counter[int] = Counter()
    columns: Counter[int] = Counter()
    for cell in _CELL.finditer(xml):
        rows[int(cell[2])] += 1
        columns[_number(cell[1])] += 1
    return rows, columns


@cache
def _number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
