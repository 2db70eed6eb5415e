"""One C99 file that needs only libm, and allocates nothing."""

import re
from numbers import Real
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export import single
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.printer import OPERATORS, Printer, calls
from rbfront.export.rows import drawn_rows, error_unit, errors_between, given_rows
from rbfront.export.text import fill_template, in_full, labels_of, quoted, summary, table
from rbfront.model.model import Model

DEFAULT_TOLERANCE = 1e-4
_OUT_OF_RANGE = (
    "This network's numbers exceed the range of single precision. Use precision='double', "
    "or refit with the columns in units that bring their values nearer to 1."
)


def render(
    model: Model,
    prefix: str = "rbfront",
    precision: str = "double",
    tolerance: float | None = None,
    X: Any = None,
) -> str:
    if not (isinstance(prefix, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", prefix)):
        raise ParameterError(
            "$prefix cannot start a C name. Use an ASCII letter, then letters, digits "
            "and underscores.",
            prefix=prefix,
        )
    if precision not in ("double", "single"):
        raise ParameterError(
            f"$precision must be 'double' or 'single', not {precision!r}.", "precision"
        )
    net, accuracy = Arithmetic.of(model.network), None
    if precision == "single":
        net, accuracy = _measured_in_single(model, net, tolerance, X)
    elif tolerance is not None or X is not None:
        raise ValueError("tolerance and X measure single precision. Add precision='single'.")

    real, f, number = ("float", "f", _float) if accuracy else ("double", "", in_full)
    library = calls(f"%s{f}(%s)", single.LIBM, absolute="fabs", maximum="fmax", minimum="fmin")
    operations = OPERATORS | library | {np.equal: f"({real})(%s == %s)"}
    return fill_template(
        "source.c.jinja",
        summary=summary(model),
        model=model,
        stages=net.stages(),
        n_outputs=net.n_targets,
        labels=[str(label) for label in labels_of(model)],
        categorical=any(column.categories for column in model.columns),
        prefix=prefix,
        PREFIX=prefix.upper(),
        real=real,
        f=f,
        accuracy=accuracy,
        code=Printer(operations, number, reciprocals=True),
        array=lambda values: "\n    " + table(values, number, "{}"),
        comment=_comment,
        string=_string,
    )


def _measured_in_single(
    model: Model, net: Arithmetic, tolerance: float | None, X: Any
) -> tuple[Arithmetic, str]:
    """Return the arithmetic for floats, and a statement of its error."""
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    if not (isinstance(tolerance, Real) and tolerance > 0):
        raise ParameterError(
            f"$tolerance must be a positive number, not {tolerance!r}.", "tolerance"
        )
    raw = drawn_rows(model) if X is None else given_rows(model, X)
    net = single.arranged(net)
    error = errors_between(model, single.emulate(net, raw), raw).max()
    if error == np.inf:
        raise ValueError(_OUT_OF_RANGE)
    rows = "points drawn around the training data" if X is None else "given rows"
    measured = f"{error:.2e} {error_unit(model)}, on {len(raw):,} {rows}"
    if error > tolerance:
        raise ParameterError(
            f"Single precision errs by up to {measured}, which is past $tolerance. "
            f"{_cause(model, raw, error)} Or raise the tolerance, or use $precision.",
            tolerance=tolerance,
            precision="double",
        )
    return net, measured


def _cause(model: Model, raw: np.ndarray, error: float) -> str:
    """Name what loses the digits, by rounding the outputs alone and then one input at a time."""
    network = model.network
    exact = network.predict(raw).reshape(len(raw), -1)
    by_target = errors_between(model, exact.astype(np.float32).astype(np.float64), raw)
    if not network.softmax and by_target.max() > error / 4:
        name = model.targets[by_target.argmax()]
        return f"A float is too coarse for target {name!r}: subtract its offset and refit."
    some, by_column = raw[:512], np.zeros(len(model.columns))
    for k in range(len(model.columns)):
        rounded = some.copy()
        rounded[:, k] = some[:, k].astype(np.float32)
        outputs = network.predict(rounded).reshape(len(some), -1)
        by_column[k] = errors_between(model, outputs, some).max()
    if by_column.sum() > error / 4:
        name = model.columns[by_column.argmax()].name
        return f"A float is too coarse for input {name!r}: subtract its offset and refit."
    return "Choose fewer units, or refit with more regularization, so that weights cancel less."


def _float(value: float) -> str:
    if abs(value) > single.LARGEST:
        raise ValueError(_OUT_OF_RANGE)
    return f"{np.float32(value)!s}f"


def _comment(text: str) -> str:
    """Quoted text that cannot end or nest a comment, nor form a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", quoted(text))


def _string(text: str) -> str:
    """A literal of the text in UTF-8. Octal escapes, unlike hex ones, cannot swallow a digit."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'
