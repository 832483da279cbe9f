"""The mouth's centre, as the peak of a Hough forest's votes (Fanelli, Gall and Van Gool, 2009).

centre: {use: hough-mouth, in: {image: upright.image, placement: upright.placement}}
"""

from math import inf
from pathlib import Path

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.geometry import to_picture
from lipflow.nodes.kinds import IMAGE, PLACEMENT, POINT
from lipflow.nodes.mouth.hough_forest import PATCH, Forest


class HoughMouth(Node):
    """Lets every patch of the lower face vote for the mouth's centre."""

    inputs = {"image": IMAGE, "placement": PLACEMENT}
    outputs = {"centre": POINT}

    forest: str = param("", "An .npz file of another forest than the shipped one.", only="training")
    stride: int = param(3, "Pixels between patches.", 1, PATCH)
    sigma: float = param(1.5, "Width of each vote, in pixels.", 0.3, 10)
    rest: float = param(0.0, "Seconds for which the centre keeps its place in the face.", 0, 2)

    def describe(self, image: Stream, placement: Stream) -> None:
        if min(image.shape) < PATCH:
            raise ValueError(f"its images must be at least {PATCH} pixels each way")

    def pretrained(self) -> Arrays:
        return read_arrays(Path(self.forest or PRETRAINED / "mouth-forest.npz"))

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.trees = learnt, Forest(learnt)

    def begin(self) -> None:
        self.voted, self.peak = -inf, np.zeros(3)

    def process(self, image: Block, placement: Block) -> Block:
        peaks = np.zeros((len(image), 3))
        for index in np.flatnonzero(image.valid):
            if image.times[index] - self.voted >= self.rest or not self.peak[2]:
                [self.peak] = self.trees.locate(image.values[[index]], self.stride, self.sigma)
                self.voted = image.times[index]
            peaks[index] = self.peak
        centres = to_picture(placement.values, peaks[:, None, :2])[:, 0]
        return image.with_values(centres, peaks[:, 2] > 0)
