"""Opening a model file as a fitted estimator."""

from typing import Any

from rbfront.estimators.classifier import RBFClassifier
from rbfront.estimators.regressor import RBFRegressor
from rbfront.forecast.forecaster import RBFForecaster
from rbfront.model.document import refusing_damage
from rbfront.model.file import read_model
from rbfront.model.writing import PathLike


def load(path: PathLike) -> Any:
    """Return the fitted estimator that `save` wrote to `path`. No code in the file is run."""
    model = read_model(path)
    with refusing_damage(path, "model"):
        if model.forecasting is not None:
            return RBFForecaster.from_model(model)
        return (RBFRegressor if model.classes is None else RBFClassifier).from_model(model)
