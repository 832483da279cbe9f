"""The largest face in each picture, by OpenCV's Haar cascade (Viola and Jones, 2001).

face: {use: face-detector, in: clip.video}
"""

import threading
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.geometry import box_placement, cut, placement, to_picture
from lipflow.nodes.kinds import BOX, VIDEO

_WINDOW = 20  # the cascade's own size, in pixels
_BLANK = 4  # grey levels
_cascades = threading.local()  # a cascade keeps scratch space, so threads cannot share one


class Effort(NamedTuple):
    smallest: int  # pixels across, in the image searched
    largest: int
    step: float  # from one size to the next
    neighbours: int  # other hits that a face needs; with 0, every hit is given


THOROUGH = Effort(30, 120, 1.15, 3)
ROUGH = Effort(26, 104, 1.25, 0)  # under half the work, for a caller that checks each box
_NEAR = Effort(34, 68, 1.08, 1)


def _load_cascade() -> cv2.CascadeClassifier:
    """Python reads the file, as OpenCV on Windows cannot open a path that is not ASCII."""
    folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
    text = (folder / "haarcascade_frontalface_alt2.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _search(image: np.ndarray, place: np.ndarray, effort: Effort) -> np.ndarray:
    """(n, 4) boxes in the picture, largest first, of the faces in an image cut from it."""
    if not hasattr(_cascades, "face"):
        _cascades.face = _load_cascade()
    sizes = (effort.smallest,) * 2, (effort.largest,) * 2
    found = _cascades.face.detectMultiScale(image, effort.step, effort.neighbours, 0, *sizes)
    boxes = np.array(found, float).reshape(-1, 4)
    centres = to_picture(place, boxes[:, :2] + (boxes[:, 2:] - 1) / 2)
    sides = boxes[:, 2:] * np.hypot(*place[:, 0])
    order = np.lexsort([*centres.T, -sides[:, 0]])  # OpenCV's own depends on its threads
    return np.hstack([centres - (sides - 1) / 2, sides])[order]


def is_blank(picture: np.ndarray) -> bool:
    return np.ptp(picture[::8, ::8]) < _BLANK


def bands(picture: np.ndarray, smallest: float, rolled: bool = True) -> list[tuple[float, float]]:
    """A roll and the smallest side in pixels, for one band of sizes after another.

    Large upright faces, which are quick to find, come first. Rolled ones are sought only if large.
    """
    least, large = max(_WINDOW * 1.2, smallest * min(picture.shape)), min(picture.shape) / 3.5
    smaller = [(0.0, large / 2**n) for n in range(1, 6) if large / 2**n > least / 2]
    found = [(0.0, large), *smaller[:1], *[(0.4, large), (-0.4, large)] * rolled, *smaller[1:]]
    return [(roll, max(side, least)) for roll, side in found]


def search_band(picture: np.ndarray, roll: float, side: float, effort: Effort) -> np.ndarray:
    rows, columns = picture.shape
    scale, border = side / effort.smallest, effort.smallest // 3  # for faces that the edge cuts
    size = (round(columns / scale) + 2 * border, round(rows / scale) + 2 * border)
    centre = complex(columns - 1, rows - 1) / 2
    place = placement(scale * np.exp(1j * roll), centre, complex(size[0] - 1, size[1] - 1) / 2)
    return _search(cut(picture, place, size), place, effort)


def detect_near(picture: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The face at about this place and size, if there is one. It is placed more finely too."""
    place = box_placement(box, 48, 12 + 12j)
    boxes = _search(cut(picture, place, (72, 72)), place, _NEAR)
    return boxes[0] if len(boxes) else None


def detect(picture: np.ndarray, smallest: float) -> np.ndarray | None:
    """The largest face's box."""
    for band in [] if is_blank(picture) else bands(picture, smallest):
        if len(boxes := search_band(picture, *band, THOROUGH)):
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
