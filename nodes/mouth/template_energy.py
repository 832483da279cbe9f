"""A template's penalty, gradient descent on that penalty, and the contour that it ends with."""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.imaging import bilinear
from lipflow.nodes.mouth.archetypes import SIDE
from lipflow.nodes.mouth.template import POINTS

_DEPTH = 1.5  # pixels to each side of a segment at which dark and light are compared
_SETTLED = 0.01  # pixels; a smaller step is not worth taking
_SHUT = 0.6  # pixels; lips nearer than this are touching


@kernel
def _shade(image: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """The value and its slopes. Beyond the image there is nothing to draw a point."""
    return bilinear(image, x, y) if 0 <= x < SIDE - 1 and 0 <= y < SIDE - 1 else (0.0, 0.0, 0.0)


@kernel
def penalty(
    points: np.ndarray,
    image: np.ndarray,
    rest: np.ndarray,
    normals: np.ndarray,
    springs: np.ndarray,
    located: np.ndarray,
    weights: tuple[float, float, float],
    gradient: np.ndarray,
) -> float:
    """The template's energy; its gradient is written to `gradient`.

    `weights` are those of its three terms: segments off a dark-inside edge, stretched springs,
    and points away from where learnt profiles have `located` the edge.
    """
    edges, stiffness, pull = weights
    total = 0.0
    for point in range(len(points)):
        for axis in range(2):
            away = points[point, axis] - located[point, axis]
            total += pull * away * away
            gradient[point, axis] = 2 * pull * away
    for first in range(len(points)):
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
    weights: tuple[float, float, float],
    iterations: int,
) -> np.ndarray:
    """Gradient descent from the best of the starts; the first is where the edge was located.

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
        after = penalty(tried, image, rest, normals, springs, starts[0], weights, tried_gradient)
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
