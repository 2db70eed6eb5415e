"""An ONNX graph in float64 throughout, of standard operators only."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rbfront import __version__
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.stages import Features, Softmax, Sum, Units, Warps
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network import Feature
from rbfront.network.expression import Language, variable

# Older than the package's defaults, which runtimes are slow to accept.
_OPSET, _IR_VERSION = 17, 8
_RUNTIMES = "It is right only in onnxruntime. OpenCV returns wrong numbers without an error."
_OPERATORS: dict[Any, str] = {np.subtract: "Sub", np.multiply: "Mul", np.divide: "Div"}
_OPERATORS |= {np.negative: "Neg", np.abs: "Abs", np.maximum: "Max", np.minimum: "Min"}
# onnxruntime has Asinh and Cos for floats only.
_OPERATORS |= {
    f: f.__name__.title() for f in (np.add, np.equal, np.sign, np.sqrt, np.exp, np.log, np.sin)
}


class _Graph(Language):
    """Collects nodes. An operand is an earlier node's name, or an array that becomes a constant."""

    operations, reciprocals = _OPERATORS, True

    def __init__(self, scope: str = "") -> None:
        self.scope = scope
        self.paired = False  # Whether a lone number becomes a column of two
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, op: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        inputs = [value if isinstance(value, str) else self.constant(value) for value in operands]
        name = name or f"{self.scope}{op.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def apply(self, operation: str, *terms: str) -> str:
        result = self(operation, *terms)
        return self("Cast", result, to=TensorProto.DOUBLE) if operation == "Equal" else result

    def constant(self, value: Any) -> str:
        value = float(value) if isinstance(value, int) else value
        value = np.full((2, 1), value) if self.paired and not np.ndim(value) else value
        name = f"{self.scope}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
        return name

    def finished(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants, _RUNTIMES)


def render(model: Model) -> bytes:
    """Inside, tensors are (features or units, rows), so that each operator runs along the rows."""
    net, node, labels = Arithmetic.of(model.network).centered(), _Graph(), labels_of(model)
    vectors, y = {"x": node("Transpose", "X")}, "probabilities" if labels else "Y"
    for stage in net.stages():
        match stage:
            case Features(_, source):
                result = _features(node, stage, vectors[source])
            case Warps(_, source):
                result = _warps(node, stage, vectors[source])
            case Units(_, source):
                exponents = variable(_negated_squares(node, stage, vectors[source]))
                result = node.translate(stage.profile(-exponents))
            case Sum(_, terms, bias):
                result = node.constant(bias[:, None])
                for source, matrix in terms.items():
                    result = node("Gemm", matrix.T, vectors[source], result)
            case Softmax(_, source):
                result = node("Softmax", vectors[source], axis=0)
        vectors[stage.name] = result
    outputs = [_doubles(node("Transpose", vectors["y"], name=y), "rows", len(net.bias))]
    if labels:
        choices = _label_array(labels)
        node("Gather", choices, node("ArgMax", y, axis=1, keepdims=0), name="label")
        kind = helper.np_dtype_to_tensor_dtype(choices.dtype)
        outputs.append(helper.make_tensor_value_info("label", kind, ["rows"]))

    document = helper.make_model(
        node.finished("rbfront", [_doubles("X", "rows", len(model.columns))], outputs),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="rbfront",
        producer_version=__version__,
        doc_string=f"{summary(model)} {_RUNTIMES}",
    )
    names = {"columns": list(map(asdict, model.columns)), "targets": model.targets}
    names |= {"classes": labels} if labels else {}
    helper.set_model_props(document, {key: json.dumps(value) for key, value in names.items()})
    return document.SerializeToString()


def _doubles(name: str, *shape: int | str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)


def _label_array(labels: list[Any]) -> np.ndarray:
    array = np.array(labels)
    return array if array.dtype.kind in "biuf" else np.array(list(map(str, labels)), dtype=object)


def _features(node: _Graph, stage: Features, source: str) -> str:
    blocks, order = [], []
    for members in stage.by_transform().values():
        # onnxruntime drops a product with a lone constant if that is 1 in *single* precision.
        members = members * 2 if len(members) == 1 else members
        group = [stage.features[k] for k in members]
        numbers = np.array([feature[2:7] for feature in group], float).T[:, :, None]
        x = node("Gather", source, np.array([feature.column for feature in group], np.int64))
        together = group[0]._replace(**dict(zip(Feature._fields[2:7], numbers, strict=True)))
        z = node.translate(together.value(variable(x)))
        missing = node("IsNaN", x)
        for side, compare in ((-1, "Less"), (1, "Greater")):
            if limits := {f.column: f.limit for f in stage.fences if f.side == side}:
                bounds = np.array([[limits.get(f.column, side * np.inf)] for f in group])
                missing = node("Or", missing, node(compare, x, bounds))
        blocks.append(node("Where", missing, together.fill, z))
        order += members
    z = node("Concat", *blocks, axis=0) if len(blocks) > 1 else blocks[0]
    if order == list(range(len(stage.features))):
        return z
    return node("Gather", z, np.unique(order, return_index=True)[1].astype(np.int64))


def _warps(node: _Graph, stage: Warps, source: str) -> str:
    """Each row goes as a pair, so that, as for the features, no constant stands alone."""
    rows = [node("Gather", source, np.array([k, k], np.int64)) for k in range(len(stage.warps))]
    node.paired = True
    pairs = [node.translate(w.value(variable(u))) for w, u in zip(stage.warps, rows, strict=True)]
    node.paired = False
    return node("Gather", node("Concat", *pairs, axis=0), 2 * np.arange(len(rows), dtype=np.int64))


def _negated_squares(node: _Graph, units: Units, z: str) -> str:
    centers, sharpness = units.centers, units.full_radii**-2
    d, shared = centers.shape[1], len(units.radii) < len(centers)
    if units.expandable:
        constant = -(sharpness * centers**2).sum(axis=1, keepdims=True)
        linear, squares = 2 * sharpness * centers, node("Mul", z, z)
        if shared:
            return node(
                "Add", node("Gemm", linear, z, constant), node("Gemm", -sharpness[:1], squares)
            )
        return node(
            "Gemm", np.hstack([-sharpness, linear]), node("Concat", squares, z, axis=0), constant
        )

    # Differences are taken a unit at a time: all at once would need units * features * rows.
    step = _Graph("unit_")
    scanned = [(_doubles("center", d, 1), centers[:, :, None])]
    scanned += [] if shared else [(_doubles("coefficients", d), -sharpness)]
    difference = step("Sub", z, "center")
    coefficients = -sharpness[0] if shared else "coefficients"
    exponent = step("MatMul", coefficients, step("Mul", difference, difference))
    inputs, tables = zip(*scanned, strict=True)
    body = step.finished("unit", list(inputs), [_doubles(exponent, "rows")])
    return node("Scan", *tables, body=body, num_scan_inputs=len(tables))
