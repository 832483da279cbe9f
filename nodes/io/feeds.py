"""Where a live source's data comes from: a device on a thread of its own, or a file replayed."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, Protocol

from lipflow.flow.clock import Clock
from lipflow.flow.errors import LipflowError

Arrival = tuple[float, Any]  # the clock's time, and a picture or a run of samples

STALL = 0.25  # seconds without data after which a device counts as absent
_PATIENCE = 0.05  # seconds that `take` waits for something to arrive
_RETRY = 1.0  # seconds between attempts to open a device again

log = logging.getLogger("lipflow")


class Feed(Protocol):
    dropped: int
    ended: bool

    def take(self) -> list[Arrival]:
        """All that has arrived. If nothing has, it waits a moment first."""

    def close(self) -> None: ...


class Replay:
    """Timed items, each given once the clock has reached it. Only the newest `most` are kept."""

    def __init__(self, items: Iterator[Arrival], clock: Clock, most: int) -> None:
        self.items, self.clock, self.most = items, clock, most
        self.coming = next(items, None)
        self.dropped, self.ended = 0, self.coming is None
        clock.replays += not self.ended

    def take(self) -> list[Arrival]:
        arrived: deque[Arrival] = deque(maxlen=self.most)
        if self.coming:
            self.clock.sleep(min(_PATIENCE, self.coming[0] - self.clock.now() + 1e-9))
        now = self.clock.now()
        while self.coming and self.coming[0] <= now:
            self.dropped += len(arrived) == self.most
            arrived.append(self.coming)
            self.coming = next(self.items, None)
        if not (self.coming or self.ended):
            self.ended = True
            self.clock.replays -= 1
            self.clock.stopped |= not self.clock.replays
        return list(arrived)

    def close(self) -> None:
        getattr(self.items, "close", lambda: None)()


class Capture:
    """Reads a device on its own thread, and opens it again whenever it goes away.

    `connect` opens it or raises LipflowError. What it returns ends when the device does.
    """

    ended = False

    def __init__(
        self, name: str, connect: Callable[[], Generator], clock: Clock, most: int
    ) -> None:
        self.name, self.connect, self.clock = name, connect, clock
        self.queue: deque[Arrival] = deque(maxlen=most)
        self.arrival, self.closing = threading.Condition(), threading.Event()
        self.dropped = 0
        self.thread = threading.Thread(target=self._run, args=(connect(),), name=name, daemon=True)
        self.thread.start()

    def take(self) -> list[Arrival]:
        with self.arrival:
            self.arrival.wait_for(lambda: self.queue, _PATIENCE)
            return [self.queue.popleft() for _ in range(len(self.queue))]

    def close(self) -> None:
        self.closing.set()
        self.thread.join(3)

    def _run(self, items: Generator | None) -> None:
        giving: bool | None = None  # not known at first
        while items:
            with closing(items):
                for item in items:
                    if giving is False:
                        log.warning("the %s is back", self.name)
                    giving = True
                    with self.arrival:
                        self.dropped += len(self.queue) == self.queue.maxlen
                        self.queue.append((self.clock.now(), item))
                        self.arrival.notify()
                    if self.closing.is_set():
                        return
            if giving is not False:
                fault = "has gone away" if giving else "opens, but gives nothing"
                log.warning("the %s %s; carrying on without it", self.name, fault)
            giving, items = False, self._reconnect()

    def _reconnect(self) -> Generator | None:
        while not self.closing.wait(_RETRY):
            with suppress(LipflowError):
                return self.connect()
        return None
