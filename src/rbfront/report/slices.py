"""A line or plane through a model's inputs, with every other input held at one value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rbfront.data.columns import Column
from rbfront.data.matching import position
from rbfront.network import Feature
from rbfront.network.transforms import Transform
from rbfront.report.canvas import GREY, date_ticks, thinned
from rbfront.report.importance import importance
from rbfront.report.rows import JudgedRows, Key
from rbfront.report.text import label, name_ticks, short

_TYPICAL_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Span:
    """One drawn input, and the raw range that the rows cover."""

    index: int
    column: Column
    feature: Feature  # The first that reads this column
    low: float
    high: float
    place: int | None = None  # Of the feature, among those that the network reads
    warps: tuple[Transform, ...] = ()  # What the network passes the feature through

    @property
    def is_read(self) -> bool:
        return self.place is not None

    @property
    def is_periodic(self) -> bool:
        return self.feature.transform.reads in ("sine", "cosine")

    @property
    def is_logarithmic(self) -> bool:
        """Whether its axis is: over a wide range, whose middle the units see as a geometric one."""
        if self.is_periodic or self.categorical or not 0 < 50 * self.low < self.high:
            return False
        middles = np.sqrt(self.low) * np.sqrt(self.high), (self.low + self.high) / 2
        low, high, geometric, arithmetic = self.warped(np.array([self.low, self.high, *middles]))
        return bool(abs(2 * geometric - low - high) < abs(2 * arithmetic - low - high))

    @property
    def is_invertible(self) -> bool:
        """Whether `unwarped` leads back. A circle cannot be undone, nor a curve that turns."""
        if self.is_periodic:
            return False
        w = self.warped(self.grid(200))
        return bool(
            (np.diff(w) >= -1e-12).all()
            and np.allclose(self.warped(self.unwarped(w)), w, atol=1e-2)
        )

    @property
    def categorical(self) -> bool:
        return self.column.kind == "category"

    def grid(self, n: int) -> np.ndarray:
        """Raw values that are dense both on the page and as the units see them."""
        if self.categorical:
            return np.arange(len(self.column.categories), dtype=np.float64)
        even = np.linspace(self.low, self.high, n)
        if self.is_periodic or (self.feature.transform.is_identity and not self.warps):
            return even
        first, last = self.warped(even[[0, -1]])
        more = self.unwarped(np.linspace(first, last, n))[1:-1]
        return np.union1d(even, more[(more > self.low) & (more < self.high)])

    def warped(self, raw: np.ndarray) -> np.ndarray:
        w = self.feature.value(raw)
        for warp in self.warps:
            w = warp.value(w)
        return w

    def unwarped(self, w: np.ndarray) -> np.ndarray:
        """The raw values that are warped to w, or NaN where none is."""
        far = 1e12 * (self.high - self.low)  # Off any page, yet finite
        with np.errstate(over="ignore"):
            for warp in reversed(self.warps):
                w = warp.inverse(w)
            return self.feature.inverse(w).clip(self.low - far, self.high + far)

    def shown(self, raw: np.ndarray) -> np.ndarray:
        """Raw values as coordinates on the page."""
        if self.column.kind == "time":
            return raw / dates.SEC_PER_DAY + dates.date2num(np.datetime64(0, "s"))
        return raw

    def dress(self, ax: Axes, which: str, small: bool = False) -> None:
        axis = ax.xaxis if which == "x" else ax.yaxis
        limits = tuple(self.shown(np.array([self.low, self.high])))
        if self.categorical:
            name_ticks(axis, self.column.categories)
            limits = (-0.5, len(self.column.categories) - 0.5)
        elif self.column.kind == "time":
            date_ticks(axis, most=4 if small else 9)
        elif self.is_logarithmic:
            ax.set(**{f"{which}scale": "log"})
        ax.set(**{f"{which}lim": limits})
        label(axis, short(self.column.name, 24 if small else 36))


@dataclass(frozen=True, eq=False)
class Slice:
    rows: JudgedRows  # A sample, without those that lack a drawn input
    spans: tuple[Span, ...]
    anchor: np.ndarray  # (columns,): the raw values at which other inputs are held

    @classmethod
    def of(
        cls,
        rows: JudgedRows,
        inputs: Key | Sequence[Key] | None,
        at: Mapping[Key, Any] | None = None,
    ) -> "Slice":
        columns = rows.model.columns
        names, spans = [column.name for column in columns], drawable(rows)
        held = {position(key, names, "input"): value for key, value in (at or {}).items()}
        if inputs is None:
            chosen = leading_inputs(rows, [span for k, span in spans.items() if k not in held])
        else:
            keys = [inputs] if isinstance(inputs, str | int | np.integer) else inputs
            chosen = [position(key, names, "input") for key in keys]
        _check(chosen, spans, names)

        typical = rows.raw[thinned(len(rows), _TYPICAL_ROWS)].astype(np.float64)
        anchor = np.array([_typical(*pair) for pair in zip(columns, typical.T, strict=True)])
        for k, value in held.items():
            anchor[k] = columns[k].raw(pd.Series([value]))[0]
            if np.isnan(anchor[k]) and not pd.isna(value):
                known = list(columns[k].categories)
                raise ValueError(f"Input {names[k]!r} has no category {value!r}, only {known}.")
        complete = np.flatnonzero(~np.isnan(rows.raw[:, chosen]).any(axis=1))
        sample = rows.take(complete[thinned(len(complete))])
        return cls(sample, tuple(spans[k] for k in chosen), anchor)

    @property
    def is_whole(self) -> bool:
        """Whether the model uses no input but the drawn ones."""
        used = {feature.column for feature in self.rows.model.network.read_features}
        return used <= {span.index for span in self.spans}

    @property
    def has_outlines(self) -> bool:
        """Whether each unit has a centre on this plane: a matrix would tilt or smear it."""
        core = self.rows.model.network.core
        upright = bool(core.n_units) and not core.coordinates.matrix.size
        return upright and all(span.is_read and span.is_invertible for span in self.spans)

    def through(self, *values: np.ndarray) -> np.ndarray:
        """Raw rows on the slice, from an array of values for each drawn input."""
        raw = np.tile(self.anchor, (values[0].size, 1))
        for span, along in zip(self.spans, values, strict=True):
            raw[:, span.index] = along.ravel()
        return raw

    def coordinates(self) -> list[np.ndarray]:
        """Where the rows lie on the page. Categories are spread out sideways."""
        spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(self.rows))
        return [
            span.shown(self.rows.raw[:, span.index].astype(np.float64)) + spread * span.categorical
            for span in self.spans
        ]

    def surface(self, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A plane's x and y on the page, and the outputs there as (y, x, outputs)."""
        across, up = self.spans
        x, y = across.grid(n), up.grid(n)
        outputs = self.rows.outputs(self.through(*np.meshgrid(x, y)))
        return across.shown(x), up.shown(y), outputs.reshape(len(y), len(x), -1)

    def hatch_extrapolation(self, ax: Axes) -> list[tuple[Artist, str]]:
        """Veil the parts of a plane that are far from the training rows."""
        across, up = self.spans
        x, y = across.grid(80), up.grid(80)
        novelty = self.rows.model.support.novelty(self.through(*np.meshgrid(x, y)))
        if not (novelty > 1).any():
            return []
        heights = np.fmin(novelty, 3).reshape(len(y), len(x))
        style: dict[str, Any] = {"edgecolor": GREY, "linewidth": 0}
        x, y = across.shown(x), up.shown(y)
        veil = ax.contourf(x, y, heights, [1, 4], colors=["#ffffff90"], hatches=["//"])
        veil.set(gid="extrapolating", **style)
        noticeable = (novelty > 1).mean() > 0.005
        return (
            [(Patch(facecolor="none", hatch="////", **style), "Extrapolating")]
            if noticeable
            else []
        )

    def dress(self, ax: Axes) -> None:
        for span, which in zip(self.spans, "xy", strict=False):
            span.dress(ax, which)


