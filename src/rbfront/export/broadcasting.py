"""A program as operations on whole arrays, each of which has one more dimension for the rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Any

from rbfront.export.printer import Printer, symbol
from rbfront.export.program import Entry, Index, Step, Total, entry_of

Axes = tuple[Index, ...]


class Broadcasting(ABC):
    def __init__(self, code: Printer) -> None:
        self.code = code

    @abstractmethod
    def entry(self, entry: Entry) -> str:
        """An array that has a dimension for each of the entry's indices."""

    @abstractmethod
    def aligned(self, text: str, has: Axes, wanted: Axes) -> str:
        """The array, with its dimensions where they broadcast against `wanted`."""

    @abstractmethod
    def reduced(self, term: str, largest: bool) -> str:
        """The sum, or the largest, along the term's first index."""

    @abstractmethod
    def weighted(self, weights: str, term: str) -> str:
        """The matrix product, along the weights' last index and the term's first."""

    @abstractmethod
    def statement(self, target: Entry | str, value: str) -> str: ...

    def lines(self, steps: Iterable[Step]) -> Iterator[str]:
        for target, value, totals in steps:
            parts = [] if value is None else [value]
            for n, total in enumerate(totals, 1):
                yield from self._total(f"total{n}", total, target.indices)
                parts.insert(n - 1, symbol(f"total{n}"))
            named, text = self._spelled(sum(parts[1:], parts[0]), target.indices)
            yield from named
            yield self.statement(target, text)

    def _total(self, name: str, total: Total, axes: Axes) -> list[str]:
        if total.weight is None:
            named, term = self._spelled(total.term, (total.over, *axes))
            return [*named, self.statement(name, self.reduced(term, total.largest))]
        weight = entry_of(total.weight)
        (free,) = set(weight.indices) - {total.over}
        others = tuple(index for index in axes if index != free)
        named, term = self._spelled(total.term, (total.over, *others))
        product = self.weighted(self._at(weight, (free, total.over)), term)
        return [*named, self.statement(name, self._aligned(product, (free, *others), axes))]

    def _spelled(self, value: Any, axes: Axes) -> tuple[list[str], str]:
        named, text = replace(self.code, entry=lambda entry: self._at(entry, axes)).steps(value)
        return [self.statement(*pair) for pair in named], text

    def _at(self, entry: Entry, axes: Axes) -> str:
        return self._aligned(self.entry(entry), entry.indices, axes)

    def _aligned(self, text: str, has: Axes, wanted: Axes) -> str:
        return text if has in ((), wanted) else self.aligned(text, has, wanted)


def block_of(steps: Sequence[Step], numbers: int = 2**18) -> int:
    """How many rows to take at once, so that no working array holds many more `numbers`."""
    widest = 1
    for target, _, totals in steps:
        axes = set(target.indices)
        widest = max(widest, prod(target.array.shape))
        for total in totals:
            weighted = () if total.weight is None else entry_of(total.weight).indices
            widest = max(widest, prod(i.size for i in axes - set(weighted) | {total.over}))
    return max(1, numbers // widest)
