"""Taming the heavy tails that no logarithm can, which would squeeze the bulk under one unit."""

import numpy as np

from rbfront.network.features import Feature

_KIND, _MOST_ROWS = "asinh", 2000


def with_tame_tails(feature: Feature, values: np.ndarray) -> Feature:
    """An asinh about the middle, if that is far more normal than the feature or any logarithm.

    The search learns a logarithm itself, and can be exact only if it starts from a linear feature.
    """
    values = np.sort(values)
    z, tolerated = feature.value(values), 1 + 20 / len(values)
    if _abnormality(z[None])[0] < tolerated or len(distinct := np.unique(z)) < 4:
        return feature
    some = z[np.linspace(0, len(z) - 1, min(len(z), _MOST_ROWS)).astype(int)]
    logs = np.vstack([some, _logarithms(some - some[0]), _logarithms(some[-1] - some)])
    if (before := _abnormality(logs).min()) < tolerated:
        return feature
    lower, middle, upper = map(float, np.quantile(distinct, [0.25, 0.5, 0.75]))
    scales = max(upper - lower, 1e-100) * 0.1 * 3.0 ** np.arange(5)
    after = _abnormality(np.arcsinh((some - middle) / scales[:, None]))
    if after.min() > before / 2:
        return feature
    scale = float(scales[after.argmin()])
    tamed = np.arcsinh((z - middle) / scale)
    gain = 1 / float(tamed.std())
    center, scale = feature.center + feature.scale * middle, feature.scale * scale
    return Feature(feature.column, _KIND, center, scale, gain, -gain * float(tamed.mean()))


def _logarithms(distances: np.ndarray) -> np.ndarray:
    """(poles, rows), for distances from one end of the range and poles beyond that end."""
    gaps = np.geomspace(distances[distances > 0].min(), distances.max(), 24)
    return np.log(distances + gaps[:, None])


def _abnormality(rows: np.ndarray) -> np.ndarray:
    """Jarque and Bera's measure for each row, except that light tails do no harm."""
    z = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    squares = z * z
    skew, kurtosis = (squares * z).mean(axis=1), (squares * squares).mean(axis=1)
    return skew**2 + np.maximum(kurtosis - 3, 0) ** 2 / 4
