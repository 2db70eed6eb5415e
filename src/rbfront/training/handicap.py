"""What a fold lacks that the delivered network has: a fifth of the rows, or every level."""

from collections.abc import Sequence

import numpy as np

from rbfront.search.base import State
from rbfront.training.preparing import Setup

# Without a level the gap is twice as wide, and a straight line across it errs four times as much.
# The fewest levels are too coarse to gain all of that.
_LEVEL_GAIN = 4


class Handicap:
    """Only the error that a fold's largest network shares is put down to missing rows.

    The rest of a smaller network's comes from its size, and more rows would not mend it.
    """

    def __init__(self, setup: Setup, states: Sequence[State]) -> None:
        search, self._folds = setup.settings.search, setup.runs[1:]
        self._between_levels = bool(setup.arrangement.levels)
        self._least, *left_out = (search.left_out_loss(state) for state in states)
        if self._between_levels:
            self._shares = [min(setup.arrangement.n_levels - 1, _LEVEL_GAIN) ** -2.0] * len(
                left_out
            )
        else:  # A learning curve, from the leave-one-out losses of the runs' dense networks
            known = setup.rows_are_alike and self._least
            self._shares = [min(self._least / own, 1) if known and own else 1 for own in left_out]
        fronts = [search.front(state) for state in states[1:]]
        self._shared = [
            _mean_squares(run.validation.targets - run.held_out_outputs(front[max(front)]))
            if share < 1 and front
            else 0.0
            for run, front, share in zip(self._folds, fronts, self._shares, strict=True)
        ]

    @property
    def level_share(self) -> float:
        """What is left of a fold's squared error once it has every level, or 0 off a grid."""
        return self._shares[0] if self._between_levels else 0.0

    def removed(self, unseen: np.ndarray, misses: np.ndarray) -> np.ndarray:
        """Move (outputs, held-out rows) towards the targets. `misses` are training residuals."""
        if min(self._shares) == 1:
            return unseen
        floor = _mean_squares(misses)
        ends = np.cumsum([run.validation.n_rows for run in self._folds])[:-1]
        parts = []
        for run, outputs, share, shared in zip(
            self._folds, np.split(unseen, ends, axis=1), self._shares, self._shared, strict=True
        ):
            residuals = run.validation.targets - outputs
            loss = _mean_squares(residuals) + 1e-300
            spared = np.minimum(loss, shared)
            if self._between_levels:  # Noise does not shrink with the gap.
                spared = np.maximum(spared - np.maximum(floor, self._least), 0)
            left = np.clip(loss - (1 - share) * spared, np.minimum(floor, loss), None)
            parts.append(run.validation.targets - residuals * np.sqrt(left / loss))
        return np.hstack(parts)


def _mean_squares(residuals: np.ndarray) -> np.ndarray:
    return (residuals**2).mean(axis=1, keepdims=True)
