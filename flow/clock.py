"""The one clock that all live sources share."""

import time


class Clock:
    """Seconds since the run began. Live sources wait on it, and end when it is stopped."""

    def __init__(self) -> None:
        self.zero: float | None = None
        self.stopped = False
        self.replays = 0  # files being replayed; the last to end stops the clock

    def now(self) -> float:
        self.zero = time.monotonic() if self.zero is None else self.zero
        return time.monotonic() - self.zero

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0, seconds))

    def stop(self) -> None:
        self.stopped = True


class SimulatedClock(Clock):
    """Time passes only while something sleeps, so real-time tests are exact and instant."""

    time = 0.0

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        self.time += max(0, seconds)
