"""The arguments that several commands take, and the model that they pick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rbfront.cli.options import (
    flag,
    option,
)
from rbfront.cli.terminal import counted, say

if TYPE_CHECKING:
    from rbfront.model.model import Model

Data = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="CSV, other text, xlsx, xls or Parquet; - reads stdin."),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file saved by rbfront fit.")]
Units = Annotated[int | None, option("N", "Use the network of this size, not the chosen one.")]
Output = Annotated[
    Path | None, option("FILE", "Write here, not to standard output.", "-o", "--output")
]


def open_model(path: Path, units: int | None, **criteria: Any) -> "Model":
    from rbfront.model.file import read_model
    from rbfront.model.selecting import picked

    if len(given := [*map(flag, criteria), *["--units"] * (units is not None)]) > 1:
        raise ValueError(f"{given[0]} and {given[1]} each pick a network. Give only one.")
    model = read_model(path)
    if model.forecasting is not None:
        from rbfront.loading import load

        load(path)  # Only a forecaster can check its own state.
    for criterion, value in criteria.items():
        single = isinstance(value, list) and len(value) == 1
        member = picked(model, criterion, value[0] if single else value)
        units = member.n_units
        say(f"Using the network of {counted(units, 'unit')} and {member.n_params:,} numbers.")
    return model if units is None else model.with_units(units)


def file_or_none(output: Path | None) -> Path | None:
    return None if output == Path("-") else output
