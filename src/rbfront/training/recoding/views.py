"""The targets as one run sees them. A basis and a filled gap are fitted, so each has its own."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class View(Protocol):
    """Arrays are (outputs, rows). A fold is judged on its held-out rows, the main run on all."""

    @property
    def training(self) -> np.ndarray: ...

    def residuals(self, outputs: np.ndarray) -> np.ndarray:
        """Whose mean square is that of the errors in the caller's targets."""


@dataclass(frozen=True, eq=False)
class Projected:
    """Coefficients in the run's own basis."""

    training: np.ndarray
    judged: np.ndarray
    outside: np.ndarray  # (rows,): the mean square of what that basis misses of a judged row

    def residuals(self, outputs: np.ndarray) -> np.ndarray:
        inside = self.judged - outputs
        return np.copysign(np.sqrt(inside**2 + self.outside), inside)

    def outputs(self, residuals: np.ndarray) -> np.ndarray:
        """The inverse of `residuals`."""
        return self.judged - np.copysign(np.sqrt((residuals**2 - self.outside).clip(0)), residuals)


@dataclass(frozen=True, eq=False)
class Filled:
    """Targets with the run's own guesses in their gaps. A guess is never what is judged."""

    training: np.ndarray
    judged: np.ndarray
    donors: np.ndarray  # For each cell, the row whose residual counts: its own, but for a gap

    def residuals(self, outputs: np.ndarray) -> np.ndarray:
        return np.take_along_axis(self.judged - outputs, self.donors, axis=1)
