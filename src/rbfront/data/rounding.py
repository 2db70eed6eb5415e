"""Telling a constant that was rounded in several ways from a small spread on a large offset."""

import numpy as np

_DOUBLE_STEPS, _SINGLE_STEPS = 16, 2  # What a short computation loses, in last places


def is_constant(values: np.ndarray) -> bool:
    """Whether float64 values, without gaps, are one number but for rounding.

    Single precision is blamed only for values that it can hold, so 1e9 plus noise is not constant.
    """
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    if low == high or high - low > _SINGLE_STEPS * size * float(np.finfo(np.float32).eps):
        return low == high
    if size < 2**53 and (values == np.round(values)).all():  # Counts are exact.
        return False
    with np.errstate(over="ignore"):
        doubles = values[values != values.astype(np.float32)]
    return not len(doubles) or bool(np.ptp(doubles) <= _DOUBLE_STEPS * np.spacing(size))


def without_rounding(table: np.ndarray) -> np.ndarray:
    """Give each constant column one value. Gaps stay."""
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    near = np.flatnonzero((low < high) & (high / 2 - low / 2 <= 1e-6 * abs(high)))
    table = table.copy() if len(near) else table
    for column in (table[:, k] for k in near):
        if is_constant(values := column[known := ~np.isnan(column)]):
            column[known] = values[0]
    return table
