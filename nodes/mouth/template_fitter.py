"""Fits the chosen template to the oral cavity (Chandramohan and Silsbee, 1996, §3.3).

contour: {use: template-fitter, in: {image: mouth.image, match: archetype}}
"""

from typing import Literal

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.descent import descend, edge_channels
from lipflow.nodes.imaging import blurred
from lipflow.nodes.kinds import CONTOUR, IMAGE, MATCH
from lipflow.nodes.mouth.archetypes import relit
from lipflow.nodes.mouth.template import POINTS, Template
from lipflow.nodes.mouth.template_energy import settle, twelve_points

_NARROWEST = 6  # pixels between the corners of anything that may be a mouth
_PULL = 10.0  # of the edges that learnt profiles have located


class TemplateFitter(Node):
    """Starts the template at the archetype's alignment, and lets it settle by gradient descent.

    It gives 12 points in the image's pixels, whatever points the template has.
    """

    inputs = {"image": IMAGE, "match": MATCH}
    outputs = {"contour": CONTOUR}

    edges: Literal["learnt", "dark"] = param(
        "learnt", "'dark' is the paper's dark inside and light outside, which teeth defeat."
    )
    stiffness: float = param(0.3, "Scales every spring.", 0, 1000)
    blur: float = param(1.0, "Smoothing of the image, in pixels.", 0.3, 8)
    iterations: int = param(20, "Steps of gradient descent.", 0, 1000)
    follow: bool = param(True, "Start from the previous frame's fit where its penalty is lower.")

    def begin(self) -> None:
        self.previous: tuple[Template, np.ndarray] | None = None

    def process(self, image: Block, match: Block) -> Block:
        contours = np.zeros((len(image), POINTS, 2))
        for index, found in enumerate(match.values):
            if image.valid[index] and match.valid[index]:
                contours[index] = self._fit(relit(image.values[index]), found.template, found.shift)
            else:
                self.previous = None
        return image.with_values(contours, contours[:, 6, 0] - contours[:, 0, 0] >= _NARROWEST)

    def _fit(self, lit: np.ndarray, template: Template, shift: tuple[float, float]) -> np.ndarray:
        starts, pull = [template.points + shift], 0.0
        if self.edges == "learnt" and len(template.profiles):
            starts = [descend(edge_channels(lit), starts[0], template.offsets, template.profiles)]
            pull = _PULL
        if self.follow and self.previous:
            last, points = self.previous
            if (len(points), last.corner) == (len(template.points), template.corner):
                starts.append(points)
        points = settle(
            np.array(starts),
            blurred(lit, self.blur),
            template.points,
            template.normals,
            template.springs,
            (1.0, self.stiffness, pull),
            self.iterations,
        )
        self.previous = template, points
        return twelve_points(points, template.corner)
