"""`rbfront export`, which does without scikit-learn."""

from pathlib import Path
from typing import Any

from rbfront.cli.matching import match_columns, read_columns
from rbfront.cli.options import flag
from rbfront.cli.outputs import standard_output
from rbfront.cli.terminal import counted, say
from rbfront.data.columns import raw_rows
from rbfront.export import FORMATS, export, options_of
from rbfront.files import Table
from rbfront.forecast.saving import read_forecasting
from rbfront.model.model import Model


def export_model(
    model: Model, to: str, output: Path | None, options: dict[str, Any], table: Table | None
) -> None:
    known = options_of(to)
    if output is None and FORMATS[to].binary:
        raise ValueError(f"--to {to} is no text. Name a file with -o.")
    flags = [flag(name) for name in options if name in known] + ["--data"] * ("X" in known)
    options = {name: value for name, value in options.items() if value is not None}
    if unknown := [flag(name) for name in options if name not in known]:
        raise ValueError(
            f"--to {to} has no option {unknown[0]}. It takes {', '.join(flags) or 'none'}."
        )
    single = options.get("precision") == "single"
    if "tolerance" in options and not single:
        raise ValueError("--tolerance is for --precision single.")
    if table is not None:
        if not (single or to == "excel"):
            raise ValueError("--data is for --to excel, or for --precision single.")
        inputs = read_columns(table, match_columns(model, table)[0], model.columns)
        options["X"] = raw_rows(model.columns, inputs)
    content = export(model, to, output, **options)
    if output is not None:
        say(f"Wrote the network of {counted(model.front.chosen, 'unit')} to {output}.")
    elif isinstance(content, str):
        standard_output().write(content.removesuffix("\n") + "\n")
    if "header_file" in options:
        say(f"Wrote its header to {options['header_file']}.")
    if model.forecasting is not None:
        say(f"It gives {model.targets[0]} from the lagged inputs that rbfront show lists.")
        if share := read_forecasting(model)[0].share:
            say(
                f"It leaves out the exponential smoothing that makes {share:.0%} of the forecast. "
                "Fit with --no-smoothing for a forecaster that is the network alone."
            )
