"""Spreads work over processes, with joblib."""

import pickle
import signal
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4
from weakref import finalize

from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.progress import progress_bar

T = TypeVar("T")

# Our arrays are small, so the libraries' own threads only get in each other's way.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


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


@contextmanager
def working(jobs: int | None, cluster: str | None = None) -> Iterator[Workers]:
    """A Dask cluster, or `jobs` processes; by default one for each core."""
    if cluster:
        if not find_spec("distributed"):
            raise LipflowError(
                "a cluster needs Dask; in lipflow's folder: pip install '.[cluster]'"
            )
        from lipflow.cluster import connected

        with connected(cluster) as workers:
            yield workers
        return
    if jobs is None:
        from joblib import cpu_count

        jobs = cpu_count()
    if jobs < 1:
        raise LipflowError("jobs must be at least 1")
    with TemporaryDirectory(prefix="lipflow-", ignore_cleanup_errors=True) as folder:
        try:
            yield _Processes(jobs, Path(folder))
        except BrokenExecutor:
            raise LipflowError(
                "a worker was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None


class _Processes(Workers):
    """Their shards wait in files, so memory stays bounded."""

    def __init__(self, jobs: int, folder: Path) -> None:
        self.jobs, self.folder = jobs, folder

    def call(self, calls: Sequence[tuple]) -> Iterator[Any]:
        if self.jobs == 1 or len(calls) == 1:
            return (function(*arguments) for function, *arguments in calls)
        from joblib.externals.loky import get_reusable_executor

        # Loky takes a worker that has grown for a leaking one, and replaces it with a warning.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        pool = get_reusable_executor(
            self.jobs, timeout=60, env=ONE_THREAD, initializer=_leave_interrupts
        )
        return in_order(lambda call: pool.submit(*call), calls, 2 * self.jobs)

    def scatter(self, pieces: Sequence[Any]) -> Shards:
        shards = _Files(self, len(pieces))
        for file, piece in zip(shards.pieces, pieces):
            _put(Path(file), piece)
        return shards


class _Files(Shards):
    def __init__(self, workers: _Processes, count: int) -> None:
        self.workers = workers
        self.pieces = [_Piece(workers.folder / uuid4().hex) for _ in range(count)]
        finalize(self, _delete, list(map(Path, self.pieces)))

    def map(
        self, function: Callable, *arguments: Any, done: Callable[[], None] = lambda: None
    ) -> Shards:
        results = _Files(self.workers, len(self.pieces))
        calls = zip(results.pieces, self.calls(function, arguments))
        for _ in self.workers.call([(_on_files, Path(file), *call) for file, call in calls]):
            done()
        return results

    def each(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        # A generator, so that the files outlive the calls.
        yield from self.workers.call(
            [(_on_files, None, *call) for call in self.calls(function, arguments)]
        )


class _Piece(str):
    """The name of a file that this run wrote, in a folder that only this user can open."""


def _leave_interrupts() -> None:
    """Ctrl-C is for the main process, which then stops handing out work."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _on_files(result: Path | None, function: Callable, *arguments: Any) -> Any:
    value = function(*(_get(a) if isinstance(a, _Piece) else a for a in arguments))
    return _put(result, value) if result else value


def _delete(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


def _get(name: str) -> Any:
    with Path(name).open("rb") as file:
        return pickle.load(file)


def _put(path: Path, value: Any) -> None:
    try:
        with path.open("wb") as file:
            pickle.dump(value, file, protocol=5)
    except OSError as error:
        message = f"{path.parent}: {error.strerror}; set TMPDIR to a folder with more room"
        raise LipflowError(message) from None


def over_clips(
    function: Callable[..., Iterator[T]],
    clips: Sequence[Any],
    arguments: tuple,
    jobs: int | None,
    cluster: str | None,
    title: str | bool,
) -> Iterator[T]:
    """All that `function(clip, *arguments)` yields, clip by clip, under a bar if it has a title."""
    shown = bool(title) and len(clips) > 1
    with working(jobs, cluster) as workers, progress_bar(str(title), len(clips), shown) as advance:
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
