"""The runs so far."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.tables import as_pandas, check_order, warn
from rbfront.design.space import Space
from rbfront.training.outliers.codes import Certainty, codes_in, is_nines

_LEAST_CODE = 999  # Among a few runs, 99 may well be the best so far.


@dataclass(frozen=True, eq=False)
class RunHistory:
    points: np.ndarray  # (runs, coordinates)
    values: np.ndarray  # (runs,), where less is better
    constraints: np.ndarray  # (runs, constraints), which hold at 0 or less

    @classmethod
    def of(cls, space: Space, X: Any, y: Any, constraints: Any) -> "RunHistory":
        check_order(X, y=y, constraints=constraints)
        points = space.points(X, "X")
        values = _outcomes([] if y is None else y, "y", len(points))
        if values.shape[1] != 1:
            raise ValueError(
                f"y has {values.shape[1]} columns, but there can be only one target. Combine "
                "them, or pass the others as constraints."
            )
        if constraints is None:
            return cls(points, values[:, 0], values[:, :0])
        return cls(points, values[:, 0], _outcomes(constraints, "constraints", len(points)))

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def failed(self) -> np.ndarray:
        return ~(np.isfinite(self.values) & np.isfinite(self.constraints).all(axis=1))

    @cached_property
    def feasible(self) -> np.ndarray:
        return ~self.failed & (self.constraints <= 0).all(axis=1)

    @cached_property
    def inside(self) -> np.ndarray:
        """Whether each lies within the bounds, which may have been narrowed since."""
        return (abs(self.points - 0.5) <= 0.5 + 1e-9).all(axis=1)

    def best(self) -> int:
        """The least value among feasible runs, or else the run that is nearest to feasible."""
        excess = np.where(self.failed[:, None], 0, self.constraints.clip(0))
        violation = (excess / (excess.sum(axis=0) + 1e-300)).sum(axis=1)
        return int(np.lexsort((self.values, violation, ~self.inside, self.failed))[0])

    def take(self, rows: np.ndarray) -> "RunHistory":
        return RunHistory(self.points[rows], self.values[rows], self.constraints[rows])


def without_codes(results: np.ndarray, label: str) -> np.ndarray:
    """NaN for a number such as -999. No other is doubted, as an optimum may lie far out too."""
    for code, _, _ in codes_in(results[np.isfinite(results)], Certainty.PLAIN):
        if is_nines(code) and abs(code) >= _LEAST_CODE:
            warn(f"{code:g} in {label} looks like a code, so such runs count as failed.")
            results = np.where(results == code, np.nan, results)
    return results


def _outcomes(given: Any, label: str, n_runs: int) -> np.ndarray:
    """(runs, columns), with NaN for every gap."""
    try:
        cells = np.asarray(as_pandas(given))
        numbers = np.where(pd.isna(cells), np.nan, cells).astype(float)
    except (TypeError, ValueError):
        raise ValueError(
            f"{label} must hold numbers, as many for each run, with NaN where a run failed."
        ) from None
    if numbers.ndim not in (1, 2) or len(numbers) != n_runs:
        raise ValueError(
            f"X has {n_runs} runs, but {label} has the shape {numbers.shape}. Give it a row for "
            "each run, and pass unfinished runs as pending."
        )
    return numbers[:, None] if numbers.ndim == 1 else numbers
