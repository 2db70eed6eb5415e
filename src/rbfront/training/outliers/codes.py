"""Numbers such as -999, which stand for a missing value, as one column shows them."""

import math
import re
from enum import IntEnum
from typing import get_args

import numpy as np

from rbfront.network.fences import Side

_MOST_AT_AN_END, _FEWEST_OTHERS = 3, 8  # Distinct values
# Gaps, in widths of the other values
_ABSURD, _FAR, _FAR_FOR_NINES = 1000.0, 20.0, 3.0
_SPACINGS = 14.0  # A gap that no design leaves between its levels


class Certainty(IntEnum):
    NONE = 0
    SOME = 1  # It repeats and lies apart, as a real plateau beyond a jump does too.
    STRONG = 2  # It repeats, and is far away or the only negative value.
    PLAIN = 3  # No measurement looks like it.


def codes_in(values: np.ndarray, least: Certainty) -> list[tuple[float, Side, Certainty]]:
    """Each code, its side (-1 below the measurements, 1 above) and its certainty, inmost first."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found = []
    for side in get_args(Side):
        for end in range(max(len(distinct) - _MOST_AT_AN_END, 2), len(distinct)):
            inward = distinct[::side][end::-1]
            certainty = _certainty(float(inward[0]), inward[1:], counts[::side][end::-1])
            if certainty >= least:
                found.append((float(inward[0]), side, certainty))
    return found


def _certainty(value: float, others: np.ndarray, counts: np.ndarray) -> Certainty:
    """`others` begin with the nearest. Zero is never a code, since so much is really zero."""
    nearest, n = float(others[0]), len(others)
    # The width stops short of the other end, which may have codes of its own.
    gap, width = abs(value - nearest), abs(nearest - float(others[-1 - n // 10]))
    lone_negative = value < 0 <= nearest
    repeats = counts[0] >= 2 * np.median(counts)  # A level of a design repeats as others do.
    if value < 0 and is_nines(value) and repeats and gap > width / 10:
        return Certainty.PLAIN
    if not value or not (gap > width or lone_negative):
        return Certainty.NONE
    if is_nines(value) and (lone_negative or gap > _FAR_FOR_NINES * width):
        return Certainty.PLAIN
    is_atom = counts[0] > 2 and np.median(counts) == 1  # Measurements that vary freely do not tie.
    if n < _FEWEST_OTHERS or not (is_atom or _is_apart_in_decades(value, others)):
        return Certainty.NONE
    if gap > _ABSURD * width:
        return Certainty.PLAIN
    if counts[0] < 2:
        return Certainty.NONE
    if gap > _FAR * width:
        return Certainty.STRONG
    spacing = abs(nearest - float(others[_FEWEST_OTHERS - 1])) / (_FEWEST_OTHERS - 1)
    if not (is_atom or (repeats and gap > _SPACINGS * spacing)):
        return Certainty.NONE
    return Certainty.STRONG if lone_negative else Certainty.SOME


def is_nines(value: float) -> bool:
    return abs(value) >= 99 and bool(re.match(r"9\.9+0*e", f"{abs(value):.6e}"))


def _is_apart_in_decades(value: float, others: np.ndarray) -> bool:
    """The top of a column that spans decades is far from the rest, but not in its logarithm."""
    both_signs = others.min() < 0 < others.max()
    if both_signs or value * float(np.sign(others[0])) <= 0 or abs(value) < abs(others[0]):
        return True
    lower, upper = np.quantile(np.log(abs(others[others != 0])), [0.25, 0.75])
    return bool(math.log(abs(value)) - math.log(abs(others[0])) > 3 * (upper - lower))
