"""Drawing a network's units on a slice, in the caller's units of measurement."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from scipy.optimize import brentq

from rbfront.network.features import encode
from rbfront.network.units import activations
from rbfront.report.canvas import ORANGE
from rbfront.report.slices import Slice
from rbfront.report.text import counted

STRIP = 0.16  # The share of the axes' height that bells stand in
_MOST_UNITS = 32


def draw_bells(ax: Axes, cut: Slice, output: int) -> list[tuple[Artist, str]]:
    """Each unit's activation along a line, in a strip at the foot of the axes.

    Weights are left out: those of overlapping units can be far larger than their sum.
    """
    (span,), network = cut.spans, cut.rows.model.network
    if span.categorical or not network.n_units:
        return []
    x = span.grid(400)
    heights = network.core.basis(encode(network.features, cut.through(x)))[: network.n_units]
    units, caption = _strongest(cut, heights.max(axis=1), [output])
    bells = [np.column_stack([span.shown(x), STRIP * height]) for height in heights[units]]
    lines = LineCollection(bells, colors=ORANGE, linewidths=1, gid="units")
    lines.set_transform(ax.get_xaxis_transform())
    ax.add_collection(lines, autolim=False)
    return [(Line2D([], [], color=ORANGE, linewidth=1), caption)]


def draw_outlines(ax: Axes, cut: Slice, outputs: list[int], color: str) -> list[tuple[Artist, str]]:
    """Each unit's centre on a plane, and where it has fallen to half. Distant units are faint."""
    if not cut.has_outlines:
        return []
    core, nearness = cut.rows.model.network.core, _nearness(cut)
    units, caption = _strongest(cut, nearness, outputs)
    radii = np.broadcast_to(core.radii, core.centers.shape) * _half_height(core.roughness)
    angles = np.linspace(0, 2 * np.pi, 241)
    centers, outlines = [], []
    for span, wave in zip(cut.spans, (np.cos(angles), np.sin(angles)), strict=True):
        center, reach = core.centers[units, span.place], radii[units, span.place]
        centers.append(span.shown(span.unwarped(center)))
        outlines.append(span.shown(span.unwarped(center[:, None] + reach[:, None] * wave)))
    colors = [to_rgba(color, 0.15 + 0.6 * near) for near in nearness[units]]
    curves = list(np.stack(outlines, axis=-1))
    lines = LineCollection(curves, colors=colors, linewidths=0.9, gid="units")
    ax.add_collection(lines, autolim=False)
    ax.scatter(centers[0], centers[1], s=36, marker="+", c=colors, linewidths=1.4, gid="centers")
    return [(Line2D([], [], color=color, linewidth=0.9, marker="+"), caption)]


def _nearness(cut: Slice) -> np.ndarray:
    """Each unit's highest activation on a plane that has outlines."""
    network = cut.rows.model.network
    core, anchor = network.core, cut.through(*(np.array([span.low]) for span in cut.spans))
    offsets = (
        core.coordinates.warped(encode(network.features, anchor)).T - core.centers
    ) / core.radii
    offsets[:, [span.place for span in cut.spans]] = 0
    return _height(np.linalg.norm(offsets, axis=1), core.roughness)


def _height(distances: np.ndarray, roughness: float) -> np.ndarray:
    """A unit's activation so many radii from its centre."""
    return activations(distances[None], np.zeros((1, 1)), np.ones((1, 1)), roughness=roughness)[0]


def _half_height(roughness: float) -> float:
    return brentq(lambda r: _height(np.array([r]), roughness)[0] - 0.5, 0, 2 + roughness)


def _strongest(cut: Slice, nearness: np.ndarray, outputs: list[int]) -> tuple[np.ndarray, str]:
    """The units that weigh most on the slice, and a caption. Of units all alike, a few will do."""
    core, basis = cut.rows.model.network.core, cut.rows.model.network.basis
    weights = core.weights @ basis.modes if basis else core.weights
    strength = nearness * np.abs(weights[:, outputs]).max(axis=1)
    alike = core.is_dense
    most = _MOST_UNITS if cut.is_whole and not alike else _MOST_UNITS // 4
    units = np.sort(np.argsort(-strength)[:most])
    share = f"Strongest {len(units)} of " if len(units) < core.n_units else ""
    return units, share + counted(core.n_units, "unit")
