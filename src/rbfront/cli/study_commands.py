"""The options of `rbfront sensitivity` and `rbfront suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from rbfront.cli.arguments import ModelFile, Output, Units, file_or_none, open_model
from rbfront.cli.options import (
    SelectOptions,
    TableOptions,
    changed,
    option,
)
from rbfront.cli.study import StudyOptions


def sensitivity(
    model_file: ModelFile,
    *,
    inputs: Annotated[
        list[str] | None,
        option(
            "NAME=HOW",
            "How an input varies: LOW,HIGH, one value, categories, or a SciPy distribution such "
            "as norm(5,0.1). By default, evenly over its training range. Repeatable.",
        ),
    ] = None,
    target: Annotated[str | None, option("NAME", "One target or class; by default all.")] = None,
    output: Annotated[
        Path | None, option("FILE", "Write CSV; - is stdout.", "-o", "--output")
    ] = None,
    plot: Annotated[Path | None, option("FILE", "Draw the indices and effects, as PNG.")] = None,
    units: Units = None,
    choice: SelectOptions,
) -> None:
    """Print each input's share of the variance: its Sobol indices."""
    from rbfront.cli.sensitivity import check_outputs, study

    check_outputs(model_file, file_or_none(output), plot)
    study(open_model(model_file, units, **changed(choice)), inputs or (), target, output, plot)


def suggest(
    runs: Annotated[Path, typer.Argument(metavar="RUNS", help="The table of runs so far.")],
    *,
    study: StudyOptions,
    append: Annotated[bool, option(None, "Add the rows to RUNS, or start it.", "--append")] = False,
    output: Output = None,
    reading: TableOptions,
) -> None:
    """Write the next runs to make, as CSV.

    Leave a run's result empty while it is pending, and write failed if it failed.
    """
    from rbfront.cli.suggesting import suggest_runs

    suggest_runs(runs, study, reading, file_or_none(output), append)
