"""Running rounds on joblib's workers: threads by default, or processes or a Dask cluster."""

import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from rbfront import __version__
from rbfront.search.base import Round, State
from rbfront.training.blas_threads import serial_blas
from rbfront.training.runs import Outcome, Run

Task = tuple[int, State, Round, float]  # A run's index, then the arguments of its `advance`

_local_runs: dict[str, Sequence[Run]] = {}
_received_runs: dict[str, Sequence[Run]] = {}
_FITS_A_WORKER_REMEMBERS = 4  # A killed fit cannot ask to be forgotten.
_FAREWELL_SECONDS = 1
_lock = threading.Lock()


def _known(key: str) -> Sequence[Run] | None:
    return _local_runs.get(key) or _received_runs.get(key)


def _lacks(key: str) -> bool:
    return _known(key) is None


def _receive(key: str, runs: Sequence[Run]) -> None:
    with _lock:
        _received_runs.setdefault(key, runs)
        for stale in list(_received_runs)[:-_FITS_A_WORKER_REMEMBERS]:
            del _received_runs[stale]


def _forget(key: str) -> None:
    with _lock:
        _received_runs.pop(key, None)


def _advance(key: str, runs: Sequence[Run] | None, task: Task) -> Outcome | None:
    """Return None to ask for the runs, if this process has not been sent them yet."""
    if runs is not None:
        _receive(key, runs)
    if (known := _known(key) or runs) is None:
        return None
    with serial_blas():
        return known[task[0]].advance(*task[1:])


def _require_this_rbfront(client: Any) -> None:
    """The scheduler also unpickles each task, and if it cannot, joblib waits for ever."""

    def fault(wanted: str) -> str | None:  # Being local, it is sent as code and needs no rbfront.
        from importlib import import_module

        try:
            if (found := import_module("rbfront").__version__) != wanted:
                return f"has rbfront {found}"
            import_module("rbfront.training.workers")
        except Exception as error:
            return f"cannot import rbfront ({error})"
        return None

    faults = {
        f"scheduler at {client.scheduler.address}": client.run_on_scheduler(fault, __version__)
    }
    for address, found in client.run(fault, __version__, on_error="ignore").items():
        faults[f"worker at {address}"] = found
    if wrong := [f"the {machine} {found}" for machine, found in faults.items() if found]:
        others = f"; and {len(wrong) - 3} more" * (len(wrong) > 3)
        raise ValueError(
            f"The Dask cluster cannot run this fit: {'; '.join(wrong[:3])}{others}. Install "
            f"rbfront {__version__} on the scheduler and on every worker, and restart them."
        )


class Workers:
    """A pool for one fit. Workers in other processes are sent the data when one asks for it.

    To Dask the data is not a dependency of the tasks, so it schedules them anywhere, and losing
    a worker loses nothing that the others need.
    """

    def __init__(self, runs: Sequence[Run], n_jobs: int | None) -> None:
        self._runs, self._key = runs, uuid.uuid4().hex
        # Memory maps would be read-only, and the kernels are compiled for writable arrays.
        self._parallel = Parallel(
            n_jobs, prefer="threads", batch_size=1, pre_dispatch="all", max_nbytes=None
        )
        backend, _ = get_active_backend(prefer="threads")
        self._dask = getattr(backend, "client", None)
        self.count = backend.effective_n_jobs(self._parallel.n_jobs)

    def __enter__(self) -> "Workers":
        if self._dask and self.count > 1:
            _require_this_rbfront(self._dask)
        self._parallel.__enter__()
        _local_runs[self._key] = self._runs
        return self

    def __exit__(self, *error: Any) -> None:
        del _local_runs[self._key]
        self._parallel.__exit__(*error)
        if self._dask and self._dask.status == "running":
            with suppress(OSError):  # A cluster that has gone must not cost the result.
                self._dask.run(
                    _forget, self._key, on_error="ignore", callback_timeout=_FAREWELL_SECONDS
                )

    def advance(self, tasks: Sequence[Task]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}

        def attempt(runs: Sequence[Run] | None) -> bool:
            waiting = [i for i in range(len(tasks)) if i not in outcomes]
            answers = self._parallel(delayed(_advance)(self._key, runs, tasks[i]) for i in waiting)
            outcomes.update((i, a) for i, a in zip(waiting, answers, strict=True) if a is not None)
            return len(outcomes) == len(tasks)

        done = attempt(None)
        if not done and self._dask:
            self._send_to(self._dask)
            done = attempt(None)
        if not done:  # Local processes have no addresses, and a worker may have only just joined.
            attempt(self._runs)
        return [outcomes[i] for i in range(len(tasks))]

    def _send_to(self, client: Any) -> None:
        """Send one copy to the scheduler, which passes it on to each worker that has none."""
        lacking = client.run(_lacks, self._key, on_error="ignore")
        if addresses := [address for address, lacks in lacking.items() if lacks]:
            client.run(_receive, self._key, self._runs, workers=addresses, on_error="ignore")
