"""Fits the chosen template to the oral cavity (Chandramohan and Silsbee, 1996, §3.3).

contour: {use: template-fitter, in: {image: mouth.image, match: archetype}}
"""

from math import exp
from typing import Literal

import numpy as np

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.descent import descend, edge_channels
from lipflow.nodes.imaging import blurred
from lipflow.nodes.kinds import CONTOUR, IMAGE, MATCH
from lipflow.nodes.mouth.archetype_classifier import Match
from lipflow.nodes.mouth.archetypes import relit
from lipflow.nodes.mouth.edge_detectors import edge_chances, edge_map
from lipflow.nodes.mouth.template import POINTS, Template
from lipflow.nodes.mouth.template_energy import settle, twelve_points

_NARROWEST = 6  # pixels between the corners of anything that may be a mouth
_TRUST = 10  # times as much as a dark edge, against the springs, that a detector counts
_GRAIN = 0.6  # pixels of blur more for detectors, whose places are two apart
_TETHER = 0.05**0.5  # pixels of blur around where learnt steps place a point
_FAINT = 4  # factors of e, beyond which a rival is not fitted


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
    blend: float = param(
        0.0, "The mismatch by which a rival's fit counts e times less; 0 for the best alone.", 0, 10
    )

    def begin(self) -> None:
        self.previous: tuple[Template, np.ndarray] | None = None

    def process(self, image: Block, match: Block) -> Block:
        contours = np.zeros((len(image), POINTS, 2))
        for index, found in enumerate(match.values):
            if image.valid[index] and match.valid[index]:
                contours[index] = self._blended(relit(image.values[index]), found)
            else:
                self.previous = None
        return image.with_values(contours, contours[:, 6, 0] - contours[:, 0, 0] >= _NARROWEST)

    def _blended(self, lit: np.ndarray, best: Match) -> np.ndarray:
        """A switch of template would be a jump in the contour."""
        near = [m for m in best.rivals if m.mismatch - best.mismatch < _FAINT * self.blend]
        weights = [1, *(exp((best.mismatch - rival.mismatch) / self.blend) for rival in near)]
        fits = [(match.template, self._fit(lit, match)) for match in (best, *near)]
        self.previous = fits[0]
        contours = [twelve_points(points, template.corner) for template, points in fits]
        return np.average(contours, 0, weights) if near else contours[0]

    def _fit(self, lit: np.ndarray, match: Match) -> np.ndarray:
        template = match.template
        start, learnt = template.points + match.shift, self.edges == "learnt"
        chances, firsts, blur = np.ones((0, 1, 1)), start, self.blur
        dark, stiffness = 1.0, self.stiffness
        if learnt and template.has_detectors:
            chances, firsts = edge_chances(edge_map(lit), start, template.profiles)
            dark, stiffness, blur = 0.0, stiffness / _TRUST, blur + _GRAIN
        elif learnt and len(template.profiles):
            start = firsts = descend(edge_channels(lit), start, template.offsets, template.profiles)
            chances, blur = np.ones((len(start), 1, 1)), _TETHER
        starts = [start]
        if self.follow and self.previous:
            last, points = self.previous
            if (len(points), last.corner) == (len(template.points), template.corner):
                starts.append(points)
        return settle(
            np.array(starts),
            blurred(lit, self.blur) if dark else lit,
            template.points,
            template.normals,
            template.springs,
            (chances, firsts, blur),
            (dark, stiffness),
            self.iterations,
        )
