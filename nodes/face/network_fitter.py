"""Places a face's points by a network, which also says whether the face and its mouth are there."""

from cmath import rect
from collections.abc import Iterator
from math import pi, tanh

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.nodes.face.landmarks import (
    COUNT,
    MIRRORED,
    MOUTH,
    PUPILS,
    VIEWS,
    Fit,
    Pose,
    is_possible,
    pose_of,
)
from lipflow.nodes.face.point_network import FACE_SPAN, WINDOW, PointNetwork, points_of
from lipflow.nodes.geometry import cut, placement, to_picture

_PRESENCE, _VISIBILITY = -2, -1  # among the network's outputs, as log-odds
_HOPELESS, _KEPT, _FOUND, _WARILY_FOUND = -2.0, 0.0, 4.0, 6.0  # log-odds of a face
_AGREEING, _PER_PIXEL = 0.9, 3.0  # pixels between two fits; log-odds for each beyond that
_TURNS = 6  # of fitting, within which a face must come to rest
_AT_REST = 0.12  # eye distances that a fit may be from its window, in place or in size
_SWEPT = (1 / 3.2, 1 / 4.6, 1 / 6.6)  # eye distances, over the picture's shorter side
_STRIDE = 0.9  # eye distances between the windows of a sweep


class NetworkFitter:
    sweeps: tuple[float, ...] = (0, pi / 2, -pi / 2, pi / 4, -pi / 4)

    def __init__(self, arrays: Arrays) -> None:
        self.network = PointNetwork(arrays)
        self.shape = arrays["shape"].astype(float).reshape(COUNT, 2)

    def follow(self, picture: np.ndarray, pose: Pose) -> Fit | None:
        return self._at_rest(picture, pose)

    def settle(self, picture: np.ndarray, pose: Pose, wary: bool = False) -> Fit | None:
        fit = self._at_rest(picture, pose)
        if not fit:
            return None
        # Later frames refine a video's fit, but a photo has only this one.
        places = np.array([_place((fit.pose[0] * view, fit.pose[1])) for view in VIEWS])
        windows = [cut(picture, place, (WINDOW, WINDOW)) for place in places]
        outputs = self.network([*windows, *(window[:, ::-1].copy() for window in windows)])
        plain, mirrored = np.split(points_of(outputs, COUNT), 2)
        mirrored = mirrored[:, MIRRORED] * (-1, 1) + (WINDOW - 1, 0)
        # A pattern may pass for a face, but its points do not fall in the same places in a mirror.
        doubt = _PER_PIXEL * max(0, np.linalg.norm(plain - mirrored, axis=2).mean() - _AGREEING)
        if outputs[:, _PRESENCE].mean() - doubt < (_WARILY_FOUND if wary else _FOUND):
            return None
        points = to_picture(places, (plain + mirrored) / 2).mean(0)
        fit = self._fit(picture, points, outputs.mean(0))
        return fit if _are_within(fit.points[PUPILS], picture) else None

    def sweep(self, picture: np.ndarray, roll: float) -> Iterator[Pose]:
        for share in _SWEPT:
            size = share * min(picture.shape)
            rows, columns = (_spaced(length, size) for length in picture.shape)
            middles = (columns + 1j * rows[:, None]).ravel()
            places = _place((rect(size, roll), middles))
            outputs = self.network([cut(picture, place, (WINDOW, WINDOW)) for place in places])
            points = to_picture(places, points_of(outputs, COUNT))
            for index in np.argsort(-outputs[:, _PRESENCE]):
                if outputs[index, _PRESENCE] > _KEPT:
                    yield pose_of(points[index], self.shape)

    def _at_rest(self, picture: np.ndarray, pose: Pose) -> Fit | None:
        for _ in range(_TURNS):
            if not is_possible(pose, picture):
                return None
            place = _place(pose)
            outputs = self.network([cut(picture, place, (WINDOW, WINDOW))])
            if outputs[0, _PRESENCE] < _HOPELESS:
                return None
            fit = self._fit(picture, to_picture(place, points_of(outputs, COUNT)[0]), outputs[0])
            moved = max(abs(fit.pose[0] - pose[0]), abs(fit.pose[1] - pose[1]))
            if moved < _AT_REST * abs(pose[0]):
                return fit if outputs[0, _PRESENCE] > _KEPT else None
            pose = fit.pose
        return None

    def _fit(self, picture: np.ndarray, points: np.ndarray, outputs: np.ndarray) -> Fit:
        uncovered = 0.5 + 0.5 * tanh(outputs[_VISIBILITY] / 2)
        visibility = uncovered * _are_within(points[MOUTH], picture)
        return Fit(points, pose_of(points, self.shape), visibility)


def _place(pose: Pose) -> np.ndarray:
    return placement(pose[0] * FACE_SPAN / WINDOW, pose[1], (WINDOW - 1) / 2 * (1 + 1j))


def _spaced(length: int, size: float) -> np.ndarray:
    """Where the middles of faces of this size may lie, along one side of a picture."""
    return np.linspace(size, length - size, 2 + int((length - 2 * size) / size / _STRIDE))


def _are_within(points: np.ndarray, picture: np.ndarray) -> bool:
    rows, columns = picture.shape
    return all(0 <= x < columns and 0 <= y < rows for x, y in points.tolist())
