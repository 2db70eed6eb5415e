"""Regression."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from rbfront.data.rounding import without_rounding
from rbfront.data.tables import check_order
from rbfront.data.targets import (
    Targets,
    as_targets,
    matched_targets,
    read_values,
    require_some_values,
    target_names,
)
from rbfront.estimators.base import RBFEstimator
from rbfront.estimators.parameters import documented
from rbfront.estimators.scoring import explained_share


@documented
class RBFRegressor(RegressorMixin, RBFEstimator):
    """A front of Gaussian RBF networks for one or more numeric targets.

    One fit finds the best network of each size, and chooses a size by validation. Errors are root
    mean squares, in each target's units.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    """

    def predict(self, X: Any, return_std: bool = False, include_noise: bool = True) -> Any:
        """Predict with the chosen network; with `return_std`, also each error's likely size.

        That is the error from a new reading or, without `include_noise`, from the function itself.
        """
        raw = self.to_raw(X)
        predicted = self.model_.predict(raw, self._threads(raw))
        return (predicted, self.model_.std(raw, include_noise)) if return_std else predicted

    def predict_interval(
        self, X: Any, coverage: float = 0.9, include_noise: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """(lower, upper) bounds that hold about this share of new targets, or of noiseless ones."""
        raw = self.to_raw(X)
        return self.model_.interval(raw, coverage, include_noise)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets, which are matched by name if y has their names.

        A field's is that of all its cells together. Missing targets are left out.
        """
        check_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        values = self._in_order(as_targets(y, predicted))
        return explained_share(values, predicted, sample_weight, self.network_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read_targets(self, y: Targets, weights: np.ndarray | None) -> dict[str, Any]:
        values = without_rounding(read_values(y if weights is None else y[weights > 0]))
        require_some_values(values, target_names(y))
        return {"y": values, "targets": target_names(y), "flat": y.ndim == 1, "weights": weights}

    def _scorer(self, y: Targets) -> Callable[[np.ndarray], float]:
        values, scale = self._in_order(y), self.network_.target_scale
        return lambda predicted: float(
            np.nanmean(((predicted.reshape(values.shape) - values) / scale) ** 2)
        )

    def _in_order(self, y: Targets) -> np.ndarray:
        return read_values(matched_targets(y, self.model_.targets))
