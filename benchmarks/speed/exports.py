"""Time the Python, C and ONNX exports against `network_.predict`, on one core.

The networks are random, so that their sizes are fixed. One has weights that cancel, for which the
Python and ONNX exports must take differences in place of a matrix product. Times are the least of
seven, in processor microseconds a row. The C file is compiled with `gcc -O2`, and its single rows
include the call from Python.
"""

import ctypes
import math
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import timed
from rbfront.data.columns import Column
from rbfront.export import export
from rbfront.model.front import Front, Member
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.network import Feature, Network, Predictor
from rbfront.network.coordinates import Coordinates
from rbfront.network.transforms import Linear
from rbfront.network.warps import Log

# Units, inputs, size of the weights, and whether it has learned coordinates and rough units
SHAPES = ((30, 8, 1.0, False), (30, 8, 1.0, True), (20, 3, 1e5, False))
REPEATS, SINGLE_CALLS = 7, 1000
TARGET = 1 / 3  # For Python and C in bulk, at 30 units

Predict = Callable[[np.ndarray], np.ndarray]


def random_model(n_units: int, weight: float, X: np.ndarray, learned: bool = False) -> Model:
    rng, d = np.random.default_rng(1), X.shape[1]
    radii = rng.uniform(0.5, 1.5, size=(n_units, d)) * math.sqrt(d)
    weights = weight * rng.normal(size=(n_units, 1))
    core = Network(rng.normal(size=(n_units, d)), radii, weights, np.ones((1, 1)))
    if learned:
        bends = (Log(-6.0, 1.0, 4.0, -7.0), Linear()) * (d // 2)
        splines, matrix = 0.1 * rng.normal(size=(d, 6)), rng.normal(size=(d, d)) / math.sqrt(d)
        coordinates = Coordinates(bends=bends, splines=splines, matrix=matrix)
        core = replace(core, roughness=3.0, coordinates=coordinates)
    features = tuple(Feature(k, "linear", 0.1, 1.1) for k in range(d))
    network = Predictor(d, features, core, np.zeros(1), np.ones(1))
    columns = tuple(Column(f"x{k}") for k in range(d))
    front = Front((Member(network, {}),), n_units)
    return Model(columns, ("y",), front, Support.of(features, X[:500], rng))


def in_python(model: Model) -> Predict:
    module: dict[str, Any] = {}
    exec(export(model, "python"), module)
    return module["predict"]


def in_c(model: Model) -> Predict | None:
    if not shutil.which("gcc"):
        return None
    with TemporaryDirectory() as folder:
        Path(folder, "model.c").write_text(export(model, "c"), encoding="utf-8")
        command = ["gcc", "-std=c99", "-O2", "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"]
        subprocess.run(command, cwd=folder, check=True)
        predict_rows = ctypes.CDLL(str(Path(folder, "model.so"))).rbfront_predict_rows
    predict_rows.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t

    def predict(X: np.ndarray) -> np.ndarray:
        y = np.empty(len(X))
        predict_rows(X.ctypes.data, y.ctypes.data, len(X))
        return y

    return predict


def in_onnx(model: Model) -> Predict | None:
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        return None
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(export(model, "onnx"), options)
    return lambda X: session.run(None, {"X": X})[0].ravel()


def microseconds_a_row(predict: Predict, X: np.ndarray, calls: int) -> float:
    seconds = min(timed(lambda: [predict(X) for _ in range(calls)])[1] for _ in range(REPEATS))
    return 1e6 * seconds / (calls * len(X))


def rows_for(
    n_units: int, d: int, weight: float, learned: bool, n_rows: int
) -> list[dict[str, Any]]:
    X = np.random.default_rng(0).normal(size=(n_rows, d))
    model = random_model(n_units, weight, X, learned)
    expected = model.network.predict(X[:100])
    exports = {"Python": in_python(model), "C": in_c(model), "ONNX": in_onnx(model)}
    shape = f"{n_units} units, {d} inputs{', huge weights' * (weight > 1)}{', learned' * learned}"
    rows = []
    for batch, calls, size in ((X, 1, f"{n_rows:,} rows"), (X[:1], SINGLE_CALLS, "one row")):
        clock = partial(microseconds_a_row, X=batch, calls=calls)
        peer = clock(model.network.predict)
        for name, predict in exports.items():
            title = f"{name} export against predict, microseconds a row: {size}, {shape}"
            row = {"measure": title, "ours": math.nan, "peer": peer, "ratio": math.nan}
            if predict is None:
                rows.append(row | {"target": math.nan, "skipped": "needs gcc or onnxruntime"})
                continue
            if not np.allclose(predict(X[:100]), expected, rtol=0, atol=1e-8):
                raise RuntimeError(f"The {name} export disagrees with predict.")
            ours = clock(predict)
            judged = n_units == 30 and calls == 1 and name != "ONNX"
            target = TARGET if judged else math.nan
            rows.append(row | {"ours": ours, "ratio": peer / ours, "target": target})
    return rows


def measure(n_rows: int = 200_000) -> list[dict[str, Any]]:
    """`ratio` is how many times faster the export is than `predict`."""
    with threadpool_limits(1):
        return [row for shape in SHAPES for row in rows_for(*shape, n_rows)]
