"""`rbfront predict`, which does without scikit-learn so as to start quickly."""

import os
from itertools import count

import numpy as np
import pandas as pd

from rbfront.cli.matching import match_columns, read_columns
from rbfront.cli.summary import listed
from rbfront.cli.terminal import counted, say
from rbfront.data.columns import raw_rows
from rbfront.files import Table
from rbfront.model.model import Model


def check_coverage(coverage: float) -> None:
    if not 0 < coverage < 1:
        raise ValueError(f"--interval must lie between 0 and 1, such as 0.9; got {coverage:g}.")


def check_request(model: Model, coverage: float | None, include_noise: bool) -> None:
    if model.forecasting is not None:
        raise ValueError(
            "This model is a forecaster, which continues a series. Use: rbfront forecast DATA "
            "--model MODEL --steps N"
        )
    if coverage is None:
        if not include_noise:
            raise ValueError("--without-noise changes the bounds. Add --interval, such as 0.9.")
        return
    check_coverage(coverage)
    if model.classes is not None:
        raise ValueError("--interval is for regression. A classifier gives probabilities.")
    if model.member.calibration is None:
        raise ValueError("--interval needs a validated model. Fit it with --cv 5.")


def predict_table(
    model: Model, table: Table, coverage: float | None, include_noise: bool
) -> pd.DataFrame:
    """The columns to write beside the table's own."""
    inputs = read_columns(table, match_columns(model, table)[0], model.columns)
    raw = raw_rows(model.columns, inputs)
    _warn_of_new_categories(model, inputs, raw)
    return without_clashes(predictions(model, raw, coverage, include_noise), table)


def predictions(
    model: Model, raw: np.ndarray, coverage: float | None, include_noise: bool = True
) -> pd.DataFrame:
    outputs = model.network.predict(raw, os.cpu_count() or 1).reshape(len(raw), -1)
    if model.classes is not None:
        results = {f"predicted_{model.targets[0]}": model.classes[outputs.argmax(axis=1)]}
        results |= {f"probability_{c}": p for c, p in zip(model.classes, outputs.T, strict=True)}
    else:
        parts = {"predicted": outputs}
        if coverage is not None:
            ends = model.interval(raw, coverage, include_noise)
            parts["lower"], parts["upper"] = (end.reshape(outputs.shape) for end in ends)
        results = {
            f"{part}_{target}": values[:, k]
            for k, target in enumerate(model.targets)
            for part, values in parts.items()
        }
    return pd.DataFrame(results | {"extrapolating": model.is_extrapolating(raw)}, copy=False)


def without_clashes(results: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Number all the new columns alike if the table has one of their names, as an output has."""
    clashes = [name for name in results if table.matches(name)]
    if not clashes:
        return results
    copy = next(n for n in count(2) if not any(table.matches(f"{name}_{n}") for name in results))
    say(f"{table.source} already has {listed(clashes)}, so the new columns end in _{copy}.")
    return results.add_suffix(f"_{copy}")


def _warn_of_new_categories(model: Model, inputs: pd.DataFrame, raw: np.ndarray) -> None:
    for k, column in enumerate(model.columns):
        if column.kind == "category":
            cells = inputs[column.name]
            if len(new := cells[cells.notna() & np.isnan(raw[:, k])]):
                say(
                    f"Warning: in {counted(len(new), 'row')}, {column.name!r} has a category that "
                    f"the model does not know, such as {new.iloc[0]!r}. It counts as missing."
                )
