"""From a path or standard input to a table."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from rbfront.files.formats import HEAD_BYTES, PARQUET, WORKBOOK, format_of
from rbfront.files.grid import Grid
from rbfront.files.layout import NoRowsError
from rbfront.files.memory_grid import header_alone, read_parquet
from rbfront.files.separators import named_separator
from rbfront.files.table import Table
from rbfront.files.text_files import TextGrid
from rbfront.files.workbooks import read_workbook


def read_table(
    source: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    text_columns: Iterable[str] = (),
    date_format: str | None = None,
    may_be_empty: bool = False,
) -> Table:
    """Read delimited text, a workbook or Parquet, from a path or from "-" for standard input.

    Each setting is the command-line option of its name (`text_columns` is --text), and None
    leaves the matter to the file. Every fault is a ValueError or OSError with one plain message.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be . or , and not {decimal!r}.")
    separator = None if separator is None else named_separator(separator)
    codec = _codec(encoding)
    name = "standard input" if str(source) == "-" else str(source)
    categories: list[int] = []
    grid: Grid
    try:
        opener = _opener(source)
        with opener() as stream:
            kind = format_of(stream.read(HEAD_BYTES))
            stream.seek(0)
            if kind == WORKBOOK:
                grid = read_workbook(stream, sheet, header, decimal)
            elif sheet is not None:
                raise ValueError("it is no workbook, so it has no sheets. Leave out --sheet.")
            elif kind == "compressed":
                raise ValueError("it is compressed. Unpack it, or pipe it in from gunzip -c.")
            elif kind == PARQUET:
                grid, categories = read_parquet(stream, decimal)
            elif kind is not None:
                raise ValueError(f"it is {kind}. Give the table as CSV, a workbook or Parquet.")
            else:
                grid = TextGrid(opener, codec, header, separator, decimal)
        table = Table(name, grid, date_format)
    except UnicodeError:
        raise ValueError(
            f"Cannot read {name}: it is not {encoding} text. Name its encoding with --encoding, "
            "such as cp1252 or utf-16, or save the table as UTF-8 CSV."
        ) from None
    except ValueError as error:
        if may_be_empty and isinstance(error, NoRowsError):
            return Table(name, header_alone(error.header), date_format)
        raise ValueError(f"Cannot read {name}: {error}") from None
    except OSError as error:
        raise type(error)(f"Cannot read {name}: {error.strerror or error}.") from None
    table.keep_as_text([*text_columns, *(table.columns[position] for position in categories)])
    return table


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"--encoding {encoding} is not known. Common ones are utf-8, cp1252 and utf-16."
        ) from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _opener(source: str | os.PathLike[str]) -> Callable[[], IO[bytes]]:
    """Return a way to read the source more than once; only a pipe is held in memory."""
    path = Path(source).absolute()
    if str(source) != "-" and path.is_file():
        return lambda: path.open("rb")
    content = sys.stdin.buffer.read() if str(source) == "-" else path.read_bytes()
    return lambda: io.BytesIO(content)
