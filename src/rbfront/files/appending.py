"""Adding rows to a text table in its own dialect. No byte that it already has is touched."""

import codecs
import csv
import io
import os
import tempfile
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from rbfront.files.columns import DecimalMark
from rbfront.files.formats import HEAD_BYTES, format_of
from rbfront.files.layout import HEAD_RECORDS
from rbfront.files.reader import read_table
from rbfront.files.separators import WHITESPACE, find_separator, named_separator, split
from rbfront.files.writer import write_csv

_INSTEAD = "Leave out --append, and paste the rows in."
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def append_rows(path: Path, rows: pd.DataFrame, n_before: int, **reading: Any) -> None:
    """Put each cell under its name, in a file that is made if need be and has `n_before` rows.

    `reading` is as for `read_table`. Nothing is written unless a copy reads back correctly.
    """
    old = path.read_bytes() if path.exists() else b""
    try:
        added = _addition(old, rows, reading)
        with tempfile.TemporaryDirectory() as folder:
            (trial := Path(folder) / "runs").write_bytes(old + added)
            if not _reads_back(trial, rows, n_before, reading):
                raise ValueError("the new rows would not be read back as they were written")
    except ValueError as error:
        raise ValueError(f"Cannot add to {path}: {str(error).rstrip('.')}. {_INSTEAD}") from None
    # Appending, unlike replacing, cannot undo what a solver writes to the file meanwhile.
    with path.open("ab") as stream:
        if stream.tell() != len(old):
            raise ValueError(f"{path} changed while it was in use. Run the command again.")
        stream.write(added)
        stream.flush()
        os.fsync(stream.fileno())


def _addition(old: bytes, rows: pd.DataFrame, reading: dict[str, Any]) -> bytes:
    if kind := format_of(old[:HEAD_BYTES]):
        raise ValueError(f"it is {kind}")
    encoding, decimal = reading["encoding"], reading["decimal"]
    text = old.decode(encoding).removeprefix("\ufeff")
    lines = list(islice(io.StringIO(text, newline=None), HEAD_RECORDS))
    if reading["separator"]:
        separator = named_separator(reading["separator"])
    else:
        separator = find_separator(lines, decimal) if text.strip() else ","
    if separator == WHITESPACE:
        raise ValueError("spaces part its cells, so none can be left empty")
    records = list(split(lines, separator))
    # Where no cell has shown the mark yet, semicolons suggest that the comma is taken.
    mark = DecimalMark.of(chain.from_iterable(records), decimal, separator).mark
    mark = mark or ("," if separator == ";" else ".")

    write_csv(plain := io.StringIO(), rows)
    names, *cells = csv.reader(io.StringIO(plain.getvalue()))
    for row in cells:
        for k, dtype in enumerate(rows.dtypes):
            row[k] = row[k].replace(".", mark) if dtype.kind == "f" else row[k]
    ending = "\r\n" if "\r\n" in text else "\n"
    writer = csv.writer(new := io.StringIO(), delimiter=separator, lineterminator=ending)
    if text.strip():
        new.write(ending * (text[-1] not in "\r\n"))
        header = _header(records, list(rows.dropna(axis=1, how="all")))
        writer.writerows(
            [dict(zip(rows, r, strict=True)).get(n, "") for n in header] for r in cells
        )
    else:
        writer.writerows([names, *cells])
    encoder = codecs.getincrementalencoder(_BYTE_ORDERS.get(old[:2], encoding))()
    if old:
        encoder.encode("")  # Spends any byte order mark
    return encoder.encode(new.getvalue())


def _header(records: list[list[str]], names: list[str]) -> list[str]:
    """The record that has all these names, with each in the spelling that is given."""
    spellings = {name.casefold(): name for name in names}
    for record in records:
        cells = [" ".join(cell.split()) for cell in record]
        for header in (cells, [spellings.get(cell.casefold(), cell) for cell in cells]):
            if set(names) <= set(header):
                return header
    raise ValueError(f"no row of it has all the names {names}")


def _reads_back(path: Path, rows: pd.DataFrame, n_before: int, reading: dict[str, Any]) -> bool:
    filled = rows.dropna(axis=1, how="all")
    labels = {str(name): set(cells) for name, cells in filled.items() if cells.dtype.kind == "O"}
    try:
        found = read_table(path, **reading).frame(
            filled, text=labels, numbers=set(filled) - set(labels)
        )
    except ValueError:
        return False
    return found[n_before:].to_numpy(object).tolist() == filled.to_numpy(object).tolist()
