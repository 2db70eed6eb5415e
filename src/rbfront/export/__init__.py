"""The chosen network in forms that run without rbfront. Each format is a module with `render`."""

import inspect
import os
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rbfront.errors import ParameterError
from rbfront.model.writing import PathLike, replacing

if TYPE_CHECKING:
    from rbfront.model.model import Model

__all__ = ["FORMATS", "export", "options_of"]

_SUMMARY = rb"\W*(?:An|A Gaussian) RBF network"


class Format(NamedTuple):
    suffixes: tuple[str, ...]  # Those that no other kind of file has
    opening: bytes = _SUMMARY  # A pattern for how our files begin
    binary: bool = False
    package: str | None = None  # It comes with the extra that is named after the format.


FORMATS = {
    "python": Format((".py",), b'"""' + _SUMMARY),
    "c": Format((".c", ".h"), b"/[*/]" + _SUMMARY),
    "fortran": Format((".f90",), b"!" + _SUMMARY),
    "matlab": Format((".m",), rb"function [^\n]*\n%" + _SUMMARY),
    "fmu": Format((".fmu",), binary=True),
    "onnx": Format((".onnx",), rb"\x08.\x12\x07rbfront", binary=True, package="onnx"),
    "excel": Format((".xlsx",), binary=True, package="xlsxwriter"),
    "formula": Format((), b"#" + _SUMMARY),
    "latex": Format((".tex",), b"%" + _SUMMARY),
}


def export(model: "Model", to: str, path: PathLike | None = None, **options: Any) -> str | bytes:
    """Return the model's chosen network in the format `to`, and write it to `path` if given."""
    known = options_of(to)
    if unknown := [name for name in options if name not in known]:
        raise ValueError(
            f"The {to} export has no option {unknown[0]!r}. It takes {', '.join(known) or 'none'}."
        )
    if to == "matlab" and path is not None:
        from rbfront.export.matlab import check_file_name

        check_file_name(Path(path))
    if "name" in known and path is not None:  # MATLAB and importers go by the file's name.
        from rbfront.export.literals import identifiers

        options.setdefault("name", *identifiers([Path(path).stem]))
    header = options.pop("header_file", None)
    if header is not None:
        _check_header(header, path)
    content = _renderer(to)(model, **options)
    files = [] if path is None else [(path, content)]
    if header is not None:
        from rbfront.export.c import header_of

        files.append((header, header_of(str(content))))
    with ExitStack() as drafts:  # If one file cannot be written, neither is replaced.
        for file, data in files:
            draft = drafts.enter_context(replacing(file))
            draft.write_bytes(data.encode() if isinstance(data, str) else data)
    return content


def options_of(to: str) -> list[str]:
    return list(inspect.signature(_renderer(to)).parameters)[1:] + ["header_file"] * (to == "c")


def _check_header(header: Any, path: PathLike | None) -> None:
    if not isinstance(header, str | os.PathLike):
        raise ParameterError(
            "$header_file must be a file's name, such as 'model.h'.", "header_file"
        )
    if path is not None and Path(header).resolve() == Path(path).resolve():
        raise ParameterError(
            "$header_file would replace the C file. Choose another name.", "header_file"
        )


def _renderer(to: str) -> Callable[..., str | bytes]:
    if to not in FORMATS:
        raise ValueError(f"Unknown export format {to!r}. The formats are {', '.join(FORMATS)}.")
    try:
        return import_module(f"rbfront.export.{to}").render
    except ModuleNotFoundError as error:
        if error.name != FORMATS[to].package:
            raise
        raise ModuleNotFoundError(
            f"The {to} export needs {error.name}: pip install 'rbfront[{to}]'.", name=error.name
        ) from error
