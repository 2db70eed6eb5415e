"""Reading what goes with each row of X: targets, labels, weights and groups."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from rbfront.data.cells import as_numbers, distinct, row_name
from rbfront.data.matching import few_of, is_positional, places_by_name, refuse_repeats
from rbfront.data.tables import LARGEST, FrameOrArray, as_pandas, warn

MOST_CLASSES = 256
_FEWEST_VALUES = 3
_MOST_FRACTIONAL_CLASSES = 20  # Grades such as 0.5, 1.0 and 1.5 are classes, if there are few.

Targets: TypeAlias = pd.Series | pd.DataFrame


def as_targets(y: Any, table: FrameOrArray, name: str = "y") -> Targets:
    """One entry for each row of the table: a series if `y` is one-dimensional, else a frame."""
    if issparse(y):
        raise TypeError(f"Sparse data was passed for {name}. Convert it with {name}.toarray().")
    if not isinstance(y := as_pandas(y), Targets):
        array = np.asarray(y)
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} needs one entry for each row; got the shape {array.shape}.")
        if array.ndim == 1:
            y = pd.Series(array, dtype=object if array.dtype.kind in "OUS" else None, copy=False)
        else:
            y = pd.DataFrame(array, columns=[f"{name}{k}" for k in range(array.shape[1])])
    if len(y) != len(table):
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {len(table)} and {len(y)}."
        )
    if y.size == 0:
        raise ValueError(f"{name} has no columns.")
    return y


def target_names(y: Targets) -> tuple[str, ...]:
    if isinstance(y, pd.Series):
        return ("y" if y.name in (None, "") else str(y.name),)
    names = tuple(map(str, y.columns))
    refuse_repeats(names, "y")
    return names


def matched_targets(given: Targets, targets: Sequence[str]) -> Targets:
    """One column for each fitted target: by name where both sides have names, else by position."""
    names = target_names(given)
    # One target cannot be out of order.
    named = _are_names(targets) and len(names) + len(targets) > 2
    if _are_names(names) and (places := places_by_name(names, targets, named, "y lacks targets")):
        return pd.DataFrame(given).iloc[:, places]
    if len(names) != len(targets):
        raise ValueError(f"y has {len(names)} columns, but the targets are {few_of(targets)}.")
    return given


def _are_names(labels: Sequence[str]) -> bool:
    return not (is_positional(labels) or is_positional(labels, "y"))


def read_values(y: Targets) -> np.ndarray:
    """(rows, targets) finite numbers. A row may lack some targets, which are NaN, but not all."""
    names, values = target_names(y), as_values(y)
    empty = np.isnan(values).all(axis=1)
    what = "Every target" if len(names) > 1 else f"The target {names[0]!r}"
    _refuse_rows(y, empty, f"{what} is missing (NaN)")
    huge = np.abs(values) > LARGEST
    k = int(huge.any(axis=0).argmax())
    _refuse_rows(y, huge[:, k], f"The target {names[k]!r} is infinite or huge")
    return values


def as_values(y: Targets) -> np.ndarray:
    """(rows, targets) floats. A field of plain numbers is read whole, and not column by column."""
    frame, remedy = pd.DataFrame(y), "Correct the cell, or use RBFClassifier for labels."
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return np.array(frame.to_numpy(np.float64), order="C")
    columns = zip(target_names(y), frame.items(), strict=True)
    return np.column_stack(
        [as_numbers(cells, f"The target {name!r}", remedy) for name, (_, cells) in columns]
    )


def require_some_values(values: np.ndarray, names: Sequence[str]) -> None:
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    if len(rare := np.flatnonzero(counts < min(_FEWEST_VALUES, len(values)))):
        more = f", as are {len(rare) - 1:,} more" * (len(rare) > 1)
        raise ValueError(
            f"The target {names[rare[0]]!r} is known in fewer than {_FEWEST_VALUES} rows{more}. "
            "Leave out such targets."
        )


def as_labels(y: Targets) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    if y.shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array of labels, but has {y.shape[1]} columns. Fit a classifier to "
            "each, or turn one-hot columns back into labels."
        )
    warn(
        "A column-vector y was passed when a 1d array was expected. It is read as one.",
        DataConversionWarning,
    )
    return y.iloc[:, 0]


def read_labels(y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, in the caller's own type, and each row's position among them."""
    positions, values = distinct(y)
    _refuse_rows(y, positions < 0, "The label is missing (NaN)")
    kinds = [_kind(value) for value in values]
    for k, kind in enumerate(kinds):
        if kind != kinds[0]:
            raise ValueError(
                f"The labels mix types: {row_name(y.index, 0)} holds {values[0]!r} and "
                f"{row_name(y.index, int((positions == k).argmax()))} holds {values[k]!r}. "
                "Convert them to one type."
            )
    dtype = y.dtype.categories.dtype if isinstance(y.dtype, pd.CategoricalDtype) else y.dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    if kinds[0] in (Real, bool):
        labels = np.array(values, dtype=dtype if dtype.kind in "biuf" else None)
    elif isinstance(y.dtype, np.dtype) and dtype.kind in "mM":
        labels = pd.Index(values).to_numpy(dtype)
    else:
        labels = np.fromiter(values, dtype=object)
    if labels.dtype.kind == "f":
        _refuse_rows(y, np.isinf(labels)[positions], "The label is infinite")
    try:
        order = labels.argsort()
    except TypeError:  # Such as the members of an Enum
        order = np.array([str(label) for label in labels]).argsort()
    return labels[order], order.argsort()[positions]


