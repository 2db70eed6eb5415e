"""When work must stop early: at a deadline, or because the user interrupted it."""

import math
import threading
import time
from typing import Any


class Clock:
    """Allows `seconds` from now, unless it or the clock that it came from is stopped."""

    def __init__(self, seconds: float = math.inf, stopped: threading.Event | None = None) -> None:
        self._deadline = time.monotonic() + seconds
        self._stopped = stopped or threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:  # Another machine has another monotonic time.
        return Clock, (self.remaining,)

    @property
    def remaining(self) -> float:
        return 0.0 if self._stopped.is_set() else max(self._deadline - time.monotonic(), 0.0)

    @property
    def expired(self) -> bool:
        return self.remaining == 0

    def within(self, seconds: float) -> "Clock":
        return Clock(min(seconds, self.remaining), self._stopped)

    def stop(self) -> None:
        self._stopped.set()
