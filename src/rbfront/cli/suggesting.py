"""`rbfront suggest`, for which the user's table is the whole state.

A run whose result is empty is still pending. One whose result says "failed", or is an error or
not a number, has failed.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rbfront.cli.options import TableOptions
from rbfront.cli.outputs import STANDARD_STREAM, check_csv_output, write_results
from rbfront.cli.study import Condition, StudyOptions, bounds_of, conditions_of
from rbfront.cli.summary import listed
from rbfront.cli.tables import assign_roles, open_table, refuse_rows
from rbfront.cli.terminal import counted, say
from rbfront.data.spelling import GAPS, is_number
from rbfront.design.history import without_codes
from rbfront.design.space import RowError, Space
from rbfront.design.suggesting import suggest
from rbfront.files import Table
from rbfront.files.appending import append_rows

_PENDING = re.compile(r"|\?|pending|running|queued", re.IGNORECASE)
_FAILED = re.compile(
    r"(fail|error|crash|diverge|timeout).*|-?nan|#(DIV/0!|NUM!|VALUE!)", re.IGNORECASE | re.DOTALL
)


class RunSheet(NamedTuple):
    """The table's columns in their roles, each under the name that the file has for it."""

    columns: list[str]
    bounds: dict[str, Any]
    target: str
    conditions: list[Condition]


def suggest_runs(
    path: Path, study: StudyOptions, reading: TableOptions, output: Path | None, append: bool
) -> None:
    if append and (output or path == STANDARD_STREAM):
        raise ValueError("--append adds to the file RUNS, so it cannot go with -o or with -.")
    check_csv_output(output, {"runs": path})
    table = _open_runs(path, reading, append)
    sheet = _sheet(table, study)
    X, pending = pd.DataFrame(), np.zeros(0, bool)
    outcomes = np.empty((0, 1 + len(sheet.conditions)))
    if table:
        X, outcomes, pending = _read_runs(table, sheet)
    rows = suggest(
        X[~pending],
        outcomes[~pending, 0],
        sheet.bounds,
        study.n,
        goal=study.goal,
        constraints=outcomes[~pending, 1:] if sheet.conditions else None,
        pending=X[pending],
        random_state=study.seed,
    )
    if table:
        _say_standing(table, X.index, sheet.target, study.goal, outcomes, pending)
    assert isinstance(rows, pd.DataFrame)
    if not append:
        write_results(rows.reindex(columns=sheet.columns), output)
    elif len(rows):
        options = {k: v for k, v in vars(reading).items() if k != "text"}
        rows = rows if table else rows.reindex(columns=sheet.columns)
        append_rows(path, rows, len(table or ()), **options)
        say(f"Added {counted(len(rows), 'run')} to {path}. Fill in each result, or write failed.")


def _open_runs(path: Path, reading: TableOptions, append: bool) -> Table | None:
    """None if there is not even a header yet."""
    if path != STANDARD_STREAM and not path.exists():
        if append:
            check_csv_output(path, {}, "RUNS")
            return None
        raise ValueError(f"There is no file {path}. To start it with a first design, add --append.")
    table = open_table(path, reading, may_be_empty=True)
    return table if len(table) or table.has_header else None


def _sheet(table: Table | None, study: StudyOptions) -> RunSheet:
    bounds, conditions, target = (
        bounds_of(study.bounds),
        conditions_of(study.constraints),
        study.target,
    )
    inputs, limited = [name for name, _ in bounds], [each.column for each in conditions]
    if table is None:
        target = target or "result"
        columns = [*inputs, *dict.fromkeys([target, *limited])]
        if len(set(columns)) < len(columns):
            raise ValueError(f"Each column can have one role, but these are {listed(columns)}.")
        return RunSheet(columns, dict(bounds), target, conditions)
    roles = assign_roles(table, {"--bounds": inputs, "--constraint": limited})
    if target is None:
        others = [name for name in table.columns if name not in roles]
        if table.has_header:  # A column without a name is an index.
            others = [name for name in others if not re.fullmatch(r"column_\d+", name)]
        if len(others) != 1:
            left = f" The other columns are {listed(others)}." * bool(others)
            raise ValueError(f"Name the column of results with --target.{left}")
        target = others[0]
    assign_roles(table, {"--bounds": inputs, "--target": [target]})
    named = {table.find(name): given for name, given in bounds}
    if len(named) < len(bounds):
        raise ValueError("--bounds names a column twice. Give each input one range.")
    conditions = [each._replace(column=table.find(each.column)) for each in conditions]
    return RunSheet(table.columns, named, table.find(target), conditions)


def _read_runs(table: Table, sheet: RunSheet) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The inputs, the target beside each condition's excess, and which rows are pending."""
    labels = {name: given for name, given in sheet.bounds.items() if isinstance(given, list)}
    X = table.frame(sheet.bounds, text=labels, numbers=sheet.bounds.keys() - labels.keys())
    outcomes, waiting = [], []
    for column, sign, level in [Condition(sheet.target, 1.0, 0.0), *sheet.conditions]:
        numbers, empty = _results(table, column)
        outcomes.append(sign * (numbers - level))
        waiting.append(empty)
    failed = (~np.isfinite(outcomes) & ~np.array(waiting)).any(axis=0)
    # Rows that are only numbered ahead, or hold only a note, are no runs.
    runs = X.notna().any(axis=1).to_numpy() | ~np.all(waiting, axis=0)
    try:
        Space(sheet.bounds).points(X[runs], "X")
    except RowError as error:
        refuse_rows(table, str(error.column), X.index == X.index[runs][error.row], error.problem)
    return X[runs], np.transpose(outcomes)[runs], (np.any(waiting, axis=0) & ~failed)[runs]


def _say_standing(
    table: Table, rows: pd.Index, target: str, goal: str, outcomes: np.ndarray, pending: np.ndarray
) -> None:
    done = np.isfinite(outcomes).all(axis=1)
    counts = f"{done.sum()} done, {np.sum(~done & ~pending)} failed, {pending.sum()} pending"
    say(f"{counted(len(rows), 'run')}: {counts}.")
    if goal != "explore" and done.any():
        feasible, y = done & (outcomes[:, 1:] <= 0).all(axis=1), outcomes[:, 0]
        best = int(np.where(feasible, -y if goal == "maximize" else y, np.inf).argmin())
        found = f"Best so far: {target} {y[best]:.6g}, at {table.place(rows[best])}."
        say(found if feasible.any() else "No run meets the constraints yet.")


def _results(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and which of its cells are still to come."""
    written = table.frame([name], text={name: GAPS})[name].fillna("").astype(str)
    pending, failed = (written.str.fullmatch(words) for words in (_PENDING, _FAILED))
    is_word = pending | failed
    if not table.holds_durations(name):
        refuse_rows(
            table,
            name,
            ~is_word & ~written.map(is_number),
            "a result is a number, or empty while the run is pending, or the word failed.",
        )
    numbers = table.frame([name], numbers=[name], gaps=set(written[is_word]))[name]
    return without_codes(numbers.to_numpy(float), repr(name)), pending.to_numpy(bool)
