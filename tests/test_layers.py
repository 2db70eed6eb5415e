"""Imports point one way, as docs/architecture.md describes."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rbfront

SOURCE = Path(rbfront.__file__).parent
LAYERS = [
    *("network", "tuning", "search", "data", "model", "export"),
    *("training", "design", "estimators", "forecast", "report", "files", "cli"),
]
# Modules that import nothing else of the package, and that any layer may use
LOOSE = ["datasets", "errors", "lazy", "__version__"]


def imported(path):
    """The names directly under `rbfront` that a file imports, also inside functions."""
    package = ".".join(path.parent.relative_to(SOURCE.parent).parts)
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    tops = {name.split(".")[1] for name in names if name.startswith("rbfront.")}
    return {"forecast" if top in ("loading", *rbfront.__all__) else top for top in tops}


def test_every_package_is_a_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], *LOOSE}
    strays = {path: imported(path) - allowed for path in (SOURCE / layer).rglob("*.py")}
    assert {path: found for path, found in strays.items() if found} == {}


@pytest.mark.parametrize("module", ["datasets.py", "errors.py", "lazy.py"])
def test_a_loose_module_imports_no_layer(module):
    assert imported(SOURCE / module) == set()


def test_no_two_classes_share_a_name():
    nodes = (node for path in SOURCE.rglob("*.py") for node in ast.parse(path.read_bytes()).body)
    names = [node.name for node in nodes if isinstance(node, ast.ClassDef)]
    assert {name for name in names if names.count(name) > 1} == set()
