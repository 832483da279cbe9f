"""The head's rigid motion, by aligning the eyes-and-nose region with an earlier view of it.

This is the inverse compositional algorithm (Baker and Matthews, 2004) for a similarity.
"""

import cv2
import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.imaging import bilinear, standardised

_EYE_DISTANCE, _WIDTH, _HEIGHT, _MARGIN = 24, 36, 26, 6  # pixels
_CENTRE = complex(_WIDTH - 1, _HEIGHT - 1) / 2
_BETWEEN_EYES = complex(_CENTRE.real + _MARGIN, 9 + _MARGIN)
_TO_CENTRE = (_CENTRE + _MARGIN * (1 + 1j) - _BETWEEN_EYES) / _EYE_DISTANCE
_OUTLIER = np.float32(0.25)  # standard deviations past which a pixel (an eyelid) counts less

EyeLine = tuple[complex, complex]  # from the left eye to the right, and the point between them


def _view(picture: np.ndarray, eye_line: EyeLine) -> np.ndarray:
    place = placement(eye_line[0] / _EYE_DISTANCE, eye_line[1], _BETWEEN_EYES)
    view = cut(picture, place, (_WIDTH + 2 * _MARGIN, _HEIGHT + 2 * _MARGIN))
    return cv2.GaussianBlur(standardised(view), (7, 7), 1.0, borderType=cv2.BORDER_REPLICATE)


class KeyView:
    """One view of the upper face, to which later pictures are aligned."""

    def __init__(self, picture: np.ndarray, eye_line: EyeLine) -> None:
        self.eye_line = eye_line
        inner = _view(picture, eye_line)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        self.template = standardised(np.ascontiguousarray(inner))
        down, across = np.gradient(self.template)
        y, x = np.mgrid[:_HEIGHT, :_WIDTH] - np.array([_CENTRE.imag, _CENTRE.real])[:, None, None]
        descent = np.stack([across * x + down * y, down * x - across * y, across, down])
        descent = descent.reshape(4, -1)
        hessian = descent @ descent.T + 1e-3 * np.eye(4)
        self.solver = np.linalg.solve(hessian, descent).astype(np.float32)

    def follow(self, picture: np.ndarray) -> float:
        """Move `eye_line` to where the face now is. Gives the views' correlation there."""
        turn, shift, correlation = _align(_view(picture, self.eye_line), self.template, self.solver)
        eyes, middle = self.eye_line
        centre = middle + eyes * (_TO_CENTRE + shift / _EYE_DISTANCE)
        self.eye_line = (eyes * turn, centre - eyes * turn * _TO_CENTRE)
        return correlation


@kernel
def _align(
    image: np.ndarray, template: np.ndarray, solver: np.ndarray
) -> tuple[complex, complex, float]:
    wanted, warped = template.ravel(), np.empty((_HEIGHT, _WIDTH), np.float32)
    turn, shift, correlation = 1 + 0j, 0j, 0.0
    for _ in range(12):
        for y in range(_HEIGHT):
            for x in range(_WIDTH):
                at = turn * (complex(x, y) - _CENTRE) + shift + _CENTRE
                warped[y, x] = bilinear(image, at.real + _MARGIN, at.imag + _MARGIN)[0]
        seen = standardised(warped).ravel()
        scale = roll = across = down = agreement = np.float32(0)
        for pixel in range(len(seen)):
            error = min(max(seen[pixel] - wanted[pixel], -_OUTLIER), _OUTLIER)
            agreement += seen[pixel] * wanted[pixel]
            scale += solver[0, pixel] * error
            roll += solver[1, pixel] * error
            across += solver[2, pixel] * error
            down += solver[3, pixel] * error
        correlation = float(agreement) / len(seen)
        turn /= complex(1 + scale, roll)
        shift -= turn * complex(across, down)
        if abs(complex(across, down)) + _WIDTH / 2 * abs(complex(scale, roll)) < 0.03:
            break
    return turn, shift, correlation
