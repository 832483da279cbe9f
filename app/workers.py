"""What local processes and a cluster have in common."""

import atexit
import gc
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from importlib.util import find_spec
from itertools import chain
from math import ceil
from typing import Any, TypeVar

from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.progress import progress_bar

T = TypeVar("T")

# Our arrays are small, so the libraries' own threads only get in each other's way.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def spare_the_collector() -> None:
    """For processes that are wholly ours."""
    gc.set_threshold(100_000)  # importing numba makes many objects, and no garbage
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


def working(jobs: int | None, cluster: str | None = None) -> AbstractContextManager[Workers]:
    """A Dask cluster, or `jobs` processes; by default one for each core."""
    if not cluster:
        from lipflow.processes import started

        return started(jobs)
    if not find_spec("distributed"):
        raise LipflowError("a cluster needs Dask; in lipflow's folder: pip install '.[cluster]'")
    from lipflow.cluster import connected

    return connected(cluster)


def over_clips(
    function: Callable[..., Iterator[T]],
    clips: Sequence[Any],
    arguments: tuple,
    jobs: int | None,
    cluster: str | None,
    title: str,
) -> Iterator[T]:
    """All that `function(clip, *arguments)` yields, clip by clip, under a bar if it has a title."""
    shown = bool(title) and len(clips) > 1
    with working(jobs, cluster) as workers, progress_bar(title, len(clips), shown) as advance:
        if not cluster and (workers.jobs == 1 or len(clips) < 2):
            results: Iterable[Iterable[T]] = (function(clip, *arguments) for clip in clips)
        else:
            pieces = batches(clips, min(16, ceil(len(clips) / workers.jobs / 4)))
            results = chain.from_iterable(workers.each(_on_batch, pieces, function, arguments))
        for result in results:
            yield from result
            advance()


def _on_batch(clips: Sequence[Any], function: Callable, arguments: tuple) -> list[list]:
    return [list(function(clip, *arguments)) for clip in clips]
