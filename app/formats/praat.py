"""`track`'s measurements as RealTiers, which Praat opens beside the sound and a TextGrid."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lipflow.formats.files import replacing
from lipflow.formats.seals import seal

MEASURES = ("height", "width", "area", "rounding")
TIER, SUFFIX = "tier", ".RealTier"  # the purpose in its seal


def write_tiers(paths: Iterable[Path], frames: Sequence[dict[str, Any]]) -> None:
    """A file for each of `MEASURES`, in millimetres if those are known. Gaps have no points."""
    times = [frame["time"] for frame in frames]
    end = times[-1] + (times[-1] - times[-2] if len(times) > 1 else 0.04)
    for path, measure in zip(paths, MEASURES, strict=True):
        key = next((own for own in frames[0] if own.startswith(f"{measure}_mm")), measure)
        points = [(frame["time"], frame[key]) for frame in frames if frame[key] is not None]
        lines = ['File type = "ooTextFile"', 'Object class = "RealTier"', ""]
        lines += ["xmin = 0", f"xmax = {end:.4f}", f"points: size = {len(points)}"]
        for number, (time, value) in enumerate(points, 1):
            lines += [f"points [{number}]:", f"    number = {time}", f"    value = {value}"]
        with replacing(path) as draft:
            draft.write_text("\n".join(lines) + "\n", "utf-8")
            seal(draft, TIER)
