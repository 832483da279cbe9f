"""Eighteen points on a face, by supervised descent at two scales."""

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.descent import CHANNELS, descend, edge_channels, sample_edges
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.imaging import standardised

COUNT = 18  # pupils, mouth (corners, upper and lower lip), eye corners, brows, nose, chin, cheeks
PUPILS, MOUTH, UPPER_LIP, LOWER_LIP = slice(0, 2), slice(2, 6), 4, 5
WINDOWS = ((56, 18.0), (88, 40.0))  # for each scale, its side and its eye distance in pixels
_GRID = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], float)
_REACH = np.array([0.6] * 2 + [1.0] * (COUNT - 2))[:, None, None]  # pupils are small
OFFSETS = [
    np.array([_GRID * _REACH * spacing for spacing in spacings])
    for spacings in ((5, 4, 3.5), (6, 5, 4))
]

Pose = tuple[complex, complex]  # the face's size and roll as a vector between its eyes; its middle


@kernel
def pose_of(points: np.ndarray, shape: np.ndarray) -> Pose:
    """The least-squares similarity from the mean `shape`, which is centred, to (n, 2) points."""
    middle, across, size = 0j, 0j, 0.0
    for index in range(len(points)):
        point = complex(points[index, 0], points[index, 1])
        mean = complex(shape[index, 0], shape[index, 1])
        middle += point / len(points)
        across += point * mean.conjugate()
        size += abs(mean) ** 2
    return across / size, middle


def window_place(pose: Pose, scale: int) -> np.ndarray:
    side, eyes = WINDOWS[scale]
    return placement(pose[0] / eyes, pose[1], (side - 1) / 2 * (1 + 1j))


def window_start(shape: np.ndarray, scale: int) -> np.ndarray:
    side, eyes = WINDOWS[scale]
    return shape * eyes + (side - 1) / 2


class Landmarks:
    """The arrays are `shape`, in eye distances, and `steps` and `judge` for each scale."""

    def __init__(self, arrays: Arrays) -> None:
        features = COUNT * len(_GRID) * CHANNELS + 1
        self.shape = arrays["shape"].astype(float).reshape(COUNT, 2)
        self.steps = arrays["steps"].astype("f4").reshape(len(WINDOWS), 3, 2 * COUNT, features)
        self.judge = arrays["judge"].astype("f4").reshape(len(WINDOWS), features)
        self.starts = [window_start(self.shape, scale) for scale in range(len(WINDOWS))]

    def fit(self, picture: np.ndarray, pose: Pose, scale: int) -> tuple[np.ndarray, Pose, float]:
        """The points near a pose, their own pose, and a score that is above 0 on a face."""
        place, side = window_place(pose, scale), WINDOWS[scale][0]
        points, score = _fit(cut(picture, place, (side, side)), place, self.starts[scale],
                             OFFSETS[scale], self.steps[scale], self.judge[scale])  # fmt: skip
        return points, pose_of(points, self.shape), score


@kernel
def _fit(
    window: np.ndarray,
    place: np.ndarray,
    start: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    judge: np.ndarray,
) -> tuple[np.ndarray, float]:
    channels = edge_channels(standardised(window))
    points = descend(channels, start, offsets, steps)
    score = sum(sample_edges(channels, points, offsets[-1]) * judge)
    for point in points:
        x, y = point[0], point[1]
        for axis in range(2):
            point[axis] = place[axis, 0] * x + place[axis, 1] * y + place[axis, 2]
    return points, score
