import shutil
import subprocess

import numpy as np
import pytest
from export.cases import HOSTILE, Case, case_named
from export.oracles import VARIED, assert_gradient, probed
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from rbfront.export import export

needs_octave = pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs Octave")

# Octave's own extensions to the language, which MATLAB lacks, are errors.
_CALLS = """
load('{m}.mat'); info = {m}(); alone = {m}(X); [y, gradient, flags] = {m}(X);
[one, one_gradient] = {m}(X(1, :)); none = size({m}(X([], :)));
names = cellfun(@double, info.inputs, 'UniformOutput', false); low = info.input_min;
try, {m}(zeros(1, size(X, 2) + 1)); catch problem, refusal = problem.message; end
save('-v6', '{m}.mat', 'alone', 'y', 'gradient', 'flags', 'one', 'one_gradient', 'none', ...
     'names', 'low', 'refusal');
"""
_PARSE = "warning('error', 'Octave:language-extension'); {}; warning('off', 'all');"


def run_all(cases, folder):
    for k, case in enumerate(cases.values()):
        export(case.model, "matlab", folder / f"m{k}.m")
        savemat(folder / f"m{k}.mat", {"X": case.raw})
    names = [f"m{k}" for k in range(len(cases))]
    parsing = _PARSE.format("; ".join(f"nargin('{m}')" for m in names))
    (folder / "main.m").write_text(parsing + "".join(_CALLS.format(m=m) for m in names))
    command = ["octave-cli", "--norc", "--no-history", "main.m"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    return {name: loadmat(folder / f"{m}.mat") for name, m in zip(cases, names, strict=True)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cases = {name: case_named(name) for name in VARIED} | {"probed": probed()[0]}
    return run_all(cases, tmp_path_factory.mktemp("matlab"))


@needs_octave
@pytest.mark.parametrize("name", VARIED)
def test_values_and_gradient_agree_with_the_predictor(results, name):
    case, result = case_named(name), results[name]
    assert case.error(result["alone"]) < 1e-8
    assert case.error(result["y"]) < 1e-8
    assert_gradient(result["gradient"], case)
    assert result["one"] == pytest.approx(case.expected[:1])
    assert_gradient(result["one_gradient"], Case(case.model, case.raw[:1]))
    assert result["none"].tolist() == [[0, case.expected.shape[1]]]


@needs_octave
def test_check_flags_what_is_missing_or_out_of_range(results):
    assert_array_equal(results["probed"]["flags"], probed()[1])
    assert results["probed"]["low"][0, 0] == 2
    assert "each of the 5 inputs" in results["probed"]["refusal"][0]


@needs_octave
def test_names_stay_text(results):
    names = [np.uint8(name).tobytes().decode() for name in results["hostile labels"]["names"][0]]
    assert names == list(HOSTILE)


def test_the_function_is_named_after_its_file(tmp_path):
    model = case_named("spheres").model
    assert "= pump_2(X)\n" in export(model, "matlab", tmp_path / "pump_2.m")
    assert "= fan(X)\n" in export(model, "matlab", tmp_path / "pump_2.m", name="fan")
    with pytest.raises(ValueError, match="name='exp' is taken"):
        export(model, "matlab", name="exp")
    for stem, instead in {"exp": "exp_2", "my-model": "my_model", "2nd": "v2nd"}.items():
        with pytest.raises(ValueError, match=f"cannot use '{stem}'.* such as {instead}.m"):
            export(model, "matlab", tmp_path / f"{stem}.m")
