"""Choosing the features that units see, from a sample of raw rows."""

from collections.abc import Sequence

import numpy as np

from rbfront.data.columns import Column
from rbfront.network import Feature
from rbfront.search.base import Scaling

_INDICATOR_GAIN = 1.5


def choose_features(
    columns: Sequence[Column], raw: np.ndarray, scaling: Scaling
) -> tuple[Feature, ...]:
    """Constant columns yield no feature; a category or a gap yields an indicator."""
    features: list[Feature] = []
    for k, column in enumerate(columns):
        missing = np.isnan(raw[:, k])
        values = raw[~missing, k]
        if column.kind == "ignored" or not len(values):
            continue
        if column.kind == "category":
            codes, counts = np.unique(values, return_counts=True)
            shares = counts / len(values)
            # One indicator tells two categories apart, and none is needed for one.
            for code, share in list(zip(codes, shares, strict=True))[int(len(codes) <= 2) :]:
                gain, shift = _indicator(share, scaling)
                fill = gain * share + shift
                features.append(Feature(k, "equals", float(code), 1.0, gain, shift, fill))
        elif scaling == "none":
            features.append(Feature(k, fill=float(values.mean())))
        elif values.min() < values.max():
            features.append(_numeric(k, values, scaling))
        if missing.any():
            gain, shift = _indicator(missing.mean(), scaling)
            features.append(Feature(k, "missing", gain=gain, shift=shift, fill=gain + shift))
    return tuple(features)


def location_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation, even of values whose squares overflow or vanish."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return low, 0.0
    unit = (values - low) / (high - low)
    return low + float(unit.mean()) * (high - low), float(unit.std()) * (high - low)


def _indicator(share: float, scaling: Scaling) -> tuple[float, float]:
    """Gain and shift. Standardising would put a rare category absurdly far from the others."""
    return (
        (_INDICATOR_GAIN, -_INDICATOR_GAIN * float(share)) if scaling == "standard" else (1.0, 0.0)
    )


def _numeric(k: int, values: np.ndarray, scaling: Scaling) -> Feature:
    mean, spread = location_and_spread(values)
    if scaling == "min-max":
        low, span = float(values.min()), float(np.ptp(values))
        return Feature(k, "linear", low, span, fill=(mean - low) / span)
    return Feature(k, "linear", mean, spread)
