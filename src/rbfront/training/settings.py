"""Checking an estimator's parameters, and writing them as JSON."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.model.writing import PathLike
from rbfront.network.bounds import Bounds
from rbfront.search import SEARCHES, Search
from rbfront.search.base import Shape
from rbfront.search.checks import is_number
from rbfront.tuning.samples import Trend

SCALES = "log", "linear"
_DICTS = "class_weight", "scales", "periods", "monotonic_cst"
# Left out of files at these values, so that a checkpoint from before they existed still matches
_UNSAID = {
    "scales": None,
    "periods": None,
    "monotonic_cst": None,
    "noise": "auto",
    "target_bounds": "auto",
    "outliers": "auto",
    "basis": "auto",
    "loss": "auto",
    "max_params": None,
}


@dataclass(frozen=True)
class Settings:
    """The parameters of a fit, with each "auto" that the search settles filled in."""

    search: Search
    shape: Shape
    trend: Trend
    trend_is_free: bool  # Whether the caller left it to us
    min_units: int
    max_units: int | None
    max_params: int | None
    worst: bool  # Whether to fit for the largest error
    regularization: float | None
    scales: dict[Any, str]
    periods: dict[Any, float]
    monotonic_cst: dict[Any, int] | list[int]
    exact: bool  # Whether the caller says that there is no noise
    target_bounds: Any  # "auto", None or a pair
    basis: Any  # "auto", "always", None or a number of modes
    screens: bool  # Whether to set aside the cells that are not measurements
    cv: Any
    search_chooses: bool  # Whether a search that does not validate may pick the size its own way
    effort: float
    max_time: float
    deadline: float  # On the monotonic clock, so that reading the table counts too
    checkpoint: PathLike | None
    n_jobs: int | None
    verbose: int
    random_state: Any
    document: dict[str, Any]  # The parameters as a file holds them

    @property
    def learns_coordinates(self) -> bool:
        """A caller who names a shape gets it in a plain rescaling of their inputs."""
        return self.search.recipe.learns_coordinates and self.shape == "auto"

    def __post_init__(self) -> None:
        if self.exact:
            self.require_coordinates("$noise", noise=0)
        if self.worst and not self.search.recipe.learns_coordinates:
            text = "$loss needs the default search, so it cannot go with $search."
            raise ParameterError(text, loss="worst", search=self.search.name)

    def require_coordinates(self, wish: str, **settings: object) -> None:
        if not self.learns_coordinates:
            name = "shape" if self.search.recipe.learns_coordinates else "search"
            settings[name] = self.shape if name == "shape" else self.search.name
            text = f"{wish} needs the default search and shape, so it cannot go with ${name}."
            raise ParameterError(text, "scales", **settings)

    @classmethod
    def of(cls, params: dict[str, Any]) -> "Settings":
        def require(name: str, valid: bool, expected: str) -> None:
            if not valid:
                raise ParameterError(f"${name} must be {expected}; got {params[name]!r}.", name)

        def one_of(name: str, *options: str) -> bool:
            return isinstance(params[name], str) and params[name] in options

        def number(name: str, kind: Any, least: float) -> bool:
            return is_number(params[name], least, whole=kind is Integral)

        def by_column(name: str, is_valid: Callable[[Any], bool]) -> bool:
            return params[name] is None or (
                isinstance(params[name], dict)
                and all(
                    isinstance(key, str) or is_number(key, 0, whole=True) for key in params[name]
                )
                and all(map(is_valid, params[name].values()))
            )

        search, cv, max_units = params["search"], params["cv"], params["max_units"]
        names = ", ".join(map(repr, SEARCHES))
        known = isinstance(search, Search) or one_of("search", *SEARCHES)
        require("search", known, f"one of {names}, or a settings object from rbfront.search")
        require("shape", one_of("shape", "auto", "sphere", "axis"), "'auto', 'sphere' or 'axis'")
        trends = "auto", "none", "constant", "linear"
        require("trend", one_of("trend", *trends), f"one of {trends}")
        require("min_units", number("min_units", Integral, 0), "a whole number, 0 or more")
        in_order = max_units is None or number("max_units", Integral, params["min_units"])
        require("max_units", in_order, "None or a whole number, min_units or more")
        budgeted = params["max_params"] is None or number("max_params", Integral, 1)
        require("max_params", budgeted, "None or a whole number, 1 or more")
        require("loss", one_of("loss", "auto", "worst"), "'auto' or 'worst'")
        automatic = one_of("regularization", "auto")
        strength = automatic or number("regularization", Real, 0)
        require("regularization", strength, "'auto' or a number, 0 or more")
        keyed = "a dict from columns' names or positions to"
        scaled = by_column("scales", lambda scale: isinstance(scale, str) and scale in SCALES)
        require("scales", scaled, f"{keyed} 'log' or 'linear'")
        periodic = by_column("periods", lambda period: is_number(period, 1e-300))
        require("periods", periodic, f"{keyed} positive numbers")
        signs = _plain_signs(params["monotonic_cst"])
        listed = isinstance(signs, list) and all(map(_is_sign, signs))
        signed = listed or by_column("monotonic_cst", _is_sign)
        require("monotonic_cst", signed, f"1, -1 or 0 for each input, or {keyed} those")
        exact = number("noise", Real, 0) and params["noise"] == 0
        require("noise", exact or one_of("noise", "auto"), "'auto' or 0")
        bounds = params["target_bounds"]
        bounded = bounds is None or one_of("target_bounds", "auto") or _is_range(bounds)
        require("target_bounds", bounded, "'auto', None or (low, high), with None for an open end")
        counted = number("basis", Integral, 1) and params["basis"] <= 256
        based = params["basis"] is None or one_of("basis", "auto", "always") or counted
        require("basis", based, "'auto', 'always', None or a number of modes, from 1 to 256")
        splitter = not isinstance(cv, str) and (hasattr(cv, "split") or hasattr(cv, "__iter__"))
        valid_cv = (
            cv is None or splitter or one_of("cv", "auto", "time") or number("cv", Integral, 2)
        )
        require("cv", valid_cv, "'auto', 'time', None, 2 or more folds, a splitter or splits")
        require("effort", number("effort", Real, 1e-12), "a positive number")
        timed = params["max_time"] is None or number("max_time", Real, 1e-12)
        require("max_time", timed, "None or a positive number of seconds")
        require("row_numbers", one_of("row_numbers", "auto", "keep"), "'auto' or 'keep'")
        require("outliers", one_of("outliers", "auto", "keep"), "'auto' or 'keep'")
        jobs = params["n_jobs"] is None or number("n_jobs", Integral, -math.inf)
        require("n_jobs", jobs and params["n_jobs"] != 0, "None or a whole number other than 0")
        if (weights := params.get("class_weight")) is not None:
            listed = isinstance(weights, dict) and all(
                isinstance(weight, Real) and 0 <= float(weight) < math.inf
                for weight in weights.values()
            )
            expected = "None, 'balanced' or a dict from labels to numbers, 0 or more"
            require("class_weight", listed or one_of("class_weight", "balanced"), expected)

        cv = list(cv) if isinstance(cv, Iterator) else cv  # A warm start may split twice.
        search = SEARCHES[search]() if isinstance(search, str) else search
        max_time = float(params["max_time"] or math.inf)
        return cls(
            search=search,
            trend=search.recipe.trend if params["trend"] == "auto" else params["trend"],
            trend_is_free=one_of("trend", "auto"),
            min_units=int(params["min_units"]),
            max_units=None if max_units is None else int(max_units),
            max_params=params["max_params"] and int(params["max_params"]),
            worst=one_of("loss", "worst"),
            regularization=None if automatic else float(params["regularization"]),
            scales=dict(params["scales"] or {}),
            periods=dict(params["periods"] or {}),
            monotonic_cst={} if signs is None else signs,
            exact=bool(exact),
            basis=params["basis"],
            target_bounds=None if isinstance(bounds, str) and not search.recipe.guards else bounds,
            # With cv=None a published search is as published.
            screens=one_of("outliers", "auto")
            and (cv is not None or search.recipe.learns_coordinates),
            cv=None if one_of("cv", "auto") and not search.recipe.validates else cv,
            search_chooses=one_of("cv", "auto"),
            effort=float(params["effort"]),
            max_time=max_time,
            deadline=time.monotonic() + max_time,
            document=settings_document(params),
            **{k: params[k] for k in ("shape", "checkpoint", "n_jobs", "verbose", "random_state")},
        )


def _is_sign(value: Any) -> bool:
    return is_number(value, -1) and value in (-1, 0, 1)


def _plain_signs(signs: Any) -> Any:
    """A list for any array. A series with labels is left to be refused, as its order may differ."""
    is_series = hasattr(signs, "keys") and list(signs.keys()) != list(range(len(signs)))
    is_array = isinstance(signs, tuple) or (hasattr(signs, "__array__") and np.ndim(signs) == 1)
    return list(signs) if is_array and not is_series else signs


def _is_range(ends: Any) -> bool:
    if not (isinstance(ends, tuple | list) and len(ends) == 2):
        return False
    low, high = (
        (-math.inf if ends[0] is None else ends[0]),
        (math.inf if ends[1] is None else ends[1]),
    )
    return all(isinstance(end, Real) for end in (low, high)) and low < high


def settings_document(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters that JSON can hold. Code, such as a splitter or operator, is left out."""
    params = params | {"monotonic_cst": _plain_signs(params["monotonic_cst"])}
    document = _plain_entries({name: params[name] for name in params if name != "checkpoint"})
    if isinstance(search := params["search"], Search):
        document["search"] = {"name": search.name, "settings": _plain_entries(search.settings())}
    if _is_range(bounds := params["target_bounds"]):  # JSON has no infinity.
        document["target_bounds"] = list(Bounds.of(*bounds).ends)
    for name in _DICTS:  # JSON's keys are only text.
        if isinstance(params.get(name), dict) and (name == "class_weight" or name not in document):
            document |= _plain_entries({name: list(params[name].items())})
    return {name: value for name, value in document.items() if (name, value) not in _UNSAID.items()}


def params_from(document: dict[str, Any]) -> dict[str, Any]:
    params = dict(document)
    if "target_bounds" in params:
        params["target_bounds"] = _with_tuples(params["target_bounds"])
    if isinstance(search := params.get("search"), dict) and search["name"] in SEARCHES:
        settings = {name: _with_tuples(value) for name, value in dict(search["settings"]).items()}
        params["search"] = SEARCHES[search["name"]](**settings)
    elif isinstance(search, dict):  # The user's own search, whose code is not in the file
        del params["search"]
    paired = (n for n in _DICTS if isinstance(params.get(n), list))
    return params | {n: dict(params[n]) for n in paired if not any(map(_is_sign, params[n]))}


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _plain_entries(entries: dict[str, Any]) -> dict[str, Any]:
    plain = {}
    for name, value in entries.items():
        try:
            plain[name] = _plain(value)
        except TypeError:
            continue
    return plain


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _plain(entry) for key, entry in value.items()}
    raise TypeError(f"JSON cannot hold {value!r}.")
