"""What `track` says of each frame, from the streams of its graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lipflow.flow.stream import Block
from lipflow.nodes.geometry import as_complex
from lipflow.nodes.kinds import BOX, CONTOUR, EYES, FEATURES, OUTLINE, POINT, VISIBILITY

Frame = dict[str, Any]

KINDS = {
    "face": BOX, "eyes": EYES, "mouth": POINT, "lips": CONTOUR, "cavity": FEATURES,
    "outer": OUTLINE, "visibility": VISIBILITY,
}  # fmt: skip
_KEYS = (
    "face", "eyes", "mouth", "lips", "height", "width", "outer", "area", "rounding", "visibility",
)  # fmt: skip
_POSITIONS = ("eyes", "mouth", "lips", "outer")
_IN_MILLIMETRES = {"height_mm": ("height", 1), "width_mm": ("width", 1), "area_mm2": ("area", 2)}


def frames_of(file: str, blocks: Mapping[str, Block], eyes_mm: float | None = None) -> list[Frame]:
    """`blocks` are joined, and named as in `KINDS`. What they lack is None."""
    times = next(iter(blocks.values())).times.round(4).tolist()
    measures = _measures(blocks)
    if eyes_mm:
        measures |= _in_millimetres(measures, eyes_mm)
    columns = {}
    for key in (*_KEYS, *(_IN_MILLIMETRES if eyes_mm else ())):
        columns[key] = [None] * len(times)
        if block := measures.get(key):
            # Nodes count from the first pixel's centre; users' tools count from its corner.
            values = block.values.astype(float) + 0.5 * (key in _POSITIONS)
            rounded = values.round(3 if key == "rounding" else 2).tolist()
            columns[key] = [value if known else None for value, known in zip(rounded, block.valid)]
    return [
        {"file": file, "time": time, **dict(zip(columns, values))}
        for time, *values in zip(times, *columns.values())
    ]


def _measures(blocks: Mapping[str, Block]) -> dict[str, Block]:
    measures = dict(blocks)
    if cavity := blocks.get("cavity"):
        measures |= zip(("height", "width"), map(cavity.with_values, cavity.values.T))
    if lips := blocks.get("lips"):
        points = as_complex(lips.values - lips.values[:, :1])
        crossed = (points.conj() * np.roll(points, -1, axis=1)).imag  # the shoelace formula
        measures["area"] = lips.with_values(abs(crossed.sum(1)) / 2)
    if outer := blocks.get("outer"):
        height, width = abs(as_complex(outer.values[:, [9, 6]] - outer.values[:, [3, 0]])).T
        measures["rounding"] = outer.with_values(height / np.where(width, width, 1))
    return measures


def _in_millimetres(measures: Mapping[str, Block], eyes_mm: float) -> dict[str, Block]:
    if not (eyes := measures.get("eyes")):
        return {}
    pixels = abs(as_complex(eyes.values[:, 1] - eyes.values[:, 0]))
    scale = eyes_mm / np.where(pixels, pixels, 1)
    return {
        key: block.with_values(block.values * scale**power, block.valid & eyes.valid)
        for key, (source, power) in _IN_MILLIMETRES.items()
        if (block := measures.get(source))
    }
