"""The training range of each input, and the steps that flag an input that is missing or past it."""

import numpy as np

from rbfront.export.program import Array, Program, Step, is_missing, step, where
from rbfront.export.rows import example_row
from rbfront.model.model import Model

MISSING, OUT_OF_RANGE = 1, 2  # Bits


def ranges_of(model: Model) -> np.ndarray:
    """(2, columns) lows and highs. A periodic or ignored column has no ends."""
    support = model.support
    ranges = np.tile([[-np.inf], [np.inf]], len(model.columns))
    # Older model files know only the margins around the rows.
    reach = support.radii[:, None]
    balls = (support.centers - reach).min(axis=0), (support.centers + reach).max(axis=0)
    for feature, ends in zip(support.features, support.ranges or np.transpose(balls), strict=True):
        if feature.transform.reads == "value":
            low, high = np.nan_to_num(feature.inverse(np.array(ends)), nan=-np.inf)
            ranges[:, feature.column] = low, high
    for k, value in support.constant:
        ranges[:, k] = value - 1e-6 * abs(value), value + 1e-6 * abs(value)  # As `novelty` allows
    for extent in support.extents:
        ranges[:, extent.column] = extent.low, extent.high
    periodic = {f.column for f in support.features if f.transform.reads == "sine"}
    for k, column in enumerate(model.columns):
        if column.kind == "category":
            ranges[:, k] = 0, len(column.categories) - 1
        elif column.kind == "ignored" or k in periodic:
            ranges[:, k] = -np.inf, np.inf
    return ranges


def typical_row(model: Model) -> np.ndarray:
    """A row in which every input is present and in range."""
    return np.nan_to_num(example_row(model)[0]).clip(*ranges_of(model))


def range_tables(program: Program, model: Model) -> tuple[Array, Array]:
    low, high = ranges_of(model).clip(-program.largest, program.largest)
    return program.table("input_min", low), program.table("input_max", high)


def check_steps(program: Program, model: Model) -> list[Step]:
    """They give flag[column]."""
    low, high = range_tables(program, model)
    x, flag, steps = program.vectors["x"], Array("flag", low.shape), []
    for c, column in enumerate(model.columns):
        outside = (x[c] < low[c]) | (x[c] > high[c])
        if column.kind == "category":
            outside = outside | (np.floor(x[c]) < x[c])
        missing = is_missing(x[c], c, model.network.fences)
        value = where(missing, MISSING, where(outside, OUT_OF_RANGE, 0))
        steps.append(step(flag[c], 0 if column.kind == "ignored" else value))
    return steps
