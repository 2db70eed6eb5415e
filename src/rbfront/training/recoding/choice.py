"""Whether a fit's targets are a field, and what the search is given in their place."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.data.quantities import quantities
from rbfront.errors import ParameterError
from rbfront.training.declared import Declared
from rbfront.training.limits import MOST_TARGETS, require_within_limits
from rbfront.training.outliers.fields import stray_cells
from rbfront.training.pairings import WISHES, wish_of_each_target
from rbfront.training.recoding.field import Field, standardising
from rbfront.training.recoding.gaps import Gaps
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock

Recoding: TypeAlias = Field | Gaps

_FEW_TARGETS, _ROWS_EXAMINED = 32, 1000
_ALIKE = 0.25  # The mean square step between neighbours, in variances. Unrelated ones have 2.


def with_kind_of_targets(data: Dataset, settings: Settings) -> Dataset:
    """Mark a field, and refuse at once what cannot be fitted as one."""
    if settings.basis is None or not (settings.basis != "auto" or _looks_like_one(data, settings)):
        return data
    if data.classes is not None or len(data.targets) < 2:
        raise ParameterError("$basis is for a regression of several targets.", basis=settings.basis)
    if wish := wish_of_each_target(data, settings):
        few = len(data.targets) <= MOST_TARGETS
        remedy = "Leave $basis at its default" if few else "Fit a few of the targets"
        raise ParameterError(
            f"${wish} concerns each target by itself, but these {len(data.targets):,} go through "
            f"one basis. {remedy}, or do without it.",
            *WISHES[1:],
            "basis",
            loss="worst",
        )
    data = replace(data, is_field=True)
    require_within_limits(data, settings)
    for k in Declared.of(settings, data).target_scales:
        raise ParameterError(
            f"$scales names the target {data.targets[k].replace('$', '$$')!r}, but these targets "
            "go through one linear $basis. Transform them before the fit instead.",
            "scales",
            "basis",
        )
    return data


def recoding_of(data: Dataset, settings: Settings, clock: Clock) -> Recoding | None:
    if data.is_field:
        return Field(data, settings, clock)
    if data.classes is not None or not np.isnan(data.y).any():
        return None
    if settings.search.recipe.samples_rows:
        require_within_limits(data, settings)
    return Gaps(data, settings, clock)


def _looks_like_one(data: Dataset, settings: Settings) -> bool:
    """Too many targets to fit apart, or many that run along curves."""
    if len(data.targets) <= _FEW_TARGETS or not settings.search.recipe.samples_rows:
        return False
    if len(data.targets) > MOST_TARGETS:
        return True
    groups = quantities(data.targets)
    apart = Declared.of(settings, data).target_scales or wish_of_each_target(data, settings)
    if apart or 8 * len(groups) > len(data.targets):
        return False
    if (smooth := _runs_along_curves(data.y, groups)) or not settings.screens or settings.exact:
        return smooth
    y = data.y[:_ROWS_EXAMINED].copy()  # One stray cell can outweigh all the curves.
    for own in groups:
        y[:, own] = np.where(stray_cells(y[:, own]), np.nan, y[:, own])
    return not np.isnan(y).all(axis=0).any() and _runs_along_curves(y, groups)


def _runs_along_curves(y: np.ndarray, groups: list[np.ndarray]) -> bool:
    offset, scale = standardising(y, groups)
    cells = (y[:_ROWS_EXAMINED] - offset) / scale
    steps = np.hstack([np.diff(cells[:, own]) for own in groups])
    return bool(np.nansum(steps**2) < _ALIKE * np.nansum(cells**2))
