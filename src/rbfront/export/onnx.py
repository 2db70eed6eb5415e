"""An ONNX graph of standard operators: in float64 for onnxruntime, or portable in float32."""

import json
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rbfront import __version__
from rbfront.export import portable, single
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.graph import OPERATORS, Graph
from rbfront.export.precision import is_single, stated_error
from rbfront.export.stages import Sum, Units
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network.expression import variable

# The opset and the file's version: older than the package's, which runtimes are slow to accept.
_VERSIONS = {"double": (17, 8), "single": (13, 7)}
_RUNTIMES = (
    "It is right only in onnxruntime. OpenCV returns wrong numbers without an error: "
    "for that and other runtimes, export in single precision."
)


def render(
    model: Model, precision: str = "double", tolerance: float | None = None, X: Any = None
) -> bytes:
    net, labels = Arithmetic.of(model.network), labels_of(model)
    y, width = "probabilities" if labels else "Y", net.n_targets
    graph: Graph
    if is_single(precision, tolerance, X):
        graph = portable.PortableGraph()
        graph.result_of(single.arranged(net).stages(), "X")
        graph.nodes[-1] = graph.nodes[-1]._replace(output=y)
        error = stated_error(model, partial(portable.largest_error, model, graph), tolerance, X)
        note = f"Single precision errs by up to {error}."
        outputs = [_tensor(graph, y, "rows", width)]
    else:
        graph, note = _DoubleGraph(), _RUNTIMES
        graph(
            "Transpose", graph.result_of(net.centered().stages(), graph("Transpose", "X")), name=y
        )
        outputs = [
            _tensor(graph, y, "rows", width),
            *([_label(graph, y, labels)] if labels else []),
        ]

    inputs, (opset, version) = (
        [_tensor(graph, "X", "rows", len(model.columns))],
        _VERSIONS[precision],
    )
    document = helper.make_model(
        _finished(graph, "rbfront", inputs, outputs, note),
        opset_imports=[helper.make_opsetid("", opset)],
        ir_version=version,
        producer_name="rbfront",
        producer_version=__version__,
        doc_string=f"{summary(model)} {note}",
    )
    names = {"columns": list(map(asdict, model.columns)), "targets": model.targets}
    names |= {"classes": labels} if labels else {}
    helper.set_model_props(document, {key: json.dumps(value) for key, value in names.items()})
    return document.SerializeToString()


def _finished(
    graph: Graph, name: str, inputs: list[Any], outputs: list[Any], note: str = ""
) -> Any:
    nodes = [helper.make_node(n.op, n.inputs, [n.output], **n.attributes) for n in graph.nodes]
    constants = [numpy_helper.from_array(array, name) for name, array in graph.constants.items()]
    return helper.make_graph(nodes, name, inputs, outputs, constants, note)


def _tensor(graph: Graph, name: str, *shape: int | str) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(graph.real))
    return helper.make_tensor_value_info(name, kind, shape)


def _label(graph: Graph, probabilities: str, labels: list[Any]) -> Any:
    choices = np.array(labels)
    if choices.dtype.kind not in "biuf":
        choices = np.array(list(map(str, labels)), dtype=object)
    best = graph("ArgMax", probabilities, axis=1, keepdims=0)
    graph("Gather", graph.constant(choices, choices.dtype.type), best, name="label")
    kind = helper.np_dtype_to_tensor_dtype(choices.dtype)
    return helper.make_tensor_value_info("label", kind, ["rows"])


class _DoubleGraph(Graph):
    """Tensors are (entries, rows), so that each operator runs along the rows."""

    real, axis = np.float64, 0
    # onnxruntime has Asinh and Cos for floats only.
    operations = OPERATORS | {np.negative: "Neg", np.sign: "Sign"}

    def apply(self, operation: str, *terms: str) -> str:
        result = self(operation, *terms)
        return self("Cast", result, to=TensorProto.DOUBLE) if operation == "Equal" else result

    def group(self, members: list[int]) -> list[int]:
        # onnxruntime drops a product with a lone constant if that is 1 in *single* precision.
        return members * 2 if len(members) == 1 else members

    def total(self, stage: Sum, sources: list[str]) -> str:
        result = self.constant(self.entries(stage.bias))
        for source, matrix in zip(sources, stage.terms.values(), strict=True):
            result = self("Gemm", matrix.T, source, result)
        return result

    def activations(self, units: Units, z: str) -> str:
        exponents = self._expanded(units, z) if units.expandable else self._scanned(units, z)
        return self.translate(units.profile(-variable(exponents)))

    def _expanded(self, units: Units, z: str) -> str:
        """The negated squares, from a matrix product."""
        centers, sharpness = units.centers, units.full_radii**-2
        constant = -(sharpness * centers**2).sum(axis=1, keepdims=True)
        linear, squares = 2 * sharpness * centers, self("Mul", z, z)
        if len(units.radii) < len(centers):
            return self(
                "Add", self("Gemm", linear, z, constant), self("Gemm", -sharpness[:1], squares)
            )
        return self("Gemm", np.hstack([-sharpness, linear]), self.joined([squares, z]), constant)

    def _scanned(self, units: Units, z: str) -> str:
        """The same from differences, a unit at a time, not to hold units * features * rows."""
        centers, sharpness = units.centers, units.full_radii**-2
        d, shared, step = centers.shape[1], len(units.radii) < len(centers), _DoubleGraph("unit_")
        scanned = [(_tensor(step, "center", d, 1), centers[:, :, None])]
        scanned += [] if shared else [(_tensor(step, "coefficients", d), -sharpness)]
        difference = step("Sub", z, "center")
        coefficients = -sharpness[0] if shared else "coefficients"
        exponent = step("MatMul", coefficients, step("Mul", difference, difference))
        inputs, tables = zip(*scanned, strict=True)
        body = _finished(step, "unit", list(inputs), [_tensor(step, exponent, "rows")])
        return self("Scan", *tables, body=body, num_scan_inputs=len(tables))
