import ctypes
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from export.cases import HOSTILE, NAMES, Case, cancelling, case_named, field, numeric, unscaled
from export.oracles import assert_gradient, probed
from numpy.testing import assert_array_equal

from rbfront.export import export, single
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.c import header_of

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wdouble-promotion", "-Wconversion"]
SINGLE = [name for name in NAMES if name != "largest"]
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
needs_avr = pytest.mark.skipif(not shutil.which("avr-gcc"), reason="needs avr-gcc and avr-libc")
AVR = ["avr-gcc", "-mmcu=atmega2560", "-std=c99", "-Os"]


def compiled(folder, sources, *flags):
    """One library of all the sources, which also shows that prefixes keep them apart."""
    (folder / "models.c").write_text("".join(sources), encoding="utf-8")
    command = ["gcc", "-std=c99", *STRICT, "-shared", "-fPIC", "models.c", "-o", "models.so", "-lm"]
    command += flags
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    return ctypes.CDLL(str(folder / "models.so"))


def prefix(name, precision="double"):
    return f"{name.replace(' ', '_')}_{precision}"


def in_single(name):
    case = case_named(name)
    options = {"precision": "single", "tolerance": np.inf, "X": case.raw}
    return export(case.model, "c", prefix=prefix(name, "single"), **options)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    doubles = [export(case_named(name).model, "c", prefix=prefix(name)) for name in NAMES]
    return compiled(tmp_path_factory.mktemp("c"), [*doubles, *map(in_single, SINGLE)])


def run(function, case, dtype=np.float64):
    outputs = np.empty(case.expected.shape, dtype)
    for x, y in zip(np.ascontiguousarray(case.raw, dtype), outputs, strict=True):
        function(x.ctypes, y.ctypes)
    return outputs


def stated_error(source):
    return float(re.search(r"\d\.\d\de[-+]\d+(?= of the target| in probability)", source)[0])


@needs_gcc
@pytest.mark.parametrize("name", NAMES)
def test_double_precision_agrees_with_predict(library, name):
    case = case_named(name)
    assert case.error(run(library[f"{prefix(name)}_predict"], case)) < 1e-8
    if case.model.classes is not None:
        label = library[f"{prefix(name)}_label"]
        label.restype = ctypes.c_char_p
        labels = [label(x.ctypes).decode() for x in np.ascontiguousarray(case.raw)]
        assert labels == list(map(str, case.model.predict(case.raw)))


def in_bulk(function, case):
    """Enough rows for whole blocks, and some over."""
    case = Case(case.model, np.tile(case.raw, (4, 1)))
    outputs = np.empty(case.expected.shape)
    function(np.ascontiguousarray(case.raw).ctypes, outputs.ctypes, ctypes.c_size_t(len(outputs)))
    return case.error(outputs)


def differentiated(function, case, dtype=np.float64):
    y = np.empty(case.expected.shape, dtype)
    gradient = np.empty((*y.shape, case.raw.shape[1]), dtype)
    for arrays in zip(np.ascontiguousarray(case.raw, dtype), y, gradient, strict=True):
        function(*(array.ctypes for array in arrays))
    return y, gradient


@needs_gcc
@pytest.mark.parametrize("name", SINGLE)
def test_many_rows_and_the_gradient_agree_with_the_predictor(library, name):
    case = case_named(name)
    assert in_bulk(library[f"{prefix(name)}_predict_rows"], case) < 1e-8
    y, gradient = differentiated(library[f"{prefix(name)}_gradient"], case)
    assert case.error(y) < 1e-8
    assert_gradient(gradient, case)


@needs_gcc
@pytest.mark.parametrize("name", ["spheres", "splines", "learned classes", "learned field"])
def test_the_gradient_in_single_precision(library, name):
    function, case = library[f"{prefix(name, 'single')}_gradient"], case_named(name)
    assert_gradient(differentiated(function, case, np.float32)[1], case, tolerance=1e-3)


@needs_gcc
@pytest.mark.parametrize("flags", [[], ["-funsafe-math-optimizations", "-U__ASSOCIATIVE_MATH__"]])
def test_vectorised_rows_keep_the_digits_that_cancel(tmp_path, flags):
    """Some compilers reorder sums without announcing it."""
    case = cancelling(weight=1e6)
    source = export(case.model, "c")
    # Linking with those flags would make this process flush tiny numbers to zero.
    (tmp_path / "model.c").write_text(source, encoding="utf-8")
    subprocess.run(["gcc", "-O2", "-fPIC", *flags, "-c", "model.c"], cwd=tmp_path, check=True)
    library = compiled(tmp_path, [header_of(source)], "model.o", "-lm")
    assert in_bulk(library.rbfront_predict_rows, case) < 1e-8


