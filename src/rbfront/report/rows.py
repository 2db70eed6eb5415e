"""A model together with the caller's rows, as the numbers that plots work from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rbfront.data.cells import by_cell, category_name, distinct
from rbfront.data.inputs import raw_numbers
from rbfront.data.matching import Key, position
from rbfront.data.tables import as_table
from rbfront.data.targets import as_targets, as_values, matched_targets
from rbfront.forecast.forecaster import RBFForecaster
from rbfront.model.model import Model
from rbfront.network.fences import fenced
from rbfront.network.predictor import row_chunks


def model_of(fitted: Any) -> Model:
    if isinstance(fitted, Model):
        return fitted
    check_is_fitted(fitted)
    if isinstance(fitted, RBFForecaster):
        fitted = fitted.regressor_
    if not isinstance(model := getattr(fitted, "model_", None), Model):
        raise TypeError(
            f"Expected a fitted rbfront estimator, got a {type(fitted).__name__}. From a pipeline "
            "pass its last step, and from a parameter search its best_estimator_."
        )
    return model


@dataclass(frozen=True, eq=False)
class JudgedRows:
    """`actual` is (rows, targets), or (rows, 1) positions in `labels`, with NaN where unknown."""

    model: Model
    raw: np.ndarray
    actual: np.ndarray
    labels: tuple[str, ...] = ()  # The model's classes, then any others that the rows hold

    @classmethod
    def of(cls, fitted: Any, X: Any, y: Any = None) -> "JudgedRows":
        model = model_of(fitted)
        raw = raw_numbers(as_table(X), model.columns, model.named, "the model")
        raw = fenced(raw, model.network.fences)
        labels = (
            () if model.classes is None else tuple(map(category_name, pd.Series(model.classes)))
        )
        if y is None:
            return cls(model, raw, np.full((len(raw), len(model.targets)), np.nan), labels)
        table = pd.DataFrame(matched_targets(as_targets(y, raw), model.targets))
        if model.classes is None:
            actual = as_values(table)
            return cls(model, raw, np.where(np.isfinite(actual), actual, np.nan))
        positions, values = distinct(table.iloc[:, 0])
        names = [category_name(value) for value in values]
        labels += tuple(sorted(set(names) - set(labels)))
        code = {name: k for k, name in enumerate(labels)}
        return cls(model, raw, by_cell(positions, [code[name] for name in names])[:, None], labels)

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, rows: np.ndarray) -> "JudgedRows":
        return replace(self, raw=self.raw[rows], actual=self.actual[rows])

    def narrowed(self, target: Key) -> tuple["JudgedRows", Key]:
        """The rows with only this target of a field, and what it is then called."""
        if not self.model.network.basis:
            return self, target
        k = self.numeric_target(target)
        return JudgedRows(self.model.narrowed(k), self.raw, self.actual[:, [k]]), 0

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        """(rows, targets or classes)."""
        return self.model.network.predict(raw).reshape(len(raw), -1)

    @cached_property
    def predicted(self) -> np.ndarray:
        """In the form of `actual`."""
        if self.model.classes is None:
            return self.outputs(self.raw)
        blocks = (self.outputs(self.raw[rows]) for rows in row_chunks(len(self)))
        return np.concatenate([block.argmax(axis=1) for block in blocks])[:, None]

    def known(self, target: int) -> np.ndarray:
        return ~np.isnan(self.actual[:, target])

    def pairs(self, target: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Actual and predicted values of the rows whose target is known."""
        if not (known := self.known(target)).any():
            raise ValueError(f"y holds no value of {self.model.targets[target]!r} to compare with.")
        return self.actual[known, target], self.predicted[known, target]

    def numeric_target(self, target: Key) -> int:
        if self.model.classes is not None:
            raise ValueError(
                "This plot is for regression. For a classifier use plot_confusion or plot_regions."
            )
        return position(target, self.model.targets, "target")

    def n_classes(self) -> int:
        if self.model.classes is None:
            raise ValueError(
                "This plot is for classifiers. For regression use plot_predicted or plot_fit."
            )
        return len(self.model.classes)


def root_mean_square(values: np.ndarray) -> float:
    """Also of values whose squares would overflow or vanish."""
    largest = float(np.abs(values).max())
    return largest * float(np.sqrt(np.mean((values / largest) ** 2))) if largest else 0.0
