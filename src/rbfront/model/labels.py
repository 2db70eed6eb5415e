"""A classifier's labels as JSON, so that they load with the type that they were given in."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from rbfront.model.schema import SavedClasses

_MOST_BYTES = 100_000_000  # A type of wide text could make a small file fill the memory.
# Labels that JSON has no value for are written as {name: value}. Subclasses come first.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (dt.datetime, lambda label: label.isoformat(), pd.Timestamp),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "interval": (
        pd.Interval,
        lambda label: [_written(label.left), _written(label.right), label.closed],
        lambda parts: pd.Interval(*map(_read, parts)),
    ),
}


def saved_classes(classes: np.ndarray) -> SavedClasses:
    labels = classes.astype(np.int64) if classes.dtype.kind in "Mm" else classes
    return SavedClasses([_written(label) for label in labels.tolist()], classes.dtype.str)


def classes_from(saved: SavedClasses) -> np.ndarray:
    if len(saved.labels) * np.dtype(saved.dtype).itemsize > _MOST_BYTES:
        raise ValueError(f"its labels would take over {_MOST_BYTES // 10**6} MB")
    return np.array([_read(label) for label in saved.labels], dtype=saved.dtype)


def _written(label: Any) -> Any:
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, float) and np.isinf(label):  # The open end of an interval
        return {"float": str(label)}
    if isinstance(label, str | int | float):
        return label
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(label, kind):
            return {name: write(label)}
    raise ValueError(
        f"A model file cannot hold the label {label!r}. Fit on labels that are text, numbers, "
        "booleans, dates or intervals, or pickle this model."
    )


def _read(label: Any) -> Any:
    if not isinstance(label, dict):
        return label
    ((name, value),) = label.items()
    return float(value) if name == "float" else _TYPES[name][2](value)
