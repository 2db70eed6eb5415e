"""Whole curves and fields, against the truth."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rbfront.report.canvas import BLUE, INK, ORANGE, canvas
from rbfront.report.rows import JudgedRows
from rbfront.report.text import label, legend, name_ticks, short

_MOST_POINTS, _TICKS = 1500, 5


def plot_field(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The row with the median error and the worst row, along the targets in their order."""
    return draw_field(JudgedRows.of(model, X, y), ax)


def draw_field(rows: JudgedRows, ax: Axes | None) -> Axes:
    rows.numeric_target(0)
    names, known = rows.model.targets, ~np.isnan(rows.actual)
    if not len(judged := np.flatnonzero(known.any(axis=1))):
        raise ValueError("y holds no value to compare with.")
    scale = rows.model.network.target_scale
    errors = np.nanmean(((rows.actual - rows.predicted)[judged] / scale) ** 2, axis=1)
    median, worst = judged[errors.argsort()[[len(judged) // 2, -1]]]
    unit = 1.0 if rows.model.has_own_units else scale
    shown = np.unique(np.linspace(0, len(names) - 1, _MOST_POINTS).round().astype(int))

    ax = canvas(ax)
    entries: list[tuple[Artist, str]] = []
    for row, color, name in ((median, BLUE, "A typical row"), (worst, ORANGE, "The worst row")):
        actual, predicted = ((part[row] / unit)[shown] for part in (rows.actual, rows.predicted))
        (truth,) = ax.plot(shown, actual, color=INK, linewidth=1, linestyle=(0, (3, 2)), zorder=3)
        entries.append((ax.plot(shown, predicted, color=color, linewidth=2)[0], name))
    ticks = np.unique(np.linspace(0, len(names) - 1, _TICKS).round().astype(int))
    name_ticks(ax.xaxis, [short(names[k], 16) for k in ticks], ticks)
    ax.set_xlim(-0.5, len(names) - 0.5)
    label(ax.yaxis, "Prediction" if rows.model.has_own_units else "Prediction, in deviations")
    legend(ax, [*entries, (truth, "Actual")])
    return ax
