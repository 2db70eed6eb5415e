"""What an input may be, and where its values lie between 0 and 1."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rbfront.errors import ParameterError

MOST_CHOICES = 10_000
_DIGITS = 9  # Of a range. More would tell no runs apart, and are a nuisance in a table.
_FORMS = "(low, high), perhaps followed by 'log' or 'int', or a list of choices"


@dataclass(frozen=True)
class Stretch:
    """The numbers from `low` to `high`."""

    low: float
    high: float
    log: bool = False
    whole: bool = False
    width = 1  # Coordinates that it takes

    @property
    def count(self) -> float:
        return self.high - self.low + 1 if self.whole else math.inf

    def places(self, values: Any) -> np.ndarray:
        """(rows, width), and not finite for a value that has no place."""
        low, high = self._ends()
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self._scaled(_numbers(values))[:, None] - low) / (high - low)

    def values(self, places: np.ndarray) -> np.ndarray:
        """The nearest that are allowed."""
        low, high = self._ends()
        values = low + places[:, 0] * (high - low)
        values = np.exp(values) if self.log else values
        if self.whole:
            return values.round().clip(self.low, self.high).astype(np.int64)
        size = np.minimum(values, self.high - self.low) if self.log else self.high - self.low
        decimals = np.broadcast_to(_DIGITS - np.floor(np.log10(size)), len(values)).astype(int)
        rounded = np.array(list(map(round, values.tolist(), decimals.tolist())))
        return rounded.clip(self.low, self.high)

    def spread(self, shares: np.ndarray) -> np.ndarray:
        """Evenly spread places, from evenly spread numbers between 0 and 1."""
        return shares[:, None]

    def choices(self) -> np.ndarray:
        return np.arange(self.low, self.high + 1)

    def _ends(self) -> np.ndarray:
        margin = 0.5 * self.whole  # So that the end values get as much room as the others
        return self._scaled(np.array([self.low - margin, self.high + margin]))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values


@dataclass(frozen=True, eq=False)
class Ladder:
    """Some numbers, such as the sizes in a catalogue, placed evenly in their order."""

    steps: np.ndarray
    width = 1

    @property
    def count(self) -> float:
        return len(self.steps)

    def places(self, values: Any) -> np.ndarray:
        numbers, steps = _numbers(values), self.steps
        ranks = np.interp(numbers, steps, np.arange(len(steps)))
        beyond = (numbers - numbers.clip(steps[0], steps[-1])) / (np.ptp(steps) or 1)
        return ((ranks + 0.5) / len(steps) + beyond)[:, None]

    def values(self, places: np.ndarray) -> np.ndarray:
        return self.steps[(places[:, 0] * self.count).clip(0, self.count - 1).astype(int)]

    def spread(self, shares: np.ndarray) -> np.ndarray:
        return shares[:, None]

    def choices(self) -> np.ndarray:
        return self.steps


@dataclass(frozen=True)
class Menu:
    """Categories, which have no order: each has a coordinate of its own."""

    labels: tuple[Hashable, ...]

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def count(self) -> float:
        return len(self.labels)

    def places(self, values: Any) -> np.ndarray:
        codes = {label: code for code, label in enumerate(self.labels)}
        table = np.vstack([np.eye(self.width), np.full(self.width, np.nan)])
        return table[[codes.get(value, -1) for value in values]]

    def values(self, places: np.ndarray) -> np.ndarray:
        return self.choices()[places.argmax(axis=1)]

    def spread(self, shares: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[(shares * self.width).astype(int)]

    def choices(self) -> np.ndarray:
        return np.fromiter(self.labels, dtype=object)


Variable: TypeAlias = Stretch | Ladder | Menu


def variable_of(name: Hashable, given: Any) -> Variable:
    def refusal(problem: str) -> ParameterError:
        text = f"input {name!r} has {given!r}, {problem}.".replace("$", "$$")
        return ParameterError(f"In $bounds, {text}", "bounds")

    if isinstance(given, range) and given.step == 1:
        given = (given.start, given.stop - 1, "int")
    if isinstance(given, str) or not isinstance(given, Sequence | set | frozenset | np.ndarray):
        raise refusal(f"but it needs {_FORMS}")
    if not 0 < len(given) <= MOST_CHOICES:
        raise refusal(f"but it needs from 1 to {MOST_CHOICES:,} choices, or a range")
    is_set = isinstance(given, set | frozenset)
    items = sorted(given, key=repr) if is_set else list(given)
    numeric = [isinstance(item, Real) and not isinstance(item, bool) for item in items]
    numbers = [item for item, is_number in zip(items, numeric, strict=True) if is_number]
    open_ended = len(items) == 2 and len(numbers) + sum(item is None for item in items) == 2
    if not all(abs(number) < 1e300 for number in numbers) or (open_ended and len(numbers) < 2):
        raise refusal("but both ends must be finite")
    words = items[2:]
    if is_set or isinstance(given, range) or numeric[:2] != [True, True] or any(numeric[2:]):
        if all(numeric):
            return Ladder(np.unique(items))
        if not all(isinstance(item, Hashable) for item in items):
            raise refusal(f"but it needs {_FORMS}")
        return Menu(tuple(dict.fromkeys(items)))
    if not all(word in ("log", "int") for word in words):
        raise refusal("but only 'log' and 'int' may follow the ends of a range")
    low, high, whole = float(items[0]), float(items[1]), "int" in words
    if low > high:
        raise refusal("but the lower end must come first")
    if whole and (low := math.ceil(low)) > (high := math.floor(high)):
        raise refusal("which holds no whole number")
    if whole and max(-low, high) > 2**50:
        raise refusal("but whole numbers must lie within 2**50 of 0")
    if "log" in words and low <= 0:
        raise refusal("but a logarithmic range must lie above 0")
    return Stretch(low, high, "log" in words, whole) if low < high else Ladder(np.array([low]))


def _numbers(values: Any) -> np.ndarray:
    if values.dtype.kind in "fiu":
        return np.asarray(values, dtype=float)
    return pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, na_value=np.nan)
