"""A file from which a killed fit carries on, to the result that it would have reached."""

import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.file import Document, read_document, write_document
from rbfront.model.writing import PathLike
from rbfront.network import Network
from rbfront.network.predictor import row_chunks
from rbfront.search.base import State
from rbfront.training.campaign import Standing
from rbfront.training.runs import Run

# These change how a fit runs, and not what it finds.
_FREE_TO_CHANGE = ("n_jobs", "verbose", "max_time", "warm_start")
_LARGEST_SHARE_OF_TIME = 0.05


class Checkpoint:
    def __init__(self, path: PathLike, data: Dataset, settings: dict[str, Any]) -> None:
        """Read the file if it exists, and refuse it if it belongs to another fit."""
        self._path, self._next_write = path, 0.0
        kept = {name: value for name, value in settings.items() if name not in _FREE_TO_CHANGE}
        self._identity = {"settings": json.loads(json.dumps(kept)), "data": _fingerprint(data)}
        self._saved = read_document(path, "checkpoint") if Path(path).exists() else None
        if self._saved is None:
            return
        then, now = self._saved["settings"], self._identity["settings"]
        if self._saved["data"] != self._identity["data"]:
            self._refuse("other data")
        if changed := sorted(name for name in then | now if then.get(name) != now.get(name)):
            # Code, such as a splitter, is left out of the settings.
            was = (
                f"{name}={then[name]!r}" if name in then else f"another {name}" for name in changed
            )
            self._refuse(", ".join(was))

    @property
    def seed(self) -> int | None:
        return self._saved["seed"] if self._saved else None

    def resume(self, runs: Sequence[Run], fresh: Standing) -> Standing:
        """Return where the file stands, or `fresh` if that is a warm start from there or beyond."""
        samples = runs[0].whole.samples
        means = np.concatenate([samples.inputs.mean(axis=1), samples.targets.mean(axis=1)])
        self._identity |= {"folds": [_fold_fingerprint(run) for run in runs[1:]], "means": means}
        if self._saved:
            states = tuple(
                tuple(_state_from(s, runs[0]) for s in run) for run in self._saved["states"]
            )
            saved = Standing(self._saved["seed"], states, self._saved["rounds_done"])
            if fresh.rounds_done < saved.rounds_done + (not saved.finished):
                if self._saved["folds"] != self._identity["folds"]:
                    self._refuse("another cv")
                # A warm start keeps the scaling of earlier rows, which the networks depend on.
                if not np.allclose(self._saved["means"], means):
                    self._refuse("another warm start")
                return saved
        self.write(fresh, force=True)  # An unwritable path must fail now, not later.
        return fresh

    def write(self, standing: Standing, force: bool = False) -> None:
        began = time.monotonic()
        if force or began >= self._next_write:
            states = [[_state_document(state) for state in run] for run in standing.states]
            content = self._identity | vars(standing) | {"states": states}
            write_document(self._path, "checkpoint", content)
            self._next_write = began + (time.monotonic() - began) / _LARGEST_SHARE_OF_TIME

    def _refuse(self, difference: str) -> None:
        raise ValueError(
            f"The checkpoint {self._path} was made with {difference}. Repeat the fit as it was, "
            "or delete the checkpoint to start again."
        )


def _fingerprint(data: Dataset) -> str:
    digest = hashlib.sha256(repr((data.columns, data.targets, data.classes)).encode())
    for rows in row_chunks(len(data)):
        for part in (data.raw, data.y, data.weights):
            if part is not None:
                digest.update(np.asarray(part[rows], dtype=np.float64).tobytes())
    return digest.hexdigest()


def _fold_fingerprint(run: Run) -> list[str]:
    sides = run.training, run.held_out
    return [hashlib.sha256(np.array(rows, dtype=np.int64).tobytes()).hexdigest() for rows in sides]


def _arrays_document(arrays: dict[str, np.ndarray]) -> Document:
    """Shapes are kept: the radii of a network with no units still say what shape it grows."""
    return {name: [np.shape(array), np.ravel(array)] for name, array in arrays.items()}


def _arrays_from(document: Document) -> dict[str, np.ndarray]:
    return {name: np.reshape(values, shape) for name, (shape, values) in document.items()}


def _state_document(state: State) -> Document:
    memory = vars(state.memory) if state.memory else {}
    return vars(state) | {
        "elites": [_arrays_document(vars(network)) for network in state.elites.values()],
        "population": [_arrays_document(vars(network)) for network in state.population],
        "memory": _arrays_document({k: np.array(v, float) for k, v in memory.items()}),
    }


def _state_from(document: Document, run: Run) -> State:
    elites = (Network(**_arrays_from(entry)) for entry in document["elites"])
    arrays = _arrays_from(document["memory"])
    parts: Document = {
        "elites": {network.n_units: network for network in elites},
        "history": tuple(document["history"]),
        "population": tuple(Network(**_arrays_from(entry)) for entry in document["population"]),
        "memory": run.search.recall(arrays) if arrays else None,
    }
    return State(**document | parts)
