"""A steady place for the mouth crop.

    anchor: {use: mouth-anchor, in: {video: clip.video, eyes: eyes, mouth: centre}}

A crop that jitters, or follows the jaw, puts its own motion into the features. So the anchor moves
with the rigid upper face, and is only drawn slowly towards the eyes and mouth that were found.
"""

from math import inf

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.face.registration import EyeLine, KeyView
from lipflow.nodes.geometry import as_complex, placement
from lipflow.nodes.kinds import EYES, PLACEMENT, POINT, VIDEO

_RENEW, _LOST = 0.9, 0.6  # correlations with the key view
_ASTRAY = 0.35  # eye distances between the anchor and the mouth found
_FORGET = 1.0  # seconds without a face


class MouthAnchor(Node):
    """Gives a placement with its origin at the mouth, upright, in units of eye distance."""

    inputs = {"video": VIDEO, "eyes": EYES, "mouth": POINT}
    outputs = {"anchor": PLACEMENT}

    settling: float = param(4.0, "Seconds over which findings are averaged; 0 for none.", 0, 600)

    def begin(self) -> None:
        self.key: KeyView | None = None
        self.time, self.count = -inf, 0

    def process(self, video: Block, eyes: Block, mouth: Block) -> Block:
        valid = eyes.valid & mouth.valid
        left, right = as_complex(eyes.values).T
        found = np.column_stack([right - left, (left + right) / 2, as_complex(mouth.values)])
        anchors = np.zeros((len(video), 2), complex)
        for index in np.flatnonzero(valid):
            across, middle, centre = found[index].tolist()
            self._step(video.values[index], video.times[index], (across, middle), centre)
            anchors[index] = self.across, self.centre
        return video.with_values(placement(anchors[:, 0], anchors[:, 1]), valid)

    def _step(self, picture: np.ndarray, time: float, eye_line: EyeLine, centre: complex) -> None:
        elapsed, self.time = time - self.time, time
        if elapsed > _FORGET or not self._ride(picture, eye_line, centre):
            self.key, self.count = KeyView(picture, eye_line), 0
            self.across, self.centre = eye_line[0], centre
        self.count += 1
        gain = max(1 / self.count, elapsed / self.settling if elapsed < self.settling else 1)
        self.across += gain * (eye_line[0] - self.across)
        self.centre += gain * (centre - self.centre)

    def _ride(self, picture: np.ndarray, eye_line: EyeLine, centre: complex) -> bool:
        """Move the anchor as the head has moved. False if that cannot be told."""
        assert self.key
        across, middle = self.key.eye_line
        if abs(eye_line[1] - middle) > 0.15 * abs(across):  # too far to converge from the last one
            self.key.eye_line = (across, eye_line[1])
        correlation = self.key.follow(picture)
        turn = self.key.eye_line[0] / across
        self.across *= turn
        self.centre = self.key.eye_line[1] + turn * (self.centre - middle)
        if correlation < _RENEW:
            self.key = KeyView(picture, eye_line)
        return correlation > _LOST and abs(centre - self.centre) < _ASTRAY * abs(self.across)
