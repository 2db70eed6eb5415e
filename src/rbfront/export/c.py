"""One C99 file that needs only libm, and allocates nothing."""

import re
from functools import partial
from math import factorial
from typing import Any

import numpy as np

from rbfront.export import single
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.c_loops import CLanes, CLoops, lanes_for
from rbfront.export.gradient import gradient_steps
from rbfront.export.literals import check_name, legend
from rbfront.export.precision import OUT_OF_RANGE as BEYOND_FLOATS
from rbfront.export.precision import is_single, stated_error
from rbfront.export.program import Program, tables_in
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, check_steps, range_tables
from rbfront.export.rows import errors_between
from rbfront.export.text import fill_template, in_full, labels_of, summary
from rbfront.model.model import Model


def render(
    model: Model,
    prefix: str = "rbfront",
    precision: str = "double",
    tolerance: float | None = None,
    X: Any = None,
) -> str:
    check_name("prefix", prefix, "C", longest=np.inf)
    net, accuracy = Arithmetic.of(model.network), None
    if is_single(precision, tolerance, X):
        net = single.arranged(net)
        accuracy = stated_error(
            model,
            lambda raw: errors_between(model, single.emulate(net, raw), raw).max(),
            tolerance,
            X,
        )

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


def _float(value: float) -> str:
    if abs(value) > single.LARGEST:
        raise ValueError(BEYOND_FLOATS)
    return f"{np.float32(value)!s}f"


def _string(text: str) -> str:
    """A literal of the text in UTF-8. Octal escapes, unlike hex ones, cannot swallow a digit."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'
