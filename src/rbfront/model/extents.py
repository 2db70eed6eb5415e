"""The range of each input in training, and how far the other inputs determined it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbfront.network import Feature

MOST_COMPARED = 256  # Inputs
_MOST_ROWS, _MOST_TERMS, _MOST_LEVELS = 1000, 3 * MOST_COMPARED, 32
_FALSE_ALARMS = 1e-3  # The chance that a table of independent inputs is said to have a tie
_RIDGE = 1e-6


class Extent(NamedTuple):
    """In raw numbers, so a category's are its codes."""

    column: int
    low: float
    high: float
    whole: bool  # Whether every value was a whole number
    explained: float  # The share of its variance that the other inputs explain beyond chance


def extents_of(
    features: Sequence[Feature], raw: np.ndarray, shuffled: np.ndarray
) -> tuple[Extent, ...]:
    """One for each column that a feature reads, or none if those are too many to compare.

    `shuffled` holds distinct rows of `raw`.
    """
    columns = sorted({feature.column for feature in features})
    if len(columns) > MOST_COMPARED:
        return ()
    if not (columns := [k for k in columns if not np.isnan(raw[:, k]).all()]):
        return ()
    categories = {f.column for f in features if f.transform.reads == "category"}
    rows, most = shuffled[:_MOST_ROWS], min(_MOST_TERMS // len(columns), _MOST_LEVELS)
    terms = [_levels(rows[:, k], most) if k in categories else _powers(rows[:, k]) for k in columns]
    extents = []
    for k, share in zip(columns, _explained(terms).round(3).tolist(), strict=True):
        values = raw[~np.isnan(raw[:, k]), k]
        low, high = float(values.min()), float(values.max())
        whole = bool((values == values.round()).all())
        ends = -_rounded_up(-low, high - low), _rounded_up(high, high - low)
        extents.append(Extent(k, *ends, whole, share))
    return tuple(extents)


def _rounded_up(end: float, span: float) -> float:
    """In the fourth digit, so that a file holds no cell of the table to its full precision."""
    if not 1e-290 < (size := min(span, abs(end))) < 1e290:
        return end
    decimals = 3 - math.floor(math.log10(size))
    nearest = round(end, decimals)
    return nearest if nearest >= end else round(nearest + 10.0**-decimals, decimals)


def _powers(values: np.ndarray) -> np.ndarray:
    """(3, rows): values show sums, ranks any rising law, and squared ranks a turning one."""
    terms, known = np.zeros((3, len(values))), ~np.isnan(values)
    levels, level_of, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(levels) > 1:
        ranks = (counts.cumsum() - counts / 2)[level_of] / known.sum() - 0.5
        own = np.array([(values[known] - levels[0]) / np.ptp(levels), ranks, ranks**2])
        own -= own.mean(axis=1, keepdims=True)
        terms[: len(levels) - 1, known] = own[: len(levels) - 1]
    return terms


def _levels(codes: np.ndarray, most: int) -> np.ndarray:
    """(levels, rows): a mark for each of the commonest categories."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    marks = codes == levels[np.argsort(-counts)[:most], None]
    return marks - marks.mean(axis=1, keepdims=True)


def _explained(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """For each input, the largest adjusted R² of one of its centred terms, if beyond chance.

    A term is regressed on each term of the other inputs, on all their first terms, and on all
    their terms. Few rows can show only the former, and only the latter shows a mixture's sum.
    """
    from scipy.special import betainc  # Slow to load, and predicting does without it.

    terms = np.vstack(blocks)
    owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    varying = terms.std(axis=1) > 1e-9
    terms, owners, explained = terms[varying], owners[varying], np.zeros(len(blocks))
    if len(set(owners)) < 2:
        return explained
    terms /= terms.std(axis=1, keepdims=True)
    correlations = terms @ terms.T / terms.shape[1]
    # A term that rests on a few rows meets another by chance far more often than a normal one.
    n_rows = terms.shape[1] / np.maximum(np.square(terms**2).mean(axis=1) / 3, 1)
    n_others = (owners[:, None] != owners).sum(axis=1)

    def note(which: np.ndarray, r2: np.ndarray, n_terms: np.ndarray, n_tried: np.ndarray) -> None:
        free, left = np.maximum(n_rows[which] - n_terms - 1, 1e-9), (1 - r2).clip(_RIDGE, 1)
        chance = betainc(free / 2, n_terms / 2, left) * n_tried * len(terms)
        adjusted = 1 - left * (n_rows[which] - 1) / free
        np.maximum.at(explained, owners[which], np.where(chance < _FALSE_ALARMS, adjusted, 0))

    every, firsts = np.arange(len(terms)), np.unique(owners, return_index=True)[1]
    closest = np.where(owners[:, None] != owners, correlations**2, 0).max(axis=1)
    note(every, closest, np.ones(len(terms)), n_others)
    # A copy cannot be told from its original, however few the rows.
    explained[owners[firsts][closest[firsts] > 1 - 1e-9]] = 1
    for some in (firsts, every):
        precision = np.linalg.inv(correlations[np.ix_(some, some)] + _RIDGE * np.eye(len(some)))
        same = owners[some, None] == owners[some]
        # An input's own block of the precision is the inverse of its covariance given the rest.
        left = np.linalg.inv(precision * same).diagonal()
        note(some, 1 - left, (~same).sum(axis=1), np.ones(len(some)))
    return explained
