"""The commands and their options. Each imports what it needs, so that --help needs no NumPy."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rbfront import __version__
from rbfront.cli.options import (
    ErrorOptions,
    FitOptions,
    SearchOptions,
    SelectOptions,
    SeriesOptions,
    TableOptions,
    changed,
    flag,
    option,
    with_groups,
)
from rbfront.cli.running import compilation_notice, plain_errors, plain_warnings
from rbfront.cli.study import StudyOptions
from rbfront.cli.terminal import counted, print_lines, say
from rbfront.export import FORMATS

if TYPE_CHECKING:
    from rbfront.model.model import Model

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes.
    context_settings={"help_option_names": ["-h", "--help"]},
)

Data = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="CSV, other text, xlsx, xls or Parquet; - reads stdin."),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file saved by rbfront fit.")]
Units = Annotated[int | None, option("N", "Use the network of this size, not the chosen one.")]
Output = Annotated[
    Path | None, option("FILE", "Write here, not to standard output.", "-o", "--output")
]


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


def _open_model(path: Path, units: int | None, **criteria: Any) -> "Model":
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


def _file_or_none(output: Path | None) -> Path | None:
    return None if output == Path("-") else output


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
        option("INPUT=COLUMN", "Known derivatives by an input, or TARGET/INPUT. Repeatable."),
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

    model = _open_model(model_file, None)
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

    output = _file_or_none(output)
    check_csv_output(output, {"model": model_file, "data": data})
    model = _open_model(model_file, units, **changed(choice))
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

    output = _file_or_none(output)
    check_output(output, to.lower(), {"model": model_file, "data": data})
    check_output(header_file, "c", {"model": model_file, "data": data}, "--header-file")
    model = _open_model(model_file, units, **changed(choice))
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
    model, table = _open_model(model_file, units, **changed(choice)), open_table(data, reading)

    from rbfront.cli.reporting import report_on

    report_on(model, table, output)
    say(f"Wrote {output}.")


@_command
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
) -> None:
    """Print each input's share of the variance: its Sobol indices."""
    from rbfront.cli.sensitivity import check_outputs, study

    check_outputs(model_file, _file_or_none(output), plot)
    study(_open_model(model_file, units), inputs or (), target, output, plot)


@_command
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

    suggest_runs(runs, study, reading, _file_or_none(output), append)


@_command
def forecast(
    data: Data,
    *,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="How far to forecast.")],
    output: Output = None,
    columns: SeriesOptions,
    future: Annotated[Path | None, option("FILE", "The external inputs' future values.")] = None,
    lags: Annotated[str | None, option("LAGS", "auto, a count, or a list such as 0,6,12.")] = None,
    horizon: Annotated[int | None, option("N", "Steps that one prediction spans, 1.")] = None,
    difference: Annotated[
        bool | None,
        option(None, "Predict changes; by default under a trend.", "--difference/--no-difference"),
    ] = None,
    limits: Annotated[str | None, option("LOW,HIGH", "Bounds on the forecast, or none.")] = None,
    smoothing: Annotated[
        bool | None,
        option(None, "Let exponential smoothing share the forecast.", "--smoothing/--no-smoothing"),
    ] = None,
    interval: Annotated[
        float | None, option("SHARE", "Add bounds that hold this share of values, such as 0.9.")
    ] = None,
    save: Annotated[Path | None, option("MODEL", "Save the forecaster.")] = None,
    model: Annotated[Path | None, option("MODEL", "Use a saved forecaster; fit none.")] = None,
    units: Annotated[int | None, option("N", "With --model: use the network of this size.")] = None,
    bound: ErrorOptions,
    fitting: FitOptions,
    settings: SearchOptions,
    reading: TableOptions,
) -> None:
    """Continue a series, and write the forecast as CSV."""
    from rbfront.cli.outputs import check_csv_output, check_output, write_results
    from rbfront.cli.tables import open_table

    output = _file_or_none(output)
    inputs = {"data": data, "future inputs": future, "model": model}
    check_csv_output(output, inputs | {"saved model": save})
    check_output(save, "model", inputs, "--save")

    from rbfront.cli.forecasting import Roles, forecast_table, new_forecaster, saved_forecaster
    from rbfront.cli.parameters import columns_as_in, estimator_parameters

    own = {"lags": lags, "horizon": horizon, "difference": difference, "limits": limits}
    own |= {"smoothing": smoothing}
    own = {name: value for name, value in own.items() if value is not None}
    for_a_fit, criteria = changed(fitting), changed(bound)
    if model and "max_params" in for_a_fit:
        criteria["max_params"] = for_a_fit.pop("max_params")
    saved = _open_model(model, units, **criteria) if model else None
    if saved is not None:
        forecaster = saved_forecaster(saved, [*own, *for_a_fit, *changed(settings)])
    elif criteria:
        raise ValueError(f"{flag(next(iter(criteria)))} picks from a saved --model.")
    elif units is not None:
        raise ValueError("--units picks from a saved --model. To bound a fit, use --max-units.")
    else:
        parameters = estimator_parameters(fitting, settings)
        forecaster = new_forecaster(parameters, own)
    table, later = open_table(data, reading), open_table(future, reading) if future else None
    if saved is None and forecaster.regressor:
        forecaster.regressor.set_params(**columns_as_in(table, parameters))
    roles = Roles.of(table, columns, saved)
    write_results(forecast_table(forecaster, table, roles, later, steps, save, interval), output)
