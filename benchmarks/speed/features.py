"""Each option of a fit, and each question to a model, in Python and as a command. One core.

An option's peer is the plain fit of as many rows, and a question's is `predict`. Commands are whole
processes, which read and write files.
"""

import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.speed.timing import Row, load_kernels, row, wall
from rbfront import RBFForecaster, RBFRegressor

SMALL, LARGE = 200, 50_000
# An option in Python and on the command line, and the table that calls for it
OPTIONS: dict[str, tuple[dict[str, Any], tuple[str, ...], str]] = {
    "plain": ({}, (), "noisy"),
    "scales": ({"scales": {"flow": "log"}}, ("--scale", "flow=log"), "noisy"),
    "periods": ({"periods": {"angle": 360}}, ("--period", "angle=360"), "noisy"),
    "noise=0": ({"noise": 0}, ("--noise", "0"), "exact"),
    "outliers": ({}, (), "spoiled"),
    'cv="time"': ({"cv": "time"}, ("--cv", "time"), "noisy"),
}


def heat_transfer(n_rows: int, kind: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    flow, angle, gap = 10 ** rng.uniform(1, 4, n_rows), *rng.uniform(0, 360, (2, n_rows))
    heat = flow**0.3 * (2 + np.cos(np.radians(angle))) / (1 + gap / 200)
    if kind != "exact":
        heat *= rng.lognormal(0, 0.08, n_rows)
    if kind == "spoiled":
        heat[::40] = -999
    return pd.DataFrame({"flow": flow, "angle": angle, "gap": gap, "heat": heat})


def command(folder: str, *arguments: str) -> float:
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    return wall(run, [sys.executable, "-m", "rbfront", *arguments])[1]


def options(folder: str, n_rows: int) -> Iterator[Row]:
    plain: list[float] = []
    for name, (settings, flags, kind) in OPTIONS.items():
        if kind == "exact" and n_rows == LARGE:  # It would take a unit for each row.
            continue
        table = heat_transfer(n_rows, kind)
        table.to_csv(Path(folder, "rows.csv"), index=False)
        model = RBFRegressor(random_state=0, **settings)
        fit = "fit", "rows.csv", "--seed", "0", "--jobs", "1", "-o", f"{kind}.json", *flags
        seconds = wall(model.fit, table.drop(columns="heat"), table["heat"])[1]
        both = [seconds, command(folder, *fit)]
        plain = plain or both
        for way, ours, peer in zip(("Python", "command"), both, plain, strict=True):
            yield row(f"{n_rows:,} rows, {name}, {way}: seconds", ours, peer)


def questions(folder: str, n_rows: int) -> Iterator[Row]:
    table, X = heat_transfer(SMALL, "noisy"), heat_transfer(n_rows, "noisy").drop(columns="heat")
    model = RBFRegressor(random_state=0).fit(table[X.columns], table["heat"])
    asked: list[Callable[..., Any]] = [model.predict_interval, model.is_extrapolating]
    predicting = wall(model.predict, X, repeats=3)[1]
    for ask in asked:
        seconds = wall(ask, X, repeats=3)[1]
        yield row(f"{n_rows:,} rows, {ask.__name__}, Python: seconds", seconds, predicting)
    model.save(Path(folder, "model.json"))
    X.to_csv(Path(folder, "new.csv"), index=False)
    predict = partial(command, folder, "predict", "model.json", "new.csv")
    yield row(
        f"{n_rows:,} rows, intervals, command: seconds", predict("--interval", "0.9"), predict()
    )


def forecasts(folder: str, n_rows: int) -> Iterator[Row]:
    rng, hours = np.random.default_rng(0), np.arange(n_rows)
    load = 50 + 10 * np.sin(hours * np.pi / 12) + rng.normal(0, 0.3, n_rows).cumsum() / 10
    series = pd.Series(load + rng.normal(size=n_rows), name="load")
    series.to_csv(Path(folder, "series.csv"), index=False)
    seconds = wall(
        lambda: RBFForecaster(RBFRegressor(random_state=0)).fit(series).forecast_interval(24)
    )[1]
    yield row(f"{n_rows:,} rows, a forecast with intervals, Python: seconds", seconds)
    flags = "--steps", "24", "--interval", "0.9", "--seed", "0", "--jobs", "1"
    seconds = command(folder, "forecast", "series.csv", *flags)
    yield row(f"{n_rows:,} rows, a forecast with intervals, command: seconds", seconds)


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder, threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The spoiled table is meant to warn.
        load_kernels()
        for part in options, questions, forecasts:
            for n_rows in SMALL, LARGE:
                yield from part(folder, n_rows)
