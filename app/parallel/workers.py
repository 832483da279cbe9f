"""What local processes and a cluster have in common."""

import atexit
import gc
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from math import ceil
from typing import Any, TypeVar

from lipflow.flow.shards import Shards

T = TypeVar("T")

# Our arrays are small, so the libraries' own threads only get in each other's way.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def spare_the_collector() -> None:
    """For processes that are wholly ours."""
    gc.set_threshold(200_000)  # starting up makes 120,000 objects, and no garbage
    atexit.register(gc.freeze)  # nor need they be swept on the way out


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Even runs of at most `size` items."""
    count = ceil(len(items) / size)
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def in_order(submit: Callable[[tuple], Any], calls: Iterable[tuple], ahead: int) -> Iterator[Any]:
    """The calls' results. Only a few run ahead of the reader, so results do not pile up."""
    running: deque[Future] = deque()
    try:
        for call in calls:
            running.append(submit(call))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


class Workers(ABC):
    jobs: int

    @abstractmethod
    def call(self, calls: Sequence[tuple]) -> Iterator[Any]:
        """The results, in order, of tuples of a function and its arguments."""

    @abstractmethod
    def scatter(self, pieces: Sequence[Any]) -> Shards: ...

    def each(self, function: Callable, items: Sequence[Any], *arguments: Any) -> Iterator[Any]:
        return self.call([(function, item, *arguments) for item in items])
