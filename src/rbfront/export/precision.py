"""The options of an export in single precision, and the statement of its error."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.rows import drawn_rows, error_unit, errors_between, given_rows
from rbfront.model.model import Model

DEFAULT_TOLERANCE = 2e-4
_MARGIN = 2  # Each compiler or runtime rounds in its own way, and so errs most on another row.
_FEWEST_ROWS, _MOST_OUTPUTS, _MOST_STEPS = 1024, 2**20, 4
OUT_OF_RANGE = (
    "This network's numbers exceed the range of single precision. Use precision='double', "
    "or refit with the columns in units that bring their values nearer to 1."
)


def is_single(precision: str, tolerance: float | None, X: Any) -> bool:
    if precision not in ("double", "single"):
        raise ParameterError(
            f"$precision must be 'double' or 'single', not {precision!r}.", "precision"
        )
    if precision == "double" and (tolerance is not None or X is not None):
        raise ValueError("tolerance and X measure single precision. Add precision='single'.")
    return precision == "single"


def stated_error(
    model: Model, error_on: Callable[[np.ndarray], float], tolerance: float | None, X: Any
) -> str:
    """Twice the largest `error_on` raw rows, in words. One past the tolerance is refused."""
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    if not (isinstance(tolerance, Real) and tolerance > 0):
        raise ParameterError(
            f"$tolerance must be a positive number, not {tolerance!r}.", "tolerance"
        )
    raw = drawn_rows(model) if X is None else given_rows(model, X)
    error = _MARGIN * error_on(_with_neighbours(model, raw))
    if error == np.inf:
        raise ValueError(OUT_OF_RANGE)
    rows = "points drawn around the training data" if X is None else "given rows"
    measured = f"{error:.2e} {error_unit(model)}, on {len(raw):,} {rows}"
    if error > tolerance:
        raise ParameterError(
            f"Single precision errs by up to {measured}, which is past $tolerance. "
            f"{_cause(model, raw, error / _MARGIN)} Or raise the tolerance, or use $precision.",
            tolerance=tolerance,
            precision="double",
        )
    return measured


def _with_neighbours(model: Model, raw: np.ndarray) -> np.ndarray:
    """A few rows may round luckily, so they are joined by copies that lie a few floats away."""
    n_copies = min(_FEWEST_ROWS, _MOST_OUTPUTS // model.network.n_targets) // len(raw)
    copies = np.tile(raw, (n_copies, 1))
    steps = np.random.default_rng(0).integers(-_MOST_STEPS, _MOST_STEPS + 1, copies.shape)
    steps[:, [bool(column.categories) for column in model.columns]] = 0
    with np.errstate(all="ignore"):  # What a float cannot hold has no neighbours.
        return np.vstack([raw, copies + np.nan_to_num(steps * np.spacing(np.float32(copies)))])


def _cause(model: Model, raw: np.ndarray, error: float) -> str:
    """Name what loses the digits, by rounding the outputs alone and then one input at a time."""
    network = model.network
    exact = network.predict(raw).reshape(len(raw), -1)
    by_target = errors_between(model, exact.astype(np.float32).astype(np.float64), raw)
    if not network.softmax and by_target.max() > error / 4:
        name = model.targets[by_target.argmax()]
        return f"A float is too coarse for target {name!r}: subtract its offset and refit."
    some, by_column = raw[:512], np.zeros(len(model.columns))
    for k in range(len(model.columns)):
        rounded = some.copy()
        rounded[:, k] = some[:, k].astype(np.float32)
        outputs = network.predict(rounded).reshape(len(some), -1)
        by_column[k] = errors_between(model, outputs, some).max()
    if by_column.sum() > error / 4:
        name = model.columns[by_column.argmax()].name
        return f"A float is too coarse for input {name!r}: subtract its offset and refit."
    return "Choose fewer units, or refit with more regularization, so that weights cancel less."
