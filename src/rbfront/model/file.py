"""The model file: one versioned JSON document, described in docs/model-file.md."""

import hashlib
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from rbfront.data.columns import Column
from rbfront.model.front import Front, Member
from rbfront.model.intervals import Calibration
from rbfront.model.labels import classes_document, classes_from
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.model.writing import PathLike, write_text
from rbfront.network import Feature, Network, Predictor
from rbfront.network.features import KINDS

VERSION = 1
Document = dict[str, Any]


def write_model(model: Model, path: PathLike) -> None:
    write_document(path, "model", _model_document(model))


def read_model(path: PathLike) -> Model:
    document = read_document(path, "model")
    try:
        return _model_from(document)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged: its parts do not form a model ({error!r})."
        ) from error


def write_document(path: PathLike, kind: str, content: Document) -> None:
    content = json.loads(json.dumps(content, default=lambda value: value.tolist(), allow_nan=False))
    header = {"format": f"rbfront {kind}", "version": VERSION, "sha256": _digest(content)}
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in (header | content).items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_document(path: PathLike, kind: str) -> Document:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not an rbfront {kind} file: {error}."
        ) from error
    if not isinstance(document, dict) or document.pop("format", None) != f"rbfront {kind}":
        raise ValueError(f"{path} is not an rbfront {kind} file.")
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer rbfront; this one reads up to "
            f"version {VERSION}. Upgrade rbfront to open it."
        )
    digest = document.pop("sha256", None)
    if version != VERSION or digest != _digest(document):
        raise ValueError(f"{path} is damaged: it has changed since it was saved. Use another copy.")
    return document


def _digest(content: Document) -> str:
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _network_from(document: Document, n_inputs: int, n_outputs: int) -> Network:
    """The inverse of `asdict`. Empty lists do not remember their shapes, so they are given."""
    m, terms = len(document["weights"]), len(document["trend"])
    return Network(
        np.reshape(document["centers"], (m, n_inputs)),
        np.reshape(document["radii"], (m, -1 if m else 1)),
        np.reshape(document["weights"], (m, n_outputs)),
        np.reshape(document["trend"], (terms, n_outputs)),
    )


def _finite(row: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in row.items()}


def _with_nan(row: dict[str, float | None]) -> dict[str, float]:
    return {name: math.nan if value is None else value for name, value in row.items()}


def _model_document(model: Model) -> Document:
    return {
        "columns": [asdict(column) for column in model.columns],
        "named": model.named,
        "targets": model.targets,
        "flat": model.flat,
        "classes": None if model.classes is None else classes_document(model.classes),
        "features": [feature._asdict() for feature in model.network.features],
        "chosen": model.front.chosen,
        "front": [
            {
                **asdict(member.network.core),
                "offset": member.network.offset,
                "scale": member.network.scale,
                "errors": _finite(member.errors),
                "calibration": member.calibration and asdict(member.calibration),
            }
            for member in model.front
        ],
        "support": asdict(model.support)
        | {"features": [feature._asdict() for feature in model.support.features]},
        "settings": model.settings,
        "history": [_finite(row) for row in model.history],
        "forecasting": model.forecasting,
    }


def _model_from(document: Document) -> Model:
    columns = tuple(
        Column(entry["name"], entry["kind"], tuple(entry["categories"]))
        for entry in document["columns"]
    )
    features = tuple(Feature(**entry) for entry in document["features"])
    labels = document["classes"]
    classes = classes_from(labels) if labels else None
    n_outputs = len(document["targets"] if classes is None else classes)

    def member(entry: Document) -> Member:
        core = _network_from(entry, len(features), n_outputs)
        parts = entry["calibration"]
        return Member(
            Predictor(len(columns), features, core, entry["offset"], entry["scale"], bool(labels)),
            _with_nan(entry["errors"]),
            Calibration(**{name: np.array(part) for name, part in parts.items()})
            if parts
            else None,
        )

    kinds = {column.kind for column in columns} - set(get_args(Column.__annotations__["kind"]))
    if unknown := kinds | ({feature.kind for feature in features} - set(KINDS)):
        raise ValueError(f"unknown kinds {sorted(unknown)}")
    balls = document["support"]
    support = Support(
        tuple(Feature(**entry) for entry in balls["features"]),
        np.reshape(balls["centers"], (len(balls["radii"]), len(balls["features"]))),
        np.array(balls["radii"]),
        tuple(balls["complete"]),
        tuple(map(tuple, balls["constant"])),
    )
    return Model(
        columns,
        tuple(document["targets"]),
        Front(tuple(map(member, document["front"])), document["chosen"]),
        support,
        classes,
        document["named"],
        document["flat"],
        document["settings"],
        tuple(map(_with_nan, document["history"])),
        document["forecasting"],
    )
