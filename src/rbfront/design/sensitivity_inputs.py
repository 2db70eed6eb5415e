"""How each input varies in a study of sensitivity, and whether they can vary independently."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rbfront.data.cells import category_name
from rbfront.data.columns import Column
from rbfront.data.matching import Key, position
from rbfront.data.tables import warn
from rbfront.errors import ParameterError
from rbfront.model.extents import MOST_COMPARED, Extent
from rbfront.model.model import Model
from rbfront.network.features import encode

# Shares of an input's variance that the others explain. The second is a variance inflation of 10.
_DEPENDENT, _INSEPARABLE = 0.2, 0.9
_NOTABLY_OUTSIDE, _MOST_OUTSIDE = 0.02, 0.15  # Shares of a distribution, past the training range
_SHARES = (np.arange(1000) + 0.5) / 1000
_MOST_NAMES = 8
_DAY = 86_400


class Marginal(NamedTuple):
    quantile: Callable[[np.ndarray], np.ndarray]  # From shares of probability to raw numbers
    words: str

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.quantile(_SHARES)) > 0)


def marginals_of(model: Model, inputs: Mapping[Key, Any] | None) -> list[Marginal]:
    """One for each column. Inputs that the training rows tie together are refused."""
    if obstacle := _unfit(model):
        raise ValueError(obstacle)
    if not isinstance(inputs, Mapping | None):
        raise ValueError(
            "inputs must be a dict from names to ranges or distributions, such as "
            f"{{{model.columns[0].name!r}: (0, 1)}}; got a {type(inputs).__name__}."
        )
    names, given = [column.name for column in model.columns], {}
    for key, value in (inputs or {}).items():
        if (k := position(key, names, "input")) in given:
            raise ValueError(f"inputs gives {names[k]!r} twice, by name and by position.")
        given[k] = value
    extents = {extent.column: extent for extent in model.support.extents}
    marginals = [
        _given(column, given[k], extents.get(k)) if k in given else _usual(model, k, extents.get(k))
        for k, column in enumerate(model.columns)
    ]
    _refuse_dependence(model, {k for k in extents if marginals[k].varies}, set(given))
    for k in given:
        _check_reach(model, k, marginals[k], extents.get(k))
    return marginals


def raw_at(marginals: Sequence[Marginal], shares: np.ndarray) -> np.ndarray:
    """Raw rows for (rows, columns) points of the unit cube."""
    return np.column_stack([m.quantile(u) for m, u in zip(marginals, shares.T, strict=True)])


def dependent_inputs(model: Model) -> list[str]:
    """Those that stand in the way of a study with no `inputs`."""
    return [model.columns[e.column].name for e in _tied(model, _DEPENDENT)]


def has_default_study(model: Model) -> bool:
    return not (_unfit(model) or dependent_inputs(model))


def _unfit(model: Model) -> str:
    if model.forecasting is not None:
        return "A forecaster has no Sobol indices, since its lags depend on each other."
    if len({feature.column for feature in model.support.features}) > MOST_COMPARED:
        return (
            f"Sobol indices are for models of at most {MOST_COMPARED} inputs. Fit again on those "
            "that plot_importance ranks highest."
        )
    if model.support.features and not model.support.extents:
        return "This model was saved by rbfront 0.1, without its inputs' ranges. Fit it again."
    return ""


def _tied(model: Model, least: float) -> list[Extent]:
    """Empty if the network reads none of them, since then no effect is wrongly shared out."""
    tied = [extent for extent in model.support.extents if extent.explained >= least]
    read = {feature.column for feature in model.network.read_features}
    return tied if any(extent.column in read for extent in tied) else []


def _refuse_dependence(model: Model, varying: set[int], stated: set[int]) -> None:
    def listed(tied: Sequence[Extent]) -> str:
        shares = (f"{model.columns[e.column].name!r} ({e.explained:.0%})" for e in tied)
        more = f" and {len(tied) - _MOST_NAMES} more" * (len(tied) > _MOST_NAMES)
        return ", ".join(list(shares)[:_MOST_NAMES]).replace("$", "$$") + more

    lead = "Sobol indices need independent inputs, but in training the others explained"
    if tied := [e for e in _tied(model, _INSEPARABLE) if e.column in varying]:
        raise ParameterError(
            f"{lead} nearly all the variance of {listed(tied)}. No model can tell such effects "
            "apart. Fit again without the inputs that repeat others, or on runs that vary each "
            "input by itself."
        )
    if tied := [e for e in _tied(model, _DEPENDENT) if e.column in varying - stated]:
        raise ParameterError(
            f"{lead} some of the variance of {listed(tied)}. If these can be set independently, "
            "say so by giving each its range in $inputs. Otherwise fit again without the inputs "
            "that follow others.",
            "inputs",
        )


def _usual(model: Model, k: int, extent: Extent | None) -> Marginal:
    column = model.columns[k]
    if extent is None:
        return Marginal(partial(np.full_like, fill_value=np.nan), "not used")
    if column.kind == "category":
        return _levels(column, np.arange(len(column.categories)), np.ones(len(column.categories)))
    low, high = extent.low, extent.high
    sines = (f for f in model.network.features if f.column == k and f.transform.reads == "sine")
    period = next((2 * np.pi * sine.scale for sine in sines), np.inf)
    if high - low >= period:  # Over a turn and a half, some angles would count twice.
        return _uniform(column, low, low + period)
    return _uniform(column, low, high, extent.whole)


def _given(column: Column, value: Any, extent: Extent | None) -> Marginal:
    if quantile := getattr(value, "ppf", None) or getattr(value, "icdf", None):
        return _distribution(column, value, quantile)
    if isinstance(value, Mapping):
        weights = pd.to_numeric(pd.Series(list(value.values())), errors="coerce").to_numpy(float)
        if not (np.isfinite(weights).all() and weights.any() and weights.min() >= 0):
            raise _refusal(column, "needs weights of 0 or more, and one above 0", value)
        return _levels(column, _raw(column, list(value)), weights)
    raw = _raw(column, list(value) if pd.api.types.is_list_like(value) else [value])
    if len(raw) == 1 or (len(raw) and column.kind == "category"):
        return _levels(column, raw, np.ones(len(raw)))
    if len(raw) != 2 or raw[0] > raw[1]:
        expected = "needs a range from low to high, a distribution, or one value to hold"
        raise _refusal(column, expected, value)
    return _uniform(column, raw[0], raw[1], bool(extent and extent.whole and not (raw % 1).any()))


def _distribution(column: Column, value: Any, quantile: Callable[..., np.ndarray]) -> Marginal:
    if column.kind != "number":
        expected = "categories" if column.kind == "category" else "a range"
        raise _refusal(column, f"needs {expected}", "a distribution")
    try:
        usable = (
            np.shape(values := quantile(_SHARES)) == _SHARES.shape and np.isfinite(values).all()
        )
    except (TypeError, ValueError):
        usable = False
    if hasattr(value, "dist"):
        arguments = [*map(str, value.args), *(f"{k}={v}" for k, v in value.kwds.items())]
        words = f"{value.dist.name}({', '.join(arguments)})"
    else:
        words = getattr(value, "name", None) or str(value)
    if not usable:
        raise _refusal(column, "needs a distribution of one variable, with valid parameters", words)
    return Marginal(quantile, words)


def _uniform(column: Column, low: float, high: float, whole: bool = False) -> Marginal:
    if low == high:
        return _levels(column, np.array([low]), np.ones(1))
    is_long = column.kind == "time" and high - low > 100 * _DAY
    ends = [round(end / _DAY) * _DAY if is_long else end for end in (low, high)]
    words = "from " + " to ".join(_spelled(column, end) for end in ends)
    if whole and column.kind == "number":
        return Marginal(lambda u: low + np.floor(u * (high - low + 1)), f"whole numbers {words}")
    return Marginal(lambda u: low + u * (high - low), f"uniform {words}")


def _levels(column: Column, raw: np.ndarray, weights: np.ndarray) -> Marginal:
    edges = np.cumsum(weights / weights.sum())[:-1]
    kind = "categories" if column.kind == "category" else "values"
    words = f"{len(raw)} {kind}, {'weighted' if np.ptp(weights) else 'equally likely'}"
    return Marginal(
        lambda u: raw[np.searchsorted(edges, u, side="right")].astype(np.float64),
        words if len(raw) > 1 else f"held at {_spelled(column, raw[0])}",
    )


def _raw(column: Column, values: list[Any]) -> np.ndarray:
    cells = list(map(category_name, values)) if column.kind == "category" else values
    raw = column.raw(pd.Series(cells, dtype=object))
    if column.kind != "ignored" and not np.isfinite(raw).all():
        known = f"categories from {list(column.categories[:40])}"
        expected = known if column.kind == "category" else "finite values"
        raise _refusal(column, f"needs {expected}", values[np.isfinite(raw).argmin()])
    return raw


def _spelled(column: Column, raw: float) -> str:
    if column.kind == "category":
        return column.categories[int(raw)]
    if column.kind == "time":
        return str(np.datetime64(round(raw), "s")).removesuffix("T00:00:00")
    return f"{raw:.10g}"


def _check_reach(model: Model, k: int, marginal: Marginal, extent: Extent | None) -> None:
    """Far past the training range, not even the model's uncertainty can be relied on."""
    column, support = model.columns[k], model.support
    name = column.name
    if extent is None or extent.low == extent.high:
        if marginal.varies:
            raise ValueError(
                f"{name!r} was ignored or did not vary in training, so the model knows nothing "
                "of its effect. Leave it out, or fit on rows in which it varies."
            )
        return
    values, outside = marginal.quantile(_SHARES)[:, None], np.zeros(len(_SHARES), bool)
    for feature, (low, high) in zip(support.features, support.ranges, strict=True):
        if feature.column == k:
            (z,) = encode((feature._replace(column=0),), values)
            outside |= (z < low) | (z > high)
    ends = " to ".join(_spelled(column, end) for end in (extent.low, extent.high))
    text = f"{outside.mean():.0%} of the values of {name!r} lie well outside its training range"
    if outside.mean() > _MOST_OUTSIDE:
        raise ValueError(f"{text}, {ends}. Narrow them, or fit on rows that cover them.")
    if outside.mean() > _NOTABLY_OUTSIDE:
        warn(f"{text}, {ends}.")


def _refusal(column: Column, expected: str, got: object) -> ParameterError:
    text = f"{column.name!r} {expected}; got {got!r}.".replace("$", "$$")
    return ParameterError(f"In $inputs, {text}", "inputs")
