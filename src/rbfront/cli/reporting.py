"""`rbfront report`: a saved model, judged on a table's rows."""

from pathlib import Path

from rbfront.cli.forecasting import Roles
from rbfront.cli.matching import match_columns, read_columns, read_outputs
from rbfront.cli.options import SeriesOptions
from rbfront.files import Table
from rbfront.forecast.forecaster import RBFForecaster
from rbfront.model.model import Model
from rbfront.report import write_report


def report_on(model: Model, table: Table, output: Path) -> None:
    if model.forecasting is not None:
        history = Roles.of(table, SeriesOptions(), model).history(table)
        write_report(RBFForecaster.from_model(model), history.exog, history.series, output)
        return
    inputs, targets = match_columns(model, table)
    X = read_columns(table, inputs, model.columns)
    write_report(
        model, X if model.named else X.to_numpy(), read_outputs(model, table, targets), output
    )
