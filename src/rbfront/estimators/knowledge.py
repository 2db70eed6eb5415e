"""Reading what a caller knows beside the values: derivatives, or each run's fidelity."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rbfront.data.cells import as_numbers
from rbfront.data.dataset import Dataset
from rbfront.data.matching import is_positional, refuse_repeats
from rbfront.data.tables import LARGEST, as_pandas, check_order
from rbfront.errors import ParameterError
from rbfront.training.scaler import scaled_weights

MOST_LEVELS, FEWEST_RUNS = 5, 3


def with_knowledge(data: Dataset, X: Any, gradients: Any, fidelity: Any) -> Dataset:
    """The rows of the highest fidelity, with their derivatives or with the cheaper runs."""
    if gradients is None and fidelity is None:
        return data
    if gradients is not None and fidelity is not None:
        raise _refusal("$gradients and $fidelity cannot go together. Pass one of them.")
    if data.classes is not None:
        name = "$fidelity" if gradients is None else "$gradients"
        raise _refusal(f"{name} is for regression, and not for classes.")
    check_order(X, gradients=gradients, fidelity=fidelity)
    if gradients is None:
        return _by_level(data, _read_levels(fidelity, data))
    known = _read_gradients(gradients, data)
    return data if np.isnan(known).all() else replace(data, gradients=known)


def _read_gradients(given: Any, data: Dataset) -> np.ndarray:
    n, t, d = _callers_rows(data), len(data.targets), len(data.columns)
    cells = as_pandas(given)
    if isinstance(cells, pd.DataFrame) and t == 1:
        cells = _in_order(cells, data)
    cells = np.asarray(cells)
    shapes = [(n, d), (n, 1, d), *[(n,)] * (d == 1)] if t == 1 else [(n, t, d)]
    if cells.shape not in shapes:
        axes = "rows, inputs" if t == 1 else "rows, targets, inputs"
        raise _refusal(
            f"$gradients must have the shape ({axes}), here {shapes[0]}; got {cells.shape}. "
            "Put NaN where a derivative is unknown."
        )
    rows = pd.RangeIndex(n) if data.index is None else data.index
    flat = pd.Series(cells.ravel(), index=pd.Index(rows).repeat(t * d))
    known = as_numbers(flat, "gradients").reshape(n, t, d)
    known = np.array(known if data.kept is None else known[data.kept], dtype=np.float64)
    for row, _, k in np.argwhere(abs(known) > LARGEST)[:1]:
        raise _refusal(
            f"$gradients is infinite or huge by {_quoted(data, k)} in {data.row_name(row)}. "
            "Correct it, or mark it as unknown."
        )
    for k, column in enumerate(data.columns):
        if column.kind == "category" and np.nan_to_num(known[:, :, k]).any():
            raise _refusal(
                f"$gradients has derivatives by {_quoted(data, k)}, which is a category. Mark "
                "them as unknown, or check the order of the columns."
            )
    return known


def _in_order(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Columns go by the inputs' names if any has one, and absent ones are unknown."""
    given, inputs = list(map(str, frame.columns)), [column.name for column in data.columns]
    if is_positional(given) or not set(given) & set(inputs):
        return frame
    refuse_repeats(given, "gradients")
    if strays := [name for name in given if name not in inputs]:
        raise ValueError(
            f"gradients has the column {strays[0]!r}, but the inputs are {inputs[:40]}. Name "
            "each column as the input that it is the derivative by."
        )
    return frame.set_axis(given, axis=1).reindex(columns=inputs)


def _read_levels(given: Any, data: Dataset) -> np.ndarray:
    cells, n = np.asarray(as_pandas(given)), _callers_rows(data)
    if cells.shape != (n,):
        raise _refusal(f"$fidelity needs one number for each of the {n} rows; got {cells.shape}.")
    cells = cells if data.kept is None else cells[data.kept]
    levels = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(np.float64, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(levels) | (levels != levels.round()))[:1]:
        raise _refusal(
            "$fidelity must be a whole number, higher for a more accurate run, but is "
            f"{str(cells[row]).replace('$', '$$')} in {data.row_name(row)}."
        )
    return levels


def _by_level(data: Dataset, levels: np.ndarray) -> Dataset:
    distinct, counts = np.unique(levels, return_counts=True)
    if len(distinct) > MOST_LEVELS:
        raise _refusal(
            f"$fidelity has {len(distinct):,} levels, and the limit is {MOST_LEVELS}. Merge some, "
            "or make it an ordinary input."
        )
    if len(distinct) > 1 and counts[-1] < FEWEST_RUNS:
        raise _refusal(
            f"The highest $fidelity, {distinct[-1]:g}, needs {FEWEST_RUNS} runs or more, and has "
            f"{counts[-1]}. Add some, or leave that level out."
        )
    *cheaper, highest = (_reweighted(data.without(levels != level)) for level in distinct)
    return replace(highest, cheaper=tuple(cheaper))


def _reweighted(data: Dataset) -> Dataset:
    """Weights compare runs of one level. How much a level counts is learned."""
    if data.weights is None or not np.ptp(data.weights):
        return replace(data, weights=None)
    return replace(data, weights=scaled_weights(data.weights, 0.999))


def _callers_rows(data: Dataset) -> int:
    return len(data if data.kept is None else data.kept)


def _quoted(data: Dataset, column: int) -> str:
    return repr(data.columns[column].name).replace("$", "$$")


def _refusal(text: str) -> ParameterError:
    return ParameterError(text, "gradients", "fidelity")
