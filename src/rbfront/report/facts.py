"""The figures that the report states, measured on all of the caller's rows."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from rbfront.model.front import error_column
from rbfront.model.selecting import largest_errors
from rbfront.report.rows import JudgedRows, root_mean_square

_MOST_LISTED_CATEGORIES = 8


class Score(NamedTuple):
    """One target's RMSE, or a classifier's accuracy. What is unknown is NaN."""

    target: str
    validation: float
    given: float  # On the caller's rows
    baseline: float  # Of always answering those rows' mean, or their commonest class
    n_rows: int  # That have a value of this target
    largest: float  # The worst case that the model states
    largest_given: float


class Input(NamedTuple):
    name: str
    kind: str
    values: str
    missing: float  # The share of rows with a gap or an unknown category
    used: bool


def scores(rows: JudgedRows) -> list[Score]:
    model, found = rows.model, []
    if model.network.basis:
        return [_field_score(rows)]
    largest = largest_errors(model.member, model.targets)
    for k, target in enumerate(model.targets):
        given = baseline = largest_given = math.nan
        if n_rows := int(rows.known(k).sum()):
            actual, predicted = rows.pairs(k)
            if model.classes is None:
                given = root_mean_square(actual - predicted)
                largest_given = float(abs(actual - predicted).max())
                baseline = root_mean_square(actual - actual.mean())
            else:
                given = float(np.mean(actual == predicted))
                baseline = float(np.bincount(actual.astype(int)).max() / n_rows)
        measure = "validation_error" if model.classes is None else "validation_accuracy"
        validation = model.member.errors.get(error_column(measure, target, model.targets), math.nan)
        found.append(Score(target, validation, given, baseline, n_rows, largest[k], largest_given))
    return found


def _field_score(rows: JudgedRows) -> Score:
    model, known = rows.model, ~np.isnan(rows.actual)
    unit = 1.0 if model.has_own_units else model.network.target_scale
    means = np.nansum(rows.actual, axis=0) / np.maximum(known.sum(axis=0), 1)
    given = baseline = largest_given = math.nan
    if n_rows := int(known.any(axis=1).sum()):
        misses, strays = (((rows.actual - own) / unit)[known] for own in (rows.predicted, means))
        given, baseline = root_mean_square(misses), root_mean_square(strays)
        largest_given = float(abs(misses).max())
    validation, largest = model.member.validation_error, model.member.errors["largest_error"]
    return Score(model.judged[0], validation, given, baseline, n_rows, largest, largest_given)


def inputs(rows: JudgedRows) -> list[Input]:
    used, found = {feature.column for feature in rows.model.network.read_features}, []
    for k, column in enumerate(rows.model.columns):
        present = rows.raw[~np.isnan(rows.raw[:, k]), k]
        ends = sorted({float(present.min()), float(present.max())}) if len(present) else []
        if column.kind == "category":
            listed = column.categories[:_MOST_LISTED_CATEGORIES]
            rest = len(column.categories) - len(listed)
            values = ", ".join(listed) + (f" and {rest} more" if rest else "")
        elif column.kind == "time":
            stamps = (pd.Timestamp(round(end), unit="s") for end in ends)
            values = " to ".join(str(stamp).removesuffix(" 00:00:00") for stamp in stamps)
        else:
            alike = len({number(end, 4) for end in ends}) < len(ends)
            values = " to ".join(number(end, 15 if alike else 4) for end in ends)
        missing = 0.0 if column.kind == "ignored" else 1 - len(present) / len(rows)
        kind = "row name" if column.kind == "ignored" else column.kind
        found.append(Input(column.name, kind, values, missing, k in used))
    return found


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, without an exponent for everyday sizes."""
    if math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 10**digits - 1 <= abs(value) < 1e12 else f"{value:,.{digits}g}"


def percent(share: float) -> str:
    """Never rounded to none or all unless it is."""
    if math.isnan(share):
        return "\N{EN DASH}"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"
