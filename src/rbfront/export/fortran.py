"""A Fortran 2008 module of pure procedures."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from rbfront.export.arithmetic import Arithmetic
from rbfront.export.gradient import gradient_steps
from rbfront.export.literals import check_name, legend, number_lines
from rbfront.export.loops import Lines, Loops, indented
from rbfront.export.printer import COMPARISONS, OPERATORS, USUAL_NAMES, Printer, calls
from rbfront.export.program import Array, Entry, Index, Program, Step, tables_in, variables_in
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, check_steps, range_tables
from rbfront.export.text import fill_template, in_full, summary
from rbfront.model.model import Model
from rbfront.network.expression import FUNCTIONS

# The standard allows a statement 256 lines, of 132 characters each.
_MOST_NUMBERS, _WIDTH = 1000, 110
_OPERATIONS = OPERATORS | COMPARISONS | calls("%s(%s)", (*FUNCTIONS, np.hypot), **USUAL_NAMES)
_OPERATIONS |= {
    np.bitwise_or: "(%s .or. %s)",
    np.bitwise_and: "(%s .and. %s)",
    np.equal: "choose(%s == %s, 1.0_dp, 0.0_dp)",
    np.floor: "aint(%s)",  # It meets no negative code.
    np.isnan: "ieee_is_nan(%s)",
    np.where: "choose(%s, %s, %s)",
}


def render(model: Model, prefix: str = "rbfront") -> str:
    check_name("prefix", prefix, "Fortran")
    program = Program(Arithmetic.of(model.network), len(model.columns))
    steps, gradient = program.steps(), gradient_steps(program, model)
    ranges = range_tables(program, model)
    return fill_template(
        "module.f90.jinja",
        summary=summary(model),
        legend=[part for line in legend(model, "x(%d)", "y(%d)", 1) for part in _cut(line)],
        prefix=prefix,
        n_inputs=len(model.columns),
        n_outputs=program.net.n_targets,
        flags={"missing": MISSING, "out_of_range": OUT_OF_RANGE},
        tables=[*ranges, *tables_in(steps + gradient)],
        public=ranges,
        data=lambda table: _data(f"{prefix}_{table.name}", table),
        shape=_shape,
        predict=_Fortran(prefix, program).body(steps),
        gradient=_Fortran(prefix, program).body(steps + gradient),
        check=_Fortran(prefix, program).body(check_steps(program, model)),
    )


class _Fortran(Loops):
    """A table's indices are reversed, so that sums run along memory."""

    def __init__(self, prefix: str, program: Program) -> None:
        super().__init__(Printer(_OPERATIONS, _number, reciprocals=True), program.largest)
        self.prefix = prefix

    def body(self, steps: Sequence[Step]) -> str:
        lines = self.lines(steps)
        arrays = [a.name + _shape(a) for a in variables_in(steps, ("x", "y", "gradient"))]
        declared = [f"real(dp) :: {', '.join(arrays + sorted(self.scalars))}"]
        declared += [f"integer :: {', '.join(sorted(self.indices))}"] * bool(self.indices)
        return "\n".join(map(_continued, indented(indented([*declared, "", *lines]))))

    def entry(self, entry: Entry) -> str:
        at = [i.letter if isinstance(i, Index) else str(i + 1) for i in entry.subscripts]
        if entry.array.values is None:
            return f"{entry.array.name}({', '.join(at)})"
        return f"{self.prefix}_{entry.array.name}({', '.join(reversed(at))})"

    def loop(self, index: Index, body: Lines) -> Lines:
        return [f"do {index.letter} = 1, {index.size}", *body, "end do"]

    def statement(self, target: str, value: str) -> str:
        return f"{target} = {value}"


def _number(value: float) -> str:
    if np.isnan(value):
        return "ieee_value(1.0_dp, ieee_quiet_nan)"
    # Compilers object to a constant that is too small for all its digits.
    return f"{in_full(value if abs(value) >= np.finfo(float).tiny else 0)}_dp"


def _shape(array: Array) -> str:
    return f"({', '.join(map(str, array.shape[:: 1 if array.values is None else -1]))})"


def _data(name: str, table: Array) -> Iterator[str]:
    """DATA statements, since an array constructor could not hold a large table."""
    assert table.values is not None
    rows = np.atleast_2d(table.values)
    (n_rows, width), together = rows.shape, max(1, _MOST_NUMBERS // rows.shape[1])
    for top in range(0, n_rows, together):
        for left in range(0, width, _MOST_NUMBERS):
            part = rows[top : top + together, left : left + _MOST_NUMBERS]
            spans = f"{left + 1}:{left + part.shape[1]}", f"{top + 1}:{top + len(part)}"
            numbers = ", &\n        ".join(number_lines(part, _number))
            yield f"data {name}({', '.join(spans[: table.values.ndim])}) / &\n        {numbers} /"


def _continued(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    parts = textwrap.wrap(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return " &\n".join(parts)


def _cut(comment: str) -> list[str]:
    """A part that ended in a backslash would join the next line, under a preprocessor."""
    parts = [comment[start : start + _WIDTH] for start in range(0, len(comment), _WIDTH)]
    return [f"{part}..." for part in parts[:-1]] + (parts[-1:] or [""])
