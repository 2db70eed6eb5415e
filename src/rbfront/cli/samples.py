"""From a table to what a fit takes: inputs, targets, weights and groups, and the task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from rbfront.cli.categories import in_one_spelling
from rbfront.cli.patterns import columns_named
from rbfront.cli.tables import assign_roles, refuse_infinite, refuse_rows
from rbfront.files import Table

_NO_TARGET = "the target is missing. Fill it in or delete the row."
_NO_TARGETS = "every target is missing. Fill one in or delete the row."
# Up to this many distinct whole numbers are as likely to be codes as amounts.
_FEW = 20


@dataclass(frozen=True, eq=False)
class FitInputs:
    inputs: pd.DataFrame
    targets: pd.DataFrame
    classes: list[Any] | None  # None for regression
    weights: np.ndarray | None
    groups: np.ndarray | None
    known: dict[str, np.ndarray] = field(default_factory=dict)  # Gradients or fidelity

    @property
    def y(self) -> pd.DataFrame | pd.Series:
        return self.targets if self.targets.shape[1] > 1 else self.targets.iloc[:, 0]


def take_samples(
    table: Table,
    targets: Sequence[str],
    ignored: Sequence[str],
    task: str | None,
    weight: str | None,
    group: str | None,
    gradients: Sequence[str] = (),
    fidelity: str | None = None,
) -> FitInputs:
    """Every column without another role is an input, but the last is the target if none is."""
    targets, ignored = (columns_named(table, names) for names in (targets, ignored))
    named: dict[str, Sequence[str | None]]
    named = {"--target": targets, "--ignore": ignored, "--weight": [weight], "--group": [group]}
    roles = assign_roles(table, {**named, "--gradient": gradients, "--fidelity": [fidelity]})
    inputs = [name for name in table.columns if name not in roles]
    targets = [name for name in roles if roles[name] == "--target"]
    if not targets and inputs:
        targets = [inputs.pop()]
    if not inputs:
        raise ValueError(
            f"{table.source} has no column left to be an input. If its columns were not told "
            "apart, name the --separator. To continue a single series, use rbfront forecast."
        )
    classifying = _is_classification(table, targets, task)
    y = read_labels(table, targets[0]).to_frame() if classifying else read_amounts(table, targets)
    # The estimator cites a row by its label.
    X, y = (part.set_axis(table.row_numbers) for part in (read_learnable(table, inputs), y))
    weights = None if weight is None else _read_weights(table, table.find(weight))
    groups = None if group is None else _read_groups(table, table.find(group))
    classes = sorted(y.iloc[:, 0].unique().tolist()) if classifying else None
    return FitInputs(X, y, classes, weights, groups)


def read_learnable(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Inputs for a fit. Text becomes categorical, or the estimator would read codes as numbers."""
    frame = table.frame(names)
    refuse_infinite(table, frame)
    for name in names:
        if frame[name].dtype.kind == "O":
            frame[name] = in_one_spelling(table, frame[name]).astype("category")
    return frame


def read_amounts(table: Table, names: Sequence[str]) -> pd.DataFrame:
    amounts = table.frame(names, numbers=names).astype(np.float64)
    problem = _NO_TARGET if len(names) == 1 else _NO_TARGETS
    refuse_rows(table, names[0], np.isnan(amounts.to_numpy()).all(axis=1), problem)
    refuse_infinite(table, amounts)
    return amounts


def read_labels(table: Table, name: str) -> pd.Series:
    """Labels as the file spells them. Plain whole numbers stay numbers, and so sort as such."""
    written = table.frame([name], text=[name])[name]
    try:
        typed = table.frame([name])[name]
    except ValueError:  # Words among numbers are labels like any other.
        typed = written
    refuse_rows(table, name, typed.isna(), _NO_TARGET)
    if typed.dtype.kind in "ib":
        spellings = written.groupby(typed).first()  # 1 and 1.0 are one class, as are True and TRUE.
        plain = all(str(value) == spelling for value, spelling in spellings.items())
        return typed if plain else typed.map(spellings)
    return in_one_spelling(table, written)


def _is_classification(table: Table, targets: Sequence[str], task: str | None) -> bool:
    if task not in (None, "regression", "classification"):
        raise ValueError(f"--task must be regression or classification; got {task!r}.")
    if len(targets) > 1 and task == "classification":
        raise ValueError("A classifier has one --target. Fit a model for each.")
    if len(targets) > 1 or task == "regression":
        return False
    name = targets[0]
    cells = table.frame([name], text=[name] if task else ())[name].dropna()
    n_distinct = cells.nunique()
    if cells.dtype.kind == "M":
        raise ValueError(f"The target {name!r} holds dates. Name another column with --target.")
    if n_distinct == 1 and cells.dtype.kind in "Ob":
        raise ValueError(
            f"The target {name!r} holds only {str(cells.iloc[0])!r}, and a classifier needs two "
            "classes. Name another column with --target."
        )
    if cells.dtype.kind in "iuf":
        if n_distinct <= _FEW and n_distinct < len(cells) and (cells == cells.round()).all():
            raise ValueError(
                f"The target {name!r} has only {n_distinct} distinct whole numbers, which may be "
                "classes or amounts. Pass --task classification or --task regression."
            )
        return False
    if n_distinct > max(_FEW, len(cells) / 2):
        raise ValueError(
            f"The target {name!r} has {n_distinct:,} distinct values in {len(cells):,} rows, too "
            "many to be classes. Name another --target, or if they are amounts, pass --task "
            "regression."
        )
    return True


def _read_weights(table: Table, name: str) -> np.ndarray:
    weights = table.frame([name], numbers=[name])[name].to_numpy(np.float64)
    valid = np.isfinite(weights) & (weights >= 0)
    refuse_rows(table, name, ~valid, "a weight must be a number, 0 or more.")
    return weights


def _read_groups(table: Table, name: str) -> np.ndarray:
    groups, _ = pd.factorize(in_one_spelling(table, table.frame([name], text=[name])[name]))
    refuse_rows(table, name, groups < 0, "the group is missing. Fill it in or delete the row.")
    return groups
