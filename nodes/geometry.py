"""Placing small images in a picture, and cutting them out.

A placement is a 2×3 affine map from an image's pixels to the picture's. Turning and scaling are
simplest on complex numbers, x + iy, where they are one multiplication.
"""

import math

import cv2
import numpy as np


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def placement(
    step: np.ndarray | complex, point: np.ndarray | complex, at: complex = 0j
) -> np.ndarray:
    """(..., 2, 3) maps that put the image's pixel `at` on `point`; a pixel right is `step`."""
    shift = point - step * at
    step = step + 0 * shift  # one for each point
    maps = np.array([[step.real, -step.imag, shift.real], [step.imag, step.real, shift.imag]])
    return maps if maps.ndim == 2 else np.moveaxis(maps, (0, 1), (-2, -1)).copy()


def box_placement(box: np.ndarray, side: float, margin: complex = 0j) -> np.ndarray:
    """Maps under which (..., 4) square boxes are `side` pixels wide, starting at pixel `margin`."""
    return placement(box[..., 2] / side, as_complex(box) - (0.5 + 0.5j), margin - (0.5 + 0.5j))


def to_picture(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., points, 2) image points through (..., 2, 3) placements."""
    return points @ maps[..., :2].swapaxes(-1, -2) + maps[..., None, :, 2]


def to_image(place: np.ndarray, points: np.ndarray) -> np.ndarray:
    return to_picture(cv2.invertAffineTransform(place), points)


def cut(picture: np.ndarray, place: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The (width, height) image at a placement, to sub-pixel precision.

    Source pixels are first averaged in squares, so that the result does not depend on the
    picture's resolution. Beyond the picture, its edge is repeated.
    """
    (a, b, x), (c, d, y) = place.tolist()
    factor = int(math.hypot(a, c) + 0.25)
    if factor > 1:
        u, v = size[0] + 1, size[1] + 1  # the corners, two pixels outside the image
        xs = x - 2 * (a + b), x + a * u - 2 * b, x - 2 * a + b * v, x + a * u + b * v
        ys = y - 2 * (c + d), y + c * u - 2 * d, y - 2 * c + d * v, y + c * u + d * v
        left, top = max(0, int(min(xs))), max(0, int(min(ys)))
        columns = (min(picture.shape[1], int(max(xs))) - left) // factor
        rows = (min(picture.shape[0], int(max(ys))) - top) // factor
        if rows > 0 and columns > 0:
            region = picture[top : top + rows * factor, left : left + columns * factor]
            picture = cv2.resize(region, (columns, rows), interpolation=cv2.INTER_AREA)
            centre = (factor - 1) / 2
            place = np.array([[a, b, x - left - centre], [c, d, y - top - centre]]) / factor
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, place, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def cut_all(
    pictures: np.ndarray, maps: np.ndarray, valid: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """(n, height, width) images, black where not valid."""
    images = np.zeros((len(valid), size[1], size[0]), np.uint8)
    for index in np.flatnonzero(valid):
        images[index] = cut(pictures[index], maps[index], size)
    return images
