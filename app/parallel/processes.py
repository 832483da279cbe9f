"""Spreads work over this machine's cores, with joblib. Shards wait in files, not in memory."""

import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4
from weakref import finalize

from lipflow.flow.errors import LipflowError
from lipflow.flow.shards import Shards
from lipflow.parallel.endings import signals
from lipflow.parallel.workers import ONE_THREAD, Workers, in_order, spare_the_collector


@contextmanager
def started(jobs: int | None) -> Iterator[Workers]:
    if jobs is None:
        from joblib import cpu_count

        jobs = cpu_count()
    if jobs < 1:
        raise LipflowError("jobs must be at least 1")
    with ExitStack() as cleanup:
        folder = TemporaryDirectory(prefix="lipflow-", ignore_cleanup_errors=True)
        try:
            yield _Processes(jobs, Path(cleanup.enter_context(folder)), cleanup)
        except BrokenExecutor:
            cause = "a worker was killed, perhaps for lack of memory"
            raise LipflowError(f"{cause}; try fewer --jobs") from None


class _Processes(Workers):
    def __init__(self, jobs: int, folder: Path, cleanup: ExitStack) -> None:
        self.jobs, self.folder, self.cleanup = jobs, folder, cleanup

    @cached_property
    def pool(self) -> Executor:
        """Our own: joblib's shared one belongs to the caller, and keeps an old working folder."""
        from joblib.externals.loky import ProcessPoolExecutor

        # Loky takes a worker that has grown for a leaking one, and replaces it with a warning.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # Ctrl-C and a hang-up reach every process. Where this one acts on them, the rest wait.
        handled = [n for n in signals("SIGINT", "SIGHUP") if signal.getsignal(n) != signal.SIG_DFL]
        start = partial(_start_worker, handled)
        with _blocked(handled):  # for the process that loky starts to track its semaphores
            pool = ProcessPoolExecutor(self.jobs, env=ONE_THREAD, initializer=start)
        return self.cleanup.enter_context(pool)

    def call(self, calls: Sequence[tuple]) -> Iterator[Any]:
        if self.jobs == 1 or len(calls) == 1:
            return (function(*arguments) for function, *arguments in calls)
        return in_order(lambda call: self.pool.submit(*call), calls, 2 * self.jobs)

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
        calls = [(_on_files, None, *call) for call in self.calls(function, arguments)]
        yield from self.workers.call(calls)  # a generator, so that the files outlive the calls


class _Piece(str):
    """The name of a file that this run wrote, in a folder that only this user can open."""


@contextmanager
def _blocked(numbers: list[signal.Signals]) -> Iterator[None]:
    """Processes that start meanwhile never get these signals. This one gets them afterwards."""
    with ExitStack() as restore:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _start_worker(ignored: list[signal.Signals]) -> None:
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)
    spare_the_collector()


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
