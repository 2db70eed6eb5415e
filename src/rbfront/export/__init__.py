"""The chosen network in forms that run without rbfront. Each format is a module with `render`."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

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
    content = _renderer(to)(model, **options)
    if path is not None:
        with replacing(path) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return content


def options_of(to: str) -> list[str]:
    return list(inspect.signature(_renderer(to)).parameters)[1:]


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
