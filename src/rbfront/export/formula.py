"""The equations as plain text, in Python's notation."""

import keyword
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from rbfront.export.equations import NUMBERED, write_equations
from rbfront.export.latex import Latex
from rbfront.export.printer import OPERATORS, USUAL_NAMES, Printer, calls
from rbfront.export.text import briefly, quoted
from rbfront.model.model import Model

_CALLS = calls("%s(%s)", **USUAL_NAMES)
_SIGNS = {np.square: "%s**2", np.power: "%s**%s", np.equal: "(1 if %s == %s else 0)"}
_OUR_WORDS = [call.partition("(")[0] for call in _CALLS.values()]
_OUR_WORDS += [rf"{letter}\d+" for letter in NUMBERED]
_OUR_NAMES = re.compile("|".join([*_OUR_WORDS, "missing|top|total|probability"]))
_WIDTH = 98


def render(model: Model, digits: int | None = None, latex: bool = False) -> str:
    return write_equations(model, Latex() if latex else PlainText(), digits)


class PlainText:
    code, numbered = Printer(OPERATORS | _CALLS | _SIGNS, briefly), "%s%d"

    def name(self, name: str) -> str:
        """Bare if it reads as one name and none of ours, and otherwise between backticks."""
        plain = name.isidentifier() and name.isprintable() and not keyword.iskeyword(name)
        if plain and unicodedata.is_normalized("NFKC", name) and not _OUR_NAMES.fullmatch(name):
            return name
        return quoted(name, "`")

    def literal(self, text: str) -> str:
        return quoted(text)

    def unless_missing(
        self, left: str, value: str, variable: str, fill: str, codes: list[str]
    ) -> str:
        return self.either(left, fill, " or ".join([f"missing({variable})", *codes]), value)

    def either(self, left: str, value: str, condition: str, otherwise: str) -> str:
        return f"{left} = {value} if {condition} else {otherwise}"

    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        line, broken = " ".join(terms).join(around), "\n    ".join(["(", *terms]) + "\n)"
        return f"{left} = {line if len(left + line) < _WIDTH else broken.join(around)}"

    def softmax(self, scores: list[str], labels: list[str]) -> list[str]:
        odds = [f"exp({score} - top)" for score in scores]
        shares = [
            f"{label}: {numerator} / total," for label, numerator in zip(labels, odds, strict=True)
        ]
        return [
            f"top = max([{', '.join(scores)}])",
            self.total("total", [odds[0], *(f"+ {term}" for term in odds[1:])]),
            "\n    ".join(["probability = {", *shares]) + "\n}",
        ]

    def document(self, notes: list[str], sections: dict[str, list[str]]) -> str:
        blocks = [[f"# {note}" for note in notes]]
        blocks += [[f"# {title}", *equations] for title, equations in sections.items()]
        return "\n\n".join(map("\n".join, blocks)) + "\n"
