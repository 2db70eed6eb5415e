"""A forecaster's part of the model file, described in docs/forecasting.md."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from rbfront.forecast.envelope import Envelope
from rbfront.forecast.lags import Lagging
from rbfront.forecast.memory import SeriesMemory
from rbfront.forecast.screening import Screen
from rbfront.forecast.series import Externals, Record
from rbfront.forecast.smoother import Smoother
from rbfront.forecast.time_axis import Steps, TimeAxis
from rbfront.model.checks import require
from rbfront.model.file import columns_from, saved_columns
from rbfront.model.model import Model
from rbfront.model.schema import Count, Raw, SavedColumn
from rbfront.network.bounds import Bounds


class SavedSettings(Struct, omit_defaults=True):
    regressor: dict[str, Any] | None
    lags: Literal["auto"] | Steps | list[Count]
    horizon: Steps
    difference: str | bool | int
    limits: Literal["auto"] | list[float | None]
    smoothing: bool = True


class _SavedExternals(Struct):
    columns: list[SavedColumn]
    named: bool


class _Tail(Struct):
    values: list[Raw | None]
    exog: list[list[Raw | None]]


class _Forecasting(Struct, omit_defaults=True):
    name: str | None
    lags: Annotated[tuple[Count, ...], Meta(min_length=1)]
    horizon: Steps
    differenced: bool
    exog: _SavedExternals
    envelope: Envelope
    tail: _Tail
    axis: TimeAxis | None
    settings: SavedSettings
    # Version 1 has none of these.
    screen: Screen | None = None
    bounds: tuple[Raw | None, Raw | None] | None = None
    floored: bool = False
    n_rows: Count = 0
    n_set_aside: Count = 0
    smoother: Smoother | None = None
    share: Annotated[float, Meta(gt=0, le=1)] | None = None


def forecasting_json(memory: SeriesMemory, settings: SavedSettings) -> object:
    """What goes into `Model.forecasting`."""
    tail, externals = memory.tail, memory.externals
    parts = (np.where(np.isnan(v), np.array(None), v).tolist() for v in (tail.values, tail.exog))
    saved = _Forecasting(
        memory.name,
        **asdict(memory.lagging),
        exog=_SavedExternals(saved_columns(externals.columns), externals.named),
        envelope=memory.envelope,
        tail=_Tail(*parts),
        axis=tail.axis,
        settings=settings,
        screen=memory.screen if memory.screen.spikes else None,
        bounds=None if memory.bounds.is_identity else memory.bounds.ends,
        floored=memory.floored,
        n_rows=memory.n_rows,
        n_set_aside=memory.n_set_aside,
        smoother=memory.smoother,
        share=memory.share or None,
    )
    return msgspec.to_builtins(saved, enc_hook=lambda number: number.item())


def read_forecasting(model: Model) -> tuple[SeriesMemory, SavedSettings]:
    saved = msgspec.convert(model.forecasting, _Forecasting)
    values, exog = (np.array(part, np.float64) for part in (saved.tail.values, saved.tail.exog))
    memory = SeriesMemory(
        saved.name,
        Lagging(saved.lags, saved.horizon, saved.differenced),
        Externals(columns_from(saved.exog.columns), saved.exog.named),
        saved.envelope,
        Record(values, exog, saved.axis),
        saved.screen or Screen(),
        Bounds.of(*saved.bounds) if saved.bounds else Bounds(),
        saved.floored,
        saved.n_rows,
        saved.n_set_aside,
        smoother=saved.smoother,
        share=saved.share or 0.0,
    )
    _check(memory, model)
    return memory, saved.settings


def _check(memory: SeriesMemory, model: Model) -> None:
    lagging, tail, columns = memory.lagging, memory.tail, memory.externals.columns
    require(model.flat and model.classes is None, "a forecaster predicts one number")
    require(list(lagging.lags) == sorted(set(lagging.lags)), "the lags must increase")
    known = np.count_nonzero(~np.isnan(tail.values[: lagging.reach]))
    require(known == lagging.reach, f"the tail must start with {lagging.reach} values")
    require(tail.exog.shape == (len(tail.values), len(columns)), "the tail needs exog at each step")
    for column, raw in zip(columns, tail.exog.T, strict=True):
        codes = raw[~np.isnan(raw)] if column.kind == "category" else []
        require(np.isin(codes, range(len(column.categories))).all(), "the tail has an unknown code")
    inputs = memory.inputs(tail, np.array([lagging.reach]))
    require(list(inputs) == [c.name for c in model.columns], "the lags must be the inputs")
    low, high = memory.envelope.low, memory.envelope.high
    require(-1e305 <= low <= high <= 1e305, "the envelope must run from low to high")
    require(abs(memory.envelope.drift) <= high - low, "the drift must lie within the envelope")
    require(memory.bounds.low < memory.bounds.high, "the bounds must run from low to high")
    require(all(k <= len(columns) for k, _ in memory.screen.codes), "a code needs its column")
    require(bool(memory.smoother) == bool(memory.share), "a smoother and its share go together")
    if smoother := memory.smoother:
        parts = smoother.drifts, smoother.priors, smoother.mean, smoother.covariance
        sizes = {len(part) for part in (*parts, *smoother.covariance)}
        require(sizes == {2 + 2 * len(smoother.angles)}, "the smoother's states must agree")
        require(smoother.noise + smoother.drifts[0] > 0, "the smoother needs a variance")
    if tail.axis:
        with np.errstate(all="raise"):
            labels = tail.axis.labels(np.arange(1, 3))
        require(not labels.hasnans, "the calendar must name the next steps")
