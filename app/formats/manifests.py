"""Reads manifests: CSV files that list clips and what is said in them."""

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from lipflow.clips import Clip, Untold, as_list, clips_under
from lipflow.flow.errors import LipflowError, read_text, suggest
from lipflow.formats.files import cell, replacing
from lipflow.nodes.io.pictures import numbered_frames
from lipflow.nodes.io.suffixes import SOUNDS, VIDEOS
from lipflow.progress import note, some

MOST_BYTES = 500_000_000
COLUMNS = ("path", "text", "speaker", "start", "end", "audio", "audio_track")
_UNTOLD = "\n"  # a key of rows that have no column for text; no header has it
_TITLE_ROWS = 30  # that may stand above the header

Manifests = str | Path | Iterable[str | Path | Clip]


def read_manifests(manifests: Manifests, needed: Sequence[str] = ("path", "text")) -> list[Clip]:
    """The clips of one or more manifests. Every bad row is reported at once, with its line."""
    clips: list[Clip] = []
    problems: list[str] = []
    for manifest in as_list(manifests):
        if isinstance(manifest, Clip):
            clips.append(manifest)
            continue
        for line, row in _rows(Path(manifest), needed):
            try:
                clips.append(_clip(row, Path(manifest).parent))
            except ValueError as error:
                problems.append(f"{manifest}:{line}: {error}")
    if problems:
        raise LipflowError("\n".join(problems))
    if not clips:
        raise LipflowError("the manifest lists no clips")
    return clips


def named_clips(
    names: Iterable[str], fps: float, audio_track: int | None = None, written: Path | None = None
) -> list[Clip]:
    """What a command's FILE arguments name: clips, or manifests or whole folders of them.

    A folder's clips leave out those in `written`, a folder within it that earlier runs filled.
    """
    clips: list[Clip] = []
    for name in names:
        if name.lower().endswith(".csv"):
            clips += read_manifests(name, needed=["path"])
        elif Path(name).is_dir():
            clips += _folder_clips(name, written)
        else:
            clips.append(Clip(name))
    return [replace(c, fps=fps, audio_track=c.audio_track or audio_track) for c in clips]


def training_clips(sources: Manifests) -> list[Clip]:
    """Clips and manifests; and videos and folders of them, whose words are not known."""
    clips: list[Clip] = []
    for source in as_list(sources):
        if isinstance(source, Clip) or not _is_footage(Path(source)):
            clips += read_manifests(source, needed=["path"])
        else:
            clips += [Untold(**vars(clip)) for clip in named_clips([str(source)], Clip.fps)]
    if not clips:
        raise LipflowError("there are no clips to learn from")
    return clips


def _is_footage(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*VIDEOS, *SOUNDS)


def _folder_clips(name: str, written: Path | None) -> list[Clip]:
    """The clips under a folder. With none, or only a sound beside its frames, it is one itself."""
    folder = Path(name)
    found, frames = clips_under(folder), len(numbered_frames(folder))
    if written and folder.resolve() in (ours := written.resolve()).parents:
        found = [clip for clip in found if ours not in clip.files[0].resolve().parents]
    if not found:
        return [Clip(name)]
    if frames > len(found) + 1:  # too many to be the clips' thumbnails
        file = found[0].files[0]
        if len(found) == 1 and file.parent == folder and file.suffix.lower() in SOUNDS:
            return [Clip(name, audio=file)]
        note(f"{name}: it holds clips, so its {frames} numbered photos are left out")
    return found


def _rows(path: Path, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    if path.is_dir():
        raise LipflowError(
            f"{path}: a folder, not a manifest; `lipflow manifest` writes one for it"
        )
    text = read_text(path, MOST_BYTES)
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            titles = ([cell.strip().lower() for cell in row] for row in islice(reader, _TITLE_ROWS))
            if header := next((row for row in titles if {*needed} <= {*row}), None):
                break
        else:
            raise LipflowError(f"{path}: no header row names {' and '.join(map(repr, needed))}")
        for name in header:
            if name in COLUMNS and header.count(name) > 1:
                raise LipflowError(f"{path}:{reader.line_num}: two columns are called '{name}'")
            timing = name in ("begin", "stop") or name.startswith(("start", "end"))
            if timing and name not in COLUMNS:
                near = suggest(name, ("start", "end"))  # to ignore it would use the whole file
                raise LipflowError(f"{path}:{reader.line_num}: no column is called '{name}'{near}")
        if ignored := [f"{name!r:.30}" for name in header if name and name not in COLUMNS]:
            note(f"{path}: ignoring the column{'s' * (len(ignored) > 1)} {some(ignored)}")
        ended, unsaid = reader.line_num, {} if "text" in header else {_UNTOLD: ""}
        for row in reader:
            line, ended = ended + 1, reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells) and [cell.lower() for cell in cells] != header:
                beyond = separator.join(cells[len(header) :])
                yield line, unsaid | dict(zip(header, cells)) | {"": beyond}
    except csv.Error as error:
        raise LipflowError(f"{path}:{reader.line_num}: {error}") from None


def _clip(row: dict[str, str], folder: Path) -> Clip:
    if extra := row[""].strip(",;\t|"):
        raise ValueError(f"'{extra}' is beyond the last column; put a text with commas in quotes")
    if not row.get("path") or ("text" not in row and _UNTOLD not in row):
        raise ValueError("the row needs a path and a text")
    text, kind = row.get("text", ""), Untold if _UNTOLD in row else Clip
    if "\n" in text and text.count(",") > text.count("\n") > 1:
        raise ValueError("a quotation mark is not closed")
    start, end = _seconds(row, "start") or 0.0, _seconds(row, "end")
    if end is not None and end <= start:
        raise ValueError(f"end ({end:g}) is not after start ({start:g})")
    audio = _file(row["audio"], folder) if row.get("audio") else None
    path, speaker = _file(row["path"], folder), row.get("speaker", "")
    return kind(path, text, speaker, start, end, audio, audio_track=_track_number(row))


def _track_number(row: dict[str, str]) -> int | None:
    if not (written := row.get("audio_track")):
        return None
    if not (written.isdecimal() and int(written)):
        raise ValueError(f"audio_track must be a whole number from 1, not '{written}'")
    return int(written)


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
        whole = Path(str(file)).resolve()
        try:
            written = Path(os.path.relpath(whole, folder)).as_posix()
        except ValueError:  # on Windows, no relative path leads to another drive
            written = whole.as_posix()
        return written if cell(written) == written else f"./{written}"

    rows = [
        {
            "path": relative(clip.path),
            "text": cell(clip.text),
            "speaker": cell(clip.speaker),
            "start": clip.start or "",
            "end": clip.end,
            "audio": (clip.files[1:] and relative(clip.audio)) or "",
            "audio_track": clip.audio_track,
        }
        for clip in clips
    ]
    used = [name for name in COLUMNS if name == "text" or any(row[name] for row in rows)]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, used, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
