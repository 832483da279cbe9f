"""Writes files so that a failure never costs the user one that they had."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from lipflow.flow.errors import LipflowError


@contextmanager
def replacing(path: str | Path, durable: bool = True) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex[:12]}{target.suffix}")
    try:
        yield draft
        if durable:  # even through a power cut
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise LipflowError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def check_outputs(
    outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]
) -> None:
    """Refuse, before the long work, outputs that cannot be written or would replace an input."""
    read = {Path(path).resolve() for path in inputs if path}
    written = set()
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in read:
            raise LipflowError(f"{output}: is also an input; choose another name")
        if path in written:
            raise LipflowError(f"{output}: two outputs would have this name")
        if path.exists() and not path.is_file():
            raise LipflowError(f"{output}: is not an ordinary file; give a file's name")
        if not path.parent.is_dir():
            raise LipflowError(f"{output}: there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK):
            raise LipflowError(f"{output}: its folder cannot be written to")
        written.add(path)


def new_folder(folder: str | Path) -> Path:
    """A folder that we may fill without replacing anything."""
    path = Path(folder)
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise LipflowError(f"{path}: choose a new or empty folder")
    path.mkdir(parents=True, exist_ok=True)
    return path


def outputs_in(folder: str | Path, inputs: Iterable[str], suffix: str) -> list[Path]:
    """A file for each input, by its stem. Where two share one, their folders tell them apart."""
    paths = [Path(os.path.abspath(name)) for name in inputs]  # noqa: PTH100
    names = [path.stem for path in paths]
    for depth in range(1, max((len(path.parts) for path in paths), default=0)):
        uses = Counter(name.casefold() for name in names)
        longer = ("-".join(path.parts[1:][-depth:]) for path in paths)
        names = [long if uses[name.casefold()] > 1 else name for name, long in zip(names, longer)]
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [Path(folder) / f"{name}{suffix}" for name in names]
