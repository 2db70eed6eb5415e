import json

import onnx
import onnxruntime
import pytest
from export.cases import HOSTILE, NAMES, case_named

from rbfront.export import export


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(export(model, "onnx"), options)


@pytest.mark.parametrize("name", NAMES)
def test_graph_agrees_with_predict(name, capfd):
    case = case_named(name)
    onnx.checker.check_model(export(case.model, "onnx"), full_check=True)
    session = session_of(case.model)
    outputs, *labels = session.run(None, {"X": case.raw})

    assert outputs.shape == case.expected.shape
    assert case.error(outputs) < 1e-8
    if case.model.classes is not None:
        assert list(map(str, *labels)) == list(map(str, case.model.predict(case.raw)))
    for n_rows in (0, 1):
        assert session.run(None, {"X": case.raw[:n_rows]})[0] == pytest.approx(outputs[:n_rows])
    assert not capfd.readouterr().err


def test_labels_keep_their_type():
    types = [
        session_of(case_named(name).model).get_outputs()[1].type
        for name in ("integer labels", "no features", "hostile labels")
    ]
    assert types == ["tensor(int64)", "tensor(bool)", "tensor(string)"]


def test_metadata_holds_the_names():
    metadata = session_of(case_named("hostile labels").model).get_modelmeta().custom_metadata_map
    columns = json.loads(metadata["columns"])
    assert [column["name"] for column in columns] == list(HOSTILE)
    assert columns[2]["categories"] == json.loads(metadata["classes"]) == list(HOSTILE)


def test_the_graph_names_the_runtime_that_it_needs():
    document = onnx.load_from_string(export(case_named("spheres").model, "onnx"))
    for text in (document.doc_string, document.graph.doc_string):
        assert "only in onnxruntime" in text
        assert "OpenCV" in text
