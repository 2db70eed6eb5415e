"""A transform that is added in one place reaches the kernels and the exports. So do the stages."""

from dataclasses import dataclass

import numpy as np
import pytest
from export.cases import Case, assemble, learned, numeric, random_core
from export.test_c import compiled, needs_gcc, run
from export.test_excel import check_results, recalculate, without_results
from export.test_formula import evaluate
from export.test_onnx import session_of
from export.test_python import module_of
from hypothesis import given, settings
from hypothesis import strategies as st
from network.learned import STAGES
from numpy.testing import assert_allclose

from rbfront.data.columns import Column
from rbfront.export import export
from rbfront.network import Feature
from rbfront.network.features import TRANSFORMS, encode
from rbfront.network.transforms import Transform

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # From pandas


@dataclass(frozen=True)
class Everything(Transform):
    """Every operation, nested so that a lost bracket shows."""

    bend: float

    def value(self, u):
        inside = np.minimum(np.maximum(u, -0.5), 0.75)
        waves = np.sin(u) - (np.cos(2 * u) - np.arcsinh(-u)) / (2 + abs(u)) * -0.3
        bump = np.exp(-np.square(u - 1)) / (3 * np.sqrt(1 + np.square(-u)))
        return np.log(1 + self.bend * inside) - (waves + bump) + (u == 7)


@pytest.fixture
def warped(monkeypatch):
    monkeypatch.setitem(TRANSFORMS, "gentle", Everything(0.2))
    monkeypatch.setitem(TRANSFORMS, "sharp", Everything(-0.9))
    rng = np.random.default_rng(0)
    features = [Feature(0, "gentle", 1.0, 2.0, 0.5, -0.1, 0.3), Feature(1), Feature(1, "sharp")]
    raw = np.vstack([rng.normal(size=(300, 2)), [[np.nan, 7.0]]])
    return assemble([Column("a"), Column("b")], features, random_core(rng, 3, 3, 1), raw)


def outputs_of(to, case, folder):
    if to == "c":
        return run(compiled(folder, [export(case.model, "c")]).rbfront_predict, case)
    if to == "onnx":
        return session_of(case.model).run(None, {"X": case.raw})[0]
    if to == "python":
        return module_of(case.model).predict(case.raw)
    return evaluate(export(case.model, "formula"), case)


LANGUAGES = [pytest.param("c", marks=needs_gcc), "onnx", "python", "formula"]


def test_the_kernel_runs_a_new_transform(warped):
    features, raw = warped.model.network.features, warped.raw[1:]
    expected = [np.nan_to_num(f.value(raw[:, f.column]), nan=f.fill) for f in features]
    assert_allclose(encode(features, raw), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("to", LANGUAGES)
def test_exports_print_a_new_transform(warped, to, tmp_path):
    assert warped.error(outputs_of(to, warped, tmp_path)) < 1e-10


def test_a_workbook_calculates_a_new_transform(warped, tmp_path):
    case = Case(warped.model, warped.raw[-20:])
    book = without_results(export(case.model, "excel", X=case.raw))
    check_results(recalculate({"warped": book}, tmp_path)["warped"], case)


@pytest.mark.parametrize("to", LANGUAGES)
@settings(max_examples=8)
@given(st.sets(st.sampled_from(STAGES)), st.sampled_from([0, 1, 3]))
def test_exports_follow_any_mix_of_stages(to, tmp_path_factory, stages, n_units):
    case = learned(numeric(n_units, 4, 2), stages)
    assert case.error(outputs_of(to, case, tmp_path_factory.mktemp(to))) < 1e-10
