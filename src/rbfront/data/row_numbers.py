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
from rbfront.data.drift import ROWS_EXAMINED, Drift
from rbfront.data.tables import warn
from rbfront.errors import ParameterError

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
_SURPRISE = 7.0  # A pattern counts as evidence when chance gives it less often than exp(-this).
_ALSO_QUANTITIES = "id", "no"  # A motor's current, and a gas
_SMOOTH = 0.9  # Neighbours' residuals are so alike only if the target is a function of the column.
_TO_KEEP = 'If it is a real input, pass row_numbers="keep", or give it a name such as "step".'


def without_row_numbers(data: Dataset, real: Collection[int] = ()) -> Dataset:
    """Ignore the columns that plainly number the rows, and refuse to guess where it matters."""
    some = np.linspace(0, len(data) - 1, min(len(data), ROWS_EXAMINED)).astype(int)
    sample, columns = data.floats(some), list(data.columns)
    varying = [k for k, values in enumerate(sample.T) if len(np.unique(values)) > 1]
    suspects = [k for k in varying if k not in real and _is_suspect(data, k, sample[:, k])]
    others = [k for k in varying if k not in suspects]
    for k in suspects if len(varying) > 1 else ():
        name, values = columns[k].name, data.raw[:, k].astype(np.float64)
        named = bool(_IDENTIFIER.fullmatch(_words(name)))
        if not (named or others):
            continue
        drift = Drift.along(sample[:, k], sample[:, others], data.wanted(some))
        distinct, first = np.unique(values, return_index=True)
        leaks = 2 * len(distinct) > len(values) and _is_sorted(distinct, data.y[first], data)
        starts, even = _starts_at_zero_or_one(distinct), not np.diff(distinct, 2).any()
        if named:
            counter = len(distinct) == len(values) and (even or _counts(distinct))
            ignored = leaks or counter or not drift.is_real
            follows = drift.likeness > _SMOOTH or (drift.is_real and not starts)
            doubtful = counter and follows and not leaks and _words(name) in _ALSO_QUANTITIES
        else:
            ignored, doubtful = starts and not drift.is_real, leaks and (starts or not data.named)
        if doubtful:
            raise ParameterError(
                f"Column {name.replace('$', '$$')!r} may only number the rows, yet it foretells "
                "the target. If so, leave it out. If it is a real input, pass $row_numbers.",
                row_numbers="keep",
            )
        if ignored:
            warn(f"Column {name!r} is ignored: it only numbers the rows. {_TO_KEEP}")
            columns[k] = Column(name, "ignored")
    return replace(data, columns=tuple(columns))


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _is_suspect(data: Dataset, k: int, sample: np.ndarray) -> bool:
    """Whole numbers, none negative, that are named as an identifier or that count."""
    words, distinct = _words(data.columns[k].name), np.unique(sample[~np.isnan(sample)])
    whole = data.columns[k].kind == "number" and (distinct == abs(distinct.round())).all()
    if not whole or _TIME.fullmatch(words):
        return False
    if _IDENTIFIER.fullmatch(words):  # A few rows may share one.
        return len(distinct) >= max(len(sample) / 3, min(len(sample), 6))
    if len(distinct) < len(sample) or 1500 <= distinct[0] <= distinct[-1] <= 2200:  # Years
        return False
    return len(distinct := np.unique(data.raw[:, k])) == len(data) and _counts(distinct)


def _counts(distinct: np.ndarray) -> bool:
    """Whether they lie too densely to differ by chance, which gives n (n - 1) / 2 span pairs."""
    n, span = len(distinct), float(distinct[-1]) - float(distinct[0]) + 1
    return span <= 20 * n and n * (n - 1) >= 2 * _SURPRISE * span


def _starts_at_zero_or_one(counter: np.ndarray) -> bool:
    """Allowing for the first few rows having gone to the other side of a split."""
    share_left_out = 1 - len(counter) / (np.ptp(counter) + 1)
    return counter[0] <= 1 or share_left_out ** (counter[0] - 1) > math.exp(-_SURPRISE)


def _is_sorted(counter: np.ndarray, y: np.ndarray, data: Dataset) -> bool:
    """Sorted values rise by erratic steps, and a function of the counter by steady ones."""
    if data.classes is not None:
        return int(np.count_nonzero(np.diff(y))) < len(data.classes) <= len(y) / 2
    for slopes in np.diff(y.T) / np.diff(counter):
        pairs = abs(slopes[1:] + slopes[:-1])
        jolts = abs(np.diff(slopes))[pairs > 0] / pairs[pairs > 0]
        if len(jolts) and np.ptp(np.sign(slopes)) < 2 and np.median(jolts) > 0.25:
            return True
    return False
