"""Spreads work over processes, with joblib."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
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


class Workers:
    """Processes on this machine. Their shards wait in files, so memory stays bounded."""

    def __init__(self, jobs: int, folder: Path) -> None:
        self.jobs, self.folder = jobs, folder

    def each(self, function: Callable, items: Sequence[Any], *arguments: Any) -> Iterator[Any]:
        """`function(item, *arguments)` for each item, in order."""
        return self.call([(function, item, *arguments) for item in items])

    def call(self, calls: Sequence[tuple]) -> Iterator[Any]:
        if self.jobs == 1 or len(calls) == 1:
            return (function(*arguments) for function, *arguments in calls)
        return self._in_order(calls)

    def _in_order(self, calls: Sequence[tuple]) -> Iterator[Any]:
        """Only a few calls run ahead of the reader, so results do not pile up."""
        from joblib.externals.loky import get_reusable_executor

        # Loky takes a worker that has grown for a leaking one, and replaces it with a warning.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        pool = get_reusable_executor(self.jobs, timeout=60, env=ONE_THREAD)
        running: deque[Future] = deque()
        try:
            for call in calls:
                running.append(pool.submit(*call))
                if len(running) > 2 * self.jobs:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenExecutor:
            raise LipflowError(
                "a worker was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None
        finally:
            for future in running:
                future.cancel()

    def scatter(self, pieces: Sequence[Any]) -> Shards:
        files = [self.folder / uuid4().hex for _ in pieces]
        for file, piece in zip(files, pieces):
            _put(file, piece)
        return _Files(self, files)


@contextmanager
def working(jobs: int | None) -> Iterator[Workers]:
    """`jobs` processes; by default one for each core."""
    if jobs is None:
        from joblib import cpu_count

        jobs = cpu_count()
    if jobs < 1:
        raise LipflowError("jobs must be at least 1")
    with TemporaryDirectory(prefix="lipflow-", ignore_cleanup_errors=True) as folder:
        yield Workers(jobs, Path(folder))


class _Files(Shards):
    def __init__(self, workers: Workers, files: list[Path]) -> None:
        self.workers, self.files = workers, files
        finalize(self, _delete, files)

    def map(
        self, function: Callable, *arguments: Any, done: Callable[[], None] = lambda: None
    ) -> Shards:
        results = _Files(self.workers, [self.workers.folder / uuid4().hex for _ in self.files])
        for _ in self._call(function, arguments, results.files):
            done()
        return results

    def each(self, function: Callable, *arguments: Any) -> Iterator[Any]:
        yield from self._call(function, arguments, [None] * len(self.files))

    def _call(self, function: Callable, arguments: tuple, results: Sequence) -> Iterator[Any]:
        return self.workers.call([
            (_on_files, result, function,
             *(_Piece(a.files[n]) if isinstance(a, _Files) else a for a in (self, *arguments)))
            for n, result in enumerate(results)
        ])  # fmt: skip


class _Piece(str):
    """The name of a file that this run wrote, in a folder that only this user can open."""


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
    title: str | bool,
) -> Iterator[T]:
    """All that `function(clip, *arguments)` yields, clip by clip, under a bar if it has a title."""
    shown = bool(title) and len(clips) > 1
    with working(jobs) as workers, progress_bar(str(title), len(clips), shown) as advance:
        if workers.jobs == 1 or len(clips) == 1:
            results: Iterable[Iterable[T]] = (function(clip, *arguments) for clip in clips)
        else:
            pieces = batches(clips, min(16, ceil(len(clips) / workers.jobs / 4)))
            results = chain.from_iterable(workers.each(_on_batch, pieces, function, arguments))
        for result in results:
            yield from result
            advance()


def _on_batch(clips: Sequence[Any], function: Callable, arguments: tuple) -> list[list]:
    return [list(function(clip, *arguments)) for clip in clips]
