"""What the caller says in `scales`, `periods` and `noise`, held against the rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.dataset import Dataset
from rbfront.data.matching import few_of
from rbfront.errors import ParameterError
from rbfront.training.settings import Settings

_ROUNDING = 1e-6  # Of a target's range. Single precision loses less.


@dataclass(frozen=True)
class Declared:
    """Each entry is under the position of its input or target."""

    scales: dict[int, str] = field(default_factory=dict)
    periods: dict[int, float] = field(default_factory=dict)
    target_scales: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, data: Dataset) -> "Declared":
        inputs, n = [column.name for column in data.columns], len(data.columns)
        targets = data.targets if data.classes is None else ()
        scales = by_position("scales", settings.scales, inputs, targets)
        periods = by_position("periods", settings.periods, inputs)
        for k in periods.keys() & scales.keys():
            raise _refusal(f"{inputs[k]!r} is in both $scales and $periods. Keep one.")
        declared = cls(
            {k: scale for k, scale in scales.items() if k < n},
            {k: float(period) for k, period in periods.items()},
            {k - n: scale for k, scale in scales.items() if k >= n},
        )
        declared._check(settings, data)
        return declared

    @property
    def inputs(self) -> set[int]:
        return {*self.scales, *self.periods}

    def refuse_contradictions(self, data: Dataset, rows: np.ndarray, read: Collection[int]) -> None:
        """No network passes through two rows that agree in the columns that are `read` alone."""
        rows = np.sort(rows)
        raw, y = data.floats(rows), data.y[rows]
        for k, period in self.periods.items():
            raw[:, k] = np.round(raw[:, k] / period % 1, 12) % 1
        points = pd.DataFrame(raw[:, sorted(read)]).assign(all=0)
        groups = points.groupby(list(points), dropna=False, sort=False).ngroup().to_numpy()
        first = np.unique(groups, return_index=True)[1][groups]
        for row, k in np.argwhere(np.abs(y - y[first]) > _ROUNDING * np.ptp(y, axis=0))[:1]:
            pair = first[row], row
            where = " and ".join(f"{float(y[at, k])} in {data.row_name(rows[at])}" for at in pair)
            raise ParameterError(
                f"$noise says that the samples are exact, but {data.targets[k]!r} is {where}, "
                "whose inputs are the same. Correct or average these rows, or allow noise.",
                noise=0,
            )

    def _check(self, settings: Settings, data: Dataset) -> None:
        for k in sorted(self.inputs):
            column, is_log = data.columns[k], self.scales.get(k) == "log"
            parameter = "$scales" if k in self.scales else "$periods"
            if column.kind == "category":
                raise _refusal(f"{parameter} is for numbers, but {column.name!r} is a category.")
            if is_log and column.kind == "time":
                raise _refusal(f"$scales asks for the logarithm of {column.name!r}, a time.")
            if is_log and column.kind == "number":
                _require_positive(column.name, data.raw[:, k], data)
        for k in (k for k, scale in self.target_scales.items() if scale == "log"):
            settings.require_coordinates(
                f"A logarithm of the target {data.targets[k]!r} in $scales"
            )
            _require_positive(data.targets[k], data.y[:, k], data)
        if settings.exact and data.classes is not None:
            raise ParameterError("$noise is for regression, and not for classes.", noise=0)


def by_position(
    parameter: str, given: dict[Any, Any], inputs: Sequence[str], targets: Sequence[str] = ()
) -> dict[int, Any]:
    """Keys are inputs' positions, or names. Targets count on from the inputs, and yield to them."""
    names, found = [*inputs, *targets], {}
    for key, value in given.items():
        if key not in (names if isinstance(key, str) else range(len(inputs))):
            others = f", or a target: {few_of(targets)}" * bool(targets)
            raise _refusal(
                f"${parameter} has the key {key!r}. It takes the name or position of an input: "
                f"{list(inputs[:40])}{others}."
            )
        if (k := names.index(key) if isinstance(key, str) else int(key)) in found:
            raise _refusal(f"${parameter} gives {names[k]!r} twice, by name and by position.")
        found[k] = value
    return found


def _require_positive(name: str, values: np.ndarray, data: Dataset) -> None:
    for row in np.flatnonzero(values <= 0)[:1]:
        raise _refusal(
            f"$scales asks for the logarithm of {name!r}, which is {values[row]:g} in "
            f"{data.row_name(row)}. Correct the value, or leave this scale to be learned."
        )


def _refusal(text: str) -> ParameterError:
    return ParameterError(text, "scales", "periods", "monotonic_cst")
