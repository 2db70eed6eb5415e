"""A Python module that needs only NumPy."""

from pprint import pformat

import numpy as np

from rbfront.export.arithmetic import Arithmetic
from rbfront.export.printer import OPERATORS, Printer, calls
from rbfront.export.stages import Units
from rbfront.export.text import fill_template, in_full, labels_of, summary, table
from rbfront.model.model import Model

# The working arrays of one block hold about this many numbers, and so stay in the L2 cache.
_BLOCK_NUMBERS = 2**16
_OPERATIONS = OPERATORS | calls("np.%s(%s)") | {np.equal: "(%s == %s).astype(float)"}


def render(model: Model) -> str:
    net = Arithmetic.of(model.network).centered()
    stages = net.stages()
    expanded = all(stage.expandable for stage in stages if isinstance(stage, Units))
    per_row = (
        (1 if expanded and not net.roughness else 2) * net.n_units
        + 3 * len(net.features)
        + len(net.bias)
    )
    # Text, numbers and booleans get NumPy's own choice of type; dates and objects keep theirs.
    dtype = None if model.classes is None else model.classes.dtype
    categories = {c.name: list(c.categories) for c in model.columns if c.kind == "category"}
    return fill_template(
        "module.py.jinja",
        summary=summary(model),
        model=model,
        stages=stages,
        n_outputs=net.n_targets,
        column_kinds={column.kind for column in model.columns},
        labels=labels_of(model),
        label_type=str(dtype) if dtype is not None and dtype.kind in "MO" else None,
        block=int(np.clip(_BLOCK_NUMBERS // per_row, 256, 8192)),
        repr=repr,
        columns=pformat([(column.name, column.kind) for column in model.columns]),
        categories=pformat(categories, compact=True, sort_dicts=False),
        code=Printer(_OPERATIONS, in_full),
        array=lambda values: f"np.array(\n    {table(values)}\n)",
    )
