"""A file from which a killed fit carries on, to the result that it would have reached."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.model.checks import check_network, require
from rbfront.model.document import read_document, refusing_damage, write_document
from rbfront.model.networks import network_from, saved_network
from rbfront.model.schema import Count, SavedNetwork
from rbfront.model.writing import PathLike
from rbfront.network.predictor import row_chunks
from rbfront.search.base import State
from rbfront.training.campaign import Standing
from rbfront.training.runs import Run

# These change how a fit runs, and not what it finds.
_FREE_TO_CHANGE = ("n_jobs", "verbose", "max_time", "warm_start")
_LARGEST_SHARE_OF_TIME = 0.05


class _SavedState(msgspec.Struct):
    elites: list[SavedNetwork]
    history: tuple[dict[str, int | float], ...]
    finished: bool
    choice: Count | None
    population: list[SavedNetwork]
    memory: dict[str, np.ndarray]
    first_generation: Count


class _Saved(msgspec.Struct, omit_defaults=True):
    settings: dict[str, Any]
    data: str
    folds: list[list[str]]
    means: list[float]
    seed: Count
    states: list[list[_SavedState]]  # By run, then by island
    rounds_done: Count
    older_folds: bool = False  # Format 1 made its folds by other rules.


class Checkpoint:
    def __init__(self, path: PathLike, data: Dataset, settings: dict[str, Any]) -> None:
        """Read the file if it exists, and refuse it if it belongs to another fit."""
        self._path, self._next_write, self._data = path, 0.0, _fingerprint(data)
        self._settings = {k: value for k, value in settings.items() if k not in _FREE_TO_CHANGE}
        self._saved = _read(path) if Path(path).exists() else None
        if self._saved is None:
            return
        then, now = self._saved.settings, self._settings
        if self._saved.data != self._data:
            self._refuse("other data")
        if changed := sorted(name for name in then | now if then.get(name) != now.get(name)):
            # Code, such as a splitter, is left out of the settings.
            was = (f"${name}" if name in then else f"another {name}" for name in changed)
            self._refuse(", ".join(was), **then)

    @property
    def seed(self) -> int | None:
        return self._saved.seed if self._saved else None

    def resume(self, runs: Sequence[Run], fresh: Standing) -> Standing:
        """Return where the file stands, or `fresh` if that is a warm start from there or beyond."""
        samples = runs[0].whole.samples
        means = np.concatenate([samples.inputs.mean(axis=1), samples.targets.mean(axis=1)])
        self._folds, self._means = [_fold_fingerprint(run) for run in runs[1:]], means.tolist()
        if saved := self._saved:
            with refusing_damage(self._path, "checkpoint"):
                states = tuple(tuple(_state_from(s, runs[0]) for s in run) for run in saved.states)
            standing = Standing(saved.seed, states, saved.rounds_done)
            if fresh.rounds_done < standing.rounds_done + (not standing.finished):
                refolded = saved.folds != self._folds
                if refolded and not saved.older_folds:
                    self._refuse("another cv")
                # A warm start keeps the scaling of earlier rows, which the networks depend on.
                if len(saved.means) != len(means) or not np.allclose(saved.means, means):
                    if refolded:
                        return fresh
                    self._refuse("another warm start")
                if refolded:  # The old folds have seen the new ones' held-out rows.
                    folds = Standing.start(runs[1:], saved.seed).states
                    standing = replace(standing, states=(*states[:1], *folds))
                with refusing_damage(self._path, "checkpoint"):
                    _check(standing, runs)
                # Format 1 has no coordinates, so its networks can only be a warm start.
                outdated = (
                    runs[0].whole.hints and standing.lead.elites and not standing.lead.population
                )
                replanned = refolded and runs[0].search.recipe.samples_rows
                return standing.reopened() if outdated or replanned else standing
        self.write(fresh, force=True)  # An unwritable path must fail now, not later.
        return fresh

    def write(self, standing: Standing, force: bool = False) -> None:
        began = time.monotonic()
        if force or began >= self._next_write:
            states = [[_saved_state(state) for state in run] for run in standing.states]
            identity = self._settings, self._data, self._folds, self._means
            saved = _Saved(*identity, standing.seed, states, standing.rounds_done)
            write_document(self._path, "checkpoint", msgspec.to_builtins(saved, enc_hook=_listed))
            self._next_write = began + (time.monotonic() - began) / _LARGEST_SHARE_OF_TIME

    def _refuse(self, difference: str, **settings: object) -> None:
        raise ParameterError(
            f"The checkpoint {self._path} was made with {difference}. Repeat the fit as it was, "
            "or delete the checkpoint to start again.",
            **settings,
        )


def _fingerprint(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.columns, data.targets, data.classes)).encode())
    for rows in row_chunks(len(data)):
        for part in (data.raw, data.y, data.weights, data.gradients):
            if part is not None:
                digest.update(np.asarray(part[rows], dtype=np.float64).tobytes())
    digest.update("".join(map(_fingerprint, data.cheaper)).encode())
    return digest.hexdigest()


def _fold_fingerprint(run: Run) -> list[str]:
    sides = run.training, run.held_out
    return [hashlib.sha256(np.array(rows, dtype=np.int64).tobytes()).hexdigest() for rows in sides]


def _listed(numbers: np.ndarray | np.generic) -> Any:
    """Shapes are kept: the radii of a network with no units still say what shape it grows."""
    if isinstance(numbers, np.generic):
        return numbers.item()
    return numbers.shape, numbers.ravel().tolist()


def _as_array(kind: type, listed: Any) -> np.ndarray:
    shape, values = msgspec.convert(listed, tuple[list[Count], list[float]])
    return np.reshape(values, shape)


def _read(path: PathLike) -> _Saved:
    content = read_document(path, "checkpoint")
    with refusing_damage(path, "checkpoint"):
        return msgspec.convert(content, _Saved, dec_hook=_as_array)


def _saved_state(state: State) -> _SavedState:
    memory = vars(state.memory) if state.memory else {}
    arrays = {name: np.array(value, float) for name, value in memory.items()}
    parts: dict[str, Any] = {
        "elites": list(map(saved_network, state.elites.values())),
        "population": list(map(saved_network, state.population)),
        "memory": arrays,
    }
    return _SavedState(**vars(state) | parts)


def _state_from(saved: _SavedState, run: Run) -> State:
    parts: dict[str, Any] = {
        "elites": {network.n_units: network for network in map(network_from, saved.elites)},
        "population": tuple(map(network_from, saved.population)),
        "memory": run.search.recall(saved.memory) if saved.memory else None,
    }
    return State(**msgspec.structs.asdict(saved) | parts)


def _check(standing: Standing, runs: Sequence[Run]) -> None:
    islands, samples = [run.search.n_islands for run in runs], runs[0].whole.samples
    require(list(map(len, standing.states)) == islands, "each island of each run needs a state")
    for state in (state for run in standing.states for state in run):
        require(state.generations_done >= 0, "the history must reach the first generation")
        require(runs[0].search.is_whole(state), "a search's memory must be of its own networks")
        for network in (*state.elites.values(), *state.population):
            check_network(network, samples.n_inputs, samples.n_outputs)
