"""Sobol indices as bars, and each input's effect as a curve."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from rbfront.data.matching import Key
from rbfront.design.effects import Effect, effect_of
from rbfront.design.sensitivity import indices_of, sensitivity
from rbfront.design.sensitivity_inputs import Marginal, marginals_of
from rbfront.design.sensitivity_outputs import Watched, output_names, output_position
from rbfront.export.rows import drawn_rows
from rbfront.model.model import Model
from rbfront.network import Feature
from rbfront.report.canvas import ACROSS, BLUE, INK, canvas, grid_of, size_for
from rbfront.report.rows import model_of
from rbfront.report.slices import Span
from rbfront.report.text import label, legend, name_ticks, short

_MOST_BARS, _MOST_PANELS, _MOST_DOTS, _MOST_CATEGORIES = 20, 12, 12, 20
_ROWS_COMPARED = 64
_PALE = "#a9c8e4"


def plot_sensitivity(
    model: Any,
    inputs: Mapping[Key, Any] | None = None,
    *,
    target: Key | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The indices of `model.sensitivity(inputs, target=target)`, each ± two deviations."""
    model = model_of(model)
    return draw_sensitivity(sensitivity(model, inputs, target), subject_of(model, target), ax)


def plot_effects(
    model: Any,
    inputs: Mapping[Key, Any] | None = None,
    *,
    target: Key | None = None,
    figure: Figure | SubFigure | None = None,
) -> list[Axes]:
    """The mean prediction against each of the inputs that matter most, as the others vary.

    The band shows how far the curve's shape depends on the others. `inputs` is as in
    `sensitivity`. `target` defaults to the first target, or to the last class.
    """
    model = model_of(model)
    target = usual_target(model) if target is None else target
    watched, marginals = Watched.of(model, target), marginals_of(model, inputs)
    if not (effects := leading_effects(watched, marginals, indices_of(watched, marginals))):
        raise ValueError(
            "No input has an effect to draw. Each is idle, or has too many categories."
        )
    if figure is None:
        import matplotlib.pyplot as plt  # Only here, since it starts a window system.

        figure = plt.figure(figsize=size_for(len(effects)), layout="constrained")
    return draw_effects(model, effects, subject_of(model, target), figure)


def overview(
    model: Model,
    marginals: Sequence[Marginal],
    target: Key | None,
    indices: pd.DataFrame,
    most_effects: int = _MOST_PANELS,
) -> Figure:
    """The bars above the curves, which are of one target even if the bars are of all."""
    drawn = usual_target(model) if target is None else target
    effects = leading_effects(Watched.of(model, drawn), marginals, indices, most_effects)
    heights = [1.0 + 0.3 * min(len(indices), _MOST_BARS), size_for(len(effects))[1]]
    figure = Figure(figsize=(size_for(ACROSS)[0], sum(heights)), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=np.maximum(heights, 0.01))
    above, below = map(figure.add_subfigure, (grid[0], grid[1]))
    draw_sensitivity(indices, subject_of(model, target), above.add_subplot())
    if effects:
        draw_effects(model, effects, subject_of(model, drawn), below)
    return figure


def usual_target(model: Model) -> Key:
    """For a field, the point that varies most."""
    if basis := model.network.basis:
        cells = model.network.predict(drawn_rows(model)[:_ROWS_COMPARED]) / basis.scale
        return int(cells.std(axis=0).argmax())
    return 0 if model.classes is None else output_names(model)[-1]


def subject_of(model: Model, target: Key | None) -> str:
    names = output_names(model)
    if target is None and len(names) > 1:
        return f"all {len(names):,} targets" if model.classes is None else "the probabilities"
    name = short(names[0 if target is None else output_position(model, target)], 24)
    return name if model.classes is None else f"P({name})"


def leading_effects(
    watched: Watched, marginals: Sequence[Marginal], indices: pd.DataFrame, most: int = _MOST_PANELS
) -> list[Effect]:
    totals = indices["total_order"].to_numpy()
    legible = [len(column.categories) <= _MOST_CATEGORIES for column in watched.model.columns]
    order = [k for k in np.argsort(-totals, kind="stable").tolist() if totals[k] and legible[k]]
    return [effect_of(watched, marginals, k) for k in order[:most]]


def draw_sensitivity(indices: pd.DataFrame, subject: str, ax: Axes | None) -> Axes:
    shown = indices.sort_values("total_order", ascending=False, kind="stable")[:_MOST_BARS]
    ax, entries = canvas(ax), list[tuple[Artist, str]]()
    ax.yaxis.grid(False)
    for order, shift, color, words in (
        ("first_order", -0.19, BLUE, "By itself (first order)"),
        ("total_order", 0.19, _PALE, "With its interactions (total)"),
    ):
        places, reach = np.arange(len(shown)) + shift, 2 * shown[f"{order}_std"]
        entries.append((ax.barh(places, shown[order], height=0.38, color=color)[0], words))
        ends = (shown[order] - reach).clip(0, 1), (shown[order] + reach).clip(0, 1)
        whiskers = ax.hlines(places, *ends, color=INK, linewidth=1)
    if shown["total_order_std"].notna().all():
        entries.append((whiskers, "± 2 standard deviations"))
    name_ticks(ax.yaxis, list(shown.index))
    ax.set(xlim=(0, None), ylim=(len(shown) - 0.4, -0.6))
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    top = f" (top {len(shown)} of {len(indices)})" if len(shown) < len(indices) else ""
    label(ax.xaxis, f"Share of the variance of {subject}{top}")
    legend(ax, entries)
    return ax


def draw_effects(
    model: Model, effects: Sequence[Effect], subject: str, figure: Figure | SubFigure
) -> list[Axes]:
    """On one vertical scale, so that a slight effect looks slight."""
    axes = grid_of(figure, len(effects))
    for ax, (k, x, mean, low, high) in zip(axes, effects, strict=True):
        ax.sharey(axes[0])
        is_dotted = len(x) <= _MOST_DOTS or model.columns[k].kind == "category"
        margin = 0.08 * is_dotted * (x[-1] - x[0])
        span = Span(k, model.columns[k], Feature(k), x[0] - margin, x[-1] + margin)
        if is_dotted:
            ax.vlines(span.shown(x), low, high, color=_PALE, linewidth=6)
        else:
            ax.fill_between(span.shown(x), low, high, color=_PALE, alpha=0.6, linewidth=0)
        ax.plot(span.shown(x), mean, "o" if is_dotted else "-", color=BLUE, linewidth=2)
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=bool((x == x.round()).all())))
        span.dress(ax, "x", small=True)
        if not is_dotted and _is_logarithmic(x):
            ax.set_xscale("log")
            ax.xaxis.set_minor_formatter(NullFormatter())
        ax.tick_params(labelleft=False)
    for ax in axes[::ACROSS]:
        ax.tick_params(labelleft=True)
        label(ax.yaxis, subject)
    axes[0].yaxis.set_major_locator(MaxNLocator(4))
    return axes


def _is_logarithmic(quantiles: np.ndarray) -> bool:
    """Whether they span a wide range, with their median near its geometric middle."""
    low, median, high = np.quantile(quantiles, [0, 0.5, 1])
    return bool(0 < 50 * low < high and median < 2 * math.sqrt(low) * math.sqrt(high))
