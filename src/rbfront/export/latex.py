"""The equations as a LaTeX fragment, which needs only amsmath."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rbfront.export.equations import Equations
from rbfront.export.printer import OPERATORS, USUAL_NAMES, Printer, calls, symbol
from rbfront.export.stages import Features
from rbfront.export.text import briefly, visible
from rbfront.model.model import Model

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "-": "{-}",  # Hyphens must not join into dashes.
    }
)
_CALLS = calls(r"\operatorname{%s}\left(%s\right)", **USUAL_NAMES)
_SIGNS = {np.multiply: r"%s \cdot %s", np.divide: r"\frac{%s}{%s}", np.square: r"\left(%s\right)^2"}
_SIGNS |= {np.equal: r"\mathbf{1}[%s = %s]", np.sqrt: r"\left(%s\right)^{1/2}"}
_SIGNS |= {np.power: "%s^{%s}"}
_PRINTED_WIDTH = 64  # About as many characters as fit on a line beside the left-hand side


def render(model: Model, digits: int | None = None) -> str:
    return Latex(model, digits).document()


def _number(value: float) -> str:
    mantissa, _, exponent = briefly(value).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


class Latex(Equations):
    code = Printer(OPERATORS | _CALLS | _SIGNS, _number, r"\left(%s\right)")
    numbered = "%s_{%d}"

    def name(self, name: str) -> str:
        return rf"\text{{{visible(name).translate(_ESCAPES)}}}"

    def literal(self, text: str) -> str:
        return rf"\text{{``{visible(text).translate(_ESCAPES)}''}}"

    def inputs(self, stage: Features) -> tuple[list[str], list[str]]:
        """A feature that is just its column keeps the column's name."""
        variables: list[str] = []
        derived: list[str] = []
        filled: list[str] = []
        for feature in stage.features:
            column = self.model.columns[feature.column]
            if column.categories and feature.transform.reads == "category":
                category = self.literal(column.categories[int(feature.center)])
                feature = feature._replace(center=symbol(category))
            x, fill = self.name(column.name), self.code(feature.fill)
            value = self.code(feature.value(symbol(x)))
            codes = [f"{x} {f.sign} {self.code(f.limit)}" for f in stage.fences_of(feature)]
            missing = r" \lor ".join([rf"{x} \text{{ is missing}}", *codes])
            if value == x and x not in variables:
                variables.append(x)
                filled.append(rf"{x} &= {fill} \quad \text{{if }} {missing}")
            else:
                variables.append(self.nth(stage.name, len(derived)))
                derived.append(_either(variables[-1], fill, missing, value))
        return derived + filled, variables  # Gaps are filled last, once nothing needs to see them.

    def logarithm(self, left: str, x: Any, floor: float) -> str:
        code = self.code
        tail = np.log(symbol(code(floor))) - 1 + floor / (2 * floor - x)
        return _either(left, code(np.log(x)), f"{code(x)} > {code(floor)}", code(tail))

    def exponential(self, left: str, x: Any, top: float, gain: float, shift: float) -> str:
        code = self.code
        curve, line = np.exp(x), np.exp(symbol(code(top))) * (x - top + 1)
        value, past = (code(gain * piece + shift) for piece in (curve, line))
        return _either(left, value, f"{code(x)} < {code(top)}", past)

    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        # Brackets that size themselves cannot span lines.
        fixed = [part.replace(r"\left", r"\Biggl").replace(r"\right", r"\Biggr") for part in around]
        return f"{left} &= {_lines(terms).join(fixed)}"

    def softmax(self, scores: list[str], labels: list[str]) -> list[str]:
        total = rf"\sum_{{k=1}}^{{{len(scores)}}} \exp({scores[0].rpartition('_')[0]}_k)"
        return [
            rf"P({label}) &= \frac{{\exp({score})}}{{{total}}}"
            for score, label in zip(scores, labels, strict=True)
        ]

    def document(self) -> str:
        lines = [f"% {note}" for note in self.notes]
        lines += [r"% Needs \usepackage{amsmath}.", r"\begingroup", r"\allowdisplaybreaks"]
        for title, equations in self.sections().items():
            lines.append(f"% {title}")
            for group in _grouped(equations, [len(equation) for equation in equations], 20_000):
                # TeX holds a whole alignment in memory, so long ones are split.
                lines += [r"\begin{align*}", " \\\\\n".join(group), r"\end{align*}"]
        return "\n".join([*lines, r"\endgroup", ""])


def _either(left: str, value: str, condition: str, otherwise: str) -> str:
    cases = rf"{value} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
    return rf"{left} &= \begin{{cases}} {cases} \end{{cases}}"


def _lines(terms: list[str]) -> str:
    """Break a sum into lines, by a rough measure of how wide each term prints."""
    printed = [re.sub(r"\}\{[^{}]*\}|\\[a-z]+|[{}^_]", "", term) for term in terms]
    groups = _grouped(terms, list(map(len, printed)), _PRINTED_WIDTH)
    return " \\\\\n  &\\qquad ".join(map(" ".join, groups))


def _grouped(items: list[str], sizes: list[int], limit: int) -> list[list[str]]:
    groups: list[list[str]] = []
    room = 0
    for item, size in zip(items, sizes, strict=True):
        if size > room or not groups:
            groups.append([])
            room = limit
        groups[-1].append(item)
        room -= size
    return groups
