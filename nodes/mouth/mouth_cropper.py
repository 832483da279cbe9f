"""Mouth images of one size, cut to sub-pixel precision.

crop: {use: mouth-cropper, in: {video: clip.video, anchor: anchor}}
"""

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.geometry import as_complex, cut_all, placement
from lipflow.nodes.kinds import IMAGE, PLACEMENT, VIDEO

SPAN = 1.3  # eye distances across a mouth image
LARGEST = 512  # pixels
_FLAT = 6  # grey levels


def textured(images: np.ndarray) -> np.ndarray:
    """Which of (n, rows, columns) images show more than one flat shade."""
    return np.ptp(images.reshape(len(images), -1), axis=1) >= _FLAT


class MouthCropper(Node):
    """Cuts a square image around the anchor. A flat one, such as a black frame, is invalid."""

    inputs = {"video": VIDEO, "anchor": PLACEMENT}
    outputs = {"image": IMAGE, "placement": PLACEMENT}

    size: int = param(64, "Pixels each way.", 16, LARGEST)
    span: float = param(SPAN, "Eye distances each way.", 0.3, 5)

    def describe(self, video: Stream, anchor: Stream) -> dict[str, Stream]:
        image = Stream(IMAGE, (self.size, self.size))
        return {"image": image, "placement": Stream(PLACEMENT, (2, 3))}

    def process(self, video: Block, anchor: Block) -> dict[str, Block]:
        across, centre = as_complex(anchor.values[..., 0]), as_complex(anchor.values[..., 2])
        maps = placement(across * self.span / self.size, centre, (self.size - 1) / 2 * (1 + 1j))
        images = cut_all(video.values, maps, anchor.valid, (self.size, self.size))
        valid = anchor.valid & textured(images)
        return {
            "image": video.with_values(images, valid),
            "placement": video.with_values(maps, valid),
        }
