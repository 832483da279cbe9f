"""The talker's face, eyes and mouth, by a learnt model of facial points.

points: {use: landmark-tracker, in: clip.video}
"""

from cmath import rect
from dataclasses import dataclass
from itertools import islice
from math import dist, inf

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.face.face_detector import ROUGH, searches
from lipflow.nodes.face.landmarks import COUNT, LOWER_LIP, MOUTH, PUPILS, UPPER_LIP, Landmarks, Pose
from lipflow.nodes.kinds import BOX, EYES, POINT, VIDEO

_BOX = 2.7  # eye distances across the detector's box
_BELOW = 0.14  # eye distances from the box's middle down to the points' middle
_VIEWS = (1, 0.94, 1.06, 1 + 0.05j, 1 - 0.05j)
_MOST_FACES, _MOST_TRIED = 5, 30
_DOUBT = 0.25  # the score that a small or rolled face needs; clutter seldom reaches it
_STILL = 0.025  # eye distances between two fits
_MEMORY = 0.4  # seconds, of how much a mouth has moved
_SPEAKING = 0.022  # eye distances by which the lips' gap varies in speech, at least
_LOOK_AROUND = 1.5  # seconds between searches for newcomers, until somebody speaks


@dataclass(eq=False)
class _Face:
    points: np.ndarray
    pose: Pose
    gap: float | None = None  # its running mean
    motion: float = 0.0  # its running deviation
    spoke: bool = False

    def watch(self, elapsed: float) -> None:
        gap = dist(self.points[UPPER_LIP], self.points[LOWER_LIP]) / abs(self.pose[0])
        gain = min(1, elapsed / _MEMORY)
        self.gap = gap if self.gap is None else self.gap + gain * (gap - self.gap)
        self.motion += gain * (abs(gap - self.gap) - self.motion)


class LandmarkTracker(Node):
    """Detects faces, then follows their points from frame to frame.

    Of several faces it gives the largest until one speaks, and from then on stays with that one.
    """

    inputs = {"video": VIDEO}
    outputs = {"face": BOX, "eyes": EYES, "mouth": POINT}

    smallest: float = param(0.08, "The smallest face, over the picture's shorter side.", 0.01, 1)
    retry: float = param(0.15, "Seconds between searches while there is no face.", 0, 60)
    rest: float = param(0.15, "Seconds for which a still face is not fitted again.", 0, 2)

    def pretrained(self) -> Arrays:
        return read_arrays(PRETRAINED / "landmarks.npz")

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.model = learnt, Landmarks(learnt)

    def begin(self) -> None:
        self.faces: list[_Face] = []  # the one given comes first
        self.last: Pose | None = None
        self.time = self.searched = -inf
        self.failures, self.steady = 0, False

    def process(self, video: Block) -> dict[str, Block]:
        points, poses = np.zeros((len(video), COUNT, 2)), np.zeros((len(video), 2), complex)
        for index in np.flatnonzero(video.valid):
            self._step(video.values[index], video.times[index])
            if self.faces:
                points[index], poses[index] = self.faces[0].points, self.faces[0].pose
        found, side = poses[:, 0] != 0, _BOX * abs(poses[:, 0])
        corner = poses[:, 1] - 1j * _BELOW * poses[:, 0] - side / 2 * (1 + 1j)
        boxes = np.column_stack([corner.real, corner.imag, side, side])
        return {
            "face": video.with_values(boxes, found),
            "eyes": video.with_values(points[:, PUPILS], found),
            "mouth": video.with_values(points[:, MOUTH].mean(1), found),
        }

    def _step(self, picture: np.ndarray, time: float) -> None:
        if self.steady and time - self.time < self.rest:
            return
        elapsed, self.time = time - self.time, time
        self.faces = [face for face in self.faces if self._follow(picture, face)]
        if not self.faces and self.last and (face := self._settle(picture, self.last)):
            self.faces = [face]
        if not (self.faces and self.faces[0].spoke):
            wait = _LOOK_AROUND if self.faces else self.retry * min(1 + self.failures / 2, 4)
            if time - self.searched >= wait:
                self.faces, self.searched = (self.faces + self._search(picture))[:_MOST_FACES], time
                self.failures = 0 if self.faces else self.failures + 1
            self._choose_talker(elapsed)
        self.steady = False
        if self.faces:
            last, self.last = self.last, self.faces[0].pose
            moved = abs(self.last[1] - last[1]) / abs(last[0]) if last else inf
            self.steady = len(self.faces) == 1 and moved < _STILL

    def _choose_talker(self, elapsed: float) -> None:
        for face in self.faces:
            face.watch(elapsed)
        for face in self.faces:
            others = (2 * other.motion for other in self.faces if other is not face)
            if face.motion > max([_SPEAKING, *others]):
                self.faces, face.spoke = [face], True
                return

    def _follow(self, picture: np.ndarray, face: _Face) -> bool:
        points, pose, score = self.model.fit(picture, face.pose, 1)
        if score > 0 and abs(pose[1] - face.pose[1]) < 0.1 * abs(pose[0]):
            face.points, face.pose = points, pose
        elif again := self._settle(picture, face.pose):  # it moved further than one scale reaches
            face.points, face.pose = again.points, again.pose
        else:
            return False
        return True

    def _settle(self, picture: np.ndarray, pose: Pose, least: float = 0.0) -> _Face | None:
        for scale in (0, 0, 1, 1):
            _, pose, score = self.model.fit(picture, pose, scale)
            if score < -0.6 or not 4 < abs(pose[0]) < max(picture.shape):
                return None
        if score <= least:
            return None
        # Later frames refine a video's fit, but a photo has only this one.
        fits = [self.model.fit(picture, (pose[0] * zoom, pose[1]), 1)[0] for zoom in _VIEWS]
        return _Face(np.mean(fits, axis=0), pose)

    def _search(self, picture: np.ndarray) -> list[_Face]:
        """New faces of the largest size that has any, the one nearest the last talker first."""
        faces: list[_Face] = []
        for band, (roll, boxes) in enumerate(searches(picture, self.smallest, ROUGH)):
            poses = [_pose_in(box, roll) for box in boxes.tolist()]
            untried = (pose for pose in poses if _apart(pose, self.faces + faces))
            least = _DOUBT if band or self.faces else 0.0
            for pose in islice(untried, _MOST_TRIED):
                face = self._settle(picture, pose, least)
                if face and _apart(face.pose, self.faces + faces):
                    faces.append(face)
            if not all(_apart(pose, self.faces + faces) for pose in poses) or faces:
                break
        last = self.last
        return sorted(faces, key=lambda f: abs(f.pose[1] - last[1]) if last else -abs(f.pose[0]))


def _pose_in(box: list[float], roll: float) -> Pose:
    x, y, side, _ = box
    across = rect(side / _BOX, roll)
    return across, complex(x, y) + side / 2 * (1 + 1j) + 1j * _BELOW * across


def _apart(pose: Pose, faces: list[_Face]) -> bool:
    return all(abs(pose[1] - face.pose[1]) > abs(face.pose[0]) for face in faces)
