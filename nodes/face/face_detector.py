"""The largest face in each picture, by OpenCV's Haar cascade (Viola and Jones, 2001).

face: {use: face-detector, in: clip.video}
"""

import threading
from collections.abc import Iterator

import cv2
import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.geometry import box_placement, cut, placement, to_picture
from lipflow.nodes.kinds import BOX, VIDEO

_WINDOW = 20  # the cascade's own size, in pixels
_SOUGHT = 30  # pixels across the smallest face of a band, once the picture is scaled
_BORDER = 10  # pixels added around the picture, for faces that its edge cuts
_cascades = threading.local()  # a cascade keeps scratch space, so threads cannot share one


def _search(
    image: np.ndarray,
    place: np.ndarray,
    smallest: int,
    largest: int,
    step: float,
    neighbours: int,
) -> np.ndarray:
    """(n, 4) boxes in the picture, largest first, of the faces in an image cut from it."""
    if not hasattr(_cascades, "face"):
        folder = cv2.data.haarcascades  # type: ignore[attr-defined]
        _cascades.face = cv2.CascadeClassifier(f"{folder}haarcascade_frontalface_alt2.xml")
    found = _cascades.face.detectMultiScale(
        image, step, neighbours, 0, (smallest,) * 2, (largest,) * 2
    )
    boxes = np.array(found, float).reshape(-1, 4)
    centres = to_picture(place, boxes[:, :2] + (boxes[:, 2:] - 1) / 2)
    sides = boxes[:, 2:] * np.hypot(*place[:, 0])
    return np.hstack([centres - (sides - 1) / 2, sides])[np.argsort(-sides[:, 0], kind="stable")]


def searches(
    picture: np.ndarray, smallest: float, neighbours: int = 3
) -> Iterator[tuple[float, np.ndarray]]:
    """A roll and the boxes found at it, for one band of sizes after another.

    Large upright faces, which are quick to find, come first. Rolled ones are sought only if large.
    """
    if np.ptp(picture[::8, ::8]) < 4:
        return
    rows, columns = picture.shape
    least = max(_WINDOW * 1.2, smallest * min(rows, columns))
    sides = [side for n in range(6) if 2 * (side := min(rows, columns) / 3.5 / 2**n) > least] or [
        least
    ]
    bands = [(0.0, side) for side in sides]
    bands[2:2] = [(0.4, sides[0]), (-0.4, sides[0])]
    for roll, side in bands:
        scale = max(side, least) / _SOUGHT
        size = (round(columns / scale) + 2 * _BORDER, round(rows / scale) + 2 * _BORDER)
        centre = complex(columns - 1, rows - 1) / 2
        place = placement(scale * np.exp(1j * roll), centre, complex(size[0] - 1, size[1] - 1) / 2)
        yield (
            roll,
            _search(cut(picture, place, size), place, _SOUGHT, 4 * _SOUGHT, 1.15, neighbours),
        )


def detect_near(picture: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The face at about this place and size, if there is one. It is placed more finely too."""
    place = box_placement(box, 48, 12 + 12j)
    boxes = _search(cut(picture, place, (72, 72)), place, 34, 68, 1.08, 1)
    return boxes[0] if len(boxes) else None


def detect(picture: np.ndarray, smallest: float) -> np.ndarray | None:
    """The largest face's box."""
    for _, boxes in searches(picture, smallest):
        if len(boxes):
            finer = detect_near(picture, boxes[0])
            return boxes[0] if finer is None else finer
    return None


class FaceDetector(Node):
    """Finds the largest face in every picture on its own."""

    inputs = {"video": VIDEO}
    outputs = {"face": BOX}

    smallest: float = param(0.08, "The smallest face, over the picture's shorter side.", 0.01, 1)

    def process(self, video: Block) -> Block:
        boxes, found = np.zeros((len(video), 4)), np.zeros(len(video), bool)
        for index in np.flatnonzero(video.valid):
            box = self.find(video.values[index], video.times[index])
            if box is not None:
                boxes[index], found[index] = box, True
        return video.with_values(boxes, found)

    def find(self, picture: np.ndarray, time: float) -> np.ndarray | None:
        return detect(picture, self.smallest)
