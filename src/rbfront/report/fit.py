"""A regressor's curve or surface, with its units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rbfront.report.canvas import BLUE, GREY, INK, canvas, dots
from rbfront.report.rows import JudgedRows, Key
from rbfront.report.slices import Slice
from rbfront.report.text import label, legend, short
from rbfront.report.units import STRIP, draw_bells, draw_outlines


def plot_fit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    inputs: Key | Sequence[Key] | None = None,
    at: Mapping[Key, Any] | None = None,
    target: Key = 0,
    ax: Axes | None = None,
) -> Axes:
    """The fitted curve over one input, or a map over two, with the rows and the units.

    `inputs` defaults to the two numeric inputs that matter most. Any others are held at their
    value in `at`, or else at their median or commonest category in X. Each row is then moved
    onto that slice: it is drawn at the slice's prediction plus its own residual.
    """
    rows, target = JudgedRows.of(model, X, y).narrowed(target)
    return draw_fit(Slice.of(rows, inputs, at), target, ax)


def draw_fit(cut: Slice, target: Key, ax: Axes | None) -> Axes:
    k = cut.rows.numeric_target(target)
    ax = canvas(ax, grid=len(cut.spans) == 1)
    entries = _curve(ax, cut, k) if len(cut.spans) == 1 else _map(ax, cut, k)
    cut.dress(ax)
    legend(ax, entries)
    return ax


def _moved(cut: Slice, k: int) -> np.ndarray:
    """The rows' targets, had their other inputs been those of the slice."""
    rows = cut.rows
    if cut.is_whole or not len(rows):
        return rows.actual[:, k]
    on_slice = rows.outputs(cut.through(*(rows.raw[:, span.index] for span in cut.spans)))
    return on_slice[:, k] + rows.actual[:, k] - rows.predicted[:, k]


def _curve(ax: Axes, cut: Slice, k: int) -> list[tuple[Artist, str]]:
    (span,), model = cut.spans, cut.rows.model
    grid = span.grid(400)
    raw, x = cut.through(grid), span.shown(grid)
    curve, values = cut.rows.outputs(raw)[:, k], _moved(cut, k)
    entries: list[tuple[Artist, str]] = []
    if np.isfinite(values).any():
        points = dots(ax, cut.coordinates()[0], values, color=GREY)
        entries.append((points, "Rows" if cut.is_whole else "Rows, moved onto the slice"))
    (line,) = ax.plot(x, curve, "D" if span.categorical else "-", color=BLUE, linewidth=2)
    entries.append((line, "Model" if cut.is_whole else "Model, other inputs held"))
    low, high = ax.get_ylim()  # Before the interval, which is vast away from the data
    if model.member.calibration is not None:
        lower, upper = (ends.reshape(len(x), -1)[:, k] for ends in model.interval(raw, 0.9))
        shade = ax.vlines if span.categorical else ax.fill_between
        band = shade(x, lower, upper, color=BLUE, alpha=0.15, linewidth=12 * span.categorical)
        entries.append((band, "90% interval"))
    bells = draw_bells(ax, cut, k)
    ax.set_ylim(low - (high - low) * STRIP / (1 - STRIP) * len(bells), high)
    label(ax.yaxis, short(model.targets[k]))
    return entries + bells


def _map(ax: Axes, cut: Slice, k: int) -> list[tuple[Artist, str]]:
    x, y, outputs = cut.surface(140)
    heights, values = outputs[..., k], _moved(cut, k)
    levels = MaxNLocator(20).tick_values(heights.min(), heights.max())
    filled = ax.contourf(x, y, heights, levels, cmap="RdYlBu_r", alpha=0.85)
    filled.set_rasterized(True)
    bar = ax.figure.colorbar(filled, ax=ax, ticks=MaxNLocator(6), fraction=0.05, pad=0.03)
    bar.ax.spines[:].set_visible(False)
    held = "" if cut.is_whole else ", other inputs held"
    label(bar.ax.yaxis, short(cut.rows.model.targets[k], 24) + held)

    veil = cut.hatch_extrapolation(ax)

    across, up = cut.coordinates()
    known = np.isfinite(values)
    dots(ax, across[~known], up[~known], color=INK, s=4, alpha=0.35)
    colors = filled.to_rgba(values[known])
    dots(ax, across[known], up[known], c=colors, alpha=None, edgecolors="#0006", linewidths=0.4)
    dot = Line2D([], [], color=GREY, marker="o", markersize=4, linestyle="")
    moved = known.any() and not cut.is_whole
    caption = "Rows, moved onto the slice" if moved else "Rows"
    return [(dot, caption), *draw_outlines(ax, cut, [k], INK), *veil]
