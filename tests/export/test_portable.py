"""The ONNX graph in single precision, in two runtimes that share no code."""

import json
import re

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from export.cases import HOSTILE, NAMES, Case, case_named, field, learned, numeric
from hypothesis import given, settings
from hypothesis import strategies as st
from network.learned import STAGES

from rbfront.export import export
from rbfront.export.rows import deviations, drawn_rows

PLAIN_OPERATORS = {"Add", "Sub", "Mul", "Div", "Abs", "Max", "Min", "Sqrt", "Exp", "Log", "Sin"}
PLAIN_OPERATORS |= {"Cos", "Equal", "Less", "Greater", "Where", "Gather", "Slice", "Concat"}
PLAIN_OPERATORS |= {"Gemm", "Softmax"}


def graph_of(model, **options):
    return export(model, "onnx", precision="single", **options)


def stated_in(graph):
    return float(re.search(r"errs by up to (\S+)", onnx.load_from_string(graph).doc_string)[1])


def in_onnxruntime(graph, raw):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    (outputs,) = onnxruntime.InferenceSession(graph, options).run(None, {"X": raw.astype("f4")})
    return outputs


def in_opencv(graph, raw):
    net = cv2.dnn.readNetFromONNX(np.frombuffer(graph, np.uint8))
    net.setInput(raw.astype("f4"))
    return net.forward()


def check_stated_error(case, **options):
    graph = graph_of(case.model, tolerance=1e9, **options)
    for run in (in_onnxruntime, in_opencv):
        outputs = run(graph, case.raw)
        assert outputs.shape == case.expected.shape
        assert (
            abs(outputs - case.expected) <= stated_in(graph) * deviations(case.model.network)
        ).all()
    return graph


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("largest", "dense")])
def test_both_runtimes_keep_within_the_stated_error(name, capfd):
    case = case_named(name)
    graph = onnx.load_from_string(check_stated_error(case, X=case.raw))
    onnx.checker.check_model(graph, full_check=True)
    assert {node.op_type for node in graph.graph.node} <= PLAIN_OPERATORS
    assert onnx.TensorProto.DOUBLE not in {table.data_type for table in graph.graph.initializer}
    assert in_opencv(graph.SerializeToString(), case.raw[:1]).shape == case.expected[:1].shape
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["coded", "cancelling", "fitted classifier", "learned field"])
def test_the_error_on_drawn_rows_is_not_overstated(name):
    model = case_named(name).model
    case = Case(model, drawn_rows(model))
    graph = check_stated_error(case)
    assert stated_in(graph) < 12 * case.error(in_onnxruntime(graph, case.raw))
    assert name == "cancelling" or stated_in(graph) < 1e-4


@settings(max_examples=8)
@given(st.sets(st.sampled_from(STAGES)), st.sampled_from([0, 1, 3]), st.sampled_from([1, 2, 40]))
def test_any_mix_of_stages_and_number_of_rows(stages, n_units, n_rows):
    model, raw = learned(numeric(n_units, 4, 2), stages)
    assert stated_in(check_stated_error(Case(model, raw[:n_rows]), X=raw[:n_rows])) < 1e-4


def test_a_wide_field_adds_numbers_and_no_nodes():
    narrow, wide = (field(numeric(4, 2, 3), n, bounds=True) for n in (9, 1500))
    for options in ({}, {"precision": "single", "tolerance": 1.0, "X": wide.raw}):
        graphs = [onnx.load_from_string(export(c.model, "onnx", **options)) for c in (narrow, wide)]
        assert len(graphs[0].graph.node) == len(graphs[1].graph.node)
    check_stated_error(wide, X=wide.raw)


def test_names_and_classes_travel_as_metadata():
    case = case_named("hostile labels")
    graph = onnx.load_from_string(graph_of(case.model, X=case.raw))
    metadata = {entry.key: json.loads(entry.value) for entry in graph.metadata_props}
    assert [column["name"] for column in metadata["columns"]] == metadata["classes"] == [*HOSTILE]
    assert [output.name for output in graph.graph.output] == ["probabilities"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (lambda: case_named("offset inputs"), "too coarse for input 'x[01]'"),
        (lambda: case_named("cancelling"), "so that weights cancel less"),
        (lambda: numeric(2, 2, offset=1e6), "too coarse for target 'y0'"),
        (lambda: numeric(2, 2, scale=1e60), "exceed the range of single precision"),
    ],
)
def test_too_large_an_error_is_refused_with_its_cause(case, message):
    with pytest.raises(ValueError, match=message):
        graph_of(case().model)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"precision": "half"}, "not 'half'"), ({"tolerance": 0.1}, "Add precision='single'")],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        export(case_named("spheres").model, "onnx", **options)
