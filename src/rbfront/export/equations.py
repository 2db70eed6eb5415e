"""A network as equations in the user's own names and units, for any notation to spell."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.arithmetic import Arithmetic
from rbfront.export.own_units import OwnLog, in_own_units, rounded
from rbfront.export.printer import Printer, symbol
from rbfront.export.rows import drawn_rows, error_unit, errors_between
from rbfront.export.single import emulate
from rbfront.export.stages import TITLES, Features, Softmax, Stage, Sum, Units, Warps
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network.transforms import Transform
from rbfront.network.warps import Exp, Spline

# What is numbered: the vectors, and the working of a logarithm, a spline and a rough unit
NUMBERED = (*(name for name in TITLES if name != "y"), "ln", "squash", "dist")


class Equations(ABC):
    """A subclass is a notation. Each argument that is a string is spelled already."""

    code: Printer
    numbered: str  # A pattern for a letter with an index

    def __init__(self, model: Model, digits: int | None) -> None:
        if digits is not None and not (isinstance(digits, Integral) and 1 <= digits <= 17):
            raise ParameterError(
                f"$digits must be a whole number from 1 to 17, not {digits!r}.", "digits"
            )
        net, notes = in_own_units(Arithmetic.of(model.network)), [summary(model)]
        if digits is not None:
            net, raw = rounded(net, digits), drawn_rows(model)
            error = errors_between(model, emulate(net, raw, np.float64), raw).max()
            notes += [
                f"Rounding to {digits} digits costs up to {error:.2e} {error_unit(model)},",
                f"on {len(raw):,} points drawn around the training data.",
            ]
        kinds, taken = {c.kind for c in model.columns}, {c.name for c in model.columns}
        notes += ["Times are in seconds since 1970-01-01 UTC."] * ("time" in kinds)
        if "category" in kinds:
            notes.append("A category that the model does not know counts as missing.")
        self.model, self.net, self.notes = model, net, notes
        self.has_inputs = bool(net.n_units or net.slopes.any())
        targets = () if net.softmax else model.targets
        self.results = [self.name(f"predicted_{t}" if t in taken else t) for t in targets]
        self.vectors: dict[str, list[str]] = {}  # What each stage's results are called

    @abstractmethod
    def name(self, name: str) -> str: ...

    @abstractmethod
    def literal(self, text: str) -> str: ...

    @abstractmethod
    def inputs(self, stage: Features) -> tuple[list[str], list[str]]:
        """The equations of the features, and what each feature is called."""

    @abstractmethod
    def logarithm(self, left: str, x: Any, floor: float) -> str:
        """left = log(x), or under the floor, the curve that continues it."""

    @abstractmethod
    def exponential(self, left: str, x: Any, top: float, gain: float, shift: float) -> str:
        """left = gain * exp(x) + shift, or over the top, the line that continues it."""

    @abstractmethod
    def total(self, left: str, terms: list[str], around: Sequence[str] = ("", "")) -> str:
        """left = `around`, with the terms between its parts. All but the first have a sign."""

    @abstractmethod
    def softmax(self, scores: list[str], labels: list[str]) -> list[str]: ...

    @abstractmethod
    def document(self) -> str: ...

    def sections(self) -> dict[str, list[str]]:
        titles = TITLES | ({"y": "Probabilities"} if self.net.softmax else {})
        if self.net.basis and all(unwarp.is_identity for unwarp in self.net.unwarps):
            titles["s"] = titles["mode"]
        sections = {titles[stage.name]: self._equations(stage) for stage in self.net.stages()}
        if not self.has_inputs:
            del sections["Inputs"]
        return sections

    def _equations(self, stage: Stage) -> list[str]:
        code, vectors = self.code, self.vectors
        match stage:
            case Features():
                equations, vectors[stage.name] = self.inputs(stage)
                return equations
            case Warps():
                return self._warps(stage)
            case Units(name, source, centers):
                z, lefts = list(map(symbol, vectors[source])), self._named(name, len(centers))
                squares = map(self._squares, repeat(z), centers, stage.full_radii)
                if not stage.roughness:
                    around = code(stage.profile(symbol("@") + symbol("@"))).split("@ + @")
                    return list(map(self.total, lefts, squares, repeat(around)))
                equations = []
                for left, s, terms in zip(
                    lefts, self._named("dist", len(lefts)), squares, strict=True
                ):
                    equations += [
                        self.total(s, terms),
                        self.equation(left, stage.profile(symbol(s))),
                    ]
                return equations
            case Sum(name, matrices, bias):
                factors = [factor for source in matrices for factor in vectors[source]]
                sums = [
                    self._terms(row, factors) for row in np.vstack([bias, *matrices.values()]).T
                ]
                return list(map(self.total, self._named(name, len(bias)), sums))
            case Softmax(_, source):
                labels = [self.literal(str(label)) for label in labels_of(self.model)]
                return self.softmax(vectors[source], labels)

    def _named(self, letter: str, count: int) -> list[str]:
        if letter == "y":
            return self.results
        self.vectors[letter] = [self.nth(letter, k) for k in range(count)]
        return self.vectors[letter]

    def nth(self, word: str, k: int) -> str:
        return self.numbered % (word if len(word) == 1 else self.name(word), k + 1)

    def equation(self, left: str, expression: Any) -> str:
        return self.total(left, [self.code(expression)])

    def _warps(self, stage: Warps) -> list[str]:
        """What passes through unchanged keeps its name, unless it is a result."""
        lefts, equations = self._named(stage.name, len(stage.warps)), []
        for k, (warp, u) in enumerate(zip(stage.warps, self.vectors[stage.source], strict=True)):
            if warp.is_identity and stage.name not in ("logit", "y"):
                lefts[k] = u
            else:
                equations += self._warp(warp, lefts[k], symbol(u), k)
        return equations

    def _warp(self, warp: Transform, left: str, u: Any, k: int) -> list[str]:
        code = self.code
        match warp:
            case OwnLog(pole, floor, gain, shift):
                log = left if (gain, shift) == (1, 0) else self.nth("ln", k)
                scaled = [] if log == left else [self.equation(left, symbol(log) * gain + shift)]
                return [
                    self.logarithm(log, u - pole if floor > 0 else pole - u, abs(floor)),
                    *scaled,
                ]
            case Exp(pole, reach, _, _, top):  # Its rate and shift are in the sum.
                return [self.exponential(left, u, top, reach, pole)]
            case Spline():
                q = self.nth("squash", k)
                powers = [q, *(code(symbol(q) ** n) for n in range(2, len(warp.powers)))]
                row = np.insert(warp.powers, 1, 1.0)
                total = self.total(left, self._terms(row, [code(u), *powers]))
                return [self.equation(q, warp.squashed(u)), total]
        return [self.equation(left, warp.value(u))]

    def _squares(self, z: list[Any], center: np.ndarray, radii: np.ndarray) -> list[str]:
        parts = zip(z, center.tolist(), radii.tolist(), strict=True)
        first, *others = (self.code(np.square((x - c) / r)) for x, c, r in parts)
        return [first, *(f"+ {square}" for square in others)]

    def _terms(self, row: np.ndarray, factors: list[str]) -> list[str]:
        """The printer's own patterns, filled here, since a field has a million terms."""
        times, number = self.code.operations[np.multiply], self.code.number
        terms = [
            ("- " if c < 0 else "+ ") + (x if abs(c) == 1 else times % (number(abs(c)), x))
            for c, x in zip(row[1:].tolist(), factors, strict=True)
            if c
        ]
        if row[0] or not terms:
            return [number(row[0]), *terms]
        return [terms[0][0].strip("+") + terms[0][2:], *terms[1:]]
