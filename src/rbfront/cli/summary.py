"""A model in words, and its front as a table of at most 80 columns."""

import math
from collections.abc import Mapping, Sequence

from rbfront.cli.terminal import WIDTH, counted, one_line, wrapped
from rbfront.data.quantities import span_of
from rbfront.forecast.memory import SeriesMemory
from rbfront.forecast.saving import read_forecasting
from rbfront.model.findings import guessing_in_words, outliers_in_words
from rbfront.model.front import error_column
from rbfront.model.model import Model
from rbfront.model.monotony import contradiction_in_words, monotony_in_words
from rbfront.model.selecting import largest_errors
from rbfront.report.learned import Learned

_MARK = "  <- chosen"
_MOST_NAMES = 40
_HEADINGS = {
    "train_error": "training",
    "validation_error": "validation",
    "validation_se": "+/-",
    "largest_error": "largest",
    "train_accuracy": "train acc.",
    "validation_accuracy": "valid. acc.",
}


def facts(entries: Mapping[str, str]) -> list[str]:
    """Labelled lines, without the empty ones."""
    return [line for label, text in entries.items() for line in wrapped(text, f"{label + ':':<9}")]


def listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return ", ".join(map(str, names[:_MOST_NAMES])) + more


def task_facts(
    targets: Sequence[str], classes: Sequence[object] | None, kinds: Mapping[str, str]
) -> dict[str, str]:
    """`kinds` gives the kind of each input, as `Column` names them."""
    inputs = [name if kind == "number" else f"{name} ({kind})" for name, kind in kinds.items()]
    return {
        "Task": "regression" if classes is None else "classification",
        "Targets" if len(targets) > 1 else "Target": _targets_in_words(targets),
        "Classes": listed(classes or ()),
        "Inputs": listed(inputs),
    }


def _targets_in_words(targets: Sequence[str]) -> str:
    many = len(targets) > _MOST_NAMES
    return f"{span_of(targets)}, {len(targets):,} in all" if many else listed(targets)


def forecasting_facts(memory: SeriesMemory) -> dict[str, str]:
    lagging, share = memory.lagging, memory.share
    changes = ", as a change from the latest value" * lagging.differenced
    return {
        "Lags": listed(lagging.lags),
        "Horizon": counted(lagging.horizon, "step") + changes,
        "Blend": f"{share:.0%} exponential smoothing, {1 - share:.0%} network" if share else "",
    }


def describe(model: Model) -> list[str]:
    classes = None if model.classes is None else model.classes.tolist()
    entries = task_facts(model.targets, classes, {c.name: c.kind for c in model.columns})
    if model.forecasting is not None:
        entries["Task"] = "forecasting"
        entries |= forecasting_facts(read_forecasting(model)[0])
    return facts(entries | {"Search": model.search_name})


def front_lines(model: Model, extra: Mapping[str, Sequence[float]] | None = None) -> list[str]:
    """The table, with `extra` columns of one number a size, and what it means."""
    front = model.front
    columns = {
        "units": [str(member.n_units) for member in front],
        "params": [str(member.n_params) for member in front],
    }
    for name, heading in _HEADINGS.items():
        values = [member.errors.get(name, math.nan) for member in front]
        if not all(map(math.isnan, values)):
            columns[heading] = _cells(values, digits=2 if name == "validation_se" else 4)
    columns |= {heading: _cells(values) for heading, values in (extra or {}).items()}

    own = _errors_by_target(model)
    wide = columns | {f"[{one_line(target)}]": _cells(errors) for target, errors in own.items()}
    rows = _aligned(wide)
    if len(rows[0] + _MARK) > WIDTH:
        rows = _aligned(columns)
    rows[1 + front.sizes.index(front.chosen)] += _MARK
    notes = {
        "Errors": _legend(model),
        "Chosen": verdict(model),
        "Basis": counted(len(model.network.scale), "mode") if model.network.basis else "",
        "Learned": Learned.of(model).line(),
        "Cells": outliers_in_words(model),
        "Slopes": monotony_in_words(model),
        "Caution": contradiction_in_words(model) or guessing_in_words(model),
    }
    return ["", *rows, "", *facts(notes)]


def verdict(model: Model) -> str:
    """The chosen size and its typical and largest errors."""
    front, error = model.front, _telling_error(model)
    chosen = front.sizes.index(front.chosen)
    own = [f"{errors[chosen]:.4g} for {name}" for name, errors in _errors_by_target(model).items()]
    measure = "RMSE" if model.classes is None else "log loss"
    size, amount = counted(front.chosen, "unit"), listed(own) or f"{model.member.errors[error]:.4g}"
    if model.classes is None and "largest_error" in model.member.errors:
        largest = [f"{value:.4g}" for value in largest_errors(model.member, model.judged)]
        if own:
            largest = [f"{v} for {name}" for v, name in zip(largest, model.targets, strict=True)]
        amount += f"{';' * bool(own)} and largest error {listed(largest)}"
    caveat = " This is only the best so far: the search was cut short." * model.cut_short
    if error == "validation_error":
        return f"{size}, with validation {measure} {amount}.{caveat}"
    return f"{size}, with training {measure} {amount}.{caveat} Nothing was validated: see --cv."


def _telling_error(model: Model) -> str:
    return "train_error" if math.isnan(model.member.validation_error) else "validation_error"


def _errors_by_target(model: Model) -> dict[str, list[float]]:
    if len(model.judged) == 1:
        return {}
    error = _telling_error(model)
    names = {target: error_column(error, target, model.targets) for target in model.targets}
    return {t: [m.errors.get(name, math.nan) for m in model.front] for t, name in names.items()}


def _legend(model: Model) -> str:
    if model.classes is not None:
        return "log loss, and the share of rows classified correctly"
    if model.network.basis:
        unit = "their units" if model.has_own_units else "each quantity's standard deviations"
        return f"RMSE and the largest absolute error over all targets, in {unit}"
    if len(model.targets) > 1:
        return "RMSE in standard deviations; for a [target], in its own units"
    return "RMSE and the largest absolute error, in the target's units"


def _cells(values: Sequence[float], digits: int = 4) -> list[str]:
    def cell(value: float) -> str:
        if math.isnan(value):
            return "-"
        if 10**digits <= abs(value) < 1e7:
            return f"{value:.0f}"
        return f"{value:#.{digits}g}".removesuffix(".")

    return [cell(value) for value in values]


def _aligned(columns: Mapping[str, list[str]]) -> list[str]:
    whole = [[heading, *cells] for heading, cells in columns.items()]
    padded = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in whole]
    return ["  ".join(row) for row in zip(*padded, strict=True)]
