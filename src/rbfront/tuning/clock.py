"""When work must stop early: at a deadline, or because the user interrupted it."""

import math
import threading
import time
from typing import Any


class Clock:
    """Allows `seconds` from now, unless it or the clock that it came from is stopped."""

    def __init__(self, seconds: float = math.inf, parent: "Clock | None" = None) -> None:
        self._deadline, self._parent = time.monotonic() + seconds, parent
        self._stopped: threading.Event = parent._stopped if parent else threading.Event()
        self.hurried = False  # Whether work was told that this time, or any share of it, is up

    def __reduce__(self) -> tuple[Any, ...]:  # Another machine has another monotonic time.
        return Clock, (self.remaining,)

    @property
    def remaining(self) -> float:
        return 0.0 if self._stopped.is_set() else max(self._deadline - time.monotonic(), 0.0)

    @property
    def expired(self) -> bool:
        if self.remaining:
            return False
        clock: Clock | None = self
        while clock:
            clock.hurried = True
            clock = clock._parent
        return True

    def within(self, seconds: float) -> "Clock":
        return Clock(min(seconds, self.remaining), self)

    def stop(self) -> None:
        self._stopped.set()
