"""From options to an estimator's parameters."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from rbfront.cli.options import FitOptions, SearchOptions, changed, flag
from rbfront.estimators.regressor import RBFRegressor
from rbfront.files import Table
from rbfront.search import SEARCHES, Search
from rbfront.training.settings import SCALES, Settings

_SIGNS = {"1": 1, "+1": 1, "-1": -1, "0": 0}


def estimator_parameters(options: FitOptions, settings: SearchOptions) -> dict[str, Any]:
    """Checked already, so that a slip does not wait for a large table to be read."""
    if options.seed is not None and not 0 <= options.seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}; got {options.seed}.")
    if options.jobs == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for all cores; got 0.")
    parameters = {name: value for name, value in vars(options).items() if value is not None}
    for name in parameters.keys() & {"search", "shape", "trend", "cv", "regularization", "noise"}:
        parameters[name] = parameters[name].lower()
    if options.loss is not None:
        parameters["loss"] = options.loss.lower()
    if options.outliers is not None:
        parameters["outliers"] = options.outliers.lower()
    if options.basis is not None:
        basis = options.basis.lower()
        parameters["basis"] = (
            int(basis) if basis.isdecimal() else None if basis == "none" else basis
        )
    if options.cv is not None:
        parameters["cv"] = _folds(parameters["cv"])
    if parameters.get("regularization", "auto") != "auto":
        parameters["regularization"] = _number("--regularization", parameters["regularization"])
    if parameters.get("noise", "auto") != "auto":
        parameters["noise"] = _number("--noise", parameters["noise"])
    if options.target_bounds is not None:
        parameters["target_bounds"] = _bounds(options.target_bounds.strip().lower())
    parameters["scales"] = _by_column("--scale", options.scales, "log or COLUMN=linear", _scale)
    parameters["periods"] = _by_column("--period", options.periods, "X, with X above 0", _period)
    signs = "--monotonic", options.monotonic_cst, "1, COLUMN=-1 or COLUMN=0", _SIGNS.get
    parameters["monotonic_cst"] = _by_column(*signs)
    parameters["random_state"] = parameters.pop("seed", None)
    parameters["n_jobs"] = parameters.pop("jobs")
    parameters["verbose"] = int(parameters.pop("progress", sys.stderr.isatty()))
    parameters["search"] = _search(parameters["search"], settings)
    Settings.of(RBFRegressor(**parameters).get_params(deep=False))
    return parameters


def columns_as_in(table: Table, parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters that name columns, with their columns spelled as the table does."""
    return {
        name: {table.find(column): value for column, value in parameters[name].items()}
        for name in ("scales", "periods", "monotonic_cst")
        if parameters[name]
    }


def class_weights(entries: Sequence[str], classes: Sequence[Any]) -> dict[Any, float] | str:
    """Read --class-weight: "balanced", or LABEL=WEIGHT for any of the classes."""
    if list(entries) == ["balanced"]:
        return "balanced"
    labels = {str(label): label for label in classes}
    weights = dict.fromkeys(classes, 1.0)
    for entry in entries:
        label, _, weight = entry.rpartition("=")
        if label not in labels:
            raise ValueError(
                f"--class-weight must be balanced or LABEL=WEIGHT, with a label from "
                f"{list(labels)}; got {entry!r}."
            )
        weights[labels[label]] = _number("--class-weight", weight)
    return weights


def _search(name: str, options: SearchOptions) -> str | Search:
    if name not in SEARCHES:
        raise ValueError(f"--search must be one of {', '.join(SEARCHES)}; got {name!r}.")
    given = changed(options)
    for setting in given:
        owners = [other for other, search in SEARCHES.items() if setting in search().settings()]
        if name not in owners:
            raise ValueError(
                f"{flag(setting)} is a setting of --search {' or '.join(owners)}, "
                f"and not of {name}."
            )
    if options.operators is not None:
        rated = (entry.partition("=") for entry in options.operators.lower().split(","))
        given["operators"] = {
            operator.strip(): _number("--operators", rate or "1") for operator, _, rate in rated
        }
    return SEARCHES[name](**given) if given else name


def _by_column(
    option: str, entries: list[str] | None, expected: str, read: Callable[[str], Any]
) -> dict[str, Any] | None:
    found = {}
    for entry in entries or ():
        column, _, text = entry.rpartition("=")
        if not column or (value := read(text.strip().lower())) is None:
            raise ValueError(f"{option} must be COLUMN={expected}; got {entry!r}.")
        found[column.strip()] = value
    return found or None


def _scale(text: str) -> str | None:
    return text if text in SCALES else None


def _period(text: str) -> float | None:
    with suppress(ValueError):
        return _number("--period", text) or None
    return None


def _bounds(text: str) -> str | tuple[float | None, ...] | None:
    if text in ("auto", "none"):
        return None if text == "none" else text
    with suppress(ValueError):
        low, high = (None if end.strip() in ("", "none") else float(end) for end in text.split(","))
        return low, high
    raise ValueError(f"--target-bounds must be auto, none or LOW,HIGH, such as 0,1; got {text!r}.")


def _folds(text: str) -> str | int | None:
    if text in ("auto", "time", "none"):
        return None if text == "none" else text
    if not (text.isdecimal() and int(text) >= 2):
        raise ValueError(f"--cv must be auto, time, none, or 2 or more folds; got {text!r}.")
    return int(text)


def _number(option: str, text: str) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"{option} needs a number, 0 or more; got {text!r}.")
