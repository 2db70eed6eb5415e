"""A model to its file, and back."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import asdict, astuple, replace

from rbfront.data.columns import Column
from rbfront.model import schema
from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.checks import check_model
from rbfront.model.document import read_document, refusing_damage, write_document
from rbfront.model.fields import joined_calibration, saved_basis, split_calibration
from rbfront.model.front import Front, Member
from rbfront.model.labels import classes_from, saved_classes
from rbfront.model.model import Model
from rbfront.model.networks import coordinates_from, network_from, saved_coordinates, saved_network
from rbfront.model.posterior import Kernel, Posterior
from rbfront.model.support import Support
from rbfront.model.writing import PathLike
from rbfront.network import Feature, Predictor
from rbfront.network.basis import Basis
from rbfront.network.bounds import Bounds
from rbfront.network.fences import Fence

_ROUNDING_RADIUS = 1e-7  # A little over the error of a distance between standardised rows


def write_model(model: Model, path: PathLike) -> None:
    balls = model.support
    saved = schema.SavedModel(
        columns=saved_columns(model.columns),
        named=model.named,
        targets=model.targets,
        flat=model.flat,
        classes=None if model.classes is None else saved_classes(model.classes),
        features=_saved_features(model.network.features),
        chosen=model.front.chosen,
        front=[_saved_member(member) for member in model.front],
        posterior=_saved_posterior(model.front.posterior),
        support=schema.SavedSupport(
            _saved_features(balls.features),
            balls.centers,
            balls.radii,
            balls.complete,
            balls.constant,
            balls.ranges,
            balls.extents,
        ),
        settings=model.settings,
        history=[_without_nan(row) for row in model.history],
        forecasting=model.forecasting,
        cut_short=model.cut_short,
        bounds=tuple(bounds.ends for bounds in model.network.bounds),
        fences=model.network.fences,
        set_aside=model.set_aside,
        beats_guessing=model.beats_guessing,
        basis=saved_basis(model.front),
    )
    write_document(path, "model", saved)


def read_model(path: PathLike) -> Model:
    content = read_document(path, "model")
    with refusing_damage(path, "model"):
        model = _model_from(msgspec.convert(content, schema.SavedModel, dec_hook=schema.as_array))
        check_model(model)
    return model


def saved_columns(columns: Sequence[Column]) -> list[schema.SavedColumn]:
    return [schema.SavedColumn(c.name, c.kind, c.categories) for c in columns]


def columns_from(saved: Sequence[schema.SavedColumn]) -> tuple[Column, ...]:
    return tuple(Column(**asdict(column)) for column in saved)


def _saved_features(features: Sequence[Feature]) -> list[schema.SavedFeature]:
    return [schema.SavedFeature(**feature._asdict()) for feature in features]


def _features_from(saved: Sequence[schema.SavedFeature]) -> tuple[Feature, ...]:
    return tuple(Feature(**asdict(feature)) for feature in saved)


def _without_nan(row: dict[str, float]) -> schema.Measures:
    return {name: value if math.isfinite(value) else None for name, value in row.items()}


def _with_nan(row: schema.Measures) -> dict[str, float]:
    return {name: math.nan if value is None else value for name, value in row.items()}


def _saved_member(member: Member) -> schema.SavedMember:
    calibration, field_errors = split_calibration(member)
    return schema.SavedMember(
        **asdict(saved_network(member.network.core)),
        offset=member.network.offset,
        scale=member.network.scale,
        errors=_without_nan(member.errors),
        calibration=calibration if isinstance(calibration, tuple) else None,
        ball_calibration=calibration if isinstance(calibration, BallCalibration) else None,
        field_errors=field_errors,
    )


def _saved_posterior(posterior: Posterior | None) -> schema.SavedPosterior | None:
    if posterior is None:
        return None
    kernel = posterior.kernel
    parts = kernel.center, kernel.spread, kernel.roughness, posterior.points, posterior.noise
    return schema.SavedPosterior(saved_coordinates(kernel.coordinates), *parts, posterior.shares)


def _posterior_from(saved: schema.SavedPosterior | None) -> Posterior | None:
    if saved is None:
        return None
    kernel = Kernel(
        coordinates_from(saved.coordinates), saved.center, saved.spread, saved.roughness
    )
    return Posterior(kernel, _matrix(saved.points, len(saved.noise)), saved.noise, saved.shares)


def _matrix(rows: np.ndarray, width: int) -> np.ndarray:
    """An empty list does not remember its width."""
    return rows if len(rows) else rows.reshape(0, width)


def _model_from(saved: schema.SavedModel) -> Model:
    features = _features_from(saved.features)
    fences = tuple(Fence(*fence) for fence in saved.fences)
    classes = None if saved.classes is None else classes_from(saved.classes)
    basis = Basis(*astuple(saved.basis)[:3]) if saved.basis else None
    n_outputs = len(basis.modes if basis else saved.targets if classes is None else classes)
    bounds = tuple(Bounds.of(*ends) for ends in saved.bounds)

    def member(entry: schema.SavedMember) -> Member:
        stages = entry.coordinates
        n_dimensions = (stages and (len(stages.matrix) or len(stages.read))) or len(features)
        widths = {"centers": n_dimensions, "radii": 1, "weights": n_outputs, "trend": n_outputs}
        shaped = {name: _matrix(getattr(entry, name), width) for name, width in widths.items()}
        core = network_from(replace(entry, **shaped))
        outputs = entry.offset, entry.scale, classes is not None, bounds
        network = Predictor(
            len(saved.columns), features, core, *outputs, fences=fences, basis=basis
        )
        return Member(network, _with_nan(entry.errors), joined_calibration(entry, saved.basis))

    seen, centers, radii, *rest = astuple(saved.support)
    if not radii.any():  # Version 0.1.0 gave no extent to rows that differ only by rounding.
        radii = radii + _ROUNDING_RADIUS
    return Model(
        columns=columns_from(saved.columns),
        targets=saved.targets,
        front=Front(
            tuple(map(member, saved.front)), saved.chosen, _posterior_from(saved.posterior)
        ),
        support=Support(_features_from(seen), centers, radii, *rest),
        classes=classes,
        named=saved.named,
        flat=saved.flat,
        settings=saved.settings,
        history=tuple(map(_with_nan, saved.history)),
        forecasting=saved.forecasting,
        cut_short=saved.cut_short,
        set_aside=saved.set_aside,
        beats_guessing=saved.beats_guessing,
    )
