"""Small, smooth, accurate Gaussian RBF networks: one fit, the whole front of size against error."""

from typing import TYPE_CHECKING

from rbfront.lazy import lazy_names

if TYPE_CHECKING:
    from rbfront.design.minimizing import minimize
    from rbfront.design.suggesting import suggest
    from rbfront.estimators.classifier import RBFClassifier
    from rbfront.estimators.regressor import RBFRegressor
    from rbfront.forecast.forecaster import RBFForecaster
    from rbfront.loading import load

__all__ = ["RBFClassifier", "RBFForecaster", "RBFRegressor", "load", "minimize", "suggest"]
__version__ = "0.1.0"

# Imported on first use, so that the command line starts without scikit-learn or Numba.
_HOMES = {
    "RBFClassifier": "estimators.classifier",
    "RBFForecaster": "forecast.forecaster",
    "RBFRegressor": "estimators.regressor",
    "load": "loading",
    "minimize": "design.minimizing",
    "suggest": "design.suggesting",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
