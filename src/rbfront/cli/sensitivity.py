"""`rbfront sensitivity`: a saved model's Sobol indices."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from rbfront.cli.outputs import check_csv_output, check_output, write_results
from rbfront.cli.terminal import one_line, print_lines, say, wrapped
from rbfront.data.matching import position
from rbfront.design.sensitivity import indices_of
from rbfront.design.sensitivity_inputs import marginals_of
from rbfront.design.sensitivity_outputs import Watched
from rbfront.model.findings import guessing_in_words
from rbfront.model.model import Model
from rbfront.model.writing import replacing

_LEGEND = (
    "Each is a share of the prediction's variance, and +- is a standard deviation. First "
    "order is an input's effect by itself; total adds its interactions."
)


def check_outputs(model_file: Path, output: Path | None, plot: Path | None) -> None:
    check_csv_output(output, {"model": model_file, "plot": plot})
    if plot is not None and plot.suffix.lower() != ".png":
        raise ValueError(f"The plot is a PNG. Give --plot a name that ends in .png; got {plot}.")
    check_output(plot, "plot", {"model": model_file}, "--plot")


def study(
    model: Model, entries: Sequence[str], target: str | None, output: Path | None, plot: Path | None
) -> None:
    marginals = marginals_of(model, _inputs(model, entries))
    indices = indices_of(Watched.of(model, target), marginals)
    indices["distribution"] = pd.Series(indices.attrs["distributions"])
    if output is None:
        print_lines(_lines(indices))
    else:
        write_results(indices.reset_index(), None if output == Path("-") else output)
    if indices["total_order_std"].isna().any():
        lacking = "a classifier" if model.classes is not None else "a model fitted with --cv none"
        say(f"The uncertainty is unknown, since {lacking} has no intervals.")
    if caution := guessing_in_words(model):
        say(f"Warning: {caution}")
    if plot is not None:
        from rbfront.report.sensitivity import overview

        with replacing(plot) as draft:
            overview(model, marginals, target, indices).savefig(draft, format="png", dpi=150)
        say(f"Wrote {plot}.")


def _inputs(model: Model, entries: Sequence[str]) -> dict[Any, Any]:
    names, inputs = [column.name for column in model.columns], {}
    for entry in entries:
        # A name may hold an equals sign, and so may a category.
        fitting = [name for name in names if entry.startswith(f"{name}=")]
        name = max(fitting, key=len, default=entry.partition("=")[0].strip())
        if not (text := entry[len(name) :].partition("=")[2].strip()):
            raise ValueError(f"--inputs must be NAME=LOW,HIGH or the like; got {entry!r}.")
        column = model.columns[position(name, names, "input")]
        if name in inputs:
            raise ValueError(f"--inputs gives {name!r} twice.")
        if column.kind == "number" and (call := re.fullmatch(r"(\w+)\s*\((.*)\)", text)):
            inputs[name] = _distribution(*call.groups())
        else:
            cells = next(csv.reader([text], skipinitialspace=True))
            inputs[name] = text if text in column.categories else cells
    return inputs


def _distribution(name: str, arguments: str) -> Any:
    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(
            f"--inputs has {name!r}, which is no distribution of scipy.stats. Those include "
            "norm(MEAN,DEVIATION), loguniform(LOW,HIGH) and randint(LOW,HIGH+1)."
        )
    try:
        return family(*map(float, arguments.split(",") if arguments.strip() else ()))
    except (TypeError, ValueError):
        order = [family.shapes, "loc", "scale" * isinstance(family, stats.rv_continuous)]
        raise ValueError(
            f"In --inputs, {name} takes the numbers {', '.join(filter(None, order))}; "
            f"got {arguments!r}."
        ) from None


def _lines(indices: pd.DataFrame) -> list[str]:
    indices = indices.sort_values("total_order", ascending=False, kind="stable")

    def cells(order: str) -> list[str]:
        pairs = zip(indices[order], indices[f"{order}_std"], strict=True)
        return [f"{value:.3f}" + f" +- {std:.3f}" * (not np.isnan(std)) for value, std in pairs]

    columns = [
        ["input", *map(one_line, indices.index)],
        ["first order", *cells("first_order")],
        ["total", *cells("total_order")],
        ["distribution", *map(one_line, indices["distribution"])],
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return [*("  ".join(row).rstrip() for row in zip(*padded, strict=True)), "", *wrapped(_LEGEND)]
