"""The error that the single-precision ONNX graph states, against what two runtimes lose.

Each problem is fitted once, and up to six sizes along its front are exported with no tolerance. The
stated error comes from drawn points, and the runtimes' from test rows that the export never sees.
Needs onnxruntime and opencv-python-headless.
"""

import re

import cv2
import numpy as np
import onnx
import onnxruntime
import pandas as pd

from benchmarks.tables import RESULTS, print_table
from rbfront import RBFRegressor
from rbfront.datasets import load_problem

PROBLEMS = ("dick", "wm1", "wm2", "f5", "f7", "noisy_f5")


def errors_of(model: RBFRegressor, X: np.ndarray) -> dict[str, float]:
    """The largest, as shares of the target's standard deviation."""
    graph = model.export("onnx", precision="single", tolerance=np.inf)
    stated = re.search(r"errs by up to (\S+)", onnx.load_from_string(graph).doc_string)[1]
    raw, net = model.to_raw(X).astype("f4"), cv2.dnn.readNetFromONNX(np.frombuffer(graph, "u1"))
    net.setInput(raw)
    outputs = {"onnxruntime": onnxruntime.InferenceSession(graph).run(None, {"X": raw})[0]}
    outputs["opencv"] = net.forward()
    expected, (deviation,) = model.predict(X), model.network_.scale
    errors = {name: abs(y.ravel() - expected).max() / deviation for name, y in outputs.items()}
    return {"stated": float(stated), **errors}


def main() -> None:
    rows = []
    for name in PROBLEMS:
        problem = load_problem(name, seed=0)
        model = RBFRegressor(effort=0.05, cv=None, random_state=0)
        sizes = [n for n in model.fit(problem.X_train, problem.y_train).front_.sizes if n]
        for size in sorted({sizes[round(k)] for k in np.linspace(0, len(sizes) - 1, 6)}):
            errors = errors_of(model.select(n_units=size), problem.X_test)
            rows.append({"problem": name, "units": size, **errors})
    table = pd.DataFrame(rows)
    table["share"] = table[["onnxruntime", "opencv"]].max(axis=1) / table["stated"]
    table.to_csv(RESULTS / "portable.csv", index=False, float_format="%.3g")
    print_table("Single precision in ONNX. `share` is the worse runtime's over the stated", table)


if __name__ == "__main__":
    main()
