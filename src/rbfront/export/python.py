"""A Python module that needs only NumPy."""

from collections.abc import Iterable
from pprint import pformat

import numpy as np

from rbfront.export.arithmetic import EPSILON, Arithmetic
from rbfront.export.broadcasting import Axes, Broadcasting, block_of
from rbfront.export.gradient import gradient_steps
from rbfront.export.literals import number_lines
from rbfront.export.printer import COMPARISONS, OPERATORS, Printer, calls
from rbfront.export.program import Array, Entry, Index, Program, Step, tables_in, variables_in
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, check_steps, range_tables
from rbfront.export.stages import Units
from rbfront.export.text import fill_template, in_full, labels_of, summary
from rbfront.model.model import Model
from rbfront.network.expression import FUNCTIONS

# The working arrays of one block hold about this many numbers, and so stay in the L2 cache.
_BLOCK_NUMBERS = 2**17
_OPERATIONS = OPERATORS | COMPARISONS
_OPERATIONS |= calls("np.%s(%s)", (*FUNCTIONS, np.hypot, np.floor, np.isnan))
_OPERATIONS |= {np.equal: "(%s == %s).astype(float)", np.where: "np.where(%s, %s, %s)"}


def render(model: Model) -> str:
    """The template spells the prediction itself, in place and by matrix products, for speed."""
    net = Arithmetic.of(model.network).centered()
    program, numpy = Program(net, len(model.columns)), _NumPy()
    steps, gradient = program.steps(), gradient_steps(program, model)
    expanded = all(stage.expandable for stage in program.stages if isinstance(stage, Units))
    # A rough unit's exponent is also k - sqrt(k^2 + 2 k s), with k = 2 / roughness. That needs no
    # division, but cancels digits.
    without_division = not net.roughness or net.tolerates(
        np.full(net.n_units, 4 * EPSILON / net.roughness)
    )
    per_row = (
        (1 if expanded and without_division else 2) * net.n_units
        + 3 * len(net.features)
        + net.n_targets
    )
    # Text, numbers and booleans get NumPy's own choice of type; dates and objects keep theirs.
    dtype = None if model.classes is None else model.classes.dtype
    categories = {c.name: list(c.categories) for c in model.columns if c.kind == "category"}
    return fill_template(
        "module.py.jinja",
        summary=summary(model),
        model=model,
        stages=program.stages,
        n_outputs=net.n_targets,
        column_kinds={column.kind for column in model.columns},
        labels=labels_of(model),
        label_type=str(dtype) if dtype is not None and dtype.kind in "MO" else None,
        block=int(np.clip(_BLOCK_NUMBERS // per_row, 256, 8192)),
        without_division=without_division,
        gradient_block=block_of(steps + gradient),
        repr=repr,
        columns=pformat([(column.name, column.kind) for column in model.columns]),
        categories=pformat(categories, compact=True, sort_dicts=False),
        targets=pformat(list(model.targets), compact=True),
        flags={"MISSING": MISSING, "OUT_OF_RANGE": OUT_OF_RANGE},
        code=numpy.code,
        gradient=numpy.body(gradient, known=steps),
        check=numpy.body(check_steps(program, model)),
        tables=[*range_tables(program, model), *tables_in(steps + gradient)],
        array=_array,
    )


class _NumPy(Broadcasting):
    """The rows are the last dimension. A table has one row."""

    def __init__(self) -> None:
        super().__init__(Printer(_OPERATIONS, lambda v: "np.nan" if np.isnan(v) else in_full(v)))

    def body(self, steps: list[Step], known: Iterable[Step] = ()) -> list[str]:
        fresh = variables_in(steps, ["x", *(array.name for array in variables_in(known))])
        arrays = [f"{a.name} = np.empty(({', '.join(map(str, a.shape))}, n))" for a in fresh]
        return [*arrays, *self.lines(steps)]

    def entry(self, entry: Entry) -> str:
        name = entry.array.name if entry.array.values is None else f"_{entry.array.name.upper()}"
        at = [":" if isinstance(i, Index) else str(i) for i in entry.subscripts]
        return name if set(at) == {":"} else f"{name}[{', '.join(at)}]"

    def aligned(self, text: str, has: Axes, wanted: Axes) -> str:
        if len(has) == 2:
            return f"{text}.swapaxes(0, 1)"
        return text if has == wanted[1:] else f"{text}[:, None]"

    def reduced(self, term: str, largest: bool) -> str:
        return f"np.{'max' if largest else 'sum'}({term}, axis=0)"

    def weighted(self, weights: str, term: str) -> str:
        return f"np.tensordot({weights}[..., 0], {term}, 1)"

    def statement(self, target: Entry | str, value: str) -> str:
        name = target if isinstance(target, str) else self.entry(target)
        whole = isinstance(target, Entry) and name == target.array.name
        return f"{name}{'[:]' * whole} = {value}"


def _array(table: Array) -> str:
    assert table.values is not None
    numbers = ",\n    ".join(number_lines(table.values, in_full))
    return f"np.array([\n    {numbers}\n]).reshape{(*table.shape, 1)}"
