"""From `target_bounds` to each target's bounds."""

from typing import Any

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.network.bounds import Bounds

_NEAR_ZERO = 0.25  # Of the largest value
_FAR_FROM_ZERO = 100.0  # Errors of the fit


def natural_bounds(values: np.ndarray) -> Bounds:
    """A floor of zero for values that are never negative and come near it."""
    return Bounds(0.0) if 0 <= values.min() <= _NEAR_ZERO * values.max() else Bounds()


def target_bounds(given: Any, data: Dataset) -> tuple[Bounds, ...]:
    """One for each target, or none if no target has any."""
    automatic = isinstance(given, str)
    if data.classes is not None and not (automatic or given is None):
        raise ParameterError(
            "$target_bounds is for regression, and not for classes.", "target_bounds"
        )
    if data.classes is not None or given is None:
        return ()
    bounds = tuple(natural_bounds(y) if automatic else Bounds.of(*given) for y in data.y.T)
    for name, y, ends in zip(data.targets, data.y.T, bounds, strict=True):
        require_within(ends, y, name, given)
    return () if all(ends.is_identity for ends in bounds) else bounds


def unless_refuted(
    bounds: tuple[Bounds, ...], given: Any, least: np.ndarray, errors: np.ndarray
) -> tuple[Bounds, ...]:
    """Drop an automatic floor that lies many `errors` under a target's `least` value.

    A law that is known so precisely is to be believed where it crosses zero, as a margin's does.
    """
    if not (bounds and isinstance(given, str) and errors.all()):
        return bounds
    far = least > _FAR_FROM_ZERO * errors
    kept = tuple(Bounds() if is_far else ends for ends, is_far in zip(bounds, far, strict=True))
    return () if all(ends.is_identity for ends in kept) else kept


def require_within(ends: Bounds, y: np.ndarray, name: str, given: Any) -> None:
    if np.mean(ends.value(y) != y) > 0.5:  # Noise may carry some readings past a true bound.
        raise ParameterError(
            f"Most values of {name!r}, which runs from {y.min():g} to {y.max():g}, lie outside "
            "$target_bounds. Give the bounds in the target's units.",
            target_bounds=given,
        )
