import io
import re
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from export.cases import HOSTILE, case_named
from export.oracles import assert_gradient, probed
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rbfront.export import export
from rbfront.export.literals import identifiers

fmpy = pytest.importorskip("fmpy")
validation = pytest.importorskip("fmpy.validation")
pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

HEADERS = Path(fmpy.__file__).parent / "c-code"
CASES = {2: "learned field", 3: "hostile labels"}
each_version = pytest.mark.parametrize("version", [2, 3])


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """Folders by (version, whether it holds the model of `probed`)."""
    folders = {}
    for version, name in CASES.items():
        for probe, model in enumerate((case_named(name).model, probed()[0].model)):
            folder = folders[version, probe] = tmp_path_factory.mktemp("fmu")
            export(model, "fmu", folder / "pump.fmu", fmi_version=version)
            shutil.unpack_archive(folder / "pump.fmu", folder, "zip")
    return folders


def variables(folder, causality):
    return [
        v for v in fmpy.read_model_description(folder).modelVariables if v.causality == causality
    ]


@contextmanager
def running(folder, kind="CoSimulation"):
    """An instance, with FMI 3's names for its functions."""
    description = fmpy.read_model_description(folder)
    fmu = fmpy.instantiate_fmu(str(folder), description, kind)
    if description.fmiVersion == "2.0":
        fmu.setFloat64, fmu.getFloat64 = fmu.setReal, fmu.getReal
        fmu.setInt32, fmu.getInt32 = fmu.setInteger, fmu.getInteger
        fmu.getFMUState, fmu.setFMUState = fmu.getFMUstate, fmu.setFMUstate
        fmu.freeFMUState = fmu.freeFMUstate
        fmu.setupExperiment()
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    yield fmu
    fmu.terminate()
    fmu.freeInstance()


def put(fmu, model, row):
    for k, (column, x) in enumerate(zip(model.columns, row, strict=True), 1):
        if column.kind == "category":
            fmu.setInt32([k], [-1 if np.isnan(x) else int(x)])
        elif column.kind != "ignored":
            fmu.setFloat64([k], [x])


@each_version
def test_fmpy_finds_no_problem(unpacked, version):
    assert validation.validate_fmu(str(unpacked[version, 0] / "pump.fmu")) == []
    assert validation.validate_fmu(str(unpacked[version, 1] / "pump.fmu")) == []


@each_version
@pytest.mark.parametrize("kind", ["ModelExchange", "CoSimulation"])
def test_a_simulation_follows_its_inputs(unpacked, version, kind):
    model, times = probed()[0].model, np.linspace(0, 1, 11)
    ramp = np.array([(0, 2.1, 1), (1, 5.1, 1)], [("time", float), ("volts", float), ("grade", int)])
    result = fmpy.simulate_fmu(
        str(unpacked[version, 1]),
        fmi_type=kind,
        input=ramp,
        start_values={"angle": 0.5},
        output_interval=0.1,
        output=["volts", "y0", "input_status"],
        record_events=False,
    )
    assert_allclose(result["time"], times, atol=1e-12)
    assert result["volts"][0] == 2.1 and result["volts"][-1] > 4.7
    raw = [[volts, 0.5, 1, 0, 0] for volts in result["volts"]]
    assert_allclose(result["y0"], model.predict(np.array(raw)), rtol=0, atol=1e-10)
    assert result["input_status"][[0, 5, -1]].tolist() == [0, 0, 2]


@each_version
def test_outputs_and_derivatives_agree_with_the_predictor(unpacked, version):
    case, folder = case_named(CASES[version]), unpacked[version, 0]
    outputs = [v.valueReference for v in variables(folder, "output")[:-1]]
    reals = [v.valueReference for v in variables(folder, "input") if v.variability == "continuous"]
    y, gradient = [], case.model.network.gradient(case.raw) * 0  # With NaN where it belongs
    with running(folder) as fmu:
        for row, slopes in zip(case.raw, gradient, strict=True):
            put(fmu, case.model, row)
            y.append(fmu.getFloat64(outputs))
            columns = [fmu.getDirectionalDerivative(outputs, [k], [1.0]) for k in reals]
            slopes[:, np.subtract(reals, 1)] += np.transpose(columns)
            seed = np.linspace(1, 2, len(reals))
            together = fmu.getDirectionalDerivative(outputs, reals, seed.tolist())
            assert_allclose(together, seed @ columns, atol=1e-12, equal_nan=False)
            if version == 3:
                seed = np.linspace(1, 2, len(outputs))
                adjoint = fmu.getAdjointDerivative(outputs, reals, seed.tolist(), len(reals))
                assert_allclose(adjoint, columns @ seed, atol=1e-12)
    assert case.error(y) < 1e-8
    assert_gradient(gradient, case)


