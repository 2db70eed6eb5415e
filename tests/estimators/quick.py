"""Small problems, and estimators that fit them in a moment."""

import numpy as np

from rbfront import RBFClassifier, RBFRegressor

QUICK = {"effort": 0.05, "max_units": 3, "cv": None, "random_state": 0}
PLANE = {"max_units": 0, "shape": "axis", "trend": "linear", "regularization": 0}  # Least squares
NOISE = 0.05


def regressor(**params):
    return RBFRegressor(**QUICK | params)


def classifier(**params):
    return RBFClassifier(**QUICK | params)


def hill(X):
    """One unit and a slope, so that any working search fits it down to the noise."""
    return 2 * np.exp(-4 * (X[:, 0] ** 2 + X[:, 1] ** 2)) + 0.5 * X[:, 0]


def hill_samples(n=120, seed=0, columns=2):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, columns))
    return X, hill(X) + NOISE * rng.normal(size=n)


def blobs(n=60, seed=0, classes=3):
    """Classes so far apart that a linear rule makes no mistake."""
    codes = np.arange(n) % classes
    angles = 2 * np.pi * codes / classes
    noise = np.random.default_rng(seed).normal(size=(n, 2))
    return 3 * np.column_stack([np.cos(angles), np.sin(angles)]) + 0.3 * noise, codes


def rmse(predicted, actual):
    return np.sqrt(np.mean((predicted - actual) ** 2, axis=0))
