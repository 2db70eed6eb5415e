"""NumPy code as a formula: call it on a `variable`, and a `Language` translates what it did.

Every language has + - * /, ==, and NumPy's `square` and `FUNCTIONS`, and nothing else.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

FUNCTIONS = (np.abs, np.maximum, np.minimum, np.sqrt, np.exp, np.log, np.sin, np.cos, np.arcsinh)

# What stands for a function in a language that lacks it
_SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    np.negative: lambda a: a * -1,
    np.square: lambda a: a * a,
    np.abs: lambda a: np.maximum(a, -a),
    np.minimum: lambda a, b: -np.maximum(-a, -b),
    np.cos: lambda a: np.sin(a + np.pi / 2),
    np.arcsinh: lambda a: np.copysign(np.log(abs(a) + np.hypot(a, 1)), a),
    np.hypot: lambda a, b: np.sqrt(a * a + b * b),
    np.copysign: lambda a, b: abs(a) * np.sign(b),
}
_NEUTRAL: dict[Any, int] = {np.add: 0, np.subtract: 0, np.multiply: 1, np.divide: 1}
_OPPOSITE: dict[Any, Any] = {np.add: np.subtract, np.subtract: np.add}


class Expression(NDArrayOperatorsMixin):
    """A ufunc of expressions and constants. It is simplified only where no rounding changes."""

    def __init__(self, function: Any, *operands: Any) -> None:
        self.function, self.operands = function, operands

    def __array_ufunc__(self, function: Any, method: str, *operands: Any) -> Any:
        a, b = operands[0], operands[-1]
        if function is np.negative and a.function is np.negative:
            return a.operands[0]
        if not isinstance(b, Expression):
            if function in _NEUTRAL and np.equal(b, _NEUTRAL[function]).all():
                return a
            if function in _OPPOSITE and np.less(b, 0).all():
                return Expression(_OPPOSITE[function], a, -b)
            if function is np.equal and a.function is np.subtract and not np.any(b):
                return Expression(function, *a.operands)
        return Expression(function, *operands)


def variable(term: Any) -> Any:
    """An expression for something that a language has translated already."""
    return Expression(None, term)


class Language(ABC):
    operations: Mapping[Any, Any]  # What `apply` receives for each ufunc that the language has
    reciprocals = False  # Whether to multiply by a constant's reciprocal, for speed

    @abstractmethod
    def constant(self, value: Any) -> Any: ...

    @abstractmethod
    def apply(self, operation: Any, *terms: Any) -> Any: ...

    def share(self, term: Any) -> Any:
        """What stands for a term that is used more than once."""
        return term

    def translate(self, expression: Any) -> Any:
        """Each part is translated once, however often the code used its result."""
        uses, terms = _uses(expression, Counter()), {}

        def translated(part: Any) -> Any:
            if not isinstance(part, Expression) or part.function is None:
                return part
            if id(part) not in terms:
                term = self._operate(part.function, [*map(translated, part.operands)])
                terms[id(part)] = variable(self.share(term) if uses[id(part)] > 1 else term)
            return terms[id(part)]

        return self._term(translated(expression))

    def _term(self, leaf: Any) -> Any:
        return leaf.operands[0] if isinstance(leaf, Expression) else self.constant(leaf)

    def _operate(self, function: Any, leaves: list[Any]) -> Any:
        if self.reciprocals and function is np.divide and not isinstance(leaves[1], Expression):
            return self.translate(leaves[0] * (1 / leaves[1]))
        if function in self.operations:
            return self.apply(self.operations[function], *map(self._term, leaves))
        return self.translate(_SUBSTITUTES[function](*leaves))


def _uses(part: Any, counts: Counter[int]) -> Counter[int]:
    if isinstance(part, Expression) and part.function is not None:
        counts[id(part)] += 1
        if counts[id(part)] == 1:
            for operand in part.operands:
                _uses(operand, counts)
    return counts
