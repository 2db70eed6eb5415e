"""Whether a target moves with a count or a clock, beyond what the other inputs explain."""

import math
from typing import NamedTuple

import numpy as np

ROWS_EXAMINED = 4000


class Drift(NamedTuple):
    """Correlations of the residuals of an additive cubic in the other inputs."""

    likeness: float  # With the next row's
    trend: float  # With the clock
    n_rows: int

    @classmethod
    def along(cls, clock: np.ndarray, others: np.ndarray, targets: np.ndarray) -> "Drift":
        order = clock.argsort(kind="stable")
        inputs, targets = _unit_columns(others[order]), _unit_columns(targets[order])
        terms = np.hstack([inputs, inputs**2, inputs**3])
        terms = _unit_columns(terms[:, : min(len(terms) // 4, 200)])  # More would explain anything.
        residuals = targets - terms @ np.linalg.lstsq(terms, targets)[0]
        residuals = _unit_columns(residuals) * (np.linalg.norm(residuals, axis=0) > 1e-9)
        likeness = (residuals[1:] * residuals[:-1]).sum(axis=0)
        trend = _unit_columns(clock[order, None])[:, 0] @ residuals
        return cls(float(likeness.max()), float(abs(trend).max()), len(clock))

    @property
    def is_real(self) -> bool:
        """By chance, each has a standard error of 1 / sqrt(rows)."""
        return max(self.likeness, self.trend) * math.sqrt(self.n_rows) > 3


def _unit_columns(values: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and length 1, or of zeros, with gaps at the mean."""
    present = ~np.isnan(values)
    values = np.where(present, values, 0)
    values = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    centred = present * (values - values.sum(axis=0) / np.maximum(present.sum(axis=0), 1))
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
