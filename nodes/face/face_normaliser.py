"""The lower face at one scale and upright, as the eyes tell them.

upright: {use: face-normaliser, in: {video: clip.video, eyes: eyes}}
"""

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.geometry import as_complex, cut_all, placement
from lipflow.nodes.kinds import EYES, IMAGE, PLACEMENT, VIDEO

EYE_DISTANCE = 32  # pixels
SIZE = (56, 52)
_BETWEEN_EYES = complex((SIZE[0] - 1) / 2, -10)  # above the image, which starts at the nose


def lower_face(eyes: np.ndarray) -> np.ndarray:
    """Placements of the lower face, from (..., 2, 2) eyes."""
    left, right = as_complex(eyes[..., 0, :]), as_complex(eyes[..., 1, :])
    return placement((right - left) / EYE_DISTANCE, (left + right) / 2, _BETWEEN_EYES)


class FaceNormaliser(Node):
    """Scales and turns the lower face so that the eyes are level and a fixed distance apart."""

    inputs = {"video": VIDEO, "eyes": EYES}
    outputs = {"image": IMAGE, "placement": PLACEMENT}

    def describe(self, video: Stream, eyes: Stream) -> dict[str, Stream]:
        return {"image": Stream(IMAGE, SIZE[::-1]), "placement": Stream(PLACEMENT, (2, 3))}

    def process(self, video: Block, eyes: Block) -> dict[str, Block]:
        maps = lower_face(eyes.values)
        images = cut_all(video.values, maps, eyes.valid, SIZE)
        return {"image": eyes.with_values(images), "placement": eyes.with_values(maps)}
