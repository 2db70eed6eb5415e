"""Which of the caller's columns a model relies on, measured by shuffling each in turn."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rbfront.report.canvas import BLUE, GREY, canvas, thinned
from rbfront.report.rows import JudgedRows, Key, root_mean_square
from rbfront.report.text import label, name_ticks, short

_MOST_ROWS, _SHUFFLES, _MOST_BARS = 2000, 5, 20
_MOST_CELLS = 600_000


def plot_importance(
    model: Any, X: Any, y: Any = None, *, target: Key | None = None, ax: Axes | None = None
) -> Axes:
    """How far the error rises when one column is shuffled; without y, how far predictions move.

    Several targets are standardised and pooled, unless `target` names one of them.
    """
    rows = JudgedRows.of(model, X, y)
    return draw_importance(rows, *importance(rows, target), ax)


def importance(rows: JudgedRows, target: Key | None = None) -> tuple[np.ndarray, str]:
    """Return each column's importance as (shuffles, columns), and the name of the measure."""
    model, network = rows.model, rows.model.network
    classifying = model.classes is not None
    ks = np.arange(len(model.targets)) if target is None else [rows.numeric_target(target)]
    actual = rows.actual[:, ks]
    known = np.flatnonzero((actual < (rows.n_classes() if classifying else np.inf)).all(axis=1))
    pool = known if len(known) else np.arange(len(rows))
    some = pool[thinned(len(pool), min(_MOST_ROWS, 20 + _MOST_CELLS // len(model.targets)))]
    raw, actual = rows.raw[some].astype(np.float64), actual[some]
    usual = rows.outputs(raw)

    def error(outputs: np.ndarray) -> float:
        if not classifying:
            misses = outputs[:, ks] - (actual if len(known) else usual[:, ks])
            return root_mean_square(misses / (network.target_scale if len(ks) > 1 else 1))
        if not len(known):
            return float(np.abs(outputs - usual).sum(axis=1).mean() / 2)
        chances = np.take_along_axis(outputs, actual.astype(int), axis=1)
        return float(-np.log(np.maximum(chances, 1e-15)).mean())

    rng, baseline = np.random.default_rng(0), error(usual)
    rises = np.zeros((_SHUFFLES, len(model.columns)))
    for k in sorted({feature.column for feature in network.read_features}):
        cells = raw[:, k].copy()
        for rise in rises:
            raw[:, k] = rng.permutation(cells)
            rise[k] = error(rows.outputs(raw)) - baseline
        raw[:, k] = cells

    subject = short(model.targets[ks[0]], 24) if len(ks) == 1 else "standardised targets"
    if classifying:
        return rises, "Rise in log loss" if len(known) else "Shift in probability"
    return rises, f"Rise in RMSE of {subject}" if len(known) else f"RMS shift in {subject}"


def draw_importance(rows: JudgedRows, rises: np.ndarray, measure: str, ax: Axes | None) -> Axes:
    means = rises.mean(axis=0)
    order = np.argsort(-means, kind="stable")[:_MOST_BARS]
    ax = canvas(ax)
    ax.yaxis.grid(False)
    places = np.arange(len(order))
    ax.barh(places, means[order], height=0.65, color=BLUE)
    ax.hlines(places, rises.min(axis=0)[order], rises.max(axis=0)[order], color=GREY)
    name_ticks(ax.yaxis, [rows.model.columns[k].name for k in order])
    ax.set_ylim(len(order) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    top = f" (top {len(order)} of {len(means)})" if len(order) < len(means) else ""
    label(ax.xaxis, f"{measure} when shuffled{top}")
    return ax
