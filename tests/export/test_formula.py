import math
import re
import shutil
import subprocess

import numpy as np
import pytest
from export.cases import HOSTILE, NAMES, Case, assemble, case_named, mixed
from hypothesis import given
from hypothesis import strategies as st

from rbfront.data.columns import Column
from rbfront.export import export
from rbfront.export.rows import drawn_rows
from rbfront.network import Feature, Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Exp, Log

QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"|`((?:[^`\\]|\\.)*)`')
SMALL = [name for name in NAMES if name != "largest"]


def evaluate(text, case):
    """Run the text as Python, once each name in backticks has become a look-up."""

    def look_up(match):
        if match[1] is None:
            return match[0]
        inner = re.sub(r'\\.|"', lambda m: {"\\`": "`", '"': '\\"'}.get(m[0], m[0]), match[1])
        return f'named["{inner}"]'

    code = compile(QUOTED.sub(look_up, text), "formula", "exec")
    model, results = case.model, []
    names = [column.name for column in model.columns]
    for raw, cells in zip(case.raw, case.cells(), strict=True):
        named = {
            column.name: float(x) if column.kind == "time" and cell else cell
            for column, x, cell in zip(model.columns, raw, cells, strict=True)
        }
        scope = vars(math) | named | {"named": named, "max": max, "min": min, "abs": abs}
        scope |= {"missing": lambda value: value is None, "__builtins__": {}}
        exec(code, scope)
        if model.classes is not None:
            results.append([scope["probability"][str(label)] for label in model.classes])
        else:
            targets = [f"predicted_{t}" if t in names else t for t in model.targets]
            results.append([(scope | named)[target] for target in targets])
    return results


def as_text(latex):
    """Read the LaTeX of a regressor with plain names back into Python."""
    text = re.sub(r"(?m)^(%|\\(begin|end)(group|\{align)|\\allow).*\n", "", latex)
    for pattern, replacement in [
        (r" \\\\\n  &\\qquad", ""),
        (r" \\times 10\^\{(-?\d+)\}", r"e\1"),
        (r"\\text\{``(.*?)''\}", lambda m: repr(re.sub(r"\\text\w+\{\}", tex_character, m[1]))),
        (r"\\text\{if \} \\text\{(\w+)\} \\text\{ is missing\}", r"if missing(\1)"),
        (r"\\lor", "or"),
        (r"\\text\{if \}", "if"),
        (r"\^\{(.*?)\}", r"^(\1)"),
        (r"\\begin\{cases\} (.*) & (.*) \\\\ (.*) & \\text\{otherwise\}.*", r"\1 \2 else \3"),
        (r"\\quad (if missing\((\w+)\)[^\n&]*?)(?: \\\\)?\n", r"\1 else \2\n"),
        (r"\\text\{(\w+)\}", r"\1"),
        (r"_\{(\d+)\}", r"\1"),
        (r"\\mathbf\{1\}\[(\w+) = (.*)\]", r"(\1 == \2)"),
        (r"\\operatorname\{(\w+)\}", r"\1"),
        (r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1) / (\2)"),
        (r"\\left|\\right|\\Bigg[lr]|&| \\\\", ""),
        (r"\\cdot", "*"),
        (r"\^", "**"),
    ]:
        text = re.sub(pattern, replacement, text)
    return text


def tex_character(match):
    return {r"\textasciitilde{}": "~", r"\textgreater{}": ">"}[match[0]]


@pytest.mark.parametrize("name", NAMES)
def test_text_agrees_with_predict(name):
    case = case_named(name)
    if name == "largest":  # Python takes seconds to compile 100,000 squares.
        assert export(case.model, "formula").count("**2") == 500 * 200
    else:
        assert case.error(evaluate(export(case.model, "formula"), case)) < 1e-8


@pytest.mark.parametrize("name", SMALL)
def test_latex_agrees_with_predict(name):
    case = case_named(name)
    if case.model.classes is None and name != "hostile targets":
        assert case.error(evaluate(as_text(export(case.model, "latex")), case)) < 1e-8
    assert export(case.model, "formula", latex=True) == export(case.model, "latex")


