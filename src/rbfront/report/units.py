"""Drawing a network's units on a slice, in the caller's units of measurement."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from scipy.optimize import brentq

from rbfront.network.features import encode
from rbfront.network.units import REACH, activations, profile_expression
from rbfront.report.canvas import ORANGE
from rbfront.report.slices import Slice
from rbfront.report.text import counted

STRIP = 0.16  # The share of the axes' height that bells stand in
_MOST_UNITS = 32
_HALF_HEIGHT = np.sqrt(brentq(lambda s: profile_expression(s) - 0.5, 0, REACH))  # In radii


def draw_bells(ax: Axes, cut: Slice, output: int) -> list[tuple[Artist, str]]:
    """Each unit's activation along a line, in a strip at the foot of the axes.

    Weights are left out: those of overlapping units can be far larger than their sum.
    """
    units, _, caption = _strongest(cut, [output])
    (span,), network = cut.spans, cut.rows.model.network
    if span.categorical or not len(units):
        return []
    x, core = span.grid(400), network.core
    inputs = encode(network.features, cut.through(x))
    heights = activations(inputs, core.centers[units], core.radii[units])
    bells = [np.column_stack([span.shown(x), STRIP * height]) for height in heights]
    lines = LineCollection(bells, colors=ORANGE, linewidths=1, gid="units")
    lines.set_transform(ax.get_xaxis_transform())
    ax.add_collection(lines, autolim=False)
    return [(Line2D([], [], color=ORANGE, linewidth=1), caption)]


def draw_outlines(ax: Axes, cut: Slice, outputs: list[int], color: str) -> list[tuple[Artist, str]]:
    """Each unit's centre on a plane, and where it has fallen to half. Distant units are faint."""
    units, nearness, caption = _strongest(cut, outputs)
    if not len(units):
        return []
    network = cut.rows.model.network
    radii = np.broadcast_to(network.core.radii, network.core.centers.shape)
    angles = np.linspace(0, 2 * np.pi, 241)
    centers, outlines = [], []
    for span, wave in zip(cut.spans, (np.cos(angles), np.sin(angles)), strict=True):
        k = network.features.index(span.feature)
        center, reach = network.core.centers[units, k], _HALF_HEIGHT * radii[units, k]
        centers.append(span.shown(span.from_feature(center)))
        outlines.append(span.shown(span.from_feature(center[:, None] + reach[:, None] * wave)))
    colors = [to_rgba(color, 0.15 + 0.6 * near) for near in nearness]
    curves = list(np.stack(outlines, axis=-1))
    lines = LineCollection(curves, colors=colors, linewidths=0.9, gid="units")
    ax.add_collection(lines, autolim=False)
    ax.scatter(centers[0], centers[1], s=36, marker="+", c=colors, linewidths=1.4, gid="centers")
    return [(Line2D([], [], color=color, linewidth=0.9, marker="+"), caption)]


def _strongest(cut: Slice, outputs: list[int]) -> tuple[np.ndarray, np.ndarray, str]:
    """The units that weigh most on the slice, their highest activations there, and a caption."""
    network = cut.rows.model.network
    core, drawn = network.core, [span.feature for span in cut.spans]
    anchor = cut.through(*(np.array([span.low]) for span in cut.spans))
    offsets = (encode(network.features, anchor).T - core.centers) / core.radii
    held = np.array([feature not in drawn for feature in network.features])
    nearness = profile_expression((offsets[:, held] ** 2).sum(axis=1))
    strength = nearness * np.abs(core.weights[:, outputs]).max(axis=1)
    most = _MOST_UNITS if cut.is_whole else _MOST_UNITS // 4
    units = np.sort(np.argsort(-strength)[:most])
    share = f"Strongest {len(units)} of " if len(units) < core.n_units else ""
    return units, nearness[units], share + counted(core.n_units, "unit")
