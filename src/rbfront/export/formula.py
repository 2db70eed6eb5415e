"""The equations as Python that needs only its inputs: numbers, or symbols of CasADi or SymPy."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rbfront.export.equations import NUMBERED, Equations
from rbfront.export.identifiers import Identifiers
from rbfront.export.latex import Latex
from rbfront.export.printer import OPERATORS, Printer, calls, symbol
from rbfront.export.stages import Features
from rbfront.export.text import briefly, fill_template, quoted
from rbfront.model.model import Model
from rbfront.network.expression import FUNCTIONS

# SymPy's abs has no plain derivative, as a symbol may be complex.
_CALLS = calls(
    "%s(%s)",
    [np.equal, *(function for function in FUNCTIONS if function is not np.abs)],
    equal="eq",
    maximum="fmax",
    minimum="fmin",
    arcsinh="asinh",
)
# The functions of the template that call others
_NEEDS = {"log_above": ["fmax", "log"], "exp_below": ["fmin", "exp"]}
_CALLED = [*(call.partition("(")[0] for call in _CALLS.values()), *_NEEDS, "code_of"]
_OUR_WORDS = [*_CALLED, *(rf"{letter}\d+" for letter in NUMBERED), "top", "total", "probability"]
_OUR_WORDS += ["arguments", "filled", "if_else", "inf", "is_symbolic", "logic_and", "unit_step"]
_OUR_WORDS += ["any", "classmethod", "float", "hasattr", "isinstance", "staticmethod", "sympy"]
_OUR_NAMES = re.compile("|".join(_OUR_WORDS))
_WIDTH = 98
_LONGEST_SUM = 500  # Python's compiler goes a level deeper for each term, and has a limit.
_HOW_TO_USE = [
    "This is Python. First set the inputs to numbers, or to symbols of CasADi or SymPy.",
    "None or NaN is a missing value. SymPy leaves out that test for symbols with real=True.",
]


def render(model: Model, digits: int | None = None, latex: bool = False) -> str:
    return (Latex if latex else PlainText)(model, digits).document()


class PlainText(Equations):
    """No input is ever assigned to, so the caller can still differentiate by it."""

    code = Printer(OPERATORS | _CALLS | {np.square: "%s**2", np.power: "%s**%s"}, briefly)
    numbered = "%s%d"

    def __init__(self, model: Model, digits: int | None) -> None:
        super().__init__(model, digits)
        self.identifiers = Identifiers(_OUR_NAMES.fullmatch)
        names = [*(column.name for column in model.columns), *self.results]
        claimed, n = self.identifiers.claim(names), len(model.columns)
        self.columns, self.results = claimed[:n], claimed[n:]
        read = sorted({feature.column for feature in self.net.features} if self.has_inputs else [])
        self.arguments = [self.columns[k] for k in read]
        shown = [*read, *range(n, len(names))]
        self.respelled = {claimed[k]: names[k] for k in shown if claimed[k] != names[k]}

    def name(self, name: str) -> str:
        return name

    def literal(self, text: str) -> str:
        return quoted(text)

    def inputs(self, stage: Features) -> tuple[list[str], list[str]]:
        equations, variables, sources = [], [], dict(enumerate(self.columns))
        for k in sorted({feature.column for feature in stage.features}):
            if categories := self.model.columns[k].categories:
                (sources[k],) = self.identifiers.claim([f"{self.columns[k]}_"])
                codes = [f"{quoted(name)}: {code}," for code, name in enumerate(categories)]
                listed = _spread(sources[k] + self.columns[k] + "code_of(, )", codes, "{}")
                equations.append(f"{sources[k]} = code_of({self.columns[k]}, {listed})")
        n_derived = 0
        for feature in stage.features:
            value = self.code(feature.value(symbol("x")))
            arguments = [sources[feature.column], self.code(feature.fill)]
            if value == "x":
                (left,) = self.identifiers.claim([f"{self.columns[feature.column]}_"])
            else:
                left, n_derived = self.nth(stage.name, n_derived), n_derived + 1
                arguments.append(f"lambda x: {value}")
            for fence in stage.fences_of(feature):
                arguments.append(f"{'low' if fence.side < 0 else 'high'}={self.code(fence.limit)}")
            equations.append(f"{left} = filled({', '.join(arguments)})")
            variables.append(left)
        return equations, variables

    def logarithm(self, left: str, x: Any, floor: float) -> str:
        return f"{left} = log_above({self.code(x)}, {self.code(floor)})"

    def exponential(self, left: str, x: Any, top: float, gain: float, shift: float) -> str:
        curve = symbol(f"exp_below({self.code(x)}, {self.code(top)})")
        return self.equation(left, gain * curve + shift)

    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        if len(terms) > _LONGEST_SUM:
            terms = terms.copy()
            for k in range(_LONGEST_SUM, len(terms), _LONGEST_SUM):
                terms[k] = f") + ({terms[k]}"
            terms = [f"({terms[0]}", *terms[1:], ")"]
        line = " ".join(terms).join(around)
        if len(left + line) >= _WIDTH:
            line = ("\n    ".join(["(", *terms]) + "\n)").join(around)
        return f"{left} = {line}"

    def softmax(self, scores: list[str], labels: list[str]) -> list[str]:
        odds = [f"exp({score} - top)" for score in scores]
        shares = [f"{label}: {part} / total," for label, part in zip(labels, odds, strict=True)]
        return [
            f"top = {_largest(scores)}",
            self.total("total", [odds[0], *(f"+ {term}" for term in odds[1:])]),
            "\n    ".join(["probability = {", *shares]) + "\n}",
        ]

    def document(self) -> str:
        # No name may reach the second line, where Python looks for the file's encoding.
        notes = [self.notes[0], *_HOW_TO_USE, *self.notes[1:]]
        notes += [f"{ours} is {quoted(name)}." for ours, name in self.respelled.items()]
        sections = ["\n".join([f"# {title}", *lines]) for title, lines in self.sections().items()]
        called = {name for name in _CALLED if any(f"{name}(" in s for s in sections)}
        called |= {name for function in called for name in _NEEDS.get(function, [])}
        functions = fill_template("functions.py.jinja", called=called, inputs=self.arguments)
        blocks = ["\n".join(f"# {note}" for note in notes), functions.rstrip(), *sections]
        return "\n\n".join(blocks) + "\n"


def _spread(beside: str, items: list[str], brackets: str) -> str:
    """The items between brackets, on one line if it has room for them."""
    line = " ".join(items).removesuffix(",")
    if len(beside + line) >= _WIDTH - 4:
        line = "\n    ".join(["", *items]) + "\n"
    return line.join(brackets)


def _largest(scores: list[str]) -> str:
    """By halves, since Python limits how deep brackets go."""
    half = len(scores) // 2
    return f"fmax({_largest(scores[:half])}, {_largest(scores[half:])})" if half else scores[0]
