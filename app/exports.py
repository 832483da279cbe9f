"""Results in the formats that other programs read."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from math import dist
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from lipflow.files import replacing
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block
from lipflow.nodes.speech.sentence import Sentence

_POINTS = {
    "eyes": ("left_eye", "right_eye"),
    "mouth": ("mouth",),
    "lips": [f"lip{n}" for n in range(12)],
}
_HEADER = [
    *("file", "time", "height", "width", "eye_distance", "height_in_eyes", "width_in_eyes"),
    *("face_x", "face_y", "face_width", "face_height"),
    *(f"{name}_{axis}" for names in _POINTS.values() for name in names for axis in "xy"),
]


def cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def saving_csv(frames: Iterable[dict[str, Any]], path: str | Path) -> Iterator[dict[str, Any]]:
    """Passes `track`'s frames on, and writes a row for each. What was not found is empty."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer, rows = csv.writer(file), 0
        writer.writerow(_HEADER)
        for frame in frames:
            if "error" not in frame:
                writer.writerow(_row(frame))
                rows += 1
            yield frame
        if not rows:
            raise LipflowError(f"{path}: not written, as no frame could be read")


def _row(frame: dict[str, Any]) -> list:
    eyes = frame["eyes"] and round(dist(*frame["eyes"]), 2)
    sizes = [frame["height"], frame["width"]]
    row = [cell(frame["file"]), frame["time"], *sizes, eyes]
    row += [round(size / eyes, 4) if eyes and size is not None else None for size in sizes]
    row += frame["face"] or [None] * 4
    for field, names in _POINTS.items():
        points = [frame[field]] if field == "mouth" and frame[field] else frame[field]
        row += [value for point in points or [(None, None)] * len(names) for value in point]
    return row


def _stamp(seconds: float, mark: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{thousandths:03}"


def _cue(sentence: Sentence, mark: str) -> str:
    return f"{_stamp(sentence.words[0].start, mark)} --> {_stamp(sentence.words[-1].end, mark)}"


def _srt(name: str, sentences: Sequence[Sentence]) -> str:
    # SRT has no escapes, so what players would take for markup becomes its look-alike.
    plain = str.maketrans("<>{}", "‹›❴❵")
    return "".join(
        f"{n}\n{_cue(s, ',')}\n{s.text.translate(plain)}\n\n" for n, s in enumerate(sentences, 1)
    )


def _vtt(name: str, sentences: Sequence[Sentence]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_cue(s, '.')}\n{escape(s.text, quote=False)}\n\n" for s in sentences
    )


def _ctm(name: str, sentences: Sequence[Sentence]) -> str:
    recording = "_".join(name.split()).lstrip(";")
    return "".join(
        f"{recording} 1 {w.start:.3f} {w.end - w.start:.3f} {w.word} {w.confidence:.3f}\n"
        for sentence in sentences
        for w in sentence.words
    )


def _textgrid(name: str, sentences: Sequence[Sentence]) -> str:
    tiers = {
        "sentences": [(s.words[0].start, s.words[-1].end, s.text) for s in sentences],
        "words": [(w.start, w.end, w.word) for s in sentences for w in s.words],
    }
    end = round(sentences[-1].words[-1].end, 4) if sentences else 1
    span = ["xmin = 0", f"xmax = {end}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (tier, said) in enumerate(tiers.items(), 1):
        labels = {round(start, 4): text.replace('"', '""') for start, _, text in said}
        edges = sorted({0, end, *labels, *(round(stop, 4) for _, stop, _ in said)})
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{tier}"', *span]
        lines.append(f"intervals: size = {len(edges) - 1}")
        for index, (start, stop) in enumerate(pairwise(edges), 1):
            lines += [f"intervals [{index}]:", f"xmin = {start}", f"xmax = {stop}"]
            lines.append(f'text = "{labels.get(start, "")}"')
    return "\n".join(lines) + "\n"


WORD_FORMATS = {"srt": _srt, "vtt": _vtt, "ctm": _ctm, "TextGrid": _textgrid}


def save_words(path: Path, sentences: Sequence[Sentence]) -> None:
    """In the format that the path's suffix names."""
    with replacing(path) as draft:
        draft.write_text(WORD_FORMATS[path.suffix[1:]](path.stem, sentences), "utf-8", "replace")


def save_streams(path: str | Path, streams: Mapping[str, Block]) -> None:
    """An .npz with `name`, `name_times` and `name_valid` for each stream of numbers."""
    arrays: dict[str, Any] = {}
    for name, block in streams.items():
        arrays |= {
            f"{name}.npy": block.values,
            f"{name}_times.npy": block.times,
            f"{name}_valid.npy": block.valid,
        }
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
