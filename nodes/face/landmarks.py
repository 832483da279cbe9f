"""Eighteen points on a face, and what is asked of whatever places them."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

COUNT = 18  # pupils, mouth (corners, upper and lower lip), eye corners, brows, nose, chin, cheeks
PUPILS, MOUTH, UPPER_LIP, LOWER_LIP = slice(0, 2), slice(2, 6), 4, 5
MIRRORED = [1, 0, 3, 2, 4, 5, 7, 6, 9, 8, 11, 10, 13, 12, 14, 15, 17, 16]
VIEWS = (1, 0.94, 1.06, 1 + 0.05j, 1 - 0.05j)  # zooms and rolls, over which a first fit is averaged

Pose = tuple[complex, complex]  # the face's size and roll as a vector between its eyes; its middle


class Fit(NamedTuple):
    points: np.ndarray  # (COUNT, 2) in the picture
    pose: Pose
    visibility: float = 1.0  # the share of the mouth that is in view


class Fitter(Protocol):
    sweeps: tuple[float, ...]  # the rolls at which it can look for faces by itself

    def follow(self, picture: np.ndarray, pose: Pose) -> Fit | None:
        """The face that had this pose a moment ago."""

    def settle(self, picture: np.ndarray, pose: Pose, wary: bool = False) -> Fit | None:
        """The face near a rough pose. `wary` asks for more, where clutter is likelier."""

    def sweep(self, picture: np.ndarray, roll: float) -> Iterator[Pose]:
        """Where there may be large faces at about this roll, the likeliest first."""


def pose_of(points: np.ndarray, shape: np.ndarray) -> Pose:
    """The least-squares similarity from the mean `shape`, which is centred, to (n, 2) points."""
    found, mean = (np.ascontiguousarray(own, float).view(complex) for own in (points, shape))
    return complex(np.vdot(mean, found) / np.vdot(mean, mean)), complex(found.sum() / len(found))


def is_possible(pose: Pose, picture: np.ndarray) -> bool:
    return 4 < abs(pose[0]) < max(picture.shape)
