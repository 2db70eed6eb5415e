"""Classification."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from rbfront.data.tables import check_order
from rbfront.data.targets import (
    Targets,
    as_labels,
    as_targets,
    check_classes,
    class_weights,
    read_labels,
    read_weights,
    target_names,
)
from rbfront.estimators.base import RBFEstimator
from rbfront.estimators.parameters import documented


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class RBFClassifier(ClassifierMixin, RBFEstimator):
    """A front of Gaussian RBF networks with a softmax over the classes.

    One fit finds the best network of each size, and chooses a size by validation. Errors are log
    losses. Labels may be of any one type, and come back as they were given.

    Parameters
    ----------
    {parameters}
    class_weight : dict or "balanced", optional
        A factor for each label's rows, on top of `sample_weight`. "balanced" gives every class
        the same total weight. A class of weight zero is dropped.

    Attributes
    ----------
    {attributes}
    classes_ : ndarray
        The labels, sorted, in the order of the columns of `predict_proba`.
    """

    class_weight: dict[Any, float] | str | None = None

    @property
    def classes_(self) -> np.ndarray:
        assert self._fitted.classes is not None
        return self._fitted.classes

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row."""
        raw = self.to_raw(X)
        return self.model_.predict(raw, self._threads(raw))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        raw = self.to_raw(X)
        return self.network_.predict(raw, self._threads(raw))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, kept finite."""
        return _log(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, for labels of any type; scikit-learn's own takes only text and integers."""
        check_order(X, y=y, sample_weight=sample_weight)
        chances = self.predict_proba(X)
        labels, codes = read_labels(as_labels(as_targets(y, chances)))
        if isinstance(labels[0], str) != isinstance(self.classes_[0], str):
            raise self._unknown(labels)
        hits = chances.argmax(axis=1) == self._places(labels)[codes]
        return float(np.average(hits, weights=read_weights(sample_weight, chances)))

    def _read_targets(self, y: Targets, weights: np.ndarray | None) -> dict[str, Any]:
        labels = as_labels(y)
        weights = np.ones(len(labels)) if weights is None else weights.copy()
        rows = weights > 0
        classes, codes = read_labels(labels[rows])
        check_classes(classes, len(codes))
        if self.class_weight is not None:
            factors = class_weights(self.class_weight, classes, codes, weights[rows])
            weights[rows] *= factors[codes]
            present, codes = np.unique(codes[weights[rows] > 0], return_inverse=True)
            if len(present) < len(classes):
                check_classes(classes := classes[present], len(codes))
        return {"y": codes, "targets": target_names(labels), "classes": classes, "weights": weights}

    def _scorer(self, y: Targets) -> Callable[[np.ndarray], float]:
        labels, codes = read_labels(as_labels(y))
        if ((places := self._places(labels)) < 0).any():
            raise self._unknown(labels[places < 0])
        truth = np.arange(len(codes)), places[codes]
        return lambda chances: float(-_log(chances[truth]).mean())

    def _places(self, labels: np.ndarray) -> np.ndarray:
        """Each label's position in `classes_`, or -1."""
        known = {label: place for place, label in enumerate(self.classes_)}
        return np.array([known.get(label, -1) for label in labels])

    def _unknown(self, labels: np.ndarray) -> ValueError:
        stray, classes = labels.tolist()[0], self.classes_.tolist()
        return ValueError(f"y holds the label {stray!r}, but the classes are {classes}.")


def _log(chances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(chances, np.finfo(np.float64).tiny))
