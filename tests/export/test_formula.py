import ast
import keyword
import math
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from export.cases import (
    HOSTILE,
    NAMES,
    Case,
    assemble,
    bounded,
    case_named,
    field,
    learned,
    mixed,
    numeric,
)
from hypothesis import given
from hypothesis import strategies as st

from rbfront.data.columns import Column
from rbfront.export import export
from rbfront.export.rows import drawn_rows
from rbfront.network import Feature, Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Exp, Log

SMALL = [name for name in NAMES if name != "largest"]


def identifiers_in(text, model):
    """Those of the columns that are read, by position, and of the targets, as the text tells."""
    notes = re.findall(r'(?m)^# (\S+) is (".*")\.$', text)
    respelled = {ast.literal_eval(name): ours for ours, name in notes}
    names = [column.name for column in model.columns]
    listed = re.search(r"(?m)^arguments, inf = \[(.*)\]", text)[1].split(", ")
    columns = {}
    for k, name in enumerate(names):
        if name in respelled or (name in listed and name not in respelled.values()):
            columns[k] = respelled.get(name, name)
    targets = [f"predicted_{t}" if t in names else t for t in model.targets]
    return columns, [respelled.get(name, name) for name in targets]


def results_in(scope, targets, model):
    if model.classes is not None:
        return [scope["probability"][str(label)] for label in model.classes]
    return [scope[target] for target in targets]


def evaluate(text, case, given=None):
    """Run the text as Python, with nothing defined but the inputs and what is `given`."""
    code, model, results = compile(text, "formula", "exec"), case.model, []
    names = [column.name for column in model.columns]
    columns, targets = (
        (dict(enumerate(names)), model.targets) if given else identifiers_in(text, model)
    )
    for raw, cells in zip(case.raw, case.cells(), strict=True):
        scope = dict(given or {})
        for k, name in columns.items():
            scope[name] = raw[k] if model.columns[k].kind == "time" and cells[k] else cells[k]
        exec(code, scope)
        results.append(results_in(scope, targets, model))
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
        words = vars(math) | {"missing": lambda value: value is None}
        assert case.error(evaluate(as_text(export(case.model, "latex")), case, words)) < 1e-8
    assert export(case.model, "formula", latex=True) == export(case.model, "latex")


def test_text_is_in_the_users_names_and_units():
    core = Network([[1.0, -1.0]], [[2.0, 0.5]], [[3.0]], [[0.5]])
    features = [Feature(0, "linear", 20.0, 5.0), Feature(1, "linear", 0.0, 2.0)]
    raw = np.random.default_rng(0).normal(size=(9, 2))
    case = assemble([Column("temp"), Column("wind speed")], features, core, raw, targets=("drag",))
    lines = export(case.model, "formula").splitlines()
    assert '# wind_speed is "wind speed".' in lines
    assert lines[lines.index("# Inputs") + 1 :] == [
        "temp_ = filled(temp, 20)",
        "wind_speed_ = filled(wind_speed, 0)",
        "",
        "# Units",
        "h1 = exp(-(((temp_ - 25) / 10)**2 + (wind_speed_ + 2)**2))",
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


def test_no_word_of_the_formula_or_of_python_is_lost_to_a_name():
    texts = [export(case_named(name).model, "formula") for name in ("coded", "learned classes")]
    words = {word for text in texts for word in re.findall(r"[A-Za-z_]\w*", text)}
    words = {word for word in words if not re.search(r"([2-9]|\d\d)$", word)} | {*keyword.kwlist}
    alike = ["a b", "a_b", "a-b", "a_b_2", "a_b_", "\ufb01", "fi", "", "?", "1", "__debug__", "_"]
    names = [*alike, *sorted(words - {*alike})]
    model, raw = bounded(learned(mixed(names[::-1], ("a", "b"), n=3), ["bends", "unwarps"]))
    case = Case(model, raw[12:16])
    assert case.error(evaluate(export(model, "formula"), case)) < 1e-8
    model, raw = field(learned(mixed(n=3)), len(names), bounds=True)
    case = Case(replace(model, targets=tuple(names)), raw)
    assert case.error(evaluate(export(case.model, "formula"), case)) < 1e-8


def test_a_legal_name_keeps_its_spelling():
    names = ["a b", "a_b", "lambda", "x", "unread", "exp", "price[t-1]", "2nd", "größe", "type"]
    model = mixed(names).model
    columns = identifiers_in(export(model, "formula"), model)[0]
    expected = ["a_b_2", "a_b", "lambda_", "x", "exp_", "price_t_1", "_2nd", "größe", "type"]
    assert list(columns.values()) == expected


def test_a_category_goes_by_its_name_and_any_other_is_missing():
    model = case_named("mixed").model
    text, categories = export(model, "formula"), model.columns[2].categories
    for cell, name in [(7, "7"), (7.0, "7"), (True, "True"), (math.nan, None), ("teal", None)]:
        exec(text, scope := {"load": 0.5, "income": math.nan, "colour": cell, "when": None})
        row = [0.5, np.nan, categories.index(name) if name else np.nan, np.nan, np.nan]
        assert scope["y0"] == pytest.approx(model.network.predict(row)[0, 0], abs=1e-10)


def test_a_sum_of_thousands_of_terms_compiles():
    model, raw = numeric(3500, 1)
    case = Case(model, raw[:2])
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
    equations = export(case.model, "formula").partition("# Inputs")[2]
    assert [line for line in equations.splitlines() if "=" in line] == [
        "p_ = filled(p, 7.25)",
        "bend1 = log_above(p_ - 3.25, 0.25)",
        "h1 = exp(-(((bend1 - 1) / 0.5)**2))",
        "s1 = 0.5 + 3 * h1",
        "flow = 2 * exp_below(s1, 4) + 6",
    ]


def test_a_field_is_rounded_too():
    text = export(case_named("field").model, "formula", digits=3)
    assert not re.search(r"[1-9]\d{3}", text.partition("# Prediction")[2])


def test_the_stated_cost_of_rounding_covers_the_learned_stages():
    model = case_named("learned").model
    text, case = export(model, "formula", digits=3), Case(model, drawn_rows(model))
    stated = float(re.search(r"costs up to (\S+)", text)[1])
    times = np.isfinite(case.raw[:, 3])
    case.raw[times, 3] = case.raw[times, 3].round()
    assert case.error(evaluate(text, case)) == pytest.approx(stated, rel=0.02)
