"""Whether a fit's targets are a field, and what the search is given in their place."""

from dataclasses import replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.data.quantities import quantities
from rbfront.errors import ParameterError
from rbfront.training.declared import Declared
from rbfront.training.limits import MOST_TARGETS, require_within_limits
from rbfront.training.outliers.codes import Certainty, codes_in
from rbfront.training.recoding.field import Field, standardising
from rbfront.training.recoding.gaps import Gaps
from rbfront.training.settings import Settings
from rbfront.training.signs import signs_of
from rbfront.tuning.clock import Clock

Recoding: TypeAlias = Field | Gaps

_WISHES = "loss", "monotonic_cst", "gradients", "fidelity"
_FEW_TARGETS, _ROWS_EXAMINED = 32, 1000
_ALIKE = 0.25  # The mean square step between neighbours, in variances. Unrelated ones have 2.


def with_kind_of_targets(data: Dataset, settings: Settings) -> Dataset:
    """Mark a field, and refuse at once what cannot be fitted as one, or with gaps."""
    _refuse_gaps_beside_knowledge(data)
    if settings.basis is None or not (settings.basis != "auto" or _looks_like_one(data, settings)):
        return data
    if data.classes is not None or len(data.targets) < 2:
        raise ParameterError("$basis is for a regression of several targets.", basis=settings.basis)
    if wish := _wish_of_each_target(data, settings):
        remedy = "Set $basis" if len(data.targets) <= MOST_TARGETS else "Fit a few of the targets"
        raise ParameterError(
            f"${wish} concerns each target by itself, but these {len(data.targets):,} go through "
            f"one basis. {remedy}, or do without it.",
            *_WISHES[1:],
            loss="worst",
            basis=None,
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
    if settings.screens and not settings.exact:
        _refuse_codes(data)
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
    apart = Declared.of(settings, data).target_scales or _wish_of_each_target(data, settings)
    if apart or 8 * len(groups) > len(data.targets):
        return False
    offset, scale = standardising(data.y, groups)
    cells = (data.y[:_ROWS_EXAMINED] - offset) / scale
    steps = np.hstack([np.diff(cells[:, own]) for own in groups])
    return bool(np.nansum(steps**2) < _ALIKE * np.nansum(cells**2))


def _wish_of_each_target(data: Dataset, settings: Settings) -> str | None:
    """The name of a parameter that would be misapplied to a basis's coefficients."""
    given = settings.worst, signs_of(settings, data), data.gradients is not None, data.cheaper
    return next(compress(_WISHES, given), None)


def _refuse_gaps_beside_knowledge(data: Dataset) -> None:
    """A teacher would take the guess in a gap for a run's value."""
    for level in (data, *data.cheaper) if data.cheaper or data.gradients is not None else ():
        for row, k in np.argwhere(np.isnan(level.y))[:1]:
            place = f"{data.targets[k]!r} is missing in {level.row_name(row)}".replace("$", "$$")
            name = "fidelity" if data.cheaper else "gradients"
            raise ParameterError(
                f"With ${name} every run needs every target, but {place}. Drop such runs, or fit "
                "that target by itself.",
                name,
            )


def _refuse_codes(data: Dataset) -> None:
    """One such cell would take over the basis, and its row may be worth thousands of others."""
    for own in quantities(data.targets):
        cells = data.y[:, own]
        for code, _, _ in codes_in(cells.ravel(), Certainty.PLAIN):
            row, k = np.argwhere(cells == code)[0]
            place = f"{data.targets[own[k]]!r} is {code:g} in {data.row_name(row)}"
            raise ParameterError(
                f"The target {place.replace('$', '$$')}, which looks like a code for a missing "
                "value. Leave such cells empty (NaN), or if they are real, pass $outliers.",
                outliers="keep",
            )
