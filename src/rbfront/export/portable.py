"""The ONNX graph for small runtimes, and a runtime in NumPy that measures what it loses."""

from typing import Any

import numpy as np

from rbfront.export.graph import OPERATORS, Graph
from rbfront.export.rows import errors_between
from rbfront.export.stages import Sum, Units
from rbfront.model.model import Model
from rbfront.network.expression import variable
from rbfront.network.predictor import row_chunks, softmax

_FUNCTIONS: dict[str, Any] = {op: function for function, op in OPERATORS.items()}
_FUNCTIONS |= {
    "Cos": np.cos,
    "Less": np.less,
    "Greater": np.greater,
    "Where": np.where,
    "Softmax": softmax,
    "Gather": np.take,
    "Slice": lambda a, starts, ends, _: a[:, starts[0] : ends[0]],
    "Concat": lambda *blocks, axis: np.concatenate(blocks, axis),
}
_LIBRARY = ("Exp", "Log", "Sin", "Cos", "Softmax")
_MOST_ORDERED_OUTPUTS = 256
_ROWS_AT_ONCE, _OUTPUTS_AT_ONCE = 1024, 2**20


class PortableGraph(Graph):
    """Every tensor is a matrix of floats, (rows, entries), or the result of comparing two."""

    real, axis = np.float32, 1
    operations = OPERATORS | {np.cos: "Cos", np.copysign: "copysign"}

    def constant(self, value: Any, kind: type | None = None) -> str:
        return super().constant(value if kind else np.atleast_2d(value), kind)

    def picked(self, source: str, places: Any) -> str:
        """Past the input, by slices: OpenCV 4 fails to gather from a node's result of one row."""
        if source == "X":
            return super().picked(source, places)
        runs = np.split(places, np.flatnonzero(np.diff(places) != 1) + 1)
        spans = (([run[0]], [run[-1] + 1], [self.axis]) for run in runs)
        numbers = ([self.constant(part, np.int64) for part in span] for span in spans)
        return self.joined([self("Slice", source, *span) for span in numbers])

    def apply(self, operation: str, *terms: str) -> str:
        if operation == "copysign":
            size, sign = terms
            return self("Where", self("Less", sign, 0), self("Mul", size, -1), size)
        result = self(operation, *terms)
        return self("Where", result, 1, 0) if operation == "Equal" else result

    def activations(self, units: Units, z: str) -> str:
        """Differences, an axis at a time. A matrix product of the squares would cancel digits."""
        s: Any = None
        for k, (centers, radii) in enumerate(zip(units.centers.T, units.full_radii.T, strict=True)):
            square = np.square(variable(self("Sub", self.picked(z, [k]), centers)) / radii)
            s = variable(self.translate(square if s is None else s + square))
        return self.translate(units.profile(np.minimum(s, units.reach)))

    def total(self, stage: Sum, sources: list[str]) -> str:
        weights, bias = np.vstack([*stage.terms.values()]).T, self.constant(stage.bias, self.real)
        return self("Gemm", self.joined(sources), weights, bias, transB=1)


def largest_error(model: Model, graph: Graph, raw: np.ndarray) -> float:
    """What this runtime loses on these rows."""
    size = max(1, min(_ROWS_AT_ONCE, _OUTPUTS_AT_ONCE // model.network.n_targets))
    rng = np.random.default_rng(0)
    blocks = (raw[rows] for rows in row_chunks(len(raw), size))
    return max(errors_between(model, _run(graph, x, rng), x).max() for x in blocks)


def _run(graph: Graph, raw: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The graph's result, where functions and products are a rounding off, at random."""

    def jittered(exact: np.ndarray) -> np.ndarray:
        return (exact * (1 + 2.0**-24 * rng.uniform(-1, 1, exact.shape))).astype(np.float32)

    last_use = {name: node.output for node in graph.nodes for name in node.inputs}
    with np.errstate(all="ignore"):  # Overflow shows as an infinite error.
        tensors = graph.constants | {"X": raw.astype(np.float32)}
        for op, inputs, output, attributes in graph.nodes:
            operands = [tensors[name] for name in inputs]
            if op == "Gemm":
                result = _product(jittered(operands[0]), *operands[1:])
            elif op in _LIBRARY:
                result = jittered(_FUNCTIONS[op](operands[0].astype(np.float64), **attributes))
            else:
                result = _FUNCTIONS[op](*operands, **attributes)
            tensors[output] = result
            for name in {name for name in inputs if last_use[name] == output}:
                del tensors[name]
    return result


def _product(values: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Term by term, the order that loses most."""
    if len(weights) > _MOST_ORDERED_OUTPUTS:  # For speed. The modes of a field cancel little.
        return values @ weights.T + bias
    total = np.zeros((len(weights), len(values)), np.float32)
    for value, weight in zip(values.T, weights.T, strict=True):
        total += weight[:, None] * value
    return total.T + bias
