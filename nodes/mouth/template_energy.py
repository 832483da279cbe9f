"""A template's penalty, gradient descent on that penalty, and the contour that it ends with."""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.imaging import bilinear
from lipflow.nodes.mouth.archetypes import SIDE
from lipflow.nodes.mouth.edge_detectors import CELL
from lipflow.nodes.mouth.template import POINTS

_DEPTH = 1.5  # pixels to each side of a segment at which dark and light are compared
_SETTLED = 0.01  # pixels; a smaller step is not worth taking
_SHUT = 0.6  # pixels; lips nearer than this are touching


@kernel
def _shade(image: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The value and its slopes. Beyond the image there is nothing to draw a point."""
    return bilinear(image, x, y) if 0 <= x < SIDE - 1 and 0 <= y < SIDE - 1 else (0.0, 0.0, 0.0)


@kernel
def _off_edge(
    point: np.ndarray, chances: np.ndarray, first: np.ndarray, blur: float, gradient: np.ndarray
) -> float:
    """Minus the logarithm of a square of chances, blurred, at a point; its gradient is written."""
    away, near, least = np.empty((2, len(chances))), np.empty((2, len(chances))), 0.0
    for axis in range(2):
        for cell in range(len(chances)):
            away[axis, cell] = (point[axis] - first[axis] - CELL * cell) / blur
            near[axis, cell] = away[axis, cell] ** 2 / 2
        nearest = min(near[axis])  # taken out, lest every term underflow
        least += nearest
        for cell in range(len(chances)):
            near[axis, cell] = np.exp(nearest - near[axis, cell])
    total = across = down = 1e-300
    for y in range(len(chances)):
        for x in range(len(chances)):
            weight = chances[y, x] * near[0, x] * near[1, y]
            total += weight
            across += weight * away[0, x]
            down += weight * away[1, y]
    gradient[0], gradient[1] = across / total / blur, down / total / blur
    return least - np.log(total)


@kernel
def penalty(
    points: np.ndarray,
    image: np.ndarray,
    rest: np.ndarray,
    normals: np.ndarray,
    springs: np.ndarray,
    found: tuple[np.ndarray, np.ndarray, float],
    weights: tuple[float, float],
    gradient: np.ndarray,
) -> float:
    """The template's energy; its gradient is written to `gradient`.

    Points are drawn to any edges `found`: squares of chances, their first places, and a blur.
    `weights` are those of segments off a dark-inside edge, and of stretched springs.
    """
    (chances, firsts, blur), (edges, stiffness), total = found, weights, 0.0
    gradient[:] = 0
    for point in range(len(chances)):
        total += _off_edge(points[point], chances[point], firsts[point], blur, gradient[point])
    for first in range(len(points) if edges else 0):
        second = first + 1 if first + 1 < len(points) else 0
        u, v = _DEPTH * normals[first, 0], _DEPTH * normals[first, 1]
        for half in range(2):
            share = 0.25 + 0.5 * half
            x = points[first, 0] + share * (points[second, 0] - points[first, 0])
            y = points[first, 1] + share * (points[second, 1] - points[first, 1])
            inside, outside = _shade(image, x - u, y - v), _shade(image, x + u, y + v)
            total += edges * (inside[0] - outside[0])
            across, down = edges * (inside[1] - outside[1]), edges * (inside[2] - outside[2])
            gradient[first, 0] += (1 - share) * across
            gradient[first, 1] += (1 - share) * down
            gradient[second, 0] += share * across
            gradient[second, 1] += share * down
    for spring in range(len(springs)):
        first, second = int(springs[spring, 0]), int(springs[spring, 1])
        for axis in range(2):  # by its vector, not its length, so that lips cannot swap for free
            stretch = points[first, axis] - points[second, axis]
            stretch -= rest[first, axis] - rest[second, axis]
            force = stiffness * springs[spring, 2] * stretch
            total += force * stretch
            gradient[first, axis] += 2 * force
            gradient[second, axis] -= 2 * force
    return total


@kernel
def settle(
    starts: np.ndarray,
    image: np.ndarray,
    rest: np.ndarray,
    normals: np.ndarray,
    springs: np.ndarray,
    found: tuple[np.ndarray, np.ndarray, float],
    weights: tuple[float, float],
    iterations: int,
) -> np.ndarray:
    """Gradient descent from the best of the starts.

    The step grows while it pays and is halved when it does not.
    """
    gradient, tried_gradient = np.zeros_like(rest), np.zeros_like(rest)
    points, tried, energy, step = starts[0].copy(), np.zeros_like(rest), np.inf, 0.3
    for turn in range(len(starts) + iterations):
        furthest = 0.0
        for point in range(len(points)):
            for axis in range(2):
                moved = points[point, axis] - step * gradient[point, axis]
                tried[point, axis] = starts[turn, point, axis] if turn < len(starts) else moved
                furthest = max(furthest, abs(step * gradient[point, axis]))
        if turn >= len(starts) and furthest < _SETTLED:
            break
        after = penalty(tried, image, rest, normals, springs, found, weights, tried_gradient)
        if turn >= len(starts):
            step *= 1.3 if after < energy else 0.5
        if after < energy:
            points, tried, gradient, tried_gradient = tried, points, tried_gradient, gradient
            energy = after
    return points


@kernel
def twelve_points(points: np.ndarray, corner: int) -> np.ndarray:
    """Any contour as two corners and five evenly spaced points on each lip, which never cross."""
    left = complex(points[0, 0], points[0, 1])
    chord = complex(points[corner, 0], points[corner, 1]) - left + 1e-9
    level = np.zeros((2, 7))
    for lip in range(2):
        before = 0j
        for step in range(1, (len(points) - corner if lip else corner) + 1):
            index = len(points) - step if lip else step
            here = (complex(points[index, 0], points[index, 1]) - left) / chord
            for place in range(1, 6):
                if before.real < place / 6 <= here.real:
                    share = (place / 6 - before.real) / (here.real - before.real)
                    level[lip, place] = before.imag + share * (here.imag - before.imag)
            before = here
    result = np.empty((POINTS, 2))
    for index in range(POINTS):
        place = min(index, POINTS - index)
        upper, lower = level[0, place], level[1, place]
        if (lower - upper) * abs(chord) < _SHUT:
            upper = lower = (upper + lower) / 2
        at = left + chord * complex(place / 6, upper if index < 6 else lower)
        result[index, 0], result[index, 1] = at.real, at.imag
    return result
