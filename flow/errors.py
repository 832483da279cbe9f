"""Errors that are the user's to mend. Each is shown as one message, without a traceback."""

import io
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class LipflowError(Exception):
    """Bad input of any kind. The message names the cause."""


class GraphError(LipflowError):
    """A mistake in a graph, found before any data moves."""


class NodeError(LipflowError):
    """A node raised while it ran. The message has its name and the stream time."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or the choices."""
    names = sorted(known)
    if near := get_close_matches(name.lower(), names, n=1):
        return f"; did you mean '{near[0]}'?"
    return f"; the choices are {', '.join(names)}" if 0 < len(names) <= 12 else ""


def read_text(path: Path, most_bytes: int) -> str:
    """A user's UTF-8 file."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise LipflowError(f"{path}: larger than the limit of {most_bytes / 1e6:g} MB")
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()  # with any line ending
    except OSError as error:
        raise LipflowError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LipflowError(f"{path}: not UTF-8 text; save it as UTF-8") from None
