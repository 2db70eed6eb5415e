"""Picking a member of the front by its size, its stored numbers or its errors."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.model.front import Member, error_column
from rbfront.model.model import Model


def picked(model: Model, criterion: str, value: Any) -> Member:
    """The member that `select(criterion=value)` gives."""
    if criterion == "n_units":
        return model.front.with_units(value)
    if criterion in ("max_units", "max_params"):
        return _best_within(model, criterion, value)
    return _smallest_within(model, criterion, value)


def largest_errors(member: Member, targets: Sequence[str]) -> list[float]:
    """Each target's, in its own units. An older file has only the largest of all, standardised."""
    pooled = member.errors.get("largest_error", math.nan)
    return [
        member.errors.get(error_column("largest_error", target, targets), pooled * scale)
        for target, scale in zip(targets, member.network.scale.tolist(), strict=False)
    ]


def _best_within(model: Model, criterion: str, most: Any) -> Member:
    """By the error that the model was fitted for."""
    if not isinstance(most, Integral):
        raise ParameterError(f"${criterion} must be a whole number; got {most!r}.", criterion)
    by_units, validated = criterion == "max_units", _validated(model)
    sizes = [member.n_units if by_units else member.n_params for member in validated]
    if affordable := [m for m, size in zip(validated, sizes, strict=True) if size <= int(most)]:
        error = "largest_error" if model.settings.get("loss") == "worst" else "validation_error"
        return min(affordable, key=lambda member: member.errors.get(error, math.inf))
    what = (
        "units." if by_units else "numbers. A fit that is given the same limit finds leaner ones."
    )
    raise ParameterError(
        f"${criterion} excludes every validated network: the smallest has {min(sizes)} {what}",
        **{criterion: most},
    )


def _smallest_within(model: Model, criterion: str, given: Any) -> Member:
    """The fewest units within an RMSE, or the fewest numbers within a worst case."""
    worst, targets, bounds = criterion == "largest_error", model.judged, np.atleast_1d(given)
    if worst and model.classes is not None:
        text = "$largest_error is for regression. To bound the log loss, use $max_error."
        raise ParameterError(text, "largest_error", "max_error")
    if bounds.dtype.kind not in "iuf" or bounds.shape not in ((1,), (len(targets),)):
        listed = str(list(targets)).replace("$", "$$")
        raise ParameterError(f"${criterion} needs one number for each target: {listed}.", criterion)
    members = sorted(_validated(model), key=lambda m: m.n_params if worst else m.n_units)
    names = [error_column("validation_error", target, targets) for target in targets]
    errors = np.array(
        [largest_errors(m, targets) if worst else [m.errors[n] for n in names] for m in members]
    )
    if (meeting := (errors <= bounds).all(axis=1)).any():
        return members[meeting.argmax()]
    best = ", ".join(f"{error:.4g}" for error in errors.min(axis=0))
    text = f"No network validates within ${criterion}. The best is {best}."
    if model.classes is not None:
        raise ParameterError(text, max_error=given)
    if not worst:
        text += " That is an RMSE, a typical error. To bound the worst case, use $largest_error."
        raise ParameterError(text, "largest_error", max_error=given)
    text += " That is a worst case. To bound the RMSE, use $max_error."
    may_refit = not (model.settings.get("loss") == "worst" or model.network.basis)
    remedy = " A fit with $loss may lower it." * may_refit
    raise ParameterError(text + remedy, "max_error", largest_error=given, loss="worst")


def _validated(model: Model) -> list[Member]:
    if validated := [m for m in model.front if not math.isnan(m.validation_error)]:
        return validated
    raise ValueError(
        "This front has no validation errors. Fit with a cv, such as cv=5, or select by "
        f"validation=(X, y) or by n_units, one of {model.front.sizes}."
    )
