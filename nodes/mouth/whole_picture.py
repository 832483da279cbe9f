"""An anchor for clips that show only a mouth.

anchor: {use: whole-picture, in: clip.video}
"""

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.stream import Block
from lipflow.nodes.geometry import placement
from lipflow.nodes.kinds import BOX, EYES, PLACEMENT, POINT, VIDEO
from lipflow.nodes.mouth.mouth_cropper import SPAN

_MARGIN = 1.15  # such clips are cut tighter than our own crops


def _sizes(video: Block) -> np.ndarray:
    sizes = np.zeros(len(video), complex)
    sizes[video.valid] = [complex(*picture.shape[::-1]) for picture in video.values[video.valid]]
    return sizes


def unseen_eyes(video: Block) -> np.ndarray:
    """How far apart the eyes would be, if each picture is of a mouth."""
    return _MARGIN * _sizes(video).real / SPAN


class WholePicture(Node):
    """Anchors the mouth crop in the middle of the picture, a little wider than the picture."""

    inputs = {"video": VIDEO}
    outputs = {"anchor": PLACEMENT, "centre": POINT, "face": BOX, "eyes": EYES}

    def process(self, video: Block) -> dict[str, Block]:
        """There is never a face or eyes; those ports let it stand in for any front end."""
        maps = placement(unseen_eyes(video), (_sizes(video) - 1 - 1j) / 2)
        return {"anchor": video.with_values(maps), "centre": video.with_values(maps[..., 2])}
