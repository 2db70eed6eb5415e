"""Taming heavy tails, which would squeeze the bulk under one unit."""

import numpy as np

from rbfront.network.features import Feature

_KIND, _MOST_ROWS = "asinh", 2000


def with_tame_tails(feature: Feature, values: np.ndarray, one_sided: bool = False) -> Feature:
    """An asinh about the middle, if that is far more normal than the feature or any logarithm.

    The search learns a logarithm itself, and can be exact only if it starts from a linear feature.
    What learns nothing asks for `one_sided` tails too, and gets an asinh that acts as a logarithm.
    """
    z, tolerated = feature.value(np.sort(values)), 1 + 20 / len(values)
    if (before := _abnormality(z[None])[0]) < tolerated or len(distinct := np.unique(z)) < 4:
        return feature
    some = z[np.linspace(0, len(z) - 1, min(len(z), _MOST_ROWS)).astype(int)]

    def most_normal(warps: list[tuple[float, float]]) -> tuple[float, float, float]:
        centers, scales = np.array(warps).T[:, :, None]
        after = _abnormality(np.arcsinh((some - centers) / scales))
        k = after.argmin()
        return after[k], centers[k].item(), scales[k].item()

    lower, middle, upper = np.quantile(distinct, [0.25, 0.5, 0.75])
    best = most_normal([(middle, max(upper - lower, 1e-100) * 0.1 * 3**k) for k in range(5)])
    logarithm = most_normal(_logarithms(distinct))
    if one_sided:
        best = min(best, logarithm)
    else:
        before = min(before, logarithm[0])
    after, center, scale = best
    if before < tolerated or after > before / 2:
        return feature
    tamed = np.arcsinh((z - center) / scale)
    gain = 1 / float(tamed.std())
    center, scale = feature.center + feature.scale * center, feature.scale * scale
    return Feature(feature.column, _KIND, center, scale, gain, -gain * float(tamed.mean()))


def _logarithms(distinct: np.ndarray) -> list[tuple[float, float]]:
    """Centres beyond each end, with scales so small that asinh is a logarithm on the rows."""
    return [
        (end + np.sign(end - nearest) * gap, gap / 10)
        for end, nearest in (distinct[:2], distinct[:-3:-1])
        for gap in np.geomspace(max(abs(end - nearest), 1e-100), np.ptp(distinct), 24)
    ]


def _abnormality(rows: np.ndarray) -> np.ndarray:
    """Jarque and Bera's measure for each row, except that light tails do no harm."""
    z = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    squares = z * z
    skew, kurtosis = (squares * z).mean(axis=1), (squares * squares).mean(axis=1)
    return skew**2 + np.maximum(kurtosis - 3, 0) ** 2 / 4
