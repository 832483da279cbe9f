"""A better centre of the mouth, once its contour is known.

centre: {use: centre-refiner, in: {centre: mouth.centre, contour: lips}}
"""

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.kinds import CONTOUR, POINT


class CentreRefiner(Node):
    """Averages a centre with that of the contour, whose errors are mostly different ones."""

    inputs = {"centre": POINT, "contour": CONTOUR}
    outputs = {"centre": POINT}

    share: float = param(0.5, "The contour's share of the average.", 0, 1)

    def process(self, centre: Block, contour: Block) -> Block:
        towards = contour.values[:, ::3].mean(1) - centre.values
        return centre.with_values(centre.values + self.share * contour.valid[:, None] * towards)
