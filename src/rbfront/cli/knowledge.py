"""From `--gradient` and `--fidelity` to what a fit takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbfront.cli.samples import FitInputs
from rbfront.cli.tables import refuse_infinite, refuse_rows
from rbfront.files import Table


def gradient_columns(entries: Sequence[str]) -> list[str]:
    for entry in entries:
        if not all(part.strip() for part in entry.rpartition("=")):
            raise ValueError(f"--gradient must be INPUT=COLUMN; got {entry!r}.")
    return [entry.rpartition("=")[2].strip() for entry in entries]


def with_known(
    samples: FitInputs, table: Table, entries: Sequence[str], fidelity: str | None
) -> FitInputs:
    if entries and fidelity is not None:
        raise ValueError("--gradient and --fidelity cannot go together. Pass one of them.")
    if entries:
        return replace(samples, known={"gradients": _read_gradients(samples, table, entries)})
    if fidelity is None:
        return samples
    name = table.find(fidelity)
    levels = table.frame([name], numbers=[name])[name].to_numpy(np.float64)
    faulty = ~np.isfinite(levels) | (levels != levels.round())
    refuse_rows(table, name, faulty, "a fidelity must be a whole number, higher for a better run.")
    return replace(samples, known={"fidelity": levels})


def _read_gradients(samples: FitInputs, table: Table, entries: Sequence[str]) -> np.ndarray:
    targets, inputs = list(samples.targets), list(samples.inputs)
    known = np.full((len(samples.inputs), len(targets), len(inputs)), np.nan)
    given: set[tuple[int, int]] = set()
    for entry, name in zip(entries, map(table.find, gradient_columns(entries)), strict=True):
        place = _place(table, entry.rpartition("=")[0].strip(), targets, inputs)
        if place in given:
            raise ValueError(f"--gradient {entry} gives a derivative that is already given.")
        given.add(place)
        refuse_infinite(table, cells := table.frame([name], numbers=[name]).astype(np.float64))
        known[:, place[0], place[1]] = cells[name]
    return known


def _place(table: Table, text: str, targets: list[str], inputs: list[str]) -> tuple[int, int]:
    """The positions of the target and the input in TARGET/INPUT. Names may hold a slash too."""
    readings = [(targets[0], text)] * (len(targets) == 1)
    readings += [(text[:k], text[k + 1 :]) for k, sign in enumerate(text) if sign == "/"]
    for of, by in readings:
        match table.matches(of.strip()), table.matches(by.strip()):
            case [target], [column] if target in targets and column in inputs:
                return targets.index(target), inputs.index(column)
    form = "INPUT=COLUMN" if len(targets) == 1 else f"TARGET/INPUT=COLUMN, with one of {targets}"
    raise ValueError(f"--gradient must be {form}, for an input from {inputs[:40]}; got {text!r}.")
