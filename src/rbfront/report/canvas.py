"""What every plot shares: its axes, its colours, and how many rows it draws."""

import math
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure, SubFigure

# Told apart under the common kinds of colour blindness.
BLUE, ORANGE, GREY, INK = "#2166ac", "#e0701a", "#8b949e", "#24292f"
MOST_POINTS = 3000
ACROSS, _PANEL = 4, (2.2, 1.9)  # Panels in a row, and the inches of each


def canvas(ax: Axes | None, grid: bool = True) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt  # Only here, since it starts a window system.

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(color=GREY, alpha=0.2, linewidth=0.6)
    return ax


def size_for(n_panels: int) -> tuple[float, float]:
    return _PANEL[0] * min(n_panels, ACROSS), _PANEL[1] * math.ceil(n_panels / ACROSS)


def grid_of(figure: Figure | SubFigure, n_panels: int) -> list[Axes]:
    shape = math.ceil(n_panels / ACROSS), min(n_panels, ACROSS)
    return [canvas(figure.add_subplot(*shape, k + 1)) for k in range(n_panels)]


def thinned(n_rows: int, most: int = MOST_POINTS) -> np.ndarray:
    """Positions of at most so many rows: a random sample, the same on every call."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False)


def dots(ax: Axes, x: np.ndarray, y: np.ndarray, **style: Any) -> PathCollection:
    """A scatter whose dots shrink and fade as they crowd."""
    crowding = float(np.clip(np.log10(max(len(x), 1) / 100) / 1.5, 0, 1))
    usual: dict[str, Any] = {
        "s": 20 - 13 * crowding,
        "alpha": 0.8 - 0.35 * crowding,
        "linewidths": 0,
    }
    return ax.scatter(x, y, **usual | style, rasterized=len(x) > 500)


def date_ticks(axis: Axis, most: int = 9) -> None:
    axis.set_major_locator(locator := dates.AutoDateLocator(minticks=most // 3, maxticks=most))
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))


def scale_errors(ax: Axes, errors: np.ndarray) -> None:
    """Make the y axis logarithmic if the errors span a wide range, with room for exact zeros."""
    positive = errors[np.isfinite(errors) & (errors > 0)]
    if len(positive) and positive.max() > 20 * positive.min():
        if not (errors == 0).any():
            ax.set_yscale("log")
            return
        low, high = np.floor(np.log10([positive.min(), positive.max()]))
        ax.set_yscale("symlog", linthresh=10**low, linscale=max((high - low) / 8, 0.5))
    ax.set_ylim(bottom=0)
