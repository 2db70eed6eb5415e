"""What the regressor and the classifier share."""

import copy
import html
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags

from rbfront.data.columns import Column
from rbfront.data.dataset import Dataset
from rbfront.data.inputs import (
    fit_within,
    learn_columns,
    raw_numbers,
)
from rbfront.data.matching import is_positional
from rbfront.data.row_numbers import without_row_numbers
from rbfront.data.tables import as_table, check_order, warn
from rbfront.data.targets import Targets, as_targets, matched_targets, read_groups, read_weights
from rbfront.errors import ConstraintWarning, OutlierWarning
from rbfront.estimators.knowledge import with_knowledge
from rbfront.model.file import write_model
from rbfront.model.findings import outliers_in_words
from rbfront.model.front import Front, Member
from rbfront.model.model import Model
from rbfront.model.monotony import contradiction_in_words
from rbfront.model.selecting import picked
from rbfront.model.writing import PathLike
from rbfront.network import Predictor
from rbfront.network.fences import fenced
from rbfront.network.predictor import CHUNK
from rbfront.search import SEARCHES, Search
from rbfront.training.declared import Declared
from rbfront.training.fitting import Fitted, fit_front
from rbfront.training.scaler import scaled_weights
from rbfront.training.settings import Settings, params_from
from rbfront.training.signs import signs_of


