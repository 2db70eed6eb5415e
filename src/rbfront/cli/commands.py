"""The commands and their options. Each imports what it needs, so that --help needs no NumPy."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rbfront import __version__
from rbfront.cli.arguments import Data, ModelFile, Output, Units, file_or_none, open_model
from rbfront.cli.forecast_command import forecast
from rbfront.cli.options import (
    FitOptions,
    SearchOptions,
    SelectOptions,
    TableOptions,
    changed,
    option,
    with_groups,
)
from rbfront.cli.running import compilation_notice, plain_errors, plain_warnings
from rbfront.cli.study_commands import sensitivity, suggest
from rbfront.cli.terminal import print_lines, say
from rbfront.export import FORMATS

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _command(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        with plain_errors(), plain_warnings(), compilation_notice():
            function(**arguments)

    return app.command()(with_groups(run))


def _print_version(asked: bool) -> None:
    if asked:
        print_lines([f"rbfront {__version__}"])
        raise typer.Exit


@app.callback()
def rbfront(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn a table of samples into small Gaussian RBF networks.

    One fit gives the best network of each size, and chooses one by validation.
    """


@_command
def demo(
    problem: Annotated[
        str,
        typer.Argument(metavar="[PROBLEM]", help="dick, wm1, wm2, f5, f7, noisy_f5, mg6 or mg85."),
    ] = "f7",
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds it all.")] = 0,
    output: Annotated[Path | None, option("MODEL", "Save the front.", "-o", "--output")] = None,
) -> None:
    """Fit a built-in problem and print its front."""
    from rbfront.cli.demo import run_demo
    from rbfront.cli.outputs import check_output

    check_output(output, "model", {})
    run_demo(problem, seed, output)


@_command
def fit(
    data: Data,
    *,
    output: Annotated[Path, option("MODEL", "The JSON file to save.", "-o", "--output")],
    target: Annotated[
        list[str] | None,
        option("COLUMN", "What to predict; by default the last. Repeatable; also u* or u1..u9."),
    ] = None,
    ignore: Annotated[list[str] | None, option("COLUMN", "Leave it out. Repeatable.")] = None,
    task: Annotated[str | None, option("NAME", "regression or classification.")] = None,
    weight: Annotated[str | None, option("COLUMN", "The weight of each row.")] = None,
    group: Annotated[str | None, option("COLUMN", "Validate on whole groups of rows.")] = None,
    gradient: Annotated[
        list[str] | None,
        option(
            "INPUT=COLUMN",
            "Known derivatives by an input, or TARGET/INPUT. Repeatable.",
            "--gradient",
            "--gradients",
        ),
    ] = None,
    fidelity: Annotated[
        str | None, option("COLUMN", "Each run's level. The highest is predicted.")
    ] = None,
    class_weight: Annotated[
        list[str] | None, option("LABEL=X", "A class's weight, or balanced. Repeatable.")
    ] = None,
    checkpoint: Annotated[
        Path | None, option("FILE", "Keep the search here, to resume if it is killed.")
    ] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")] = None,
    fitting: FitOptions,
    settings: SearchOptions,
    reading: TableOptions,
) -> None:
    """Fit a front of networks to a table, and save it."""
    from rbfront.cli.outputs import check_output
    from rbfront.cli.tables import open_table

    check_output(output, "model", {"data": data, "checkpoint": checkpoint})
    check_output(checkpoint, "checkpoint", {"data": data}, "--checkpoint")

    from rbfront.cli.fitting import fit_and_save, make_estimator
    from rbfront.cli.knowledge import gradient_columns, with_known
    from rbfront.cli.parameters import columns_as_in, estimator_parameters
    from rbfront.cli.samples import take_samples

    parameters = estimator_parameters(fitting, settings) | {"checkpoint": checkpoint}
    table = open_table(data, reading)
    roles = weight, group, gradient_columns(gradient or ()), fidelity
    samples = take_samples(table, target or (), ignore or (), task, *roles)
    samples = with_known(samples, table, gradient or (), fidelity)
    parameters |= columns_as_in(table, parameters)
    estimator = make_estimator(samples, parameters, class_weight or ())
    fit_and_save(estimator, samples, output, scheduler)


