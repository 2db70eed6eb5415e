"""Raw rows to measure or show an export on: the caller's, or ones like the training rows."""

import math
from typing import Any

import numpy as np

from rbfront.data.columns import Column
from rbfront.data.inputs import raw_numbers
from rbfront.data.tables import as_table
from rbfront.model.model import Model
from rbfront.network import Predictor

_MOST_ROWS, _MOST_OUTPUTS, _SHARE_MISSING = 4096, 2**23, 0.1


def given_rows(model: Model, X: Any) -> np.ndarray:
    """Raw numbers from a matrix of them, or from a frame like the one that was fitted."""
    columns, named = model.columns, model.named
    if not hasattr(X, "columns"):
        X, columns, named = np.atleast_2d(X), tuple(Column(c.name) for c in columns), False
    return np.asarray(raw_numbers(as_table(X), columns, named, "the export"), np.float64)


def drawn_rows(model: Model) -> np.ndarray:
    """Seeded rows from the balls that cover the training data, with gaps where it had gaps."""
    support, rng = model.support, np.random.default_rng(0)
    n_rows = min(_MOST_ROWS, _MOST_OUTPUTS // model.network.n_targets)
    balls = rng.integers(len(support.radii), size=n_rows)
    steps = rng.normal(size=(n_rows, len(support.features)))
    lengths = support.radii[balls] * rng.uniform(size=n_rows)
    steps *= (lengths / np.maximum(np.linalg.norm(steps, axis=1), 1e-300))[:, None]
    raw = _rows_at(model, support.centers[balls] + steps)
    for k, column in enumerate(model.columns):
        if column.categories:
            raw[:, k] = rng.integers(len(column.categories), size=n_rows)
        if k not in support.complete:
            raw[rng.uniform(size=n_rows) < _SHARE_MISSING, k] = np.nan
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
    return np.where(np.isnan(errors), np.inf, errors / deviations(network))


def deviations(network: Predictor) -> np.ndarray:
    """Each target's. The points of a field share that of their quantity."""
    return np.ones(network.n_targets) if network.softmax else network.target_scale


def error_unit(model: Model) -> str:
    return "in probability" if model.network.softmax else "of the target's standard deviation"
