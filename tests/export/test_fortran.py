import shutil
import subprocess
from collections import namedtuple

import numpy as np
import pytest
from export.cases import case_named, field, numeric
from export.oracles import VARIED, assert_gradient, probed
from numpy.testing import assert_array_equal

from rbfront.export import export

pytestmark = pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")

Results = namedtuple("Results", "rows y gradient flags low high")
_STRICT = ["-std=f2008", "-pedantic", "-Wall", "-Werror", "-fcheck=bounds", "-cpp"]
_BLOCK = """
block
    use {m}_model
    integer, parameter :: n = {n}, d = {m}_n_inputs, t = {m}_n_outputs
    real(real64), save :: x(d, n), rows(t, n), y(t, n), gradient(t, d, n), flags(d, n)
    open(10, file='{m}.in', access='stream')
    read(10) x
    call {m}_predict_rows(x, rows)
    do i = 1, n
        call {m}_gradient(x(:, i), y(:, i), gradient(:, :, i))
        flags(:, i) = {m}_check(x(:, i))
    end do
    open(10, file='{m}.out', access='stream')
    write(10) rows, y, gradient, flags, {m}_input_min, {m}_input_max
end block
"""


def run_all(cases, folder):
    """One program of all the modules, which also shows that prefixes keep them apart."""
    modules, main = [], ["program main\nuse iso_fortran_env\nimplicit none\ninteger :: i"]
    for k, case in enumerate(cases.values()):
        modules.append(export(case.model, "fortran", prefix=f"m{k}"))
        main.append(_BLOCK.format(m=f"m{k}", n=len(case.raw)))
        case.raw.tofile(folder / f"m{k}.in")
    (folder / "all.f90").write_text("".join([*modules, *main, "end program\n"]), encoding="utf-8")
    for command in (["gfortran", *_STRICT, "all.f90", "-o", "all"], [folder / "all"]):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:3000]
    results = {}
    for k, (name, case) in enumerate(cases.items()):
        (n, t), d = case.expected.shape, case.raw.shape[1]
        ends = np.cumsum([n * t, n * t, n * t * d, n * d, d])
        rows, y, gradient, flags, *ranges = np.split(np.fromfile(folder / f"m{k}.out"), ends)
        gradient = gradient.reshape(n, d, t).swapaxes(1, 2)
        results[name] = Results(rows, y, gradient, flags.reshape(n, d), *ranges)
    return results


@pytest.fixture(scope="module")
def cases():
    wide = {"many targets": field(numeric(2, 2, 2), 1100), "many units": numeric(1100, 1)}
    return {name: case_named(name) for name in VARIED} | wide | {"probed": probed()[0]}


@pytest.fixture(scope="module")
def results(cases, tmp_path_factory):
    return run_all(cases, tmp_path_factory.mktemp("fortran"))


@pytest.mark.parametrize("name", [*VARIED, "many targets", "many units"])
def test_values_and_gradient_agree_with_the_predictor(cases, results, name):
    case, result = cases[name], results[name]
    assert case.error(result.rows) < 1e-8
    assert case.error(result.y) < 1e-8
    assert_gradient(result.gradient, case)


def test_check_flags_what_is_missing_or_out_of_range(results):
    assert_array_equal(results["probed"].flags, probed()[1])
    assert (results["probed"].low[0], results["probed"].high[0]) == (2, 4.5)
