"""Pupils, as centres of isophote curvature (Valenti and Gevers, 2008).

pupils: {use: eye-locator, in: {video: clip.video, face: face}}
"""

from functools import cache

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Node
from lipflow.flow.stream import Block
from lipflow.nodes.geometry import box_placement, cut_all, to_picture
from lipflow.nodes.imaging import blurred, peak, standardised
from lipflow.nodes.kinds import BOX, EYES, VIDEO

FACE = 100  # pixels across the face box, at which the sizes below hold
_BAND = (14, 24, 72, 30)  # left, top, width and height of both eye regions, side by side
_EXPECTED = np.array([-18.5 - 11j, 18.5 - 11j])  # upright pupils, from the box's middle
_SPREAD = (2.7, 2.1)
_ROLLS, _ROLL_SPREAD = np.linspace(-0.3, 0.3, 7), 0.12  # radians
_RADII = (0.5, 4.5)  # of the isophotes that may be an iris or a pupil
_SMOOTHING, _POOLING = 0.7, 1.2


@kernel
def centre_votes(image: np.ndarray, least: float, most: float) -> np.ndarray:
    """Each pixel's curvedness, added at the centre of its isophote if that centre is dark."""
    rows, columns = image.shape
    votes = np.zeros((rows, columns), np.float32)
    for y in range(1, rows - 1):
        above, level, below = image[y - 1], image[y], image[y + 1]
        for x in range(1, columns - 1):
            lx, ly = (level[x + 1] - level[x - 1]) / 2, (below[x] - above[x]) / 2
            lxx = level[x + 1] - 2 * level[x] + level[x - 1]
            lyy = below[x] - 2 * level[x] + above[x]
            lxy = (below[x + 1] - below[x - 1] - above[x + 1] + above[x - 1]) / 4
            slope = lx * lx + ly * ly
            bend = ly * ly * lxx - 2 * lx * lxy * ly + lx * lx * lyy
            if bend > 0 and (least * bend) ** 2 < slope**3 < (most * bend) ** 2:
                u, v = x - lx * slope / bend + 0.5, y - ly * slope / bend + 0.5
                if 0 <= u < columns and 0 <= v < rows:
                    votes[int(v), int(u)] += np.sqrt(lxx * lxx + 2 * lxy * lxy + lyy * lyy)
    return votes


@kernel
def _pupils(bands: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2, 2) pupils within the bands, and the product of their votes."""
    pupils, strengths = np.zeros((len(bands), 2, 2)), np.zeros(len(bands))
    rolls, _, rows, half = priors.shape
    found, weighed = np.zeros((rolls, 2, 3)), np.empty((rows, half), np.float32)
    for index in range(len(bands)):
        for eye in range(2):
            region = standardised(bands[index, :, eye * half : (eye + 1) * half].copy())
            image = blurred(region, _SMOOTHING)
            votes = blurred(centre_votes(image, _RADII[0], _RADII[1]), _POOLING)
            for roll in range(rolls):
                for y in range(rows):
                    for x in range(half):
                        darkness = max(np.float32(1) - image[y, x], np.float32(0))
                        weighed[y, x] = votes[y, x] * darkness * priors[roll, eye, y, x]
                found[roll, eye] = peak(weighed)
        best = np.argmax(found[:, 0, 2] * found[:, 1, 2])
        strengths[index] = found[best, 0, 2] * found[best, 1, 2]
        for eye in range(2):
            pupils[index, eye] = found[best, eye, 0] + eye * half, found[best, eye, 1]
    return pupils, strengths


@cache
def _priors() -> np.ndarray:
    """(rolls, 2, rows, columns): where pupils tend to lie in their regions, as the head rolls.

    This keeps brows and spectacle frames from winning.
    """
    left, top, width, height = _BAND
    y, x = np.mgrid[top : top + height, left : left + width] + 0.5 - FACE / 2
    regions = np.stack(np.hsplit(x + 1j * y, 2))
    offsets = regions - (np.exp(1j * _ROLLS)[:, None] * _EXPECTED)[..., None, None]
    distance = (offsets.real / _SPREAD[0]) ** 2 + (offsets.imag / _SPREAD[1]) ** 2
    distance += (_ROLLS / _ROLL_SPREAD)[:, None, None, None] ** 2 / 2  # half from each eye
    return np.exp(-np.minimum(distance, 60) / 2).astype(np.float32)


class EyeLocator(Node):
    """Finds each pupil within the part of the face box where eyes lie."""

    inputs = {"video": VIDEO, "face": BOX}
    outputs = {"eyes": EYES}

    def process(self, video: Block, face: Block) -> Block:
        maps = box_placement(face.values, FACE, -complex(*_BAND[:2]))
        pupils, strengths = _pupils(cut_all(video.values, maps, face.valid, _BAND[2:]), _priors())
        return face.with_values(to_picture(maps, pupils), face.valid & (strengths > 0))
