"""The containers that callers bring, as pandas frames or NumPy arrays."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from rbfront.network.fences import Fence, fenced

FrameOrArray: TypeAlias = pd.DataFrame | np.ndarray

# Differences of larger numbers can overflow. They are usually what became of an infinity.
LARGEST = np.float64(1e300)


@dataclass(frozen=True, eq=False)
class SomeRows:
    """Rows of a matrix, fetched only when they are indexed, so that a memory map stays on disk."""

    matrix: np.ndarray
    rows: np.ndarray
    fences: tuple[Fence, ...] = ()

    @classmethod
    def of(cls, raw: "np.ndarray | SomeRows") -> "SomeRows":
        return raw if isinstance(raw, SomeRows) else cls(raw, np.arange(len(raw)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        cells, places = self.matrix[self.rows[rows], columns], np.arange(self.shape[1])[columns]
        fences = [
            fence._replace(column=int(k))
            for fence in self.fences
            for k in np.flatnonzero(places == fence.column)
        ]
        return (
            fenced(cells.reshape(-1, places.size), fences).reshape(cells.shape) if fences else cells
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.matrix.shape[1]


def as_table(X: Any) -> FrameOrArray:
    """Any data frame as a pandas one, and anything else as a matrix, uncopied if it is one."""
    if type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return np.asarray(X)  # The checks below cost more than predicting a row.
    table = as_pandas(X)
    if isinstance(table, pd.DataFrame):
        if table.empty:
            raise ValueError(f"X is empty: it has {len(table)} rows and {table.shape[1]} columns.")
        return table
    if isinstance(table, pd.Series):
        raise ValueError("X is a single series. Reshape your data into a frame: X.to_frame().")
    from sklearn.utils import check_array  # Slow to load, and exports do without it.

    table = check_array(table, dtype=None, ensure_all_finite=False, input_name="X")
    return np.asarray(table)


def as_pandas(data: Any) -> Any:
    """Any library's frame or series as a pandas one, and lists as arrays of their own cells."""
    if isinstance(data, pd.DataFrame | pd.Series) or issparse(data):  # One sparse format is a dict.
        return data
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(data)
    if isinstance(data, np.ndarray) and not data.dtype.isnative:  # pandas cannot hash these.
        data = data.astype(data.dtype.newbyteorder("="))
    records = isinstance(data, list) and data and isinstance(data[0], dict)
    if records or isinstance(data, dict) or (isinstance(data, np.ndarray) and data.dtype.names):
        return pd.DataFrame(data)
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float if data.dtype.kind in "biuf" else object), np.nan)
    if isinstance(data, list | tuple):
        array = np.asarray(data)  # NumPy would turn the numbers beside any text into text.
        return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array
    data = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(data, nw.LazyFrame):
        raise TypeError("A lazy frame has no rows yet. Call its collect() first.")
    if isinstance(data, nw.DataFrame):
        if set(data.schema.dtypes()) in ({nw.Float64()}, {nw.Float32()}):
            return pd.DataFrame(data.to_numpy(), columns=data.columns, copy=False)
        return pd.DataFrame({name: _series(data[name]) for name in data.columns}, copy=False)
    if isinstance(data, nw.Series):
        return _series(data)
    return data.to_pandas() if hasattr(data, "to_pandas") else data  # Such as a batch of Arrow


def _series(cells: nw.Series) -> pd.Series:
    """Narwhals' own conversion needs PyArrow, which Polars' users may not have."""
    dtype = cells.dtype
    if dtype in (nw.Categorical, nw.Enum):
        return pd.Series(cells.to_list(), name=cells.name, dtype="category")
    plain = dtype.is_numeric() or dtype.is_temporal() or dtype == nw.Boolean
    values = cells.to_numpy() if plain else cells.to_list()
    return pd.Series(values, name=cells.name, dtype=None if plain else object, copy=False)


def check_order(X: Any, **others: Any) -> None:
    """Rows pair up by position, so refuse pandas objects that list the same rows in two orders."""
    for name, other in others.items():
        if not (isinstance(X, pd.DataFrame) and isinstance(other, pd.DataFrame | pd.Series)):
            continue
        ours, theirs = X.index.to_flat_index(), other.index.to_flat_index()
        if len(ours) == len(theirs) and not ours.equals(theirs) and ours.isin(theirs).all():
            raise ValueError(
                f"The indexes of X and {name} list the same rows in different orders. Pass "
                f"{name}.loc[X.index] to pair rows by label, or {name}.to_numpy() by position."
            )


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("rbfront."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
