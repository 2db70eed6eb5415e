"""The equations as a LaTeX fragment, which needs only amsmath."""

import re
from collections.abc import Sequence

import numpy as np

from rbfront.export.equations import write_equations
from rbfront.export.printer import OPERATORS, USUAL_NAMES, Printer, calls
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
    return write_equations(model, Latex(), digits)


def _number(value: float) -> str:
    mantissa, _, exponent = briefly(value).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


class Latex:
    code = Printer(OPERATORS | _CALLS | _SIGNS, _number, r"\left(%s\right)")
    numbered = "%s_{%d}"

    def name(self, name: str) -> str:
        return rf"\text{{{visible(name).translate(_ESCAPES)}}}"

    def literal(self, text: str) -> str:
        return rf"\text{{``{visible(text).translate(_ESCAPES)}''}}"

    def unless_missing(
        self, left: str, value: str, variable: str, fill: str, codes: list[str]
    ) -> str:
        condition = r" \lor ".join([rf"{variable} \text{{ is missing}}", *codes])
        if left == value:
            return rf"{left} &= {fill} \quad \text{{if }} {condition}"
        return self.either(left, fill, condition, value)

    def either(self, left: str, value: str, condition: str, otherwise: str) -> str:
        cases = rf"{value} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
        return rf"{left} &= \begin{{cases}} {cases} \end{{cases}}"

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

    def document(self, notes: list[str], sections: dict[str, list[str]]) -> str:
        lines = [f"% {note}" for note in notes]
        lines += [r"% Needs \usepackage{amsmath}.", r"\begingroup", r"\allowdisplaybreaks"]
        for title, equations in sections.items():
            lines.append(f"% {title}")
            for group in _grouped(equations, [len(equation) for equation in equations], 20_000):
                # TeX holds a whole alignment in memory, so long ones are split.
                lines += [r"\begin{align*}", " \\\\\n".join(group), r"\end{align*}"]
        return "\n".join([*lines, r"\endgroup", ""])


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
