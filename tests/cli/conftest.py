import ast
import contextlib
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from rbfront.cli import main

QUICK = ("--effort", "0.05", "--max-units", "2", "--cv", "2", "--jobs", "1", "--seed", "0")


def _value(cell):
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError):
        return cell


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        # Unlike the parser of older pandas, Python rounds floats correctly.
        return pd.read_csv(io.StringIO(self.out), dtype=object).map(_value).infer_objects()

    @property
    def error(self):
        """The message of a refusal, which must be one line."""
        assert self.status == 1
        (line,) = [line for line in self.err.splitlines() if not line.startswith("Compiling")]
        assert line.startswith("Error: ")
        return line


def _run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def cli():
    return _run


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def fit():
    """`rbfront fit` with a tiny search. Later options win."""
    return lambda data, output, *options: _run("fit", data, "-o", output, *QUICK, *options)


@pytest.fixture(scope="session")
def samples():
    rng = np.random.default_rng(0)
    speed, load = rng.uniform(size=(2, 80)).round(3)
    metal = rng.choice(["iron", "tin"], 80)
    wear = np.sin(3 * speed) + 2 * load + (metal == "tin") + 0.05 * rng.normal(size=80)
    return pd.DataFrame({"Shaft speed": speed, "load": load, "metal": metal, "wear": wear.round(4)})


@pytest.fixture
def save(tmp_path):
    def save(frame, name="table.csv", **options):
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def data(samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "wear.csv"
    samples.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def model(data, fit):
    path = data.with_suffix(".json")
    assert fit(data, path).status == 0
    return path
