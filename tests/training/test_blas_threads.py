import threading

from estimators.quick import hill_samples, regressor

from rbfront.search import Memetic
from rbfront.training import blas_threads


class Accelerate(threading.local):
    """Apple's switch, which each thread has for itself: 0 is many threads, and 1 is one."""

    mode = 0

    def BLASGetThreading(self):
        return self.mode

    def BLASSetThreading(self, mode):
        self.mode = mode


def test_accelerate_is_held_in_each_worker_thread_and_then_restored(monkeypatch):
    library, seen, advance = Accelerate(), [], Memetic.advance

    def watched(*arguments):
        seen.append((threading.current_thread() is threading.main_thread(), library.mode))
        return advance(*arguments)

    monkeypatch.setattr(blas_threads, "_accelerate", lambda: library)
    monkeypatch.setattr(Memetic, "advance", watched)
    regressor(cv=2, n_jobs=2).fit(*hill_samples())
    assert set(seen) == {(False, 1)} and library.mode == 0
