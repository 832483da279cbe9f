"""Places a face's points by supervised descent at two scales, for models of format 1."""

from collections.abc import Iterator

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.descent import CHANNELS, descend, edge_channels, sample_edges
from lipflow.nodes.face.landmarks import COUNT, VIEWS, Fit, Pose, is_possible, pose_of
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.imaging import standardised

_WINDOWS = ((56, 18.0), (88, 40.0))  # for each scale, its side and its eye distance in pixels
_GRID = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], float)
_REACH = np.array([0.6] * 2 + [1.0] * (COUNT - 2))[:, None, None]  # pupils are small
_OFFSETS = [
    np.array([_GRID * _REACH * spacing for spacing in spacings])
    for spacings in ((5, 4, 3.5), (6, 5, 4))
]
_HOPELESS, _DOUBT = -0.6, 0.25  # scores; a face's is above 0
_FINE_REACH = 0.1  # eye distances


class DescentFitter:
    """The arrays are `shape`, in eye distances, and `steps` and `judge` for each scale."""

    sweeps: tuple[float, ...] = ()

    def __init__(self, arrays: Arrays) -> None:
        features = COUNT * len(_GRID) * CHANNELS + 1
        self.shape = arrays["shape"].astype(float).reshape(COUNT, 2)
        self.steps = arrays["steps"].astype("f4").reshape(len(_WINDOWS), 3, 2 * COUNT, features)
        self.judge = arrays["judge"].astype("f4").reshape(len(_WINDOWS), features)
        self.starts = [self.shape * eyes + (side - 1) / 2 for side, eyes in _WINDOWS]

    def follow(self, picture: np.ndarray, pose: Pose) -> Fit | None:
        points, moved, score = self._fit(picture, pose, 1)
        if score > 0 and abs(moved[1] - pose[1]) < _FINE_REACH * abs(moved[0]):
            return Fit(points, moved)
        return self.settle(picture, pose)

    def settle(self, picture: np.ndarray, pose: Pose, wary: bool = False) -> Fit | None:
        for scale in (0, 0, 1, 1):
            _, pose, score = self._fit(picture, pose, scale)
            if score < _HOPELESS or not is_possible(pose, picture):
                return None
        if score <= wary * _DOUBT:
            return None
        fits = [self._fit(picture, (pose[0] * view, pose[1]), 1)[0] for view in VIEWS]
        return Fit(np.mean(fits, axis=0), pose)

    def sweep(self, picture: np.ndarray, roll: float) -> Iterator[Pose]:
        return iter(())

    def _fit(self, picture: np.ndarray, pose: Pose, scale: int) -> tuple[np.ndarray, Pose, float]:
        side, eyes = _WINDOWS[scale]
        place = placement(pose[0] / eyes, pose[1], (side - 1) / 2 * (1 + 1j))
        points, score = _fit(cut(picture, place, (side, side)), place, self.starts[scale],
                             _OFFSETS[scale], self.steps[scale], self.judge[scale])  # fmt: skip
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