@_command
def show(
    model_file: ModelFile,
    csv: Annotated[bool, option(None, "Write the front as CSV, with all digits.", "--csv")] = False,
) -> None:
    """Print a saved model's task, inputs and front."""
    from rbfront.cli.outputs import write_results
    from rbfront.cli.summary import describe, front_lines

    model = open_model(model_file, None)
    if csv:
        write_results(model.front.to_frame(), None)
    else:
        print_lines(describe(model) + front_lines(model))


@_command
def predict(
    model_file: ModelFile,
    data: Data,
    *,
    output: Output = None,
    units: Units = None,
    choice: SelectOptions,
    interval: Annotated[
        float | None, option("SHARE", "Add bounds that hold this share of rows, such as 0.9.")
    ] = None,
    without_noise: Annotated[
        bool, option(None, "Bound the function itself, and not new readings.", "--without-noise")
    ] = False,
    reading: TableOptions,
) -> None:
    """Write a table's rows as CSV, with predictions."""
    from rbfront.cli.outputs import check_csv_output, write_results
    from rbfront.cli.predicting import check_request, predict_table
    from rbfront.cli.tables import open_table

    output = file_or_none(output)
    check_csv_output(output, {"model": model_file, "data": data})
    model = open_model(model_file, units, **changed(choice))
    check_request(model, interval, not without_noise)
    table = open_table(data, reading)
    write_results(predict_table(model, table, interval, not without_noise), output, table)


@_command
def export(
    model_file: ModelFile,
    *,
    to: Annotated[str, option("FORMAT", f"One of {', '.join(FORMATS)}.")],
    output: Output = None,
    units: Units = None,
    choice: SelectOptions,
    prefix: Annotated[str | None, option("NAME", "c, fortran: begins each name.")] = None,
    header_file: Annotated[Path | None, option("FILE", "c: also write this header.")] = None,
    name: Annotated[str | None, option("NAME", "matlab, fmu: by default the file's.")] = None,
    fmi_version: Annotated[str | None, option("N", "fmu: 2, the default, or 3.")] = None,
    precision: Annotated[str | None, option("NAME", "c, onnx: double or single.")] = None,
    tolerance: Annotated[
        float | None, option("X", "The most error that single precision may add.")
    ] = None,
    digits: Annotated[int | None, option("N", "formula, latex: significant digits.")] = None,
    data: Annotated[
        Path | None, option("FILE", "Rows on which to measure that error, or to fill excel.")
    ] = None,
    reading: TableOptions,
) -> None:
    """Write a network as source code, an FMU, ONNX, a workbook or a formula."""
    from rbfront.cli.exporting import export_model
    from rbfront.cli.outputs import check_output
    from rbfront.cli.tables import open_table

    output = file_or_none(output)
    check_output(output, to.lower(), {"model": model_file, "data": data})
    check_output(header_file, "c", {"model": model_file, "data": data}, "--header-file")
    model = open_model(model_file, units, **changed(choice))
    options = {
        "prefix": prefix,
        "precision": precision,
        "tolerance": tolerance,
        "digits": digits,
        "header_file": header_file,
        "name": name,
        "fmi_version": fmi_version,
    }
    export_model(model, to.lower(), output, options, open_table(data, reading) if data else None)


@_command
def report(
    model_file: ModelFile,
    data: Data,
    *,
    output: Annotated[Path, option("FILE", "The HTML file to write.", "-o", "--output")],
    units: Units = None,
    choice: SelectOptions,
    reading: TableOptions,
) -> None:
    """Write one HTML page on how a model does on a table."""
    from rbfront.cli.outputs import check_output
    from rbfront.cli.tables import open_table

    check_output(output, "report", {"model": model_file, "data": data})
    model, table = open_model(model_file, units, **changed(choice)), open_table(data, reading)

    from rbfront.cli.reporting import report_on

    report_on(model, table, output)
    say(f"Wrote {output}.")


_command(sensitivity)
_command(suggest)
_command(forecast)
