"""R² for targets that have gaps, or that are a field."""

from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from rbfront.network import Predictor


def explained_share(
    values: np.ndarray, predicted: np.ndarray, sample_weight: Any, network: Predictor
) -> float:
    known = ~np.isnan(values)
    if known.all() and not network.basis:
        return float(r2_score(values, predicted, sample_weight=sample_weight))
    weights = known * (1.0 if sample_weight is None else np.reshape(sample_weight, (-1, 1)))
    totals, values = weights.sum(axis=0), np.where(known, values, 0)
    means = (weights * values).sum(axis=0) / np.where(totals, totals, 1)
    missed, spread = (
        (weights * ((values - guess) / network.target_scale) ** 2).sum(axis=0)[totals > 0]
        for guess in (predicted, means)
    )
    if network.basis:  # Alone, a cell in which next to nothing happens could sink the mean.
        missed, spread = missed.sum(keepdims=True), spread.sum(keepdims=True)
    # As in scikit-learn, a constant scores 1 if it is met, and otherwise 0.
    return float(np.mean(1 - np.divide(missed, spread, out=1.0 * (missed > 0), where=spread > 0)))
