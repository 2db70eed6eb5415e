"""Scaling a fit's rows into samples."""

from dataclasses import dataclass

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.network.features import Feature, encode
from rbfront.search.measuring import tempered
from rbfront.training.scaling import choose_features, location_and_spread
from rbfront.training.settings import Settings
from rbfront.training.tails import with_tame_tails
from rbfront.tuning.samples import Samples, Trend

# Smoothed labels let every row shape the boundary, and not only the few that lie on it.
_SMOOTHING = 0.025
# Slopes cost the cube of their number, and past this are worth it only if the rows fix them.
_WIDE = 256


def scaled_weights(weights: np.ndarray, classifying: bool) -> np.ndarray:
    """Scale ordinary rows to a mean of 1, so that a heavy one cannot leave them to the priors.

    A row's share is also capped where more would pin it no better, and only stall the descent.
    """
    weights = tempered(weights / weights.max(), 0.25 if classifying else 0.999)
    return np.maximum(weights / tempered(weights).mean(), 1e-30)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Samples hold features(raw) and (y - offset) / scale."""

    features: tuple[Feature, ...]
    offset: np.ndarray
    scale: np.ndarray
    trend: Trend
    log_loss: bool = False
    smoothing: np.ndarray | None = None

    @classmethod
    def learn(cls, data: Dataset, rows: np.ndarray, settings: Settings) -> "Scaler":
        search, trend = settings.search, settings.trend
        # A caller who names a shape gets it in a plain rescaling of their inputs.
        tame_tails = search.adaptive and settings.shape == "auto"
        raw = data.floats(rows)
        features = choose_features(data.columns, raw, search.scaling)
        if tame_tails:
            features = with_tame_tails(
                features, raw, data.y[rows] if data.classes is None else None
            )
        if trend == "linear" and settings.trend_is_free and len(features) > max(len(rows), _WIDE):
            trend = "constant"
        if data.classes is not None:
            n = len(data.classes)
            smoothing = None
            if search.adaptive and settings.regularization != 0:
                # In equal parts, it would swamp a rare class with false rows.
                totals = np.bincount(
                    data.y, None if data.weights is None else tempered(data.weights), n
                )
                smoothing = _SMOOTHING * totals / totals.sum()
            return cls(features, np.zeros(n), np.ones(n), trend, search.adaptive, smoothing)
        mean, spread = np.array([location_and_spread(y) for y in data.y[rows].T]).T
        offset = mean * (search.adaptive and trend != "none")
        return cls(features, offset, np.where(spread > 0, spread, 1.0), trend)

    def serves_as_well(self, fresh: "Scaler", data: Dataset, rows: np.ndarray) -> bool:
        """Whether this reads every column and gap that `fresh` does, on a like scale."""
        read, needed = (
            {(feature.column, feature.kind == "missing") for feature in scaler.features}
            for scaler in (self, fresh)
        )
        old, new = self.samples(data, rows), fresh.samples(data, rows)
        return needed <= read and all(
            np.abs(a).mean(axis=1).max(initial=0) <= 10 * np.abs(b).mean(axis=1).max(initial=0)
            for a, b in ((old.inputs, new.inputs), (old.targets, new.targets))
        )

    def samples(self, data: Dataset, rows: np.ndarray | slice) -> Samples:
        y = data.y[rows]
        if data.classes is None:
            targets = ((y - self.offset) / self.scale).T
        else:
            targets = np.arange(len(data.classes))[:, None] == y
        weights = np.ones(len(y)) if data.weights is None else data.weights[rows]
        inputs = encode(self.features, data.raw[rows])
        return Samples(inputs, targets, weights, self.trend, self.log_loss, self.smoothing)
