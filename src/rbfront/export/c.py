"""One C99 file that needs only libm, and allocates nothing."""

import re
from functools import partial
from math import factorial
from numbers import Real
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export import single
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.c_loops import CLanes, CLoops, lanes_for
from rbfront.export.gradient import gradient_steps
from rbfront.export.literals import check_name, legend
from rbfront.export.program import Program, tables_in
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, check_steps, range_tables
from rbfront.export.rows import drawn_rows, error_unit, errors_between, given_rows
from rbfront.export.text import fill_template, in_full, labels_of, summary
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
    check_name("prefix", prefix, "C", longest=np.inf)
    if precision not in ("double", "single"):
        raise ParameterError(
            f"$precision must be 'double' or 'single', not {precision!r}.", "precision"
        )
    net, accuracy = Arithmetic.of(model.network), None
    if precision == "single":
        net, accuracy = _measured_in_single(model, net, tolerance, X)
    elif tolerance is not None or X is not None:
        raise ValueError("tolerance and X measure single precision. Add precision='single'.")

    real, number = ("float", _float) if accuracy else ("double", in_full)
    program = Program(net, len(model.columns), np.float32 if accuracy else np.float64)
    steps, gradient = program.steps(), gradient_steps(program, model)
    check, ranges = check_steps(program, model), range_tables(program, model)
    loops = partial(CLoops, prefix, real, number, program.largest)
    lanes = 0 if accuracy else lanes_for(steps)
    return fill_template(
        "source.c.jinja",
        summary=summary(model),
        legend=legend(model, "x[%d]", "y[%d]", 0),
        model=model,
        n_outputs=net.n_targets,
        labels=[str(label) for label in labels_of(model)],
        categorical=any(column.categories for column in model.columns),
        prefix=prefix,
        PREFIX=prefix.upper(),
        real=real,
        accuracy=accuracy,
        flags={"MISSING": MISSING, "OUT_OF_RANGE": OUT_OF_RANGE},
        ranges=list(map(loops().definition, ranges)),
        tables=list(map(loops().definition, tables_in(steps + gradient))),
        predict=loops().body(steps),
        gradient=loops().body(steps + gradient),
        check=loops().body(check),
        lanes=lanes,
        block=lanes and CLanes(prefix, program.largest, lanes).body(program.steps(branchless=True)),
        inverse_factorials=[in_full(1 / factorial(n)) for n in range(12, -1, -1)],
        string=_string,
    )


def header_of(source: str) -> str:
    """The source begins with its own header, so that it needs no other file."""
    return re.split(r"(?m)(?<=^#endif /\* The header ends here\. \*/\n)", source)[0]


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


def _string(text: str) -> str:
    """A literal of the text in UTF-8. Octal escapes, unlike hex ones, cannot swallow a digit."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'
