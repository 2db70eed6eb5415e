"""Taming heavy-tailed inputs, whose bulk would otherwise be squeezed under one unit."""

import numpy as np

from rbfront.network.features import Feature, encode

_KIND, _MOST_ROWS = "asinh", 2000


def with_tame_tails(
    features: tuple[Feature, ...], raw: np.ndarray, y: np.ndarray | None
) -> tuple[Feature, ...]:
    """Pass standardised features that are far from normal through asinh. The rows are shuffled.

    A feature stays as it is if the (rows, targets) `y` is plainly straighter in it that way.
    """
    warped = {
        k: tamed
        for k, feature in enumerate(features)
        if feature.transform.is_identity and (tamed := _tamed(feature, raw[:, feature.column]))
    }
    if warped and y is not None:
        inputs = encode([*features, *warped.values()], raw[:_MOST_ROWS])
        costs, residual = _removal_costs(inputs, y[:_MOST_ROWS])
        chance = residual * max(0.1, 30 / inputs.shape[1])
        pairs = zip(warped.items(), costs[len(features) :], strict=True)
        warped = {k: tamed for (k, tamed), cost in pairs if costs[k] < 2 * cost + chance}
    return tuple(warped.get(k, feature) for k, feature in enumerate(features))


def _tamed(feature: Feature, column: np.ndarray) -> Feature | None:
    """The asinh feature that is most nearly normal, if it is much more so than `feature`."""
    z = np.sort((column[~np.isnan(column)] - feature.center) / feature.scale)
    before = _abnormality(z[None])[0]
    if before < 1 + 20 / len(z) or len(distinct := np.unique(z)) < 4:
        return None
    low, lower, middle, upper, high = np.quantile(distinct, [0.01, 0.25, 0.5, 0.75, 0.99])
    scales = max(upper - lower, 1e-100) * 0.1 * 3.0 ** np.arange(5)
    warps = np.array([(center, scale) for center in (low, middle, high) for scale in scales])
    some = z[np.linspace(0, len(z) - 1, min(len(z), _MOST_ROWS)).astype(int)]
    warp = Feature(feature.column, _KIND).value
    after = _abnormality(warp((some - warps[:, :1]) / warps[:, 1:]))
    if after.min() > before / 2:
        return None
    center, scale = map(float, warps[after.argmin()])
    tamed = warp((z - center) / scale)
    gain = 1 / float(tamed.std())
    center, scale = feature.center + feature.scale * center, feature.scale * scale
    return Feature(feature.column, _KIND, center, scale, gain, -gain * float(tamed.mean()))


def _abnormality(rows: np.ndarray) -> np.ndarray:
    """Jarque and Bera's measure for each row, except that light tails do no harm."""
    z = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    squares = z * z
    skew, kurtosis = (squares * z).mean(axis=1), (squares * squares).mean(axis=1)
    return skew**2 + np.maximum(kurtosis - 3, 0) ** 2 / 4


def _removal_costs(inputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """What a linear fit's squared error would gain without each input, and that error."""
    inputs = inputs - inputs.mean(axis=1, keepdims=True)
    y = (y - y.mean(axis=0)) / np.where(np.ptp(y, axis=0) > 0, np.ptp(y, axis=0), 1)
    inverse = np.linalg.inv(inputs @ inputs.T + 1e-8 * len(y) * np.eye(len(inputs)))
    slopes = inverse @ inputs @ y
    return (slopes**2).sum(axis=1) / inverse.diagonal(), float(((y - inputs.T @ slopes) ** 2).sum())