@each_version
def test_ranges_status_and_saved_state(unpacked, version):
    (case, _), folder = probed(), unpacked[version, 1]
    ranges = {v.name: (v.min, v.max) for v in variables(folder, "input")}
    assert list(ranges) == ["volts", "angle", "grade", "unread"]
    assert (ranges["volts"], ranges["angle"]) == (("2.0", "4.5"), (None, None))
    y, status = ([v.valueReference] for v in variables(folder, "output"))
    with running(folder) as fmu:
        assert fmu.getInt32(status) == [0]
        state, before = fmu.getFMUState(), fmu.getFloat64(y)
        for row, expected in ((1, 0), (2, 3), (4, 1)):
            put(fmu, case.model, case.raw[row])
            assert fmu.getInt32(status) == [expected]
        assert fmu.getFloat64(y) != before
        fmu.setFMUState(state)
        assert fmu.getFloat64(y) == before
        fmu.freeFMUState(state)
        with pytest.raises(fmpy.fmi1.FMICallException):
            fmu.setFloat64(y, [1.0])


def test_names_become_identifiers_and_descriptions_keep_them(unpacked):
    inputs = variables(unpacked[3, 0], "input")
    assert all(re.fullmatch(r"[A-Za-z]\w*", v.name, re.ASCII) for v in inputs)
    assert {HOSTILE[k] for k in (0, 5, 6, 7, 10)} < {v.description for v in inputs}


@given(st.lists(st.text("aA_2 é-") | st.sampled_from(["time", "Time_2"]) | st.text(), max_size=8))
def test_identifiers_are_legal_and_distinct(names):
    result = identifiers(names, ["time"])
    assert all(re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII) for name in result)
    assert len({name.lower() for name in result} - {"time"}) == len(names)


@each_version
@pytest.mark.parametrize(
    ("flags", "prefix"),
    [([], ""), (["-DFMI{}_FUNCTION_PREFIX=a_"], "a_"), ([f"-I{HEADERS}", "-Dpump_EXPORTS"], "")],
)
def test_sources_define_every_function_of_the_standard(unpacked, version, flags, prefix):
    folder = unpacked[version, 1] / "sources"
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "pump_fmi.c"]
    subprocess.run(["gcc", *strict, *(f.format(version) for f in flags)], cwd=folder, check=True)
    listed = subprocess.check_output(["nm", "-g", "pump_fmi.o"], cwd=folder, text=True)
    header = (HEADERS / f"fmi{version}Functions.h").read_text()
    names = re.findall(r"(?m)^#define (fmi\d\w+) +fmi\dFullName", header)
    assert len(names) > 40
    assert set(re.findall(r" T _?(\w+)", listed)) == {prefix + name for name in names}


def test_an_importers_header_gives_the_standards_prefix(unpacked):
    command = ["gcc", f"-I{HEADERS}", "-E", "pump_fmi.c"]
    code = subprocess.check_output(command, cwd=unpacked[3, 1] / "sources", text=True)
    assert "pump_fmi3DoStep(void *self" in code


def test_without_a_compiler_the_importer_builds_it(tmp_path, monkeypatch):
    case = case_named("no trend")
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="no binary"):
        patch.setenv("PATH", "")
        archive = zipfile.ZipFile(io.BytesIO(export(case.model, "fmu", fmi_version="3.0")))
    assert not any(name.startswith("binaries") for name in archive.namelist())
    if not shutil.which("cmake"):
        pytest.skip("needs CMake")
    archive.extractall(tmp_path)
    pytest.importorskip("fmpy.build").build_platform_binary(tmp_path)
    with running(tmp_path) as fmu:
        put(fmu, case.model, case.raw[0])
        assert_allclose(fmu.getFloat64([2]), case.expected[0])