def drawable(rows: JudgedRows) -> dict[int, Span]:
    """The inputs that the front uses and the rows have values for, by position."""
    spans: dict[int, Span] = {}
    network = rows.model.network
    places = {feature: place for place, feature in enumerate(network.read_features)}
    for feature in (*places, *network.features):
        k = feature.column
        if k in spans or feature.transform.reads == "gap":
            continue
        low, high = float(np.fmin.reduce(rows.raw[:, k])), float(np.fmax.reduce(rows.raw[:, k]))
        if low == high:
            low, high = low - feature.scale, high + feature.scale
        if low < high:
            place = places.get(feature)
            warps = () if place is None else network.core.coordinates.warps(place)
            spans[k] = Span(k, rows.model.columns[k], feature, low, high, place, warps)
    return spans


def leading_inputs(
    rows: JudgedRows, spans: Sequence[Span], rises: np.ndarray | None = None
) -> list[int]:
    """The two numeric inputs that matter most or, without any, the category that does."""
    spans = [span for span in spans if span.is_read] or spans
    numeric = [span.index for span in spans if not span.categorical]
    candidates, count = (numeric, 2) if numeric else ([span.index for span in spans], 1)
    if len(candidates) <= count:
        return candidates
    means = (importance(rows)[0] if rises is None else rises).mean(axis=0)
    return sorted(candidates, key=lambda k: -means[k])[:count]


def _check(chosen: Sequence[int], spans: Mapping[int, Span], names: Sequence[str]) -> None:
    if len(chosen) not in (1, 2) or len(set(chosen)) < len(chosen) or set(chosen) - set(spans):
        raise ValueError(
            f"Cannot draw {[names[k] for k in chosen]}. Choose one or two of the inputs that the "
            f"model uses and X has values for: {[names[k] for k in spans]}."
        )
    if len(chosen) == 2 and (categories := [names[k] for k in chosen if spans[k].categorical]):
        raise ValueError(
            f"{categories[0]!r} is a category, so it cannot be an axis of a map. Draw it alone, "
            "or hold it at one value with at=."
        )


def _typical(column: Column, values: np.ndarray) -> float:
    """The commonest category, or the lower median, which is always a value that occurs."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan
    if column.kind == "category":
        return float(np.bincount(values.astype(int)).argmax())
    return float(np.quantile(values, 0.5, method="lower"))
