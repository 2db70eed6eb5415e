"""Pairing the columns that a caller gives with those that a model was fitted on."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral

Key = str | int  # A name or a position


def position(key: Key, names: Sequence[str], noun: str) -> int:
    if key in names:
        return names.index(key)
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return int(key)
    raise ValueError(f"The model has no {noun} {key!r}. Its {noun}s: {few_of(names)}.")


def places_by_name(
    given: Sequence[str],
    fitted: Sequence[str],
    named: bool,
    lacks: str,
    unread: Collection[str] = (),
) -> list[int] | None:
    """Each fitted column's place among the `given`, or None if they must go by position.

    If both sides are `named`, an absent column is refused in words that begin with `lacks`.
    Nothing is taken from an `unread` column, so any other may stand in for it.
    """
    places, needed = {name: k for k, name in enumerate(given)}, set(fitted).difference(unread)
    if needed <= places.keys():
        refuse_repeats((name for name in given if name in needed), "The table")
        return [places.get(name, 0) for name in fitted]
    if not named:
        return None
    absent = [name for name in fitted if name in needed and name not in places]
    others = [name for name in given if name not in needed][:40]
    rest = f" Its other columns are {others}." * bool(others)
    raise ValueError(f"{lacks} that the model was fitted on: {few_of(absent)}.{rest}")


def few_of(names: Sequence[str], most: int = 40) -> str:
    return f"{list(names[:most])}" + f" and {len(names) - most:,} more" * (len(names) > most)


def is_positional(labels: Sequence[str], stem: str = "") -> bool:
    """Whether these only count from 0, as the labels of columns that have no names do."""
    return all(label == f"{stem}{k}" for k, label in enumerate(labels))


def refuse_repeats(names: Iterable[str], owner: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{owner} has several columns named {repeated[0]!r}. Rename or drop one.")
