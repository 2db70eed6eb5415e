"""Validation in time order: each fold learns from the past, a horizon before what it predicts."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

Split = tuple[np.ndarray, np.ndarray]


def fewest_rows(horizon: int) -> int:
    """Two to learn from, the gap, and one to validate on."""
    return horizon + 3


def time_splits(cv: Any, steps: np.ndarray, horizon: int) -> list[Split] | None:
    """Split the rows that predict these increasing steps, as the regressor's `cv` asks."""
    if cv is None:
        return None
    rows = np.arange(len(steps))
    if isinstance(cv, str | Integral):
        # Earlier folds would learn from so few rows that they would favour too small a network.
        later = rows[max(len(rows) // 2, fewest_rows(horizon) - 1) :]
        n_folds = min(5 if len(rows) < 2_500 else 3, len(later)) if isinstance(cv, str) else int(cv)
        if n_folds > len(later):
            raise ValueError(
                f"cv={cv} needs a longer series: only {len(later)} steps can be held out."
            )
        splits = [(rows[: held_out[0]], held_out) for held_out in np.array_split(later, n_folds)]
    else:
        try:
            splits = [(rows[a], rows[b]) for a, b in check_cv(cv).split(rows[:, None]) if len(b)]
        except IndexError as error:
            raise ValueError(
                f"The regressor's cv must list positions among the {len(rows)} lagged rows, which "
                "are fewer than the series' values."
            ) from error
        if any(len(training) and training.max() >= held.min() for training, held in splits):
            name = type(cv).__name__
            raise ValueError(
                f"The regressor's cv ({name}) is not in time order: it trains on steps after those "
                "that it validates on. Pass cv='auto', a number of folds or a TimeSeriesSplit."
            )
    return [(past[steps[past] < steps[held.min()] - horizon], held) for past, held in splits]