def check_classes(classes: np.ndarray, n_rows: int) -> None:
    n = len(classes)
    fractional = classes.dtype.kind == "f" and (classes != np.round(classes)).any()
    if fractional and n > min(_MOST_FRACTIONAL_CLASSES, n_rows / 2):
        raise ValueError(
            f"Unknown label type: y is continuous, with {n} different values in {n_rows} rows. Use "
            "RBFRegressor, or convert the labels to text if they are classes."
        )
    if n < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, among the rows of positive weight. A "
            "classifier needs two or more."
        )
    if n > MOST_CLASSES:
        raise ValueError(
            f"y has {n} classes, and the limit is {MOST_CLASSES}. Merge the rare ones, or use "
            "RBFRegressor if y is a quantity."
        )
    if n_rows > 20 and 2 * n > n_rows:
        warn(f"y has {n} classes in {n_rows} rows. If it is a quantity, use RBFRegressor.")


def class_weights(
    class_weight: Any, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """One factor a class. "balanced" gives each class the same total weight."""
    if isinstance(class_weight, str):
        totals = np.bincount(codes, weights)
        return totals.min() / totals
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold of an outer cross-validation may lack a class, but then every other one is listed.
    if unknown and not all(label in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not factors.any():
        raise ValueError("class_weight is zero for every class, which leaves no row to fit.")
    return factors / factors.max()


def read_weights(sample_weight: Any, table: FrameOrArray) -> np.ndarray | None:
    """Finite weights, none negative, scaled so that no sum of them overflows."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(len(table), sample_weight)
    cells = _one_a_row(sample_weight, table, "sample_weight")
    weights = as_numbers(cells, "sample_weight")
    valid = np.isfinite(weights) & (weights >= 0)
    _refuse_rows(cells, ~valid, "sample_weight is negative, missing or infinite", "Correct it")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves no row to fit.")
    return np.maximum(weights / weights.max(), 1e-100 * (weights > 0))


def read_groups(groups: Any, table: FrameOrArray, kept: np.ndarray | None) -> np.ndarray | None:
    if groups is None:
        return None
    cells = _one_a_row(groups, table, "groups")
    cells = cells if kept is None else cells[kept]
    _refuse_rows(cells, cells.isna().to_numpy(), "The group is missing", "Give each row a group")
    return cells.to_numpy()


def _one_a_row(values: Any, table: FrameOrArray, name: str) -> pd.Series:
    if isinstance(cells := as_targets(values, table, name), pd.DataFrame):
        raise ValueError(f"{name} must have the shape ({len(table)},); got {cells.shape}.")
    return cells


def _kind(label: Any) -> type:
    if isinstance(label, complex):
        raise ValueError("Complex data not supported as labels.")
    if isinstance(label, bool | np.bool_):
        return bool
    return next((kind for kind in (str, Real) if isinstance(label, kind)), type(label))


def _refuse_rows(
    cells: Targets, bad: np.ndarray, fault: str, remedy: str = "Correct or drop such rows"
) -> None:
    if count := int(bad.sum()):
        more = f" and {count - 1} more" * (count > 1)
        raise ValueError(f"{fault} in {row_name(cells.index, int(bad.argmax()))}{more}. {remedy}.")
