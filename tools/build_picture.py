"""Redraws the manual's picture of the templates."""

import cv2
import numpy as np
from accuracy_faces import contour_of
from datasets import DATA, ROOT, mesh_points

import lipflow
from lipflow.formats.manifests import read_manifests

ZOOM = 2.5  # of an archetype
WIDTH, HEIGHT, TALLEST = 480, 200, 14  # pixels of a plot, and of the opening at its top
COLOURS = {"Face Mesh": (170, 170, 170), "one": (30, 110, 230), "six": (190, 100, 20)}  # BGR


def _line(picture, points, colour, closed=False):
    cv2.polylines(picture, [(16 * points).astype(np.int32)], closed, colour, 2, cv2.LINE_AA, 4)


def _archetype(template):
    shades = cv2.normalize(template.archetype, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    tile = cv2.cvtColor(cv2.resize(shades, None, fx=ZOOM, fy=ZOOM), cv2.COLOR_GRAY2BGR)
    _line(tile, (template.points + 0.5) * ZOOM - 0.5, (120, 255, 90), closed=True)
    return tile


def _plot(title, heights):
    plot = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    cv2.putText(plot, title, (10, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    for number, ((name, colour), own) in enumerate(zip(COLOURS.items(), heights)):
        across = np.linspace(10, WIDTH - 10, len(own))
        _line(plot, np.column_stack([across, (HEIGHT - 10) * (1 - own / TALLEST)]), colour)
        at = WIDTH - 100, 20 + 18 * number
        cv2.putText(plot, name, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return plot


def templates():
    """Six archetypes that are learnt from GRID, and the opening through one dev sentence."""
    clips, clip = read_manifests(DATA / "grid/train.csv"), read_manifests(DATA / "grid/dev.csv")[0]
    [mesh], plots = mesh_points(clip.files), []
    for edges, stiffness in ("learnt", 0.05), ("dark", 1):
        heights = [np.linalg.norm(mesh[:, 13] - mesh[:, 14], axis=1)]
        for count in 1, 6:
            settings = {"contour.edges": edges, "contour.stiffness": stiffness}
            settings["archetype.count"] = count
            model = lipflow.train(clips[::6], graph="templates-multi", settings=settings)
            points = contour_of(model, clip).values
            heights.append(np.linalg.norm(points[:, 9] - points[:, 3], axis=1))
        plots.append(_plot(f"{edges} edges", heights))
    tiles = [_archetype(template) for template in model.steps["archetype"].node.set]
    return np.vstack([np.hstack(tiles), np.hstack(plots)])


if __name__ == "__main__":
    cv2.imwrite(str(ROOT / "docs/templates.jpg"), templates(), [cv2.IMWRITE_JPEG_QUALITY, 88])
