"""Progress bars and notes, on standard error so that they never mix with results."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from time import monotonic

Advance = Callable[..., None]

watchers: list[Callable[[str, float], None]] = []  # told each bar's title and share, in its place


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, total: int, shown: bool) -> Iterator[Advance]:
    """Gives `advance(done=None, total=None)`; without arguments, that is one step more.

    Away from a terminal there is no bar, only a line when long work is finished.
    """
    began = monotonic()
    if watchers:
        yield _watched(title, total) if shown else lambda done=None, total=None: None
        return
    if not (shown and sys.stderr.isatty()):
        yield lambda done=None, total=None: None
        if shown and monotonic() - began > 2:
            note(f"{title}: {monotonic() - began:.0f} s")
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(f"{title:<28}"), total=total)
        yield lambda done=None, total=None: bar.update(
            task, advance=int(done is None), completed=done, total=total
        )
        bar.update(task, completed=1, total=1)


def _watched(title: str, steps: int) -> Advance:
    taken = count(1)

    def advance(done: int | None = None, total: int | None = None) -> None:
        share = (next(taken) if done is None else done) / (total or steps)
        for watcher in watchers:
            watcher(title, share)

    advance(0)
    return advance


def some(names: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
