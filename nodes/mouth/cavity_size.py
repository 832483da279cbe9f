"""The height and width of the oral cavity, in the contour's own units.

cavity: {use: cavity-size, in: contour}
"""

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.kinds import CONTOUR, FEATURES


class CavitySize(Node):
    """The gap between the lips at their middle, and the distance between their corners."""

    inputs = {"contour": CONTOUR}
    outputs = {"features": FEATURES}

    def describe(self, contour: Stream) -> Stream:
        return Stream(FEATURES, (2,), contour.rate)

    def process(self, contour: Block) -> Block:
        spans = contour.values[:, [9, 6]] - contour.values[:, [3, 0]]
        return contour.with_values(np.linalg.norm(spans, axis=2).astype(np.float32))
