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
    """Give each constant column one value."""
    constant = np.array([is_constant(column) for column in table.T], bool)
    return np.where(constant, table[0], table) if constant.any() else table
