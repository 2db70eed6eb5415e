"""Each input and target as the units see it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from rbfront.data.columns import Column
from rbfront.export.rows import drawn_rows
from rbfront.model.model import Model
from rbfront.network import Feature
from rbfront.network.warps import Exp, Log, Spline
from rbfront.report.canvas import ACROSS, BLUE, GREY, ORANGE, grid_of, size_for, thinned
from rbfront.report.rows import JudgedRows, model_of
from rbfront.report.slices import Span, drawable
from rbfront.report.text import write

_MOST_INPUTS, _MOST_TARGETS, _MOST_MARKS = 16, 4, 300
_WORDS = {"log": "logarithm", "asinh": "tails compressed", Log: "logarithm", Spline: "curve"}


class Panel(NamedTuple):
    span: Span
    title: str
    x: np.ndarray
    curves: list[np.ndarray]
    marks: np.ndarray  # Where the caller's rows lie
    color: str = BLUE

    @property
    def is_straight(self) -> bool:
        return self.title.endswith("straight")


def plot_warps(
    model: Any, X: Any = None, y: Any = None, *, figure: Figure | SubFigure | None = None
) -> list[Axes]:
    """A panel for each numeric input that the network reads, and then for each target.

    Its curve takes the caller's units to the network's. With X and y it spans their rows, and
    marks them along the foot; without, it spans about the training range.
    """
    rows = _like_training(model_of(model)) if X is None else JudgedRows.of(model, X, y)
    if not (panels := panels_of(rows, marked=X is not None)):
        raise ValueError("The network has no numeric input or target, so it has no warp to draw.")
    if figure is None:
        import matplotlib.pyplot as plt  # Only here, since it starts a window system.

        figure = plt.figure(figsize=size_for(len(panels)), layout="constrained")
    return draw_warps(panels, figure)


def panels_of(rows: JudgedRows, marked: bool = True) -> list[Panel]:
    """Straight inputs come last, and are the first to be left out."""
    spans = [span for span in drawable(rows).values() if span.is_read and not span.categorical]
    inputs = sorted((_input(rows, span) for span in spans), key=lambda panel: panel.is_straight)
    targets = rows.model.targets[:_MOST_TARGETS] if rows.model.classes is None else ()
    targets = () if rows.model.network.basis else targets  # A basis is straight.
    panels = inputs[:_MOST_INPUTS] + [_target(rows, k) for k in range(len(targets))]
    return [panel._replace(marks=panel.marks[:0]) if not marked else panel for panel in panels]


def draw_warps(panels: list[Panel], figure: Figure | SubFigure) -> list[Axes]:
    axes = grid_of(figure, len(panels))
    for ax, (span, title, x, curves, marks, color) in zip(axes, panels, strict=True):
        for curve, style in zip(curves, ("-", "--"), strict=False):
            ax.plot(span.shown(x), curve, style, color=color, linewidth=2)
        marks = span.shown(marks[thinned(len(marks), _MOST_MARKS)].astype(np.float64))
        foot = ax.get_xaxis_transform()
        ax.vlines(marks, 0, 0.06, color=GREY, alpha=0.5, linewidth=0.6, transform=foot, gid="rows")
        ax.margins(y=0.12)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_major_locator(MaxNLocator(4))
        span.dress(ax, "x", small=True)
        write(ax.set_title("", fontsize="medium"), title + ", log axis" * span.is_logarithmic)
    for ax in axes[::ACROSS]:
        ax.set_ylabel("As the units see it")
    return axes


def _input(rows: JudgedRows, span: Span) -> Panel:
    marks = rows.raw[:, span.index]
    if span.is_periodic:
        x = np.linspace(span.low, min(span.high, span.low + 6 * np.pi * span.feature.scale), 300)
        pair = [f for f in rows.model.network.features if f.column == span.index][:2]
        shown = Span(span.index, span.column, span.feature, x[0], x[-1])
        return Panel(shown, "sine and cosine", x, [f.value(x) for f in pair], marks)
    stages = span.feature.kind, *map(type, span.warps)
    title = ", ".join(dict.fromkeys(_WORDS[stage] for stage in stages if stage in _WORDS))
    x = span.grid(200)
    return Panel(span, title or "straight", x, [span.warped(x)], marks)


def _target(rows: JudgedRows, k: int) -> Panel:
    network, marks = rows.model.network, rows.actual[rows.known(k), k]
    values = marks if len(marks) else rows.predicted[:, k]
    feature = Feature(k, "linear", float(network.offset[k]), float(network.scale[k]))
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = low - feature.scale, high + feature.scale
    unwarps = network.core.coordinates.unwarps[k : k + 1]
    unwarp = next((unwarp for unwarp in unwarps if isinstance(unwarp, Exp)), None)
    # Up to its top, an exponential is undone by this logarithm.
    warps = unwarp and (Log(unwarp.pole, unwarp.reach, 1.0, 0.0),)
    span = Span(k, Column(rows.model.targets[k]), feature, low, high, warps=warps or ())
    x = span.grid(200)
    sums = unwarp.inverse(feature.value(x)) if unwarp else feature.value(x)
    return Panel(span, f"target: {'logarithm' if unwarp else 'straight'}", x, [sums], marks, ORANGE)


def _like_training(model: Model) -> JudgedRows:
    """Rows from the support, whose balls overhang the data, held to where logarithms are exact."""
    raw, network = pd.DataFrame(drawn_rows(model)), model.network
    raw = raw.clip(raw.quantile(0.01), raw.quantile(0.99), axis=1).to_numpy(copy=True)
    for feature, bend in zip(network.read_features, network.core.coordinates.bends, strict=False):
        if isinstance(bend, Log):
            edge, hold = bend.pole + bend.reach, np.maximum if bend.reach > 0 else np.minimum
            raw[:, feature.column] = hold(raw[:, feature.column], feature.inverse(edge))
    return JudgedRows(model, raw, np.full((len(raw), len(model.targets)), np.nan))
