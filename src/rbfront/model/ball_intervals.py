"""The intervals of a version 1 file, which holds no posterior."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class BallCalibration:
    noise: np.ndarray  # (targets,)
    spread: np.ndarray  # (targets,)
    multiples: np.ndarray  # (levels, targets): half-widths over std, at `intervals.LEVELS`

    def std(self, novelty: np.ndarray) -> np.ndarray:
        """(rows, targets)."""
        growth = np.sqrt(1 + 3 * np.minimum(novelty, 1) ** 4)[:, None]
        beyond = np.maximum(novelty - 1, 0)[:, None] / 2
        return np.hypot(self.noise * growth, self.spread * beyond)