@dataclass(eq=False, repr=False)  # Only for its __init__, which scikit-learn reads
class RBFEstimator(BaseEstimator):
    """Fitting, selecting and saving. A subclass says how its targets are read and scored."""

    search: str | Search = "memetic"
    _: KW_ONLY
    shape: str = "auto"
    trend: str = "auto"
    min_units: int = 0
    max_units: int | None = None
    max_params: int | None = None
    loss: str = "auto"
    regularization: str | float = "auto"
    scales: dict[str | int, str] | None = None
    periods: dict[str | int, float] | None = None
    monotonic_cst: Any = None
    noise: str | float = "auto"
    target_bounds: Any = "auto"
    basis: str | int | None = "auto"
    outliers: str = "auto"
    row_numbers: str = "auto"
    cv: Any = "auto"
    effort: float = 1.0
    max_time: float | None = None
    warm_start: bool = False
    checkpoint: PathLike | None = None
    n_jobs: int | None = None
    verbose: int = 0
    random_state: Any = None

    model_: Model = field(init=False)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        estimator = cls(**params_from(model.settings))
        Settings.of(estimator.get_params(deep=False))
        estimator.model_ = model
        return estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also the search's own settings, such as `search__spread`."""
        params = super().get_params(deep)
        if deep and (search := _search_of(self.search)):
            params |= {f"search__{name}": value for name, value in search.settings().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """A setting such as `search__spread` puts a changed copy in place of the search."""
        nested = [name for name in params if name.startswith("search__")]
        if changes := {name.removeprefix("search__"): params.pop(name) for name in nested}:
            search: Any = _search_of(given := params.get("search", self.search))
            known = search.settings() if search else {}
            if unknown := [name for name in changes if name not in known]:
                raise ValueError(
                    f"search={given!r} has no setting {unknown[0]!r}. Its settings: {list(known)}."
                )
            params["search"] = replace(search, **changes)
        return super().set_params(**params)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        gradients: Any = None,
        fidelity: Any = None,
    ) -> Self:
        """Search for the best network of each size, and choose one by validation.

        X is an array or any data frame, with gaps, text and dates as they come. A row whose
        `sample_weight` is zero is dropped. Rows that share a value of `groups` are never split
        between training and validation.

        A regressor can also use `gradients`, known derivatives in the shape of `gradient(X)` with
        NaN for the unknown, or `fidelity`, a whole number a row. It predicts the highest fidelity.

        After a KeyboardInterrupt, which is raised again, the estimator holds the front so far.
        After any other error it is as it was.
        """
        settings = Settings.of(self.get_params(deep=False))
        warm = getattr(self, "_warm", None) if self.warm_start else None
        data = self._dataset(X, y, sample_weight, groups)
        if self.row_numbers != "keep":
            real = Declared.of(settings, data).inputs | signs_of(settings, data).keys()
            data = without_row_numbers(data, real)
        earlier = self.model_.columns if warm and data.named == self.model_.named else data.columns
        if data.columns != earlier and fit_within(data.columns, earlier):
            data = self._dataset(X, y, sample_weight, groups, earlier)
        data = with_knowledge(data, X, gradients, fidelity)

        def keep(fitted: Fitted) -> None:
            self.model_, self._warm, self._outliers = fitted

        keep(fit_front(data, settings, warm, rescue=keep))
        if text := outliers_in_words(self.model_):
            warn(
                f"{text} See outliers_, or pass outliers='keep' to use every cell.", OutlierWarning
            )
        if text := contradiction_in_words(self.model_):
            warn(text, ConstraintWarning)
        if self.cut_short_:
            warn(
                "The time cap cut the search short, so the front is only the best so far. Allow "
                "more time for a better one.",
                ConvergenceWarning,
            )
        return self

    @property
    def front_(self) -> Front:
        return self._fitted.front

    @property
    def network_(self) -> Predictor:
        return self._fitted.network

    @property
    def n_units_(self) -> int:
        return self._fitted.front.chosen

    @property
    def cut_short_(self) -> bool:
        return self._fitted.cut_short

    @property
    def outliers_(self) -> pd.DataFrame:
        if hasattr(self, "_outliers"):
            return self._outliers
        if self._fitted.set_aside:
            raise AttributeError(
                "A model file holds no cell of the table, so outliers_ exists only after fit. "
                "model_.set_aside has the counts."
            )
        return pd.DataFrame(columns=["row", "column", "value", "reason"])

    @property
    def history_(self) -> pd.DataFrame:
        return pd.DataFrame(list(self._fitted.history))

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        names = [column.name for column in self._fitted.columns]
        if not self._fitted.named or is_positional(names):
            raise AttributeError("feature_names_in_ exists only after a fit on named columns.")
        return np.array(names, dtype=object)

    def select(
        self,
        n_units: int | None = None,
        *,
        max_units: int | None = None,
        max_error: Any = None,
        validation: tuple[Any, Any] | None = None,
        max_params: int | None = None,
        largest_error: Any = None,
    ) -> Self:
        """Return a fitted copy that uses another network of the front. Give one criterion.

        n_units        exactly this size
        max_units      the lowest validation error within this size
        max_params     the same within so many stored numbers; a fit's own max_params does better
        max_error      the fewest units within this RMSE or log loss, one a target. It is a typical
                       error, and the worst is several times as large: see largest_error.
        largest_error  the fewest stored numbers within this worst case, one a target
        validation     the lowest error on these (X, y)
        """
        model = self._fitted
        criteria = {"n_units": n_units, "max_units": max_units, "max_params": max_params}
        criteria |= {"max_error": max_error, "largest_error": largest_error}
        given: dict[str, Any] = {name: v for name, v in criteria.items() if v is not None}
        if len(given) + (validation is not None) != 1:
            raise ValueError(f"Give exactly one of {', '.join(criteria)} and validation.")
        if validation is not None:
            member = self._best_on(validation)
        else:
            criterion, value = given.popitem()
            if isinstance(value, pd.Series):
                value = matched_targets(value.to_frame().T, model.judged).iloc[0].tolist()
            member = picked(model, criterion, value)
        selected = copy.copy(self)
        selected.model_ = self.model_.with_units(member.n_units)
        return selected

    def to_raw(self, X: Any) -> np.ndarray:
        """The raw numbers that `network_` and the exports take: category codes, NaN for gaps."""
        model = self._fitted
        raw = raw_numbers(as_table(X), model.columns, model.named, type(self).__name__)
        return fenced(raw, model.network.fences)

    def gradient(self, X: Any) -> np.ndarray:
        """(rows, inputs), or (rows, targets or classes, inputs), in the caller's units.

        It is NaN for a category or a missing value, 0 for an ignored column, and per second for
        a time.
        """
        raw = self.to_raw(X)
        gradient = self.network_.gradient(raw)
        gradient[..., [column.kind == "category" for column in self.model_.columns]] = np.nan
        return gradient if self.model_.flat or gradient.ndim == 3 else gradient[:, None]

    def sensitivity(self, inputs: Any = None, *, target: Any = None) -> pd.DataFrame:
        """Sobol indices: the share of the prediction's variance that comes from each input.

        `first_order` is an input's effect by itself, and `total_order` adds its interactions.
        Each has a `_std`, its likely distance from the true function's index, which is NaN for a
        model without intervals. Inputs that depended on each other in training are refused.

        By default each input is uniform over its training range. `inputs` maps a name or position
        to (low, high), a SciPy distribution, one value to hold, a list of categories, or a dict of
        values and their weights. Targets or classes are pooled, unless `target` names one.
        """
        from rbfront.design.sensitivity import sensitivity

        return sensitivity(self._fitted, inputs, target)

    def is_extrapolating(self, X: Any) -> np.ndarray:
        """Whether each row is far from the training rows, be it outside or between them."""
        raw = self.to_raw(X)
        return self.model_.is_extrapolating(raw)

    def save(self, path: PathLike) -> None:
        """Write the whole front to a JSON file, which `rbfront.load` reads."""
        write_model(self._fitted, path)

    def export(self, to: str, path: PathLike | None = None, **options: Any) -> str | bytes:
        """Return the chosen network in another format, and write it to `path` if one is given."""
        from rbfront.export import export

        return export(self._fitted, to, path, **options)

    @property
    def _repr_html_(self) -> Any:
        """A notebook shows a fitted estimator's front, and otherwise scikit-learn's diagram."""
        diagram = super()._repr_html_  # Absent under set_config(display="text"), as this then is.
        if not hasattr(self, "model_"):
            return diagram
        return lambda: (
            f'<div class="tex2jax_ignore mathjax_ignore"><pre>{html.escape(repr(self))}</pre>'
            f"{self.front_._repr_html_()}</div>"
        )

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        page = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **page}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def _fitted(self) -> Model:
        """scikit-learn's own check builds the estimator's tags, which takes longer than a row."""
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _threads(self, raw: np.ndarray) -> int:
        return effective_n_jobs(self.n_jobs) if len(raw) > CHUNK else 1

    def _read_targets(self, y: Targets, weights: np.ndarray | None) -> dict[str, Any]:
        """The `Dataset` fields that describe y, for the rows whose weight ends up positive.

        The exception is "weights", which has an entry for every row.
        """
        raise NotImplementedError

    def _scorer(self, y: Targets) -> Callable[[np.ndarray], float]:
        """A function from a network's predictions of y to their loss."""
        raise NotImplementedError

    def _best_on(self, validation: tuple[Any, Any]) -> Member:
        if not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise ValueError("validation must be a pair, (X, y).")
        X, y = validation
        check_order(X, y=y)
        raw = self.to_raw(X)
        loss = self._scorer(as_targets(y, raw))
        return min(self.front_, key=lambda m: loss(m.network.predict(raw, self._threads(raw))))

    def _dataset(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, earlier: tuple[Column, ...] = ()
    ) -> Dataset:
        owner = type(self).__name__
        if y is None:
            raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
        table = as_table(X)
        check_order(X, y=y, sample_weight=sample_weight, groups=groups)
        fields = self._read_targets(as_targets(y, table), read_weights(sample_weight, table))
        weights, kept = fields.pop("weights"), None
        if weights is not None:
            kept = None if weights.all() else weights > 0
            weights = weights[weights > 0]
            heaviest = 0.25 if "classes" in fields else 0.999
            weights = scaled_weights(weights, heaviest) if np.ptp(weights) else None
        named = isinstance(table, pd.DataFrame)
        columns = earlier or learn_columns(table, kept)
        raw = raw_numbers(table, columns, named, owner, kept)
        groups = read_groups(groups, table, kept)
        fields |= {"kept": kept, "index": getattr(table, "index", None)}
        return Dataset(columns, named, raw, weights=weights, groups=groups, **fields)


def _search_of(given: object) -> Search | None:
    """None for a value that `fit` will refuse."""
    if isinstance(given, str) and given in SEARCHES:
        return SEARCHES[given]()
    return given if isinstance(given, Search) else None
