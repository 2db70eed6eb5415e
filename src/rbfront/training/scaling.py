"""Choosing the features that units see, from a sample of raw rows."""

import math
from collections.abc import Sequence

import numpy as np

from rbfront.data.columns import Column
from rbfront.data.rounding import is_constant
from rbfront.network import Feature
from rbfront.network.warps import Log
from rbfront.search.base import Scaling
from rbfront.training.declared import Declared
from rbfront.training.tails import with_tame_tails

_INDICATOR_GAIN = 1.5
LOG_MARGIN = 1000.0  # A declared logarithm is exact for this factor beyond the training rows.


def choose_features(
    columns: Sequence[Column],
    raw: np.ndarray,
    scaling: Scaling,
    declared: Declared | None = None,
    tames: bool = False,
) -> tuple[Feature, ...]:
    """Constant columns yield no feature; a category or a gap yields an indicator."""
    features: list[Feature] = []
    declared = declared or Declared()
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
        elif k in declared.periods:
            features += _circle(k, values, declared.periods[k], scaling)
        elif declared.scales.get(k) == "log" and not is_constant(values):
            features.append(_logarithm(k, values, scaling))
        elif scaling == "none":
            features.append(Feature(k, fill=float(values.mean())))
        elif not is_constant(values):
            feature = _numeric(k, values, scaling)
            is_free = tames and k not in declared.scales
            features.append(with_tame_tails(feature, values) if is_free else feature)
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


def _logarithm(k: int, values: np.ndarray, scaling: Scaling) -> Feature:
    least = float(values.min()) / LOG_MARGIN / Log.FLOOR
    bare = Feature(k, "log", scale=max(least, 1e-300 * max(float(values.max()), 1e-7)))
    if scaling == "none":
        return bare._replace(shift=math.log(bare.scale), fill=float(np.log(values).mean()))
    return _scaled_alike([bare], values, scaling)[0]


def _circle(k: int, values: np.ndarray, period: float, scaling: Scaling) -> list[Feature]:
    """Angles count from a whole period near the rows, which keeps a time's digits."""
    center, radius = period * int(np.median(values) / period), period / (2 * math.pi)
    pair = [Feature(k, kind, center, radius) for kind in ("sine", "cosine")]
    rounding = 16 * np.spacing(np.abs(values).max()) / radius
    if max(np.ptp(feature.value(values)) for feature in pair) <= rounding:
        return []
    if scaling == "none":  # Short arcs keep their length.
        return [f._replace(gain=radius, fill=radius * float(f.value(values).mean())) for f in pair]
    return _scaled_alike(pair, values, scaling)


def _scaled_alike(bare: list[Feature], values: np.ndarray, scaling: Scaling) -> list[Feature]:
    """One gain for all, so that a circle stays round."""
    g = np.array([feature.value(values) for feature in bare])
    if scaling == "min-max":
        origins, gain = g.min(axis=1), 1 / float(np.ptp(g, axis=1).max())
    else:
        origins, gain = g.mean(axis=1), 1 / math.sqrt(g.var(axis=1).mean())
    return [
        feature._replace(gain=gain, shift=-gain * origin, fill=gain * (mean - origin))
        for feature, origin, mean in zip(
            bare, origins.tolist(), g.mean(axis=1).tolist(), strict=True
        )
    ]
