import ast
import importlib
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba import types
from numba.extending import is_jitted

import rbfront
from rbfront.network.compiled.blas import integer_type
from rbfront.network.compiled.caching import kernel_sources

ONE_UNIT = """
import rbfront.search  # Which declares the other kernels
from rbfront.network import Network, units
import numpy as np

print(Network([[0.0]], [[2.0]], [[3.0]], [[0.0]]).outputs(np.ones((1, 1))).item())
print(units.__file__, units.activate.stats.cache_path, sep="\\n")
"""


def test_an_installation_with_nowhere_to_cache_works(tmp_path):
    package = tmp_path / "rbfront"
    shutil.copytree(Path(rbfront.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # Root ignores permissions, but no one can make a folder where a file stands.
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), package / "__pycache__")
    command, env = [sys.executable, "-c", ONE_UNIT], os.environ | homes
    output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    value, source, cache = output.splitlines()
    assert float(value) == pytest.approx(3 * math.exp(-0.25), rel=1e-14)
    assert Path(source).is_relative_to(package) and cache == "None"


DECORATORS = "from rbfront.network.compiled.compiling import inner, kernel\n"
CALLEE = DECORATORS + "@inner\ndef callee():\n    return {}\n"
CALLER = f"""{DECORATORS}
from rbfront.callee import callee
from rbfront.network.compiled.lanes import LANES, MOST_LANES

@kernel
def caller():
    return callee() + MOST_LANES
"""
CALL = "from rbfront.caller import *; print(caller(), len(caller.stats.cache_hits), LANES)"


def test_the_cache_follows_every_kernel_source_and_no_other_file(tmp_path):
    package = tmp_path / "rbfront"
    shutil.copytree(Path(rbfront.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}

    def call():
        command, generic = [sys.executable, "-B", "-c", CALL], env | {"NUMBA_CPU_NAME": "generic"}
        value, hits, lanes = subprocess.check_output(command, cwd=tmp_path, env=generic).split()
        assert int(lanes) == 16
        return int(value), "cached" if int(hits) else "compiled"

    def edit(name, old, new):
        (package / name).write_text((package / name).read_text("utf-8").replace(old, new), "utf-8")

    assert call() == (65, "compiled")
    edit("datasets.py", "import numpy", "import  numpy")
    assert call() == (65, "cached")
    edit("callee.py", "return 1", "return 2")
    assert call() == (66, "compiled")
    edit("network/compiled/lanes.py", "MOST_LANES = 64", "MOST_LANES = 128")
    assert call() == (130, "compiled")
    assert sorted(path.suffix for path in package.rglob("*.nb?")) == [".nbc", ".nbi"]


def test_kernels_read_nothing_from_a_module_that_the_cache_does_not_watch():
    root = Path(rbfront.__file__).parents[1]
    watched = {".".join(p.relative_to(root).with_suffix("").parts): p for p in kernel_sources()}
    read, strays = set(), set()
    for name, path in watched.items():
        kernels = filter(is_jitted, vars(importlib.import_module(name)).values())
        own = [kernel.py_func for kernel in kernels if kernel.py_func.__module__ == name]
        read |= (names := {name for function in own for name in function.__code__.co_names})
        for node in ast.walk(ast.parse(path.read_bytes())):
            ours = isinstance(node, ast.ImportFrom) and node.module.startswith("rbfront")
            if ours and node.module not in watched:
                strays |= names & {alias.asname or alias.name for alias in node.names}
    assert "potrf" in read and not strays


def test_the_width_of_integers_is_read_from_scipy():
    declaration = "void (char *, {0} *, __pyx_t_5scipy_6linalg_13cython_lapack_d *, {0} *, {0} *)"
    assert integer_type(declaration.format("int")) == types.int32
    assert integer_type(declaration.format("int64_t")) == types.int64
