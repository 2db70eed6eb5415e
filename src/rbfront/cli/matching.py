"""Finding a model's columns in a table: by name, or by position where one side has no names."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rbfront.cli.summary import listed
from rbfront.cli.tables import refuse_infinite
from rbfront.cli.terminal import counted, say
from rbfront.data.columns import Column, raw_rows
from rbfront.data.matching import places_by_name
from rbfront.files import Table
from rbfront.model.model import Model

_PLACEHOLDER = re.compile(r"column_\d+")  # What the columns of a headerless file are called
_ROWS_TRIED = 256
_SLACK = 0.25  # Beyond the usual error: in standard deviations, or in the share misclassified


def match_columns(model: Model, table: Table) -> tuple[list[str], list[str]]:
    """Return the table's names for the model's inputs, and for its targets."""
    inputs, targets = [column.name for column in model.columns], list(model.targets)
    names, n_inputs = table.columns, len(inputs)
    given = list(dict.fromkeys([*names, *filter(table.matches, inputs)]))
    named = table.has_header and model.named and not all(map(_PLACEHOLDER.fullmatch, inputs))
    ignored = [column.name for column in model.columns if column.kind == "ignored"]
    by_name = places_by_name(given, inputs, named, f"{table.source} lacks inputs", ignored)
    if len(names) == n_inputs and not (by_name and table.has_header):
        return names, targets
    if by_name:
        return inputs, targets
    if len(names) != n_inputs + len(targets):
        raise ValueError(
            f"{table.source} has {counted(len(names), 'column')}, and they cannot be matched by "
            f"name. Give the model's {counted(n_inputs, 'input')} in order, with or without the "
            f"target after them, or a header that names them: {listed(inputs)}."
        )
    if not _ends_with_targets(model, table):
        raise ValueError(
            f"{table.source} can only be matched by position, and it does not seem to end with "
            f"{listed(targets)}. Keep just the inputs, or add a header that names them: "
            f"{listed(inputs)}."
        )
    say(f"Matching columns by position, with {listed(targets)} last.")
    return names[:n_inputs], names[n_inputs:]


def read_columns(table: Table, names: Sequence[str], columns: Sequence[Column]) -> pd.DataFrame:
    """Read these columns as a model's `columns` were read, and give them those names."""
    used = {n: c for n, c in zip(names, columns, strict=True) if c.kind != "ignored"}
    frame = table.frame(
        used,
        text={name: c.categories for name, c in used.items() if c.kind == "category"},
        numbers=[name for name, c in used.items() if c.kind == "number"],
        dates=[name for name, c in used.items() if c.kind == "time"],
    )
    refuse_infinite(table, frame)
    return frame.reindex(columns=names).set_axis([c.name for c in columns], axis=1)


def read_outputs(model: Model, table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Read targets; a class that the model knows becomes its own label for it."""
    if model.classes is None:
        return table.frame(names, numbers=names).set_axis(model.targets, axis=1)
    labels = {str(label): label for label in model.classes.tolist()}
    written = table.frame(names, text={names[0]: list(labels)})
    return written.astype(object).map(lambda cell: labels.get(cell, cell))


def _ends_with_targets(model: Model, table: Table) -> bool:
    """A model does not record where its targets stood, but it can tell if it predicts a column."""
    names, n_inputs = table.columns, len(model.columns)
    inputs = read_columns(table, names[:n_inputs], model.columns)[:_ROWS_TRIED]
    actual = read_outputs(model, table, names[n_inputs:])[:_ROWS_TRIED].dropna()
    if actual.empty:
        return True
    predicted = model.predict(raw_rows(model.columns, inputs.loc[actual.index]))
    errors, chance = model.member.errors, 1 / math.sqrt(len(actual))
    if model.classes is not None:
        labels = actual.iloc[:, 0]
        usual = np.nanmin([errors.get(f"{rows}_accuracy", 1) for rows in ("train", "validation")])
        are_classes = labels.isin(model.classes).mean() > 0.5
        return bool(are_classes and (labels == predicted).mean() >= usual - _SLACK - chance)
    scale = model.network.target_scale
    usual = np.nanmax([errors["train_error"], errors["validation_error"]])
    usual /= scale[0] if model.has_own_units else 1
    misses = np.abs(actual.to_numpy(np.float64) - predicted.reshape(actual.shape)) / scale
    return bool(misses.mean() <= usual * (1 + 2 * chance) + _SLACK)
