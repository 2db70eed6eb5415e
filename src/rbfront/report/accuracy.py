"""Predictions against the truth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rbfront.report.canvas import BLUE, GREY, INK, MOST_POINTS, canvas, dots, thinned
from rbfront.report.rows import JudgedRows, Key, root_mean_square
from rbfront.report.text import counted, label, legend, name_ticks, short

_WORST_KEPT = 20
_MOST_UNKNOWN_LABELS = 10
_NARROWEST_COUNTED_CELL = 0.25  # Inches


def plot_predicted(model: Any, X: Any, y: Any, *, target: Key = 0, ax: Axes | None = None) -> Axes:
    """Predicted against actual values of one target."""
    return draw_predicted(JudgedRows.of(model, X, y), target, ax)


def plot_residuals(model: Any, X: Any, y: Any, *, target: Key = 0, ax: Axes | None = None) -> Axes:
    """Actual minus predicted values of one target, against the predicted ones."""
    return draw_residuals(JudgedRows.of(model, X, y), target, ax)


def plot_confusion(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Counts of rows by actual and predicted class, shaded by their share of the actual class."""
    return draw_confusion(JudgedRows.of(model, X, y), ax)


def draw_predicted(rows: JudgedRows, target: Key, ax: Axes | None) -> Axes:
    name, actual, predicted, caption = _points(rows, target)
    ax = canvas(ax)
    points = dots(ax, actual, predicted, color=BLUE)
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    (diagonal,) = ax.plot(ends, ends, color=GREY, linewidth=1)
    label(ax.xaxis, f"Actual {name}")
    label(ax.yaxis, f"Predicted {name}")
    legend(ax, [(points, caption), (diagonal, "Exact")])
    return ax


def draw_residuals(rows: JudgedRows, target: Key, ax: Axes | None) -> Axes:
    name, actual, predicted, caption = _points(rows, target)
    ax = canvas(ax)
    points = dots(ax, predicted, actual - predicted, color=BLUE)
    zero = ax.axhline(0, color=GREY, linewidth=1)
    reach = max(np.abs(ax.get_ylim()))
    ax.set_ylim(-reach, reach)
    label(ax.xaxis, f"Predicted {name}")
    ax.set_ylabel("Actual minus predicted")
    legend(ax, [(points, caption), (zero, "Exact")])
    return ax


def draw_confusion(rows: JudgedRows, ax: Axes | None) -> Axes:
    n_classes, labels = rows.n_classes(), list(rows.labels)
    actual, predicted = rows.pairs()
    if len(labels) > n_classes + _MOST_UNKNOWN_LABELS:
        actual, labels = np.minimum(actual, n_classes), [*labels[:n_classes], "(any other)"]
    cells = actual.astype(int) * n_classes + predicted
    counts = np.bincount(cells, minlength=len(labels) * n_classes).reshape(-1, n_classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    ax = canvas(ax, grid=False)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    size = "medium" if len(labels) <= 8 else "x-small"
    if ax.bbox.width / ax.figure.dpi >= _NARROWEST_COUNTED_CELL * n_classes:
        for i, j in np.argwhere(counts):
            color = "white" if shares[i, j] > 0.55 else INK
            ax.text(j, i, f"{counts[i, j]:,}", ha="center", va="center", color=color, size=size)
    name_ticks(ax.xaxis, labels[:n_classes], size=size)
    name_ticks(ax.yaxis, labels, size=size)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    label(ax.xaxis, f"Predicted {short(rows.model.targets[0])}")
    label(ax.yaxis, f"Actual {short(rows.model.targets[0])}")
    return ax


def _points(rows: JudgedRows, target: Key) -> tuple[str, np.ndarray, np.ndarray, str]:
    """The target's name, the values to draw, and a caption. Thinning keeps the worst misses."""
    k = rows.numeric_target(target)
    actual, predicted = rows.pairs(k)
    caption = f"{counted(len(actual), 'row')}, RMSE {root_mean_square(actual - predicted):.3g}"
    if len(actual) > MOST_POINTS:
        worst = np.argpartition(np.abs(actual - predicted), -_WORST_KEPT)[-_WORST_KEPT:]
        shown = np.union1d(thinned(len(actual), MOST_POINTS - _WORST_KEPT), worst)
        actual, predicted, caption = actual[shown], predicted[shown], f"Sample of {caption}"
    return short(rows.model.targets[k]), actual, predicted, caption
