"""A contour in the pixels of the source picture.

lips: {use: contour-placer, in: {contour: contour, placement: mouth.placement}}
"""

from lipflow.flow.node import Node
from lipflow.flow.stream import Block
from lipflow.nodes.geometry import to_picture
from lipflow.nodes.kinds import CONTOUR, PLACEMENT


class ContourPlacer(Node):
    """Moves a contour from a mouth image back into the picture that the image was cut from."""

    inputs = {"contour": CONTOUR, "placement": PLACEMENT}
    outputs = {"contour": CONTOUR}

    def process(self, contour: Block, placement: Block) -> Block:
        return contour.with_values(to_picture(placement.values, contour.values))
