"""The options of `rbfront suggest`, and what they say of the table's columns."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import typer

from rbfront.cli.options import option

_CONDITION = re.compile(r"(.+?)\s*([<>])=?\s*([^<>=]+)")


@dataclass(frozen=True)
class StudyOptions:
    bounds: Annotated[
        list[str] | None,
        option(
            "COLUMN=RANGE",
            "An input: LOW,HIGH, perhaps with ,log or ,int after it; or choices such as tin,iron "
            "or 4/6/10. Repeatable.",
        ),
    ] = None
    target: Annotated[str | None, option("COLUMN", "The result, if other columns are left.")] = None
    goal: Annotated[str, option("NAME", "minimize (default), maximize or explore.")] = "minimize"
    constraints: Annotated[
        list[str] | None,
        option(
            "RULE",
            "On a result, such as 'stress<=250'. Repeatable.",
            "--constraint",
            "--constraints",
        ),
    ] = None
    n: Annotated[int, typer.Option("-n", "--n", metavar="N", help="How many runs.")] = 1
    seed: Annotated[
        int | None,
        typer.Option("--seed", "--random-state", metavar="N", min=0, help="Makes it repeatable."),
    ] = None


class Condition(NamedTuple):
    """It holds where sign * (cell - level) is 0 or less."""

    column: str
    sign: float
    level: float


def conditions_of(entries: list[str] | None) -> list[Condition]:
    found = []
    for entry in entries or ():
        if not re.search("[<>]", entry):
            found.append(Condition(entry.strip(), 1.0, 0.0))
        elif (match := _CONDITION.fullmatch(entry)) and (level := _number(match[3])) is not None:
            found.append(Condition(match[1].strip(), 1.0 if match[2] == "<" else -1.0, level))
        else:
            raise ValueError(f"--constraint must be COLUMN<=X or COLUMN>=X; got {entry!r}.")
    return found


def bounds_of(entries: list[str] | None) -> list[tuple[str, Any]]:
    """Each column with its bounds as `suggest` takes them."""
    if not entries:
        raise ValueError("Give --bounds for each input, such as --bounds thickness=1,5.")
    found = []
    for entry in entries:
        column, _, text = entry.rpartition("=")
        if not column.strip() or (given := _range(text)) is None:
            raise ValueError(
                "--bounds must be COLUMN=LOW,HIGH with decimal points, perhaps followed by ,log or "
                f",int; or COLUMN=tin,iron or COLUMN=4/6/10 for choices. Got {entry!r}."
            )
        found.append((column.strip(), given))
    return found


def _range(text: str) -> Any:
    if None not in (steps := [_number(part) for part in text.split("/")]):
        return set(steps)
    parts = [part.strip() for part in text.split(",")]
    numbers = [_number(part) for part in parts]
    if len(parts) < 2 and re.search(r"\d\s*(-|:|\.\.|;|\s)\s*-?\d", text):
        return None  # A range in another notation
    if None not in numbers[:2]:
        # More numbers may be decimal commas, so they are not taken for choices.
        words = [word.lower() for word in parts[2:]]
        return (*numbers[:2], *words) if set(words) <= {"log", "int"} else None
    mistyped = len(parts) == 2 and any(n is not None for n in numbers)
    return parts if all(parts) and not mistyped and not {"log", "int"} & set(parts[2:]) else None


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    if not abs(number) < 1e300:
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
