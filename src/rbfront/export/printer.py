"""Expressions as text, for any language that writes its operators between their operands."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rbfront.network.expression import FUNCTIONS, Language, variable

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_INFIX = {np.add: "%s + %s", np.subtract: "%s - %s", np.multiply: "%s * %s", np.divide: "%s / %s"}
OPERATORS: dict[Any, str] = _INFIX | {np.negative: "-%s"}
COMPARISONS: dict[Any, str] = {
    np.less: "(%s < %s)",
    np.greater: "(%s > %s)",
    np.bitwise_or: "(%s | %s)",
    np.bitwise_and: "(%s & %s)",
}
USUAL_NAMES = {"absolute": "abs", "maximum": "max", "minimum": "min", "arcsinh": "asinh"}
# How tightly each operator binds, and then how tightly each operand must, to go without brackets
_BINDING = {
    "%s + %s": (_SUM, _SUM, _PRODUCT),
    "%s - %s": (_SUM, _SUM, _PRODUCT),
    "%s * %s": (_PRODUCT, _PRODUCT, _POWER),
    r"%s \cdot %s": (_PRODUCT, _PRODUCT, _POWER),
    "%s / %s": (_PRODUCT, _PRODUCT, _POWER),
    "%s .* %s": (_PRODUCT, _PRODUCT, _POWER),
    "%s ./ %s": (_PRODUCT, _PRODUCT, _POWER),
    "-%s": (_SUM, _ATOM),
    "%s**2": (_POWER, _ATOM),
}


class _Code(NamedTuple):
    text: str
    binding: int = _ATOM


def symbol(text: str) -> Any:
    return variable(_Code(text))


def calls(pattern: str, functions: Iterable[Any] = FUNCTIONS, **names: str) -> dict[Any, str]:
    """Each function, spelled as pattern % (name, arguments). `names` replace NumPy's."""
    return {
        f: pattern % (names.get(f.__name__, f.__name__), ", ".join(["%s"] * f.nin))
        for f in functions
    }


@dataclass
class Printer(Language):
    operations: Mapping[Any, str]  # Patterns. Any but an operator's must bring its own brackets.
    number: Callable[[float], str]
    brackets: str = "(%s)"
    reciprocals: bool = False
    named: list[tuple[str, str]] | None = None  # Collects the shared terms, for `steps`
    entry: Callable[[Any], str] = str  # Spells a variable that is no `symbol`

    def __call__(self, expression: Any) -> str:
        return self.translate(expression).text

    def steps(self, expression: Any) -> tuple[list[tuple[str, str]], str]:
        """(name, text) for each term that is used more than once, and the text that uses them."""
        named: list[tuple[str, str]] = []
        return named, replace(self, named=named)(expression)

    def share(self, term: _Code) -> _Code:
        if self.named is None:
            return term
        self.named.append((f"t{len(self.named) + 1}", term.text))
        return _Code(self.named[-1][0])

    def _term(self, leaf: Any) -> _Code:
        term = super()._term(leaf)
        return term if isinstance(term, _Code) else _Code(self.entry(term))

    def constant(self, value: float) -> _Code:
        return _Code(self.number(value), _SUM if value < 0 else _ATOM)

    def apply(self, operation: str, *terms: _Code) -> _Code:
        binding, *needs = _BINDING.get(operation, (_ATOM, _SUM, _SUM, _SUM))
        pairs = zip(terms, needs, strict=False)
        texts = (self.brackets % t.text if t.binding < need else t.text for t, need in pairs)
        return _Code(operation % tuple(texts), binding)
