"""Reads manifests: CSV files that list clips and what is said in them."""

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from lipflow.clips import Clip
from lipflow.exports import cell
from lipflow.files import replacing
from lipflow.flow.errors import LipflowError, read_text, suggest

MOST_BYTES = 500_000_000
COLUMNS = ("path", "text", "speaker", "start", "end", "audio")
_TITLE_ROWS = 30  # that may stand above the header

Manifests = str | Path | Iterable[str | Path | Clip]


def read_manifests(manifests: Manifests) -> list[Clip]:
    """The clips of one or more manifests. Every bad row is reported at once, with its line."""
    clips: list[Clip] = []
    problems: list[str] = []
    for manifest in [manifests] if isinstance(manifests, str | Path) else manifests:
        if isinstance(manifest, Clip):
            clips.append(manifest)
            continue
        for line, row in _rows(Path(manifest)):
            try:
                clips.append(_clip(row, Path(manifest).parent))
            except ValueError as error:
                problems.append(f"{manifest}:{line}: {error}")
    if problems:
        raise LipflowError("\n".join(problems))
    if not clips:
        raise LipflowError("the manifest lists no clips")
    return clips


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path, MOST_BYTES)
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            titles = ([cell.strip().lower() for cell in row] for row in islice(reader, _TITLE_ROWS))
            if header := next((row for row in titles if {"path", "text"} <= set(row)), None):
                break
        else:
            raise LipflowError(f"{path}: no header row names the columns 'path' and 'text'")
        for name in header:
            if name in COLUMNS and header.count(name) > 1:
                raise LipflowError(f"{path}:{reader.line_num}: two columns are called '{name}'")
            if name in ("begin", "stop") or (
                name.startswith(("start", "end")) and name not in COLUMNS
            ):
                near = suggest(name, ("start", "end"))  # to ignore it would use the whole file
                raise LipflowError(f"{path}:{reader.line_num}: no column is called '{name}'{near}")
        ended = reader.line_num
        for row in reader:
            line, ended = ended + 1, reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield line, dict(zip(header, cells)) | {"": separator.join(cells[len(header) :])}
    except csv.Error as error:
        raise LipflowError(f"{path}:{reader.line_num}: {error}") from None


def _clip(row: dict[str, str], folder: Path) -> Clip:
    if extra := row[""].strip(",;\t|"):
        raise ValueError(f"'{extra}' is beyond the last column; put a text with commas in quotes")
    if "text" not in row or not row.get("path"):
        raise ValueError("the row needs a path and a text")
    if "\n" in row["text"] and row["text"].count(",") > row["text"].count("\n") > 1:
        raise ValueError("a quotation mark is not closed")
    start, end = _seconds(row, "start") or 0.0, _seconds(row, "end")
    if end is not None and end <= start:
        raise ValueError(f"end ({end:g}) is not after start ({start:g})")
    audio = _file(row["audio"], folder) if row.get("audio") else None
    return Clip(_file(row["path"], folder), row["text"], row.get("speaker", ""), start, end, audio)


def _file(written: str, folder: Path) -> Path:
    for spelling in (written, written.replace("\\", "/")):
        try:
            if (path := folder / spelling).exists():
                return path
        except OSError:  # too long to be a name
            break
    raise ValueError(f"there is no file {written:.200}")


def _seconds(row: dict[str, str], column: str) -> float | None:
    if not row.get(column):
        return None
    try:
        seconds = float(row[column].replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{column} must be a number of seconds, not '{row[column]}'")
    return seconds


def write_manifest(path: str | Path, clips: Sequence[Clip]) -> None:
    """Paths are written relative to the manifest. Columns that no clip needs are left out."""
    folder = Path(path).resolve().parent

    def relative(file: object) -> str:
        written = Path(os.path.relpath(Path(str(file)).resolve(), folder)).as_posix()
        return written if cell(written) == written else f"./{written}"

    rows = [
        {
            "path": relative(clip.path),
            "text": cell(clip.text),
            "speaker": cell(clip.speaker),
            "start": clip.start or "",
            "end": clip.end,
            "audio": (clip.files[1:] and relative(clip.audio)) or "",
        }
        for clip in clips
    ]
    used = [name for name in COLUMNS if name == "text" or any(row[name] for row in rows)]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, used, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
