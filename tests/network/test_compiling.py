import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rbfront

ONE_UNIT = """
import rbfront.search  # Which declares the other kernels
from rbfront.network import Network
from rbfront.network.compiled import kernels
import numpy as np

print(Network([[0.0]], [[2.0]], [[3.0]], [[0.0]]).outputs(np.ones((1, 1))).item())
print(kernels.__file__, kernels.activate.stats.cache_path, sep="\\n")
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
