"""Raw rows to measure or show an export on: the caller's, or ones like the training rows."""

import math
from typing import Any

import numpy as np

from rbfront.data.columns import Column
from rbfront.data.inputs import raw_numbers
from rbfront.data.tables import as_table
from rbfront.model.model import Model

_DRAWN_ROWS, _SHARE_MISSING = 4096, 0.1


def given_rows(model: Model, X: Any) -> np.ndarray:
    """Raw numbers from a matrix of them, or from a frame like the one that was fitted."""
    columns, named = model.columns, model.named
    if not hasattr(X, "columns"):
        X, columns, named = np.atleast_2d(X), tuple(Column(c.name) for c in columns), False
    return np.asarray(raw_numbers(as_table(X), columns, named, "the export"), np.float64)


def drawn_rows(model: Model) -> np.ndarray:
    """Seeded rows from the balls that cover the training data, with gaps where it had gaps."""
    support, rng = model.support, np.random.default_rng(0)
    balls = rng.integers(len(support.radii), size=_DRAWN_ROWS)
    steps = rng.normal(size=(_DRAWN_ROWS, len(support.features)))
    lengths = support.radii[balls] * rng.uniform(size=_DRAWN_ROWS)
    steps *= (lengths / np.maximum(np.linalg.norm(steps, axis=1), 1e-300))[:, None]
    raw = _rows_at(model, support.centers[balls] + steps)
    for k, column in enumerate(model.columns):
        if column.categories:
            raw[:, k] = rng.integers(len(column.categories), size=_DRAWN_ROWS)
        if k not in support.complete:
            raw[rng.uniform(size=_DRAWN_ROWS) < _SHARE_MISSING, k] = np.nan
    return raw


def example_row(model: Model) -> np.ndarray:
    """One row from the middle of the data, in round numbers."""
    centers = model.support.centers
    raw = _rows_at(model, centers[[np.linalg.norm(centers, axis=1).argmin()]])
    for feature in model.support.features:
        if feature.transform.reads in ("value", "sine"):
            decimals = 2 - math.floor(math.log10(feature.scale))
            raw[0, feature.column] = round(float(raw[0, feature.column]), decimals)
    raw[0, [bool(column.categories) for column in model.columns]] = 0
    return raw


def _rows_at(model: Model, points: np.ndarray) -> np.ndarray:
    """Undo the support's scaling of the numeric columns. The others are left missing."""
    raw = np.full((len(points), len(model.columns)), np.nan)
    for column, value in model.support.constant:
        raw[:, column] = value
    for feature, z in zip(model.support.features, points.T, strict=True):
        if feature.transform.reads == "value":
            raw[:, feature.column] = feature.inverse(z)
        elif feature.transform.reads == "sine":
            sine = z - feature.shift
        elif feature.transform.reads == "cosine":  # It follows its sine.
            angle = np.arctan2(sine, z - feature.shift)
            raw[:, feature.column] = feature.center + feature.scale * angle
    return raw


def errors_between(model: Model, outputs: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Each output's largest error: in standard deviations of the target, or in probability."""
    network = model.network
    errors = np.abs(outputs - network.predict(raw).reshape(outputs.shape)).max(axis=0)
    return np.where(np.isnan(errors), np.inf, errors if network.softmax else errors / network.scale)


def error_unit(model: Model) -> str:
    return "in probability" if model.network.softmax else "of the target's standard deviation"
