"""Groups of options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import Annotated, Any

import typer


def option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. What is not given is left to the file."""

    encoding: Annotated[str, option("NAME", "The file's encoding, if not UTF-8.")] = "utf-8"
    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook.")] = None
    header: Annotated[
        bool | None, option(None, "Whether the first row holds names.", "--header/--no-header")
    ] = None
    separator: Annotated[
        str | None, option("CHAR", "What separates cells: a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, option("CHAR", "The decimal mark: . or ,")] = None
    text: Annotated[
        list[str] | None, option("COLUMN", "Read a column as categories. Repeatable.")
    ] = None
    date_format: Annotated[
        str | None, option("FORMAT", "How dates are spelled, such as %d/%m/%Y.")
    ] = None


@dataclass(frozen=True)
class FitOptions:
    """The estimators' parameters. None leaves one at its default."""

    search: Annotated[str, option("NAME", "memetic (default), moea, de or newrb.")] = "memetic"
    shape: Annotated[str | None, option("NAME", "Of the units: auto, sphere or axis.")] = None
    trend: Annotated[
        str | None, option("NAME", "Added to the units: auto, none, constant or linear.")
    ] = None
    min_units: Annotated[int | None, option("N", "The smallest size on the front.")] = None
    max_units: Annotated[int | None, option("N", "The largest size on the front.")] = None
    max_params: Annotated[int | None, option("N", "The most numbers a network may store.")] = None
    loss: Annotated[str | None, option("NAME", "auto, or worst to fit the largest error.")] = None
    regularization: Annotated[
        str | None, option("X", "auto, or a strength; 0 turns off every prior.")
    ] = None
    scales: Annotated[
        list[str] | None, option("COLUMN=NAME", "log or linear. Repeatable.", "--scale", "--scales")
    ] = None
    periods: Annotated[
        list[str] | None,
        option("COLUMN=X", "An input's period. Repeatable.", "--period", "--periods"),
    ] = None
    monotonic_cst: Annotated[
        list[str] | None,
        option("COLUMN=SIGN", "1 rises, -1 falls. Repeatable.", "--monotonic", "--monotonic-cst"),
    ] = None
    noise: Annotated[str | None, option("X", "auto, or 0 for exact samples.")] = None
    target_bounds: Annotated[
        str | None, option("LOW,HIGH", "Keep predictions within these; or auto, or none.")
    ] = None
    basis: Annotated[
        str | None, option("N", "Modes for many targets: auto, always, none, or N.")
    ] = None
    outliers: Annotated[
        str | None, option("NAME", "auto sets aside codes and wild targets; or keep.")
    ] = None
    row_numbers: Annotated[
        str | None, option("NAME", "auto ignores a column that numbers the rows; or keep.")
    ] = None
    cv: Annotated[str | None, option("N", "Validation: auto, time, none, or N folds.")] = None
    effort: Annotated[float | None, option("X", "Multiplies the amount of search, 1.")] = None
    max_time: Annotated[float | None, option("SECONDS", "A cap on the fit's time.")] = None
    seed: Annotated[
        int | None, option("N", "Makes the result repeatable.", "--seed", "--random-state")
    ] = None
    jobs: Annotated[int, option("N", "Cores to use; by default all.", "--jobs", "--n-jobs")] = -1
    progress: Annotated[
        bool | None,
        option(None, "Report progress; by default on a terminal.", "--progress/--no-progress"),
    ] = None


@dataclass(frozen=True)
class SearchOptions:
    """Settings of one search or another, named as the fields of its class."""

    islands: Annotated[int | None, option("N", "memetic: searches that exchange elites.")] = None
    population: Annotated[int | None, option("N", "moea, de: networks a generation.")] = None
    generations: Annotated[int | None, option("N", "moea, de: how many to breed.")] = None
    operators: Annotated[
        str | None, option("LIST", "moea: mutations and rates, such as split=2,svdp.")
    ] = None
    crossover_rate: Annotated[float | None, option("X", "moea: chance of a crossover.")] = None
    mutation_rate: Annotated[float | None, option("X", "moea: chance of a mutation.")] = None
    niche_radius: Annotated[float | None, option("X", "moea: reach of fitness sharing.")] = None
    local_steps: Annotated[int | None, option("N", "moea: tuning steps a generation.")] = None
    final_steps: Annotated[int | None, option("N", "moea: tuning steps at the end.")] = None
    max_evaluations: Annotated[int | None, option("N", "moea: most networks to try.")] = None
    mutation: Annotated[float | None, option("X", "de: the factor F.")] = None
    crossover: Annotated[float | None, option("X", "de: the rate CR.")] = None
    size_penalty: Annotated[float | None, option("X", "de: the cost of size.")] = None
    spread: Annotated[float | None, option("X", "newrb: the units' width, as in MATLAB.")] = None
    goal: Annotated[float | None, option("X", "newrb: the mean squared error to stop at.")] = None


@dataclass(frozen=True)
class ErrorOptions:
    """Ways to pick a saved network by its error, named as the criteria of `select`."""

    largest_error: Annotated[
        list[float] | None, option("X", "Use the smallest network within this worst case.")
    ] = None
    max_error: Annotated[
        list[float] | None, option("X", "The same for the RMSE. For the worst: --largest-error.")
    ] = None


@dataclass(frozen=True)
class SelectOptions(ErrorOptions):
    max_params: Annotated[
        int | None, option("N", "Use the best network that stores at most N numbers.")
    ] = None


@dataclass(frozen=True)
class SeriesOptions:
    """Which columns make up a series."""

    target: Annotated[
        str | None, option("COLUMN", "The series; by default the last of numbers.")
    ] = None
    time: Annotated[
        list[str] | None, option("COLUMN", "Dates, years or steps, if not found unaided.")
    ] = None
    no_time: Annotated[bool, option(None, "Take rows as consecutive steps.", "--no-time")] = False
    input: Annotated[
        list[str] | None, option("COLUMN", "An external input. Repeatable.", "--input", "--exog")
    ] = None


def changed(group: Any) -> dict[str, Any]:
    """The options of a group that differ from their defaults."""
    defaults = vars(type(group)())
    return {name: value for name, value in vars(group).items() if value != defaults[name]}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option, and pass them on as one."""
    groups = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            group: Any = parameter.annotation
            groups[name] = group, inspect.signature(group).parameters
            parameters += groups[name][1].values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, (group, members) in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members})
        command(**given)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
