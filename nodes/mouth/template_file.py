"""Template sets as YAML, to write or edit. docs/formats.md has the format."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from lipflow.flow.errors import LipflowError, read_text, suggest
from lipflow.flow.located import MOST_BYTES, Located, parse
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.mouth.archetypes import SIDE, relit
from lipflow.nodes.mouth.template import Template, are_profiles, no_profiles

_KEYS = ("points", "right_corner", "springs", "archetype", "profiles")
MOST_TEMPLATES = 64


def read_templates(path: Path) -> list[Template]:
    written = parse(read_text(path, MOST_BYTES), str(path))
    listed = written.get("templates") if isinstance(written, Located) else None
    if not (isinstance(listed, list) and 0 < len(listed) <= MOST_TEMPLATES):
        raise LipflowError(f"{path}:1: expected 'templates', a list of 1 to {MOST_TEMPLATES}")
    if not all(isinstance(lines, Located) for lines in listed):
        raise written.error("templates", "each template is a mapping with 'points' and 'springs'")
    return [_template(lines, path.parent) for lines in listed]


def write_templates(templates: list[Template], folder: Path) -> Path:
    listed: list[dict[str, Any]] = []
    for number, template in enumerate(templates):
        shades = cv2.normalize(template.archetype, np.zeros(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        (folder / f"{number}.png").write_bytes(cv2.imencode(".png", shades)[1].tobytes())
        np.savez_compressed(folder / f"{number}.npz", steps=template.profiles)
        listed.append({
            "archetype": f"{number}.png",
            "profiles": f"{number}.npz",
            "right_corner": template.corner,
            "points": template.points.round(2).tolist(),
            "springs": [[int(a), int(b), round(k, 3)] for a, b, k in template.springs.tolist()],
        })  # fmt: skip
    path = folder / "templates.yaml"
    path.write_text(
        yaml.safe_dump({"templates": listed}, default_flow_style=None, sort_keys=False), "utf-8"
    )
    return path


def _template(lines: Located, folder: Path) -> Template:
    for key in lines.keys() - _KEYS:
        raise lines.error(key, f"a template has no '{key}'{suggest(key, _KEYS)}")
    points = _table(lines, "points", "x, y")
    springs = _table(lines, "springs", "point, point, strength")
    if not 4 <= len(points) <= 64 or points.min() < 0 or points.max() > SIDE - 1:
        raise lines.error("points", f"give 4 to 64 points, each from 0 to {SIDE - 1} both ways")
    corner = lines.get("right_corner", int(points[:, 0].argmax()))
    if type(corner) is not int or not 1 < corner < len(points) - 1:
        raise lines.error(
            "right_corner", "the right corner needs a point on each lip before and after it"
        )
    upper, lower = points[: corner + 1], np.vstack([points[corner:], points[:1]])[::-1]
    if not all((np.diff(lip[:, 0]) > 0).all() for lip in (upper, lower)):
        raise lines.error("points", "points must run left to right along the upper lip, then back")
    if (np.interp(points[:, 0], *upper.T) > np.interp(points[:, 0], *lower.T) + 0.5).any():
        raise lines.error("points", "the upper lip crosses the lower; y grows downwards")
    if not np.isin(springs[:, :2], np.arange(len(points))).all() or (springs[:, 2] < 0).any():
        raise lines.error(
            "springs", f"a spring joins two points from 0 to {len(points) - 1}, and is not negative"
        )
    try:
        archetype = _archetype(lines, folder, points)
    except LipflowError as error:
        raise lines.error("archetype", str(error)) from None
    return Template(archetype, points, corner, springs, _profiles(lines, folder, len(points)))


def _table(lines: Located, key: str, row: str) -> np.ndarray:
    rows, width = lines.get(key, []), row.count(",") + 1
    if not isinstance(rows, list) or not all(
        isinstance(cells, list) and len(cells) == width
        and all(type(cell) in (int, float) and abs(cell) < 1e6 for cell in cells)
        for cells in rows
    ):  # fmt: skip
        raise lines.error(key, f"'{key}' must be a list of [{row}]")
    return np.array(rows, float).reshape(-1, width)


def _archetype(lines: Located, folder: Path, points: np.ndarray) -> np.ndarray:
    if "archetype" in lines:
        for _, picture in read_pictures(folder / str(lines["archetype"])):
            return relit(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
        raise LipflowError("the file has no picture")
    drawn = np.full((SIDE, SIDE), 200, np.uint8)  # a synthetic one, as the paper allows
    cv2.fillPoly(drawn, [points.round().astype(np.int32)], (50,))
    return relit(cv2.GaussianBlur(drawn, (0, 0), 1.5))


def _profiles(lines: Located, folder: Path, points: int) -> np.ndarray:
    if "profiles" not in lines:
        return no_profiles(points)
    try:
        steps = read_arrays(folder / str(lines["profiles"])).get("steps")
    except LipflowError as error:
        raise lines.error("profiles", str(error)) from None
    if steps is None or not are_profiles(steps, points):
        raise lines.error("profiles", "these were learnt for other points; remove this line")
    return steps.astype(np.float32)
