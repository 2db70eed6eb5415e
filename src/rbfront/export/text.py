"""Names, labels and numbers as the exports write them."""

import sys
from collections.abc import Callable
from typing import Any

import jinja2
import numpy as np

from rbfront import __version__
from rbfront.export.printer import symbol
from rbfront.model.model import Model

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rbfront.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.tests["stage"] = lambda stage, kind: type(stage).__name__ == kind


def labels_of(model: Model) -> list[Any]:
    """A classifier's labels as plain numbers, booleans or text; nothing for a regressor."""
    if model.classes is None:
        return []
    classes = model.classes.astype(str) if model.classes.dtype.kind in "MmS" else model.classes
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    return [label if type(label) in (bool, int, float) else str(label) for label in labels]


def quoted(text: str, quote: str = '"') -> str:
    """One line between quotes, with Python's escapes for whatever does not print."""
    return quote + visible(text).replace(quote, "\\" + quote) + quote


def visible(text: str) -> str:
    return "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in text)


def summary(model: Model) -> str:
    n = model.network.n_units
    kind = "An" if model.network.core.roughness else "A Gaussian"
    return f"{kind} RBF network of {n} unit{'s' * (n != 1)}, exported by rbfront {__version__}."


def in_full(value: float) -> str:
    return repr(float(value))


def briefly(value: float) -> str:
    return in_full(value + 0.0).removesuffix(".0")


def table(values: Any, spell: Callable[[Any], str] = str, brackets: str = "[]") -> str:
    """A vector or matrix as a nested literal, with each row of a matrix on lines of its own."""
    layout: Any = {"separator": ", ", "threshold": sys.maxsize, "formatter": {"all": spell}}
    text = np.array2string(np.asarray(values, object), 100, prefix="    ", **layout)
    return text.translate(str.maketrans("[]", brackets))


def fill_template(name: str, **values: Any) -> str:
    return _TEMPLATES.get_template(name).render(values, symbol=symbol)
