"""Scaling a fit's rows into samples."""

from dataclasses import dataclass

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.network.features import Feature, encode
from rbfront.network.transforms import Linear, Transform
from rbfront.network.warps import Exp
from rbfront.training.declared import Declared
from rbfront.training.scaling import LOG_MARGIN, choose_features, location_and_spread
from rbfront.training.settings import Settings
from rbfront.tuning.hints import Hints
from rbfront.tuning.losses.base import Loss
from rbfront.tuning.losses.squared_error import SquaredError
from rbfront.tuning.samples import Samples, Trend, tempered

# Slopes cost the cube of their number, and past this are worth it only if the rows fix them.
_WIDE = 256


def scaled_weights(weights: np.ndarray, heaviest: float) -> np.ndarray:
    """Scale ordinary rows to a mean of 1, so that a heavy one cannot leave them to the priors.

    A row's share is capped at `heaviest`, as more would only stall the descent.
    """
    weights = tempered(weights / weights.max(), heaviest)
    return np.maximum(weights / tempered(weights).mean(), 1e-30)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Samples hold features(raw) and (y - offset) / scale."""

    features: tuple[Feature, ...]
    offset: np.ndarray
    scale: np.ndarray
    trend: Trend
    loss: Loss
    smoothing: np.ndarray | None = None

    @classmethod
    def learn(
        cls, data: Dataset, rows: np.ndarray, settings: Settings, declared: Declared
    ) -> "Scaler":
        recipe, trend, raw = settings.search.recipe, settings.trend, data.floats(rows)
        values = data.y[rows] if data.classes is None else None
        features = choose_features(
            data.columns, raw, recipe.scaling, declared, settings.learns_coordinates
        )
        if trend == "linear" and settings.trend_is_free and len(features) > max(len(rows), _WIDE):
            trend = "constant"
        if data.is_field:  # Coefficients come scaled, so that their error is the field's.
            n = len(data.targets)
            return cls(features, np.zeros(n), np.ones(n), trend, SquaredError())
        if values is not None:  # The one place where the kind of target picks the loss
            mean, spread = np.array([location_and_spread(y) for y in values.T]).T
            offset = mean if recipe.centers_targets and trend != "none" else 0 * mean
            # An offset would round away the small values of a target that spans decades.
            offset[[k for k, scale in declared.target_scales.items() if scale == "log"]] = 0
            return cls(features, offset, np.where(spread > 0, spread, 1.0), trend, SquaredError())
        n, smoothing = len(data.outputs), None
        if recipe.smoothing and settings.regularization != 0:
            # In equal parts, it would swamp a rare class with false rows.
            weights = None if data.weights is None else tempered(data.weights)
            totals = np.bincount(data.y, weights, n)
            smoothing = recipe.smoothing * totals / totals.sum()
        return cls(features, np.zeros(n), np.ones(n), trend, recipe.class_loss, smoothing)

    def serves_as_well(self, fresh: "Scaler", data: Dataset, rows: np.ndarray) -> bool:
        """Whether this reads every column and gap that `fresh` does, on a like scale."""
        read, needed = (
            {(feature.column, feature.transform.reads == "gap") for feature in scaler.features}
            for scaler in (self, fresh)
        )
        old, new = self.samples(data, rows), fresh.samples(data, rows)
        return needed <= read and all(
            np.abs(a).mean(axis=1).max(initial=0) <= 10 * np.abs(b).mean(axis=1).max(initial=0)
            for a, b in ((old.inputs, new.inputs), (old.targets, new.targets))
        )

    def hints(self, data: Dataset, declared: Declared, exact: bool) -> Hints:
        free, zeros = [], []
        for feature in self.features:
            k, transform = feature.column, feature.transform
            is_number = data.columns[k].kind == "number"  # A time must extrapolate straight.
            free.append(is_number and transform.reads == "value" and k not in declared.inputs)
            zeros.append(feature.value(0.0) if is_number and transform.is_identity else np.nan)
        numeric, fixed = data.classes is None, declared.target_scales
        outputs = range(len(self.scale))
        unwarps = tuple(
            _exponential(data.y[:, k], self.scale[k]) if fixed.get(k) == "log" else Linear()
            for k in outputs
        )
        return Hints(
            free_inputs=np.array(free, bool),
            input_zeros=np.array(zeros, float),
            free_targets=np.array(
                [numeric and not data.is_field and k not in fixed for k in outputs]
            ),
            target_zeros=np.where(numeric, -self.offset / self.scale, np.nan),
            unwarps=() if all(unwarp.is_identity for unwarp in unwarps) else unwarps,
            exact=exact,
        )

    def samples(self, data: Dataset, rows: np.ndarray | slice) -> Samples:
        targets = ((data.wanted(rows) - self.offset) / self.scale).T
        weights = np.ones(targets.shape[1]) if data.weights is None else data.weights[rows]
        inputs = encode(self.features, data.raw[rows])
        return Samples(inputs, targets, weights, self.trend, self.loss, self.smoothing)


def _exponential(y: np.ndarray, scale: float) -> Transform:
    """From standardised logarithms to y / scale."""
    logs = np.log(y) - np.log(y.min())
    mean, spread = location_and_spread(logs)
    top = float(logs.max() + np.log(LOG_MARGIN))
    return Exp(0.0, float(y.min() / scale), spread, mean, top) if spread else Linear()