@needs_gcc
@pytest.mark.parametrize("real", [np.float64, np.float32])
def test_check_flags_what_is_missing_or_out_of_range(tmp_path, real):
    (case, expected), precision = probed(), "double" if real is np.float64 else "single"
    library = compiled(tmp_path, [export(case.model, "c", precision=precision)])
    for x, wanted in zip(case.raw.astype(real), expected, strict=True):
        flags = np.empty(len(x), np.intc)
        assert library.rbfront_check(x.ctypes, flags.ctypes) == np.bitwise_or.reduce(wanted)
        assert library.rbfront_check(x.ctypes, None) == np.bitwise_or.reduce(wanted)
        assert_array_equal(flags, wanted)


@needs_gcc
def test_a_program_needs_only_the_header(tmp_path):
    export(
        probed()[0].model, "c", tmp_path / "pump.c", prefix="pump", header_file=tmp_path / "pump.h"
    )
    (tmp_path / "main.c").write_text("""
        #include "pump.h"
        #include "pump.h"
        int main(void) {
            double x[PUMP_N_INPUTS] = {0};
            x[0] = pump_input_max[0];
            if (pump_check(x, NULL) || x[0] != 4.5)
                return 1;
            x[0] += 0.1;
            return pump_check(x, NULL) != PUMP_OUT_OF_RANGE;
        }
    """)
    subprocess.run(["gcc", *STRICT, "main.c", "pump.c", "-o", "a", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a"], check=False).returncode == 0


def test_a_header_that_cannot_be_written_leaves_the_old_source(tmp_path):
    (path := tmp_path / "pump.c").write_text("old")
    for header, error in ((path, ValueError), (tmp_path / "no" / "pump.h", FileNotFoundError)):
        with pytest.raises(error):
            export(case_named("spheres").model, "c", path, header_file=header)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("to", ["c", "python", "fortran", "matlab"])
def test_a_field_has_no_statement_for_each_target(to):
    few, many = (
        export(field(numeric(2, 2, 2), n_targets, bounds=True).model, to).count(" = ")
        for n_targets in (10, 200)
    )
    assert few == many


@needs_gcc
def test_categories_are_found_by_name(library):
    category = library.hostile_labels_double_category
    category.restype = ctypes.c_double
    assert [category(2, name.encode()) for name in HOSTILE] == list(range(len(HOSTILE)))
    unknown = [category(2, b"z"), category(2, b"z12"), category(1, b"z1"), category(2, None)]
    assert np.isnan(unknown).all()


@needs_gcc
@pytest.mark.parametrize("name", SINGLE)
def test_single_precision_states_an_error_that_gcc_keeps_within(library, name):
    case = case_named(name)
    actual = case.error(run(library[f"{prefix(name, 'single')}_predict"], case, np.float32))
    # A fitted classifier's whole error is a few last bits.
    last_bits = 4 * np.finfo(np.float32).eps.item() if "classifier" in name else 1e-9
    assert actual <= stated_error(in_single(name)) < 10 * (actual + last_bits)


def test_a_field_s_error_is_stated_in_the_deviation_of_its_points():
    model, raw = case = case_named("fitted field")
    emulated = single.emulate(single.arranged(Arithmetic.of(model.network)), raw)
    error = abs(emulated - case.expected).max() / np.sqrt(case.expected.var(axis=0).mean())
    assert 1.9 * error < stated_error(in_single("fitted field")) < 6 * error


@needs_gcc
def test_the_error_stated_for_one_row_holds_when_a_libm_rounds_otherwise(tmp_path):
    model, raw = case_named("cancelling")
    nudged = "#include <math.h>\n#define expf(x) exp2f((x) * 1.44269504f)\n"
    library = compiled(tmp_path, [nudged, in_single("cancelling")])
    for row in raw:
        case = Case(model, row[None])
        stated = stated_error(export(model, "c", precision="single", tolerance=1, X=row))
        assert case.error(run(library.cancelling_single_predict, case, np.float32)) <= stated


@needs_gcc
def test_emulation_follows_every_rounding(tmp_path):
    """With library functions that round correctly, nothing is left to differ."""

    names = ["cancelling", "mixed", "integer labels", "unscaled", "noisy fit", "trend alone"]
    names += ["learned", "learned classes", "splines", "learned field"]
    exact = [f"#define {f}f(x) (float){f}((double)(x))\n" for f in ("exp", "log")]
    exact += ["#define hypotf(x, y) (float)hypot((double)(x), (double)(y))\n"]
    library = compiled(tmp_path, ["#include <math.h>\n", *exact, *map(in_single, names)])
    for name in names:
        case = case_named(name)
        arithmetic = single.arranged(Arithmetic.of(case.model.network))
        outputs = run(library[f"{prefix(name, 'single')}_predict"], case, np.float32)
        assert_array_equal(single.emulate(arithmetic, case.raw), outputs, err_msg=name)


@needs_gcc
def test_error_on_drawn_points_holds_for_real_rows(library):
    for name in (
        "clean fit",
        "noisy fit",
        "fitted classifier",
        "fitted field",
        "mixed",
        "cancelling",
    ):
        case = case_named(name)
        stated = stated_error(export(case.model, "c", precision="single", tolerance=1))
        actual = case.error(run(library[f"{prefix(name, 'single')}_predict"], case, np.float32))
        assert stated / 60 < actual <= stated, name


@needs_gcc
@pytest.mark.parametrize("compiler", [["gcc", "-std=c99"], ["g++", "-x", "c++"]])
def test_optimised_object_calls_only_libm(tmp_path, compiler):
    if not shutil.which(compiler[0]):
        pytest.skip("needs g++")
    export(case_named("hostile labels").model, "c", tmp_path / "model.c")
    flags = ["-O2", "-fno-stack-protector", "-c", "model.c"]
    subprocess.run([*compiler, *STRICT, *flags], cwd=tmp_path, check=True)
    listed = subprocess.check_output(["nm", "-g", "model.o"], cwd=tmp_path, text=True)
    symbols = {line.split()[-1].lstrip("_") for line in listed.splitlines()}
    ours = "predict predict_rows gradient check input_min input_max label category"
    # The compiler's own runtime tells which vectors the processor has.
    others = {"exp", "log", "hypot", "floor", "cpu_model", "GLOBAL_OFFSET_TABLE_"}
    assert symbols - others == {f"rbfront_{name}" for name in ours.split()}


def complaints(folder, source, *command):
    """What a compiler says against building a whole program around the source."""
    (folder / "main.c").write_text(source + "int main(void) { return 0; }\n", encoding="utf-8")
    command = [*command, "main.c", "-o", "main", "-lm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert bool(done.returncode) == bool(done.stderr), done.stderr
    return done.stderr


@needs_avr
def test_single_precision_links_on_avr(tmp_path):
    assert complaints(tmp_path, in_single("integer labels"), *AVR, "-Wall", "-Werror") == ""


@needs_avr
def test_a_short_double_is_refused(tmp_path):
    source = export(case_named("mixed").model, "c")
    assert "Export with precision='single'" in complaints(tmp_path, source, *AVR)


@needs_gcc
@pytest.mark.parametrize(
    "flag", ["-ffast-math", "-Ofast", "-ffinite-math-only", "-funsafe-math-optimizations"]
)
def test_fast_math_is_refused_with_a_remedy_that_works(tmp_path, flag):
    macros = subprocess.check_output(["gcc", flag, "-dM", "-E", "-"], input="", text=True)
    if "unsafe" in flag and "__ASSOCIATIVE_MATH__" not in macros:
        pytest.skip("this compiler does not announce the flag")
    for source in (export(case_named("spheres").model, "c"), in_single("spheres")):
        assert "with -fno-fast-math" in complaints(tmp_path, source, "gcc", flag)
    assert complaints(tmp_path, source, "gcc", flag, "-fno-fast-math") == ""


@needs_avr
def test_fast_math_is_refused_on_avr(tmp_path):
    assert "with -fno-fast-math" in complaints(tmp_path, in_single("mixed"), *AVR, "-ffast-math")


@needs_gcc
def test_constants_cut_to_floats_are_refused(tmp_path):
    source = export(case_named("spheres").model, "c")
    assert "compile_without" in complaints(tmp_path, source, "gcc", "-fsingle-precision-constant")


def test_tolerance_decides_between_stating_and_refusing():
    model = case_named("spheres").model
    error = stated_error(export(model, "c", precision="single"))
    assert "float *y" in export(model, "c", precision="single", tolerance=error * 1.01)
    with pytest.raises(ValueError, match="past tolerance"):
        export(model, "c", precision="single", tolerance=error * 0.99)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (cancelling, "weights cancel less"),
        (lambda: numeric(3, 1, center=1e9), "too coarse for input 'x0'"),
        (lambda: numeric(3, 1, offset=1e9), "too coarse for target 'y0'"),
        (lambda: numeric(3, 1, scale=1e60), "exceed the range"),
        (lambda: numeric(3, 1, center=1e60, spread=1e59), "exceed the range"),
    ],
)
def test_refusal_names_its_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        export(build().model, "c", precision="single")


@pytest.mark.parametrize("build", [unscaled, lambda offset: numeric(4, 2, center=offset)])
def test_an_offset_costs_nothing_for_inputs_that_a_float_holds(build):
    near, far = (
        stated_error(export(model, "c", precision="single", tolerance=1, X=raw.astype(np.float32)))
        for model, raw in (build(0.0), build(1e6))
    )
    assert far < 4 * near


def test_a_frame_is_measured_like_its_raw_numbers():
    case = case_named("mixed")
    names = [column.name for column in case.model.columns]
    frame = pd.DataFrame(case.cells(), columns=names).infer_objects()[names[3::-1]]
    from_frame = export(case.model, "c", precision="single", X=frame)
    assert from_frame == export(case.model, "c", precision="single", X=case.raw)
    assert "on 40 given rows" in from_frame
