"""Where a classifier picks each class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rbfront.report.canvas import INK, canvas, dots
from rbfront.report.rows import JudgedRows, Key
from rbfront.report.slices import Slice
from rbfront.report.text import legend, short
from rbfront.report.units import draw_outlines

_MOST_NAMED_CLASSES = 30


def plot_regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    inputs: Key | Sequence[Key] | None = None,
    at: Mapping[Key, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The predicted class over two inputs, paler where it is less sure, with rows and units.

    Over one input, each class's probability. `inputs` and `at` are as in `plot_fit`, but rows
    are not moved, so on a slice a correctly classified row can lie in another class's region.
    """
    return draw_regions(Slice.of(JudgedRows.of(model, X, y), inputs, at), ax)


def draw_regions(cut: Slice, ax: Axes | None) -> Axes:
    rows, n_classes = cut.rows, cut.rows.n_classes()
    palette = _palette(n_classes)
    # Rows with no label, or one that the model never saw, take the palette's last colour.
    codes = np.fmin(rows.actual[:, 0], n_classes).astype(int)
    ax = canvas(ax, grid=False)
    entries: list[tuple[Artist, str]] = [
        (Patch(color=color), short(name, 20))
        for color, name in zip(palette[:n_classes], rows.labels, strict=False)
        if n_classes <= _MOST_NAMED_CLASSES
    ]
    if len(cut.spans) == 1:
        _probabilities(ax, cut, palette, codes)
    else:
        x, y, chances = cut.surface(240)
        sureness = (chances.max(axis=-1, keepdims=True) * n_classes - 1) / max(n_classes - 1, 1)
        shades = 1 - (1 - palette[chances.argmax(axis=-1)]) * (0.12 + 0.28 * sureness)
        ax.pcolormesh(x, y, shades, shading="nearest", rasterized=True)
        entries += cut.hatch_extrapolation(ax)
        across, up = cut.coordinates()
        dots(ax, across, up, c=palette[codes], alpha=0.9, edgecolors="white", linewidths=0.3)
        entries += draw_outlines(ax, cut, list(range(n_classes)), INK)
    cut.dress(ax)
    if entries:
        legend(ax, entries)
    return ax


def _probabilities(ax: Axes, cut: Slice, palette: np.ndarray, codes: np.ndarray) -> None:
    (span,) = cut.spans
    grid = span.grid(400)
    style = "D" if span.categorical else "-"
    for color, chances in zip(palette, cut.rows.outputs(cut.through(grid)).T, strict=False):
        ax.plot(span.shown(grid), chances, style, color=color, linewidth=2)
    dots(ax, cut.coordinates()[0], -0.04 - 0.1 * codes / len(palette), c=palette[codes])
    ax.set(ylim=(-0.16, 1.03), yticks=np.linspace(0, 1, 5))
    ax.set_ylabel("Probability" if cut.is_whole else "Probability, other inputs held")


def _palette(n_classes: int) -> np.ndarray:
    """(classes + 1, 3) colours."""
    if n_classes <= 10:
        colors = colormaps["tab10"](np.arange(n_classes))
    else:
        colors = colormaps["turbo"](np.linspace(0.03, 0.97, n_classes))
    return np.vstack([colors[:, :3], [0.2, 0.2, 0.2]])
