"""The options of `rbfront forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from rbfront.cli.arguments import Data, Output, file_or_none, open_model
from rbfront.cli.options import (
    ErrorOptions,
    FitOptions,
    SearchOptions,
    SeriesOptions,
    TableOptions,
    changed,
    flag,
    option,
)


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

    output = file_or_none(output)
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
    saved = open_model(model, units, **criteria) if model else None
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
