"""Models built by hand, so that every drawn value has a closed form, and a few tiny fits."""

import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rbfront import RBFClassifier, RBFForecaster, RBFRegressor
from rbfront.data.columns import Column
from rbfront.model.front import Front, Member
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.network import Feature, Network, Predictor

QUICK = {"effort": 0.05, "max_units": 2, "cv": 2, "random_state": 0}


@pytest.fixture(autouse=True)
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


@pytest.fixture
def ax():
    """Axes outside pyplot, which must survive being drawn."""
    figure = Figure(layout="constrained")
    yield figure.add_subplot()
    figure.draw_without_rendering()


def _model(X, centers=(), radii=(), weights=(), slopes=None, features=None, errors=None, **fields):
    """One network on the columns of X. `errors` lists (train, validation) for sizes from 0."""
    d = X.shape[1]
    features = tuple(features or (Feature(k) for k in range(d)))
    slopes = np.reshape(np.zeros(d) if slopes is None else slopes, (d, -1))
    t = slopes.shape[1]
    trend = np.vstack([np.zeros(t), slopes])

    def member(parts, train, validation):
        shapes = (-1, d), (-1, d), (-1, t)
        core = Network(*map(np.reshape, parts, shapes), trend)
        network = Predictor(d, features, core, np.zeros(t), np.ones(t), "classes" in fields)
        row = {"train_error": train, "validation_error": validation, "validation_se": 0.0}
        return Member(network, row)

    members = [member((centers, radii, weights), 1.0, np.nan)]
    if errors:
        members = [
            member((np.zeros(m * d), np.ones(m * d), np.zeros(m * t)), *pair)
            for m, pair in enumerate(errors)
        ]
    return Model(
        tuple(Column(f"x{k}") for k in range(d)),
        fields.pop("targets", ("y",)),
        Front(tuple(members), members[-1].n_units),
        Support.of(features, X, np.random.default_rng(0)),
        **fields,
    )


@pytest.fixture(scope="session")
def model_on():
    return _model


@pytest.fixture(scope="session")
def hostile():
    """A classifier and a regressor of two targets, on untidy columns with awkward names."""
    rng = np.random.default_rng(0)
    number, category = "_a $x^{$ <script>alert(1)</script>", '温度\n"q" \\frac\x00'
    X = pd.DataFrame(
        {
            number: rng.normal(size=60),
            category: rng.choice(["_u", "$\\bad$", "ताप"], 60),
            "{{ when }}": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.random(60) * 90, "D"),
        }
    )
    labels = pd.Series(np.where(X[number] > 0, "_yes $\\no$", "</style>是"), name="'><img src=x>")
    Y = pd.DataFrame({"$\\a$": X[number] ** 2, "</title><b>": 1e6 * X[number]})
    X.iloc[::9, 0] = np.nan
    classifier, regressor = RBFClassifier(**QUICK).fit(X, labels), RBFRegressor(**QUICK).fit(X, Y)
    return SimpleNamespace(X=X, labels=labels, Y=Y, classifier=classifier, regressor=regressor)


@pytest.fixture(scope="session")
def wave():
    """A forecaster and its daily series."""
    values = np.sin(np.arange(90) / 3) + np.random.default_rng(0).normal(0, 0.05, 90)
    series = pd.Series(values, pd.date_range("2021-03-01", periods=90), name="level $\\x$")
    return RBFForecaster(RBFRegressor(**QUICK), lags=3).fit(series), series
