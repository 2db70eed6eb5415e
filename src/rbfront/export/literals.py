"""What the source files of all languages share: lists of numbers, names, and notes on columns."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from rbfront.errors import ParameterError
from rbfront.export.text import labels_of, quoted
from rbfront.model.model import Model

_LONGEST_NAME = 48  # With any suffix, it is within Fortran's and MATLAB's 63.
_MOST_LISTED = 100
_KINDS = {
    "time": ", in seconds since 1970-01-01 UTC",
    "ignored": ", which is ignored",
    "category": ", as a code, or NaN for any other category:",
}


def number_lines(values: np.ndarray, spell: Callable[[float], str]) -> list[str]:
    """A few numbers a line, with commas only within the lines."""
    texts = list(map(spell, values.ravel().tolist()))
    return [", ".join(texts[start : start + 4]) for start in range(0, len(texts), 4)]


def identifiers(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """ASCII names that begin with a letter, and differ in more than their case.

    A name that is legal as it stands has the first claim to itself.
    """
    names, taken = list(names), {word.lower() for word in reserved}
    stems, result = list(map(_stem, names)), {}
    numbers = {stem.lower(): count(2) for stem in stems}
    for k in sorted(range(len(names)), key=lambda k: stems[k] != names[k]):
        name = stems[k]
        while name.lower() in taken:
            name = f"{stems[k]}_{next(numbers[stems[k].lower()])}"
        taken.add(name.lower())
        result[k] = name
    return [result[k] for k in range(len(names))]


def _stem(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    stem = re.sub("[^A-Za-z0-9_]+", " ", "".join(letters)).strip().replace(" ", "_")
    return (stem if stem[:1].isalpha() else f"v{stem}")[:_LONGEST_NAME]


def check_name(option: str, name: object, language: str, longest: float = _LONGEST_NAME) -> None:
    if not (isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)):
        remedy = "Use an ASCII letter, then letters, digits and underscores."
    elif len(name) > longest:
        remedy = f"Use at most {longest} characters."
    else:
        return
    raise ParameterError(f"${option} cannot start a {language} name. {remedy}", **{option: name})


def legend(model: Model, x: str, y: str, first: int) -> list[str]:
    """Lines for a comment. The patterns x and y spell a position, which counts from `first`."""
    lines = ["Inputs, each NaN if missing:"]
    for k, column in enumerate(model.columns, first):
        lines.append(f"    {x % k}  {comment(column.name)}{_KINDS.get(column.kind, '')}")
        lines += [f"              {n} = {comment(c)}" for n, c in enumerate(column.categories)]
    labels = labels_of(model)
    outputs = list(enumerate(map(str, labels or model.targets), first))
    field = len(outputs) > _MOST_LISTED and not labels
    kind = "the probability of " if labels else ""
    listed = [f"    {y % k}  {kind}{comment(name)}" for k, name in outputs]
    return [*lines, "", "Outputs:", *([*listed[:2], "    ...", listed[-1]] if field else listed)]


def comment(text: str) -> str:
    """Quoted text that cannot end or nest a comment, nor form a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", quoted(text))
