"""An ONNX graph in float64 throughout, of standard operators only."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rbfront import __version__
from rbfront.export.plan import Plan
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network import Feature

# Older than the package's defaults, which runtimes are slow to accept.
_OPSET, _IR_VERSION = 17, 8
_RUNTIMES = "It is right only in onnxruntime. OpenCV returns wrong numbers without an error."


class _Graph:
    """Collects nodes. An operand is an earlier node's name, or an array that becomes a constant."""

    def __init__(self, scope: str = "") -> None:
        self.scope = scope
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, op: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        inputs = [value if isinstance(value, str) else self.constant(value) for value in operands]
        name = name or f"{self.scope}{op.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, value: np.ndarray) -> str:
        name = f"{self.scope}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
        return name

    def finished(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        return helper.make_graph(self.nodes, name, inputs, outputs, self.constants, _RUNTIMES)


def render(model: Model) -> bytes:
    """Inside, tensors are (features or units, rows), so that each operator runs along the rows."""
    plan, node, labels = Plan.of(model.network).centered(), _Graph(), labels_of(model)
    z = _features(node, plan.features)
    terms = [(_activations(node, plan, z), plan.weights)] if plan.n_units else []
    terms += [(z, plan.slopes)] if len(plan.slopes) else []
    y: Any = plan.bias
    for values, weights in terms:
        last = values == terms[-1][0] and not labels
        y = node("Gemm", values, weights, y, transA=1, name="Y" if last else "")
    if labels:
        y = node("Softmax", y, axis=1, name="probabilities")
    outputs = [_doubles(y, "rows", len(plan.bias))]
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


def _features(node: _Graph, features: tuple[Feature, ...]) -> str:
    columns = node("Transpose", "X")
    kinds = np.array([feature.kind for feature in features])
    blocks, order = [], []
    for kind in dict.fromkeys(kinds):
        members = np.flatnonzero(kinds == kind)
        if len(members) == 1 and kind in ("linear", "asinh"):
            # onnxruntime drops a product with a lone constant if that is 1 in *single* precision.
            members = members.repeat(2)
        blocks.append(_features_of_a_kind(node, columns, [features[k] for k in members]))
        order += members.tolist()
    z = node("Concat", *blocks, axis=0) if len(blocks) > 1 else blocks[0]
    if order == list(range(len(features))):
        return z
    return node("Gather", z, np.unique(order, return_index=True)[1].astype(np.int64))


def _features_of_a_kind(node: _Graph, columns: str, features: list[Feature]) -> str:
    kind = features[0].kind
    center, scale, gain, shift, fill = np.array([f[2:] for f in features], float).T[:, :, None]
    x = node("Gather", columns, np.array([feature.column for feature in features], np.int64))
    z: Any = shift
    if kind == "equals":
        z = node("Where", node("Equal", x, center), gain + shift, shift)
    elif kind != "missing":
        z = node("Mul", node("Sub", x, center), 1 / scale)
        if kind == "asinh":  # onnxruntime has Asinh for floats only.
            root = node("Sqrt", node("Add", node("Mul", z, z), np.array(1.0)))
            z = node("Mul", node("Sign", z), node("Log", node("Add", node("Abs", z), root)))
        if (gain != 1).any() or shift.any():
            z = node("Add", node("Mul", z, gain), shift)
    return node("Where", node("IsNaN", x), fill, z)


def _activations(node: _Graph, plan: Plan, z: str) -> str:
    sharpness = plan.full_radii**-2
    if plan.can_expand_squares():
        constant = -(sharpness * plan.centers**2).sum(axis=1, keepdims=True)
        coefficients = np.hstack([-sharpness, 2 * sharpness * plan.centers])
        powers = node("Concat", node("Mul", z, z), z, axis=0)
        return node("Exp", node("Gemm", coefficients, powers, constant))

    # Differences are taken a unit at a time: all at once would need units * features * rows.
    step, d = _Graph("unit_"), len(plan.features)
    difference = step("Sub", z, "center")
    exponent = step("MatMul", "coefficients", step("Mul", difference, difference))
    body = step.finished(
        "unit",
        [_doubles("center", d, 1), _doubles("coefficients", d)],
        [_doubles(exponent, "rows")],
    )
    scanned = node("Scan", plan.centers[:, :, None], -sharpness, body=body, num_scan_inputs=2)
    return node("Exp", scanned)
