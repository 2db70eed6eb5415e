"""Opening a model file as a fitted estimator."""

from typing import Any

from rbfront.estimators.classifier import RBFClassifier
from rbfront.estimators.regressor import RBFRegressor
from rbfront.forecast.forecaster import RBFForecaster
from rbfront.model.file import read_model
from rbfront.model.writing import PathLike


def load(path: PathLike) -> Any:
    """Return the fitted estimator that `save` wrote to `path`. No code in the file is run."""
    model = read_model(path)
    if model.forecasting is None:
        return (RBFRegressor if model.classes is None else RBFClassifier).from_model(model)
    try:
        return RBFForecaster.from_model(model)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: it holds no whole forecaster ({error!r}).") from error
