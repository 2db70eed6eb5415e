"""The fits whose files are pinned, and what is asked of each.

The files were written by version 0.1.0, and must never be written again by a later one:

    PYTHONPATH=<a checkout of 0.1.0>/src python tests/released/cases.py
"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from rbfront import RBFClassifier, RBFForecaster, RBFRegressor
from rbfront.search import MOEA, DifferentialEvolution, Newrb

FILES = Path(__file__).parent / "files"
QUICK = {"effort": 0.1, "max_units": 2, "cv": 2, "random_state": 0}
N_TRAINING = 60

SEARCHES = {
    "memetic": {"max_units": 6, "cv": 2, "effort": 0.3},
    "moea": {"search": MOEA(population=6, generations=400, final_steps=20), "max_units": 4},
    "de": {"search": DifferentialEvolution(population=6, generations=5), "max_units": 4},
    "newrb": {"search": Newrb(spread=0.6), "max_units": 4},
}


def table():
    """Stored, since a checkpoint knows its rows to the last bit. The last rows are strange."""
    rows = pd.read_csv(FILES / "table.csv").round(4)  # Parsers differ in that bit.
    return rows.assign(day=pd.to_datetime(rows["day"]))


def answers(name, model):
    """All that a user can ask of each size, about rows that were not fitted."""
    rows = table()
    old, new = rows[:N_TRAINING], rows[N_TRAINING:]
    found = {}
    for size in model.front_.sizes:
        one = model.select(size)
        if name == "forecaster":
            days = rows.set_index("day")
            forecast = one.forecast(len(new), days[["b"]][N_TRAINING:])
            found[str(size)] = {
                "forecast": forecast,
                "days": forecast.index.astype(str),
                "predict": one.predict(days["level"][: len(old)], days[["b"]][: len(old)])[-5:],
            }
            continue
        X = new[list(model.feature_names_in_)]
        asked = {"predict": one.predict(X), "is_extrapolating": one.is_extrapolating(X)}
        if name == "classifier":
            asked["predict_proba"] = one.predict_proba(X)
        else:
            asked["predict_interval"] = one.predict_interval(X, 0.8)
            asked["std"] = one.predict(X, return_std=True)[1]
        found[str(size)] = asked | {"gradient": one.gradient(X[:2])}
    found["front"] = dict(model.front_.to_frame().items())
    # The front's column now also counts the scaling.
    found["front"]["n_params"] = [member.network.core.n_params for member in model.front_]
    return {
        key: {k: np.asarray(v).tolist() for k, v in part.items()} for key, part in found.items()
    }


def search(name, checkpoint):
    rows = table()[:N_TRAINING]
    estimator = RBFRegressor(**SEARCHES[name], checkpoint=checkpoint, random_state=0)
    return estimator.fit(rows[["a", "b"]], rows["hill"])


def skewed_search(checkpoint):
    """Version 0.1.0 read `tail` through an asinh."""
    rows = table()[:N_TRAINING]
    estimator = RBFRegressor(**SEARCHES["memetic"], checkpoint=checkpoint, random_state=0)
    return estimator.fit(rows[["a", "b", "tail", "kind"]], rows["y"])


FINISHED = {"finished": partial(search, "memetic"), "skewed": skewed_search}


def _new_table():
    rng, n = np.random.default_rng(0), N_TRAINING + 6
    a, b = rng.uniform(-1, 1, (2, n))
    tail, kind = np.exp(3 * rng.normal(size=n)), rng.choice(["p", "q", "é"], n)
    hill = 2 * np.exp(-4 * (a**2 + b**2)) + 0.5 * a + 0.02 * rng.normal(size=n)
    level = [0.0]
    for push in b[:-1]:
        level.append(0.7 * level[-1] + np.sin(3 * push))
    rows = pd.DataFrame({"a": a, "b": b, "gappy": np.where(rng.random(n) < 0.2, np.nan, b)})
    rows = rows.assign(tail=tail, kind=kind, hill=hill, level=level)
    rows["y"] = hill + 0.1 * np.log(tail) + (kind == "q")
    rows = rows.round(4).assign(day=pd.bdate_range("2020-01-01", periods=n))
    rows.loc[n - 1, "a"], rows.loc[n - 2, "a"], rows.loc[n - 3, "kind"] = 9.0, np.nan, "new"
    return rows


def _fits():
    rows = table()[:N_TRAINING]
    plain, days = rows[["a", "b"]], rows.set_index("day")
    labels = np.array(["low", "middle", "high"])[np.digitize(rows["hill"], [0.1, 0.6])]
    newrb = RBFRegressor(Newrb(spread=0.6), max_units=2, cv=2, random_state=0)
    return {
        "regressor": RBFRegressor(**QUICK).fit(rows[["a", "gappy", "tail", "kind", "day"]], rows.y),
        "targets": RBFRegressor(**QUICK).fit(plain, rows[["hill", "y"]]),
        "classifier": RBFClassifier(**QUICK, class_weight={"low": 2.0}).fit(plain, labels),
        "forecaster": RBFForecaster(RBFRegressor(**QUICK), 2).fit(days["level"], days[["b"]]),
        "newrb": newrb.fit(plain, rows["hill"]),
    }


def _write():
    from rbfront.estimators.checkpoint import Checkpoint  # Where 0.1.0 has it

    _new_table().to_csv(FILES / "table.csv", index=False)
    for name, model in _fits().items():
        model.save(FILES / f"{name}.json")
        (FILES / f"{name}.answers.json").write_text(json.dumps(answers(name, model)) + "\n")

    X = np.array([[1.0], [2.0]] * 30) * (1 + np.arange(60)[:, None] * 2.0**-52)
    model = RBFRegressor(effort=0.1, max_units=1, cv=None, random_state=0)
    model.fit(X, X[:, 0] ** 2 + 0.1 * np.sin(np.arange(60))).save(FILES / "no_extent.json")

    for name, fit in FINISHED.items():
        (path := FILES / f"{name}.checkpoint").unlink(missing_ok=True)
        fit(path)

    write = Checkpoint.write
    for name in SEARCHES:

        def write_or_stop(self, standing, force=False, rounds=2 if name == "memetic" else 1):
            if standing.rounds_done == rounds and not force:
                raise KeyboardInterrupt
            write(self, standing, force)

        (path := FILES / f"{name}.checkpoint").unlink(missing_ok=True)
        with patch.object(Checkpoint, "write", write_or_stop), suppress(KeyboardInterrupt):
            search(name, path)


if __name__ == "__main__":
    _write()
