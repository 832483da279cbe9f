"""`track`'s frames as a CSV file."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain
from math import dist
from pathlib import Path
from typing import Any

from lipflow.flow.errors import LipflowError
from lipflow.formats.files import cell, replacing

_POINTS = {
    "eyes": ("left_eye", "right_eye"),
    "mouth": ("mouth",),
    "lips": [f"lip{n}" for n in range(12)],
    "outer": [f"outer{n}" for n in range(12)],
}
_MEASURES = (
    "area",
    "rounding",
    "visibility",
    "height_mm",
    "width_mm",
    "area_mm2",
    "number",
    "speaking",
)
_HEADER = [
    *("file", "time", "height", "width", "eye_distance", "height_in_eyes", "width_in_eyes"),
    *("face_x", "face_y", "face_width", "face_height"),
    *(f"{name}_{axis}" for names in _POINTS.values() for name in names for axis in "xy"),
    *_MEASURES,
]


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


def is_frame_csv(path: Path) -> bool:
    """Whether the file has our header, and only rows whose figures still agree with one another."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        header = ",".join(_HEADER)
        if file.readline(len(header) + 2).rstrip("\r\n") != header:
            return False
        try:
            return all(_as_written(row) for row in csv.reader(file))
        except (csv.Error, ValueError):
            return False


def _as_written(row: list[str]) -> bool:
    _, *cells = row
    values = dict(zip(_HEADER[1:], (float(c) if c else None for c in cells), strict=True))
    eyes = [[values[f"{eye}_{axis}"] for axis in "xy"] for eye in _POINTS["eyes"]]
    ratios = _in_eyes([values["height"], values["width"]], None if None in chain(*eyes) else eyes)
    stated = [values[name] for name in ("eye_distance", "height_in_eyes", "width_in_eyes")]
    # A spreadsheet that saves the file again drops the ".0" of whole numbers.
    return stated == ratios and cells == ["" if v is None else str(v) for v in values.values()]


def _in_eyes(sizes: list, eyes: list | None) -> list:
    """The distance between the eyes, and then the sizes in units of it."""
    span = eyes and round(dist(*eyes), 2)
    return [span, *(round(size / span, 4) if span and size is not None else None for size in sizes)]


def _row(frame: dict[str, Any]) -> list:
    sizes = [frame["height"], frame["width"]]
    row = [cell(frame["file"]), frame["time"], *sizes, *_in_eyes(sizes, frame["eyes"])]
    row += frame["face"] or [None] * 4
    for field, names in _POINTS.items():
        points = [frame[field]] if field == "mouth" and frame[field] else frame[field]
        row += [value for point in points or [(None, None)] * len(names) for value in point]
    return row + [None if frame.get(key) is None else float(frame[key]) for key in _MEASURES]
