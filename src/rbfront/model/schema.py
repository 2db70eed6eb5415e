"""The fields of a model file, as docs/model-file.md describes them."""

import sys
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.extents import Extent
from rbfront.model.findings import SetAside
from rbfront.model.intervals import Calibration
from rbfront.network.features import TRANSFORMS
from rbfront.network.fences import Side

Count = Annotated[int, Meta(ge=0)]
Raw = Annotated[float, Meta(ge=-1e305, le=1e305)]  # In the caller's units
Scaled = Annotated[float, Meta(ge=-1e100, le=1e100)]
Measures = dict[str, int | float | None]


class SavedColumn(Struct):
    name: str
    kind: Literal["number", "category", "time", "ignored"]
    categories: tuple[str, ...]


class SavedFeature(Struct):
    column: Count
    kind: Literal[tuple(TRANSFORMS)]  # type: ignore[valid-type]
    center: Raw
    scale: Annotated[float, Meta(ge=sys.float_info.min)]
    gain: Scaled
    shift: Scaled
    fill: Scaled


class SavedClasses(Struct):
    labels: Annotated[list[bool | int | float | str | dict[str, Any]], Meta(min_length=2)]
    dtype: Annotated[str, Meta(pattern=r"^[<>|][biufOSUMm]\d{0,5}(\[\w+\])?$")]


class SavedLog(Struct):
    pole: Scaled
    reach: Scaled
    gain: Scaled
    shift: Scaled


class SavedExp(Struct):
    pole: Scaled
    reach: Scaled
    rate: Scaled
    shift: Scaled
    top: Scaled


class SavedCoordinates(Struct):
    read: tuple[Count, ...]
    bends: list[SavedLog | None]
    splines: np.ndarray
    matrix: np.ndarray
    unwarps: list[SavedExp | None]


class SavedNetwork(Struct):
    centers: np.ndarray
    radii: np.ndarray
    weights: np.ndarray
    trend: np.ndarray
    roughness: Annotated[float, Meta(ge=0, le=1e100)]
    coordinates: SavedCoordinates | None


class SavedFieldErrors(Struct):
    root: np.ndarray
    size: Annotated[float, Meta(ge=1e-100, le=1e100)]


class SavedMember(SavedNetwork, omit_defaults=True):
    offset: np.ndarray
    scale: np.ndarray
    errors: Measures
    calibration: tuple[Calibration, ...] | None
    ball_calibration: BallCalibration | None = None
    field_errors: SavedFieldErrors | None = None


class SavedPosterior(Struct, omit_defaults=True):
    coordinates: SavedCoordinates | None
    center: np.ndarray
    spread: np.ndarray
    roughness: Annotated[float, Meta(ge=0, le=1e100)]
    points: np.ndarray
    noise: np.ndarray
    shares: np.ndarray | None = None


class SavedBasis(Struct):
    mean: np.ndarray
    modes: np.ndarray
    scale: np.ndarray
    outside: np.ndarray | None = None


class SavedSupport(Struct, omit_defaults=True):
    features: list[SavedFeature]
    centers: np.ndarray
    radii: np.ndarray
    complete: tuple[Count, ...]
    constant: tuple[tuple[Count, Raw], ...]
    ranges: tuple[tuple[Scaled, Scaled], ...] = ()
    extents: tuple[Extent, ...] = ()


class SavedModel(Struct, omit_defaults=True):
    columns: list[SavedColumn]
    named: bool
    targets: Annotated[tuple[str, ...], Meta(min_length=1)]
    flat: bool
    classes: SavedClasses | None
    features: list[SavedFeature]
    chosen: Count
    front: Annotated[list[SavedMember], Meta(min_length=1)]
    posterior: SavedPosterior | None
    support: SavedSupport
    settings: dict[str, Any]
    history: list[Measures]
    forecasting: Any
    cut_short: bool = False
    bounds: tuple[tuple[Raw | None, Raw | None], ...] = ()
    fences: tuple[tuple[Count, Side, Raw], ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    beats_guessing: bool = True
    basis: SavedBasis | None = None


def as_array(kind: type, numbers: Any) -> np.ndarray:
    """msgspec's hook for a vector or a matrix."""
    return np.array(msgspec.convert(numbers, list[float | list[float]]), dtype=np.float64)
