"""Telling a column that numbers the rows from a real input that happens to count upwards.

In a file sorted by target, the row number predicts the target on every split of that file and on
no new row. Even in an unsorted file it does harm: new numbers lie far from every unit. The evidence
below never depends on the order of the rows, so a shuffled part of a file is judged like the whole.
"""

import math
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rbfront.data.columns import Column
from rbfront.data.dataset import Dataset
from rbfront.data.tables import warn

# Both match a name's lower-case words, joined by single spaces.
_IDENTIFIER = re.compile(
    r"|(.* )?(id|uid|rowid)|id .*|idx|index|key|no|nr|row|rownum|serial|level 0|unnamed( \d+)?"
    r"|index level \d+|(row|record|serial|sample|case|obs|observation|entry|line|s|sl|sr) "
    r"(no|nr|num|number|index|idx)"
)
_TIME = re.compile(
    r"t|(.* )?(time(step|stamp)?|step|tick|lag|age|year|yr|quarter|month|week|day|date|hour|minute"
    r"|second|period|epoch|cycle|iteration|frame|elapsed|duration)s?( .*)?"
)
_ROWS_EXAMINED = 4000
_SURPRISE = 7.0  # A pattern counts as evidence when chance gives it less often than exp(-this).
_YEARS = 1500, 2200
_TO_KEEP = 'If it is a real input, pass row_numbers="keep", or give it a name such as "step".'


def without_row_numbers(data: Dataset, real: Collection[int] = ()) -> Dataset:
    """Ignore the columns that number the rows, and warn of any that may. Spare the `real` ones."""
    some = np.linspace(0, len(data) - 1, min(len(data), _ROWS_EXAMINED)).astype(int)
    sample = data.floats(some)
    varying = [k for k, values in enumerate(sample.T) if len(np.unique(values)) > 1]
    words = [_words(column.name) for column in data.columns]
    whole = [
        k
        for k in varying
        if data.columns[k].kind == "number"
        and k not in real
        and _are_whole_and_varied(sample[:, k])
        and not _TIME.fullmatch(words[k])
    ]
    named = [k for k in whole if _IDENTIFIER.fullmatch(words[k])]
    counters = [k for k in whole if k not in named and _counts(data.raw[:, k], sample[:, k])]
    others = [k for k in varying if k not in named + counters]

    reasons = {}
    if len(named) < len(varying):
        reasons = dict.fromkeys(named, "its name and values say that it identifies rows")
    doubtful = [k for k in named if k not in reasons]
    for k in counters if others else ():
        counter = data.raw[:, k].astype(np.float64)
        if _is_sorted_by_target(counter, data):
            reasons[k] = "it counts the rows of a table sorted by target, and so gives that away"
        elif not _starts_at_zero_or_one(counter):
            continue
        elif _target_follows(sample[:, k], sample[:, others], data.wanted(some)):
            doubtful.append(k)
        else:
            reasons[k] = "it counts the rows, and the target does not follow it"

    for k, reason in reasons.items():
        warn(f"Column {data.columns[k].name!r} is ignored: {reason}. {_TO_KEEP}")
    for k in doubtful:
        warn(
            f"Column {data.columns[k].name!r} is used as an input, but may only number the rows. "
            f"If so, drop it, or the errors will flatter the model. {_TO_KEEP}"
        )
    columns = (Column(c.name, "ignored") if k in reasons else c for k, c in enumerate(data.columns))
    return replace(data, columns=tuple(columns))


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _are_whole_and_varied(values: np.ndarray) -> bool:
    """An identifier may be shared by a few rows, as when some rows are repeated."""
    distinct = np.unique(values[~np.isnan(values)])
    enough = len(distinct) >= max(len(values) / 3, min(len(values), 6))
    return enough and bool((distinct == np.round(distinct)).all())


def _counts(values: np.ndarray, sample: np.ndarray) -> bool:
    """Whether whole numbers lie too densely to be all different by chance, and are not years."""
    low, high, n = float(values.min()), float(values.max()), len(values)
    span = high - low + 1
    # Independent draws would be expected to hold n (n - 1) / (2 span) equal pairs.
    dense = span <= 20 * n and n * (n - 1) >= 2 * _SURPRISE * span
    if not (dense and low >= 0) or _YEARS[0] <= low <= high <= _YEARS[1]:
        return False
    return all(len(np.unique(part)) == len(part) for part in (sample, values))


def _starts_at_zero_or_one(counter: np.ndarray) -> bool:
    """Allowing for the first few rows having gone to the other side of a split."""
    share_left_out = 1 - len(counter) / (np.ptp(counter) + 1)
    return counter.min() <= 1 or share_left_out ** (counter.min() - 1) > math.exp(-_SURPRISE)


def _is_sorted_by_target(counter: np.ndarray, data: Dataset) -> bool:
    order = counter.argsort()
    if data.classes is not None:
        return int(np.count_nonzero(np.diff(data.y[order]))) < len(data.classes) <= len(order) / 2
    for target in data.y.T:
        slopes = np.diff(target[order]) / np.diff(counter[order])
        if slopes.any() and ((slopes >= 0).all() or (slopes <= 0).all()):
            # Sorted values rise by erratic steps, and a function of the counter by steady ones.
            pairs = np.abs(slopes[1:] + slopes[:-1])
            jolts = np.abs(np.diff(slopes))[pairs > 0] / pairs[pairs > 0]
            if np.median(jolts) > 0.25:
                return True
    return False


def _target_follows(counter: np.ndarray, others: np.ndarray, targets: np.ndarray) -> bool:
    """Whether what the other inputs leave unexplained drifts, or is alike in neighbouring rows."""
    order = counter.argsort()
    inputs, targets = _unit_columns(others[order]), _unit_columns(targets[order])
    inputs = inputs[:, : len(inputs) // 4]  # More would explain anything.
    residuals = _unit_columns(targets - inputs @ np.linalg.lstsq(inputs, targets)[0])
    likeness = (residuals[1:] * residuals[:-1]).sum(axis=0)
    drift = _unit_columns(counter[order, None])[:, 0] @ residuals
    # Both are correlations, with a standard error of 1 / sqrt(rows) if the counter means nothing.
    return bool(np.abs([likeness, drift]).max() * math.sqrt(len(counter)) > 3)


def _unit_columns(values: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and length 1, or of zeros, with gaps at the mean."""
    present = ~np.isnan(values)
    values = np.where(present, values, 0)
    values = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    centred = present * (values - values.sum(axis=0) / np.maximum(present.sum(axis=0), 1))
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
