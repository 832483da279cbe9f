"""The inner and outer edges of the lips, by a network. tools/build_face.py trains it.

lips: {use: lip-network, in: {video: clip.video, eyes: mouth.eyes, mouth: mouth.centre}}
"""

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.stream import Block
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.face.point_network import WINDOW, PointNetwork, points_of
from lipflow.nodes.geometry import as_complex, cut_all, placement, to_picture
from lipflow.nodes.kinds import CONTOUR, EYES, OUTLINE, POINT, VIDEO
from lipflow.nodes.mouth.mouth_cropper import SPAN, textured
from lipflow.nodes.mouth.whole_picture import unseen_eyes

_EDGE = 12  # points
MIRRORED = [first + (6 - point) % _EDGE for first in (0, _EDGE) for point in range(_EDGE)]
_UPPER, _LOWER = slice(1, 6), slice(11, 6, -1)  # that face one another
_PIECE = 16  # images at a time, so that their arrays stay in the cache
_CLOSER = 1.15  # the zoom of a second look
_MIDDLE = (WINDOW - 1) / 2 * (1 + 1j)


class LipNetwork(Node):
    """Places both contours in the picture. Without eyes, the picture is taken to be all mouth.

    A face with pixels to spare, from 57 between the eyes, also gets a closer look in a mirror.
    """

    inputs = {"video": VIDEO, "eyes": EYES, "mouth": POINT}
    outputs = {"contour": CONTOUR, "outline": OUTLINE}

    def pretrained(self) -> Arrays:
        return read_arrays(PRETRAINED / "lips.npz")

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.network = learnt, PointNetwork(learnt)

    def process(self, video: Block, eyes: Block, mouth: Block) -> dict[str, Block]:
        left, right = as_complex(eyes.values).T
        step = np.where(eyes.valid, right - left, unseen_eyes(video)) * SPAN / WINDOW
        maps = placement(step, as_complex(mouth.values), _MIDDLE)
        points, seen = self._look(video, maps, mouth.valid)
        # The closer look fades in, so that a face which comes nearer makes no jump.
        share = ((abs(step) / _CLOSER - 1) * 3).clip(0, 0.5)
        maps = placement(step / _CLOSER, as_complex(points[:, _EDGE::3].mean(1)), _MIDDLE)
        mirror = np.array([[-1, 0, WINDOW - 1], [0, 1, 0], [0, 0, 1]])
        closer, large = self._look(video, maps @ mirror, seen & (share > 0))
        points += (share * large)[:, None, None] * (closer[:, MIRRORED] - points)
        inner, outer = (video.with_values(edge, seen) for edge in np.split(points, 2, axis=1))
        return {"contour": inner, "outline": outer}

    def _look(
        self, video: Block, maps: np.ndarray, wanted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        images = cut_all(video.values, maps, wanted, (WINDOW, WINDOW))
        points, seen = np.zeros((len(video), 2 * _EDGE, 2)), wanted & textured(images)
        points[seen] = self.edges(images[seen])
        return to_picture(maps, points), seen

    def edges(self, images: np.ndarray) -> np.ndarray:
        """(images, 24, 2) in their own pixels: the inner edge, and then the outer."""
        points = np.zeros((len(images), 2 * _EDGE, 2))
        for first in range(0, len(images), _PIECE):
            piece = slice(first, first + _PIECE)
            points[piece] = points_of(self.network(images[piece]), 2 * _EDGE)
        upper, lower = points[:, _UPPER], points[:, _LOWER]
        shut = upper[..., 1] > lower[..., 1]  # lips meet, and never cross
        upper[shut] = lower[shut] = (upper[shut] + lower[shut]) / 2
        return points