def test_text_is_in_the_users_names_and_units():
    core = Network([[1.0, -1.0]], [[2.0, 0.5]], [[3.0]], [[0.5]])
    features = [Feature(0, "linear", 20.0, 5.0), Feature(1, "linear", 0.0, 2.0)]
    raw = np.random.default_rng(0).normal(size=(9, 2))
    case = assemble([Column("temp"), Column("wind speed")], features, core, raw, targets=("drag",))
    assert export(case.model, "formula").splitlines()[2:] == [
        "# Inputs",
        "temp = 20 if missing(temp) else temp",
        "`wind speed` = 0 if missing(`wind speed`) else `wind speed`",
        "",
        "# Units",
        "h1 = exp(-(((temp - 25) / 10)**2 + (`wind speed` + 2)**2))",
        "",
        "# Prediction",
        "drag = 0.5 + 3 * h1",
    ]


@pytest.mark.parametrize("name", ["spheres", "cancelling"])
def test_rounded_text_states_what_rounding_costs(name):
    model = case_named(name).model
    text, case = export(model, "formula", digits=3), Case(model, drawn_rows(model))
    stated = float(re.search(r"costs up to (\S+)", text)[1])
    assert stated == pytest.approx(case.error(evaluate(text, case)), rel=0.01)
    assert stated > 1e-4


@given(st.lists(st.text(), min_size=5, max_size=5, unique=True))
def test_any_name_stays_a_name(names):
    model, raw = mixed(names, tuple(names))
    case = Case(model, raw[12:20])
    assert case.error(evaluate(export(model, "formula"), case)) < 1e-8


def test_hostile_names_bring_no_tex_commands():
    plain = tuple("abcdefghijkl")
    twin = export(mixed(plain, plain, len(plain), classes=np.array(plain)).model, "latex")
    hostile = export(case_named("hostile labels").model, "latex")
    added = set(re.findall(r"\\[a-z]+", hostile)) - set(re.findall(r"\\[a-z]+", twin))
    assert all(command.startswith((r"\text", r"\char")) for command in added)
    assert HOSTILE[9][:14] in hostile


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    body = "".join(export(case_named(name).model, "latex") for name in SMALL)
    body = re.sub("[^\x00-\xff]", "x", body)  # Other scripts need an engine with fonts for them.
    document = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}"
    (tmp_path / "all.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


def test_learned_coordinates_are_in_the_users_units():
    stages = Coordinates(
        (1,), (Log(-2.0, 0.5, 2.0, 0.0),), unwarps=(Exp(-1.0, 0.5, 1.0, 0.0, 4.0),)
    )
    core = Network([[2.0]], [[1.0]], [[3.0]], [[0.5]], coordinates=stages)
    features = [Feature(0), Feature(1, "linear", 7.25, 2.0)]
    raw = np.random.default_rng(0).normal(7, size=(9, 2))
    columns = [Column("unread"), Column("p")]
    case = assemble(columns, features, core, raw, targets=("flow",), offset=10.0, scale=4.0)
    assert [line for line in export(case.model, "formula").splitlines() if "=" in line] == [
        "p = 7.25 if missing(p) else p",
        "bend1 = log(p - 3.25) if p - 3.25 > 0.25 else log(0.25) - 1 + 0.25 / (0.5 - (p - 3.25))",
        "h1 = exp(-(((bend1 - 1) / 0.5)**2))",
        "s1 = 0.5 + 3 * h1",
        "flow = 2 * exp(s1) + 6 if s1 < 4 else 2 * (exp(4) * (s1 - 4 + 1)) + 6",
    ]


def test_the_stated_cost_of_rounding_covers_the_learned_stages():
    model = case_named("learned").model
    text, case = export(model, "formula", digits=3), Case(model, drawn_rows(model))
    stated = float(re.search(r"costs up to (\S+)", text)[1])
    times = np.isfinite(case.raw[:, 3])
    case.raw[times, 3] = case.raw[times, 3].round()
    assert case.error(evaluate(text, case)) == pytest.approx(stated, rel=0.02)
