"""A program as nested loops over the numbers of one row."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rbfront.export.printer import Printer, symbol
from rbfront.export.program import Entry, Index, Step, Total, where

Lines = list[str]


class Loops(ABC):
    """It notes the scalars and indices that its lines use, for the function to declare."""

    total = "total"

    def __init__(self, code: Printer, largest: float) -> None:
        self.code, self.largest = replace(code, entry=self.entry), largest
        self.scalars: set[str] = set()
        self.indices: set[str] = set()

    @abstractmethod
    def entry(self, entry: Entry) -> str: ...

    @abstractmethod
    def loop(self, index: Index, body: Lines) -> Lines: ...

    @abstractmethod
    def statement(self, target: str, value: str) -> str: ...

    def lines(self, steps: Iterable[Step]) -> Lines:
        lines = []
        for step in steps:
            target = self.entry(step.target)
            body = self.summed(target, step) if step.totals else self.assign(target, step.value)
            for index in reversed(step.target.indices):
                body = self._loop(index, body)
            lines += body
        return lines

    def assign(self, target: str, value: Any) -> Lines:
        named, text = self.code.steps(value)
        self.scalars.update(name for name, _ in named)
        return [self.statement(*pair) for pair in (*named, (target, text))]

    def summed(self, target: str, step: Step) -> Lines:
        self.scalars.add("total")
        lines = self.assign(self.total, -self.largest if step.totals[0].largest else 0.0)
        for total in step.totals:
            lines += self._loop(total.over, self.added(total))
        return lines + self.assign(target, self.finished(step))

    def added(self, total: Total) -> Lines:
        so_far, term = symbol(self.total), total.term
        if total.largest:
            return self.assign(self.total, where(term > so_far, term, so_far))
        addend = term if total.weight is None else total.weight * term
        return self.assign(self.total, so_far + addend)

    def finished(self, step: Step) -> Any:
        return symbol(self.total) if step.value is None else symbol(self.total) + step.value

    def _loop(self, index: Index, body: Lines) -> Lines:
        self.indices.add(index.letter)
        return self.loop(index, indented(body))


def indented(lines: Lines) -> Lines:
    return [f"    {line}" for line in lines]
