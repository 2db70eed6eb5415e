"""The rows that may be run, as points in a unit cube."""

import math
from collections.abc import Hashable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import Bounds

from rbfront.data.matching import refuse_repeats
from rbfront.data.tables import FrameOrArray, as_pandas
from rbfront.design.variables import Menu, variable_of
from rbfront.errors import ParameterError

MOST_COORDINATES = 100
_LISTED = 4096  # A space with so few rows is searched whole.


class RowError(ValueError):
    """A cell of the runs that has no place in the space."""

    def __init__(self, table: str, row: int, column: Hashable, problem: str) -> None:
        super().__init__(f"{table}, row {row} (from 0), input {column!r}: {problem}")
        self.table, self.row, self.column, self.problem = table, row, column, problem


class Space:
    """Points are (rows, coordinates). A category takes one coordinate for each of its labels."""

    def __init__(self, bounds: Any, names: list[Hashable] | None = None) -> None:
        """`names` are for `bounds` that have none."""
        if isinstance(bounds, Bounds):
            bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
        if not isinstance(bounds, Mapping | list | tuple | np.ndarray) or not len(bounds):
            raise ValueError(
                f"bounds must be a list or a dict with a range for each input; got {bounds!r}."
            )
        self.is_named = isinstance(bounds, Mapping) or names is not None
        if not isinstance(bounds, Mapping):
            if names is not None:
                refuse_repeats(map(str, names), "X")
                _check_width("X", len(names), len(bounds))
            bounds = dict(zip(names or range(len(bounds)), bounds, strict=True))
        self.variables = {name: variable_of(name, given) for name, given in bounds.items()}
        variables = self.variables.values()
        widths = [variable.width for variable in variables]
        self.width, self._cuts = sum(widths), np.cumsum(widths)[:-1]
        if self.width > MOST_COORDINATES:
            raise ParameterError(
                f"$bounds has {self.width:,} inputs, counting each category as one, and the limit "
                f"is {MOST_COORDINATES}. Leave out those that matter least.",
                "bounds",
            )
        self.count = math.prod(float(variable.count) for variable in variables)
        # For each coordinate: how many values it has, and whether it stands for a category
        self.counts = np.repeat([float(variable.count) for variable in variables], widths)
        self.unordered = np.repeat([isinstance(each, Menu) for each in variables], widths)

    def points(self, rows: Any, label: str) -> np.ndarray:
        """The caller's rows, which may lie outside the bounds."""
        table = as_pandas([] if rows is None else rows)
        if not len(table):
            return np.empty((0, self.width))
        parts = []
        columns = self._columns(table, label)
        for (name, variable), cells in zip(self.variables.items(), columns, strict=True):
            parts.append(variable.places(cells))
            for row in np.flatnonzero(~(abs(parts[-1]) < 1e100).all(axis=1))[:1]:
                need = "a finite number" + " above 0" * getattr(variable, "log", False)
                if isinstance(variable, Menu):
                    need = f"one of {list(variable.labels)}"
                found = "an empty cell" if pd.isna(cells[row]) else repr(cells.tolist()[row])
                problem = f"{found} is not {need}. Correct it, or leave the row out."
                raise RowError(label, int(row), name, problem)
        return np.hstack(parts)

    def rows(self, points: np.ndarray) -> FrameOrArray:
        """The nearest rows that may be run: a frame if the inputs have names."""
        parts = zip(self.variables.items(), np.hsplit(points, self._cuts), strict=True)
        columns = {name: variable.values(places) for (name, variable), places in parts}
        if self.is_named:
            return pd.DataFrame(columns).infer_objects()
        return np.column_stack(list(columns.values()))

    def snapped(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that may be run."""
        parts = zip(self.variables.values(), np.hsplit(points.clip(0, 1), self._cuts), strict=True)
        return np.hstack([p if v.count == math.inf else v.places(v.values(p)) for v, p in parts])

    def spread(self, design: np.ndarray) -> np.ndarray:
        """Points from a design that has one column, from 0 to 1, for each input."""
        pairs = zip(self.variables.values(), design.T, strict=True)
        return self.snapped(np.hstack([variable.spread(shares) for variable, shares in pairs]))

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.spread(rng.random((count, len(self.variables))))

    def candidates(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random points, or all that there are."""
        if self.count > _LISTED:
            return self.random(count, rng)
        places = [each.places(each.choices()) for each in self.variables.values()]
        return rng.permutation([np.concatenate(parts) for parts in product(*places)])

    def _columns(self, table: Any, label: str) -> list[np.ndarray]:
        if isinstance(table, pd.DataFrame) and self.is_named:
            if absent := [name for name in self.variables if name not in table]:
                raise ValueError(
                    f"{label} lacks the inputs {absent} of bounds. Its columns are {list(table)}."
                )
            refuse_repeats((str(name) for name in table if name in self.variables), label)
            return [table[name].to_numpy() for name in self.variables]
        cells = np.asarray(table)
        if cells.ndim == 1 and len(self.variables) == 1:
            cells = cells[:, None]
        if cells.ndim != 2:
            raise ValueError(f"{label} needs a row for each run, but its shape is {cells.shape}.")
        _check_width(label, cells.shape[1], len(self.variables))
        return list(cells.T)


def _check_width(label: str, n_columns: int, n_inputs: int) -> None:
    if n_columns != n_inputs:
        raise ValueError(
            f"{label} has {n_columns} columns, but bounds has {n_inputs} inputs. Give one range "
            "for each column, or name the inputs in a dict."
        )
