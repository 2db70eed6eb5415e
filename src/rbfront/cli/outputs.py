"""Where results go: checked before the work begins, and never on top of an input."""

import io
import os
import re
import stat
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import pandas as pd

from rbfront.cli.terminal import printable
from rbfront.export import FORMATS, Format
from rbfront.files import Table, write_csv
from rbfront.files.formats import CHECKPOINT, FMU, HEAD_BYTES, MODEL, PAGE, WORKBOOK, format_of
from rbfront.model.writing import replacing

STANDARD_STREAM = Path("-")
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".tsv", ".gz", ".zip")
_FORMATS = {"model": MODEL, "checkpoint": CHECKPOINT, "report": PAGE, "excel": WORKBOOK, "fmu": FMU}
_FORMATS["plot"] = "a picture"
# A kind that has no signature goes by its suffixes, or by how our own output begins.
_TEXTS = FORMATS | {"table": Format((".csv",), rb"[^\n]*,\W*predicted_")}


def check_output(
    path: Path | None, kind: str, others: Mapping[str, Path | None], option: str = "-o"
) -> None:
    """Refuse a path that cannot be written, is one of the command's `others`, or holds a file
    of another `kind`: "model", "checkpoint", "report", "table" or a format of export.
    """
    if path is None:
        return
    if path == STANDARD_STREAM:
        raise ValueError(f"{option} needs the name of a file here, and not -.")
    for role, other in others.items():
        if other is not None and _is_same_file(path, other):
            raise ValueError(f"{option} {path} would overwrite the {role}. Choose another name.")
    if path.is_dir():
        raise ValueError(f"{option} {path} is a folder. Name a file in it.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"Cannot write {path}: it is read-only.")
    if path.is_file() and not _is_of_kind(path, kind):
        raise ValueError(
            f"{option} {path} would replace a file of another kind than this command writes. "
            "Choose another name, or delete the file first."
        )
    if path.is_file() or not path.exists():
        folder = Path(os.path.realpath(path)).parent
        try:  # Not by tempfile, which on Windows takes a refusal for a clash of names and retries.
            (probe := folder / f".{uuid.uuid4().hex}").touch()
            probe.unlink()
        except FileNotFoundError:
            raise ValueError(f"Cannot write {path}: there is no folder {folder}.") from None
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}.") from None


def check_csv_output(
    path: Path | None, others: Mapping[str, Path | None], option: str = "-o"
) -> None:
    if path is not None and path.suffix.lower() in _NOT_CSV:
        raise ValueError(
            f"The output is CSV, not {path.suffix}. Give {option} a name that ends in .csv."
        )
    check_output(path, "table", others, option)


def _is_of_kind(path: Path, kind: str) -> bool:
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if not head:  # Such as mktemp makes
        return True
    if (found := format_of(head)) or kind in _FORMATS:
        return found == _FORMATS.get(kind)
    own = _TEXTS.get(kind, Format(()))
    return path.suffix.lower() in own.suffixes or bool(re.match(own.opening, head))


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if other == STANDARD_STREAM else other.stat()
        return stat.S_ISREG(status.st_mode) and os.path.samestat(path.stat(), status)
    except FileNotFoundError:  # Two outputs can collide before either exists.
        return os.path.realpath(path) == os.path.realpath(other)
    except io.UnsupportedOperation:  # Standard input is no file.
        return False


def write_results(results: pd.DataFrame, path: Path | None, beside: Table | None = None) -> None:
    """Write CSV to a file, which appears whole or not at all, or else to standard output."""
    if path is not None:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            write_csv(stream, results, beside)
    else:
        write_csv(standard_output(), results, beside)


def standard_output() -> IO[str]:
    """A stream for a file's content, which a pipe gets in the bytes that the file would hold."""
    if sys.stdout.isatty():
        return _Screen()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout


class _Screen(io.StringIO):
    """A file or a pipe gets each cell as it is, but a terminal would obey its escapes."""

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))
