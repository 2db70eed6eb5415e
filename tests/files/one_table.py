"""One small table, as values, as text and as a sheet."""

import io

import openpyxl

CLEAN = {"speed": [1.5, 2.25, -3.0], "metal": ["iron", "tin", "iron"], "wear": [10, 20, 35]}
CSV = "speed,metal,wear\n1.5,iron,10\n2.25,tin,20\n-3,iron,35\n"
HEADER, BODY = CSV.split("\n", 1)
SHEET = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]


def cells(table):
    frame = table.frame()
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()
