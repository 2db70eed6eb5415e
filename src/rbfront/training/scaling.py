"""Choosing the features that units see, from a sample of raw rows."""

from collections.abc import Sequence

import numpy as np

from rbfront.data.columns import Column
from rbfront.data.rounding import is_constant
from rbfront.network import Feature
from rbfront.search.base import Scaling
from rbfront.training.tails import with_tame_tails

_INDICATOR_GAIN = 1.5


def choose_features(
    columns: Sequence[Column], raw: np.ndarray, scaling: Scaling, tames: bool = False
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
        elif not is_constant(values):
            feature = _numeric(k, values, scaling)
            features.append(with_tame_tails(feature, values) if tames else feature)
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
