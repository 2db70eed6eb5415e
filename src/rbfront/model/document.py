"""Versioned, checksummed JSON files of typed documents: models, and checkpoints."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from rbfront.model.migrations import MIGRATIONS
from rbfront.model.writing import PathLike, write_text

_REFUSALS = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError
VERSION = 2


def write_document(path: PathLike, kind: str, document: Any) -> None:
    content = msgspec.to_builtins(document, enc_hook=lambda numbers: numbers.tolist())
    header = {"format": f"rbfront {kind}", "version": VERSION, "sha256": _digest(content)}
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in (header | content).items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_document(path: PathLike, kind: str) -> dict[str, Any]:
    """The file's JSON as the current version has it, for `msgspec.convert`."""
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not an rbfront {kind} file: {error}."
        ) from error
    if not isinstance(content, dict) or content.pop("format", None) != f"rbfront {kind}":
        raise ValueError(f"{path} is not an rbfront {kind} file.")
    version, digest = content.pop("version", None), content.pop("sha256", None)
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer rbfront; this one reads up to "
            f"version {VERSION}. Upgrade rbfront to open it."
        )
    with refusing_damage(path, kind):
        if isinstance(version, int) and version > 0 and digest == _digest(content):
            for older in range(version, VERSION):
                content = MIGRATIONS[kind, older](content)
            return content
    raise ValueError(f"{path} is damaged: it has changed since it was saved. Use another copy.")


@contextmanager
def refusing_damage(path: PathLike, kind: str) -> Iterator[None]:
    """Blame the file for whatever the schema, or a value made from its parts, refuses."""
    try:
        yield
    except _REFUSALS as error:
        reason = str(error).rstrip(".")
        raise ValueError(
            f"{path} is damaged: its parts do not form a {kind} ({reason}). Use another copy."
        ) from error


def _digest(content: dict[str, Any]) -> str:
    """It also refuses NaN and infinity, wherever they are."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()
