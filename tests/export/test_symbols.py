"""The text formula, pasted into CasADi and SymPy."""

import code

import casadi
import numpy as np
import pytest
import sympy
from export.cases import NAMES, Case, bounded, case_named, coded, field, learned, mixed, numeric
from export.test_formula import evaluate, identifiers_in, results_in
from numpy.testing import assert_allclose

from rbfront.export import export


def pasted(model, symbols):
    """The results, from a scope that holds nothing but the inputs, which must stay as they are."""
    text = export(model, "formula")
    inputs = {name: symbols[k] for k, name in identifiers_in(text, model)[0].items()}
    exec(text, scope := dict(inputs))
    assert all(scope[name] is symbol for name, symbol in inputs.items())
    return results_in(scope, identifiers_in(text, model)[1], model)


def check_gradient(case, slopes):
    """Where `gradient` has one: not for a gap or a category."""
    expected = case.model.network.gradient(case.raw)
    slopes, known = np.reshape(slopes, expected.shape), np.isfinite(expected)
    assert known.any()
    assert_allclose(
        slopes[known], expected[known], rtol=1e-6, atol=1e-9 * abs(expected[known]).max()
    )


def check_in_casadi(case, kind):
    x = kind.sym("x", len(case.model.columns))
    y = casadi.vertcat(*map(kind, pasted(case.model, casadi.vertsplit(x))))
    function = casadi.Function("model", [x], [y, casadi.jacobian(y, x)])
    values, slopes = zip(
        *([part.full() for part in function(row)] for row in case.raw), strict=True
    )
    assert case.error(values) < 1e-8
    check_gradient(case, slopes)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("largest", "dense")])
def test_casadi_agrees_with_predict_and_gradient(name):
    check_in_casadi(case_named(name), casadi.SX)


def test_casadis_matrix_symbols_do_too():
    check_in_casadi(case_named("coded"), casadi.MX)


@pytest.mark.parametrize(
    "case",
    [
        lambda: bounded(learned(numeric(1, 2, 3), ["bends", "unwarps"])),
        lambda: field(learned(numeric(1, 1, 2), ["splines", "rough"]), 2),
        lambda: coded(mixed(categories=("a", "b"), classes=np.array([3, 5]))),
    ],
    ids=["logarithms and bounds", "spline and field", "gaps, codes, categories and classes"],
)
def test_sympy_agrees_with_predict_and_gradient(case):
    model, raw = case()
    x = sympy.symbols(f"x:{len(model.columns)}")
    y = pasted(model, x)
    function = sympy.lambdify(x, [*y, y[0].diff(x[0])], "math", cse=True, docstring_limit=0)
    computed = np.array([function(*row) for row in raw.tolist()])
    assert Case(model, raw).error(computed[:, :-1]) < 1e-8
    slopes = model.network.gradient(raw)[:, 0, 0]
    known = np.isfinite(slopes)
    assert_allclose(computed[known, -1], slopes[known], rtol=1e-7, atol=1e-10)


def test_sympy_takes_numbers_beside_real_symbols_and_gives_second_derivatives():
    model, raw = learned(numeric(1, 3), ["bends", "unwarps"])
    x, (at, other, _), step = sympy.Symbol("x", real=True), raw[0], 1e-5
    (y,) = pasted(model, [x, other, None])
    under, over = model.network.gradient([[at + h, other, np.nan] for h in (-step, step)])[:, 0]
    assert not y.has(sympy.Piecewise)
    assert float(y.subs(x, at)) == pytest.approx(model.network.predict([at, other, np.nan])[0])
    assert float(y.diff(x).diff(x).subs(x, at)) == pytest.approx((over - under) / (2 * step), 1e-5)


def test_it_pastes_line_by_line_at_a_prompt(capsys):
    model, raw = case_named("learned classes")
    text, case = export(model, "formula"), Case(model, raw[:1])
    inputs = dict(zip([column.name for column in model.columns], case.cells()[0], strict=True))
    console = code.InteractiveConsole(inputs | {"when": raw[0, 3]})
    for line in text.splitlines():
        console.push(line)
    assert [[*console.locals["probability"].values()]] == evaluate(text, case)
    assert capsys.readouterr() == ("", "")
