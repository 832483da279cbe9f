"""The talker's face, eyes and mouth, by a learnt model of facial points.

points: {use: landmark-tracker, in: clip.video}
"""

from dataclasses import dataclass
from math import inf

import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.face.face_detector import searches
from lipflow.nodes.face.landmarks import COUNT, EYES, MOUTH, Landmarks, Pose
from lipflow.nodes.kinds import BOX, POINT, VIDEO
from lipflow.nodes.kinds import EYES as EYE_PAIR

_BOX = 2.7  # eye distances across the detector's box
_BELOW = 0.14  # eye distances from the box's middle down to the points' middle
_VIEWS = (1, 0.94, 1.06, 1 + 0.05j, 1 - 0.05j)
_MOST_FACES = 5
_STILL = 0.025  # eye distances between two fits
_MEMORY = 0.4  # seconds, of how much a mouth has moved
_SPEAKING = 0.022  # eye distances by which the lips' gap varies in speech, at least


@dataclass(eq=False)
class _Face:
    points: np.ndarray
    pose: Pose
    gap: float | None = None  # its running mean
    motion: float = 0.0  # its running deviation

    def watch(self, elapsed: float) -> None:
        gap, gain = (
            np.hypot(*(self.points[5] - self.points[4])) / abs(self.pose[0]),
            min(1, elapsed / _MEMORY),
        )
        self.gap = gap if self.gap is None else self.gap + gain * (gap - self.gap)
        self.motion += gain * (abs(gap - self.gap) - self.motion)


class LandmarkTracker(Node):
    """Detects faces, then follows their points from frame to frame.

    Of several faces it gives the largest until one speaks, and from then on stays with that one.
    """

    inputs = {"video": VIDEO}
    outputs = {"face": BOX, "eyes": EYE_PAIR, "mouth": POINT}

    smallest: float = param(0.08, "The smallest face, over the picture's shorter side.", 0.01, 1)
    retry: float = param(0.15, "Seconds between searches while there is no face.", 0, 60)
    rest: float = param(
        0.15, "Seconds for which a face that has held still is not fitted again.", 0, 2
    )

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
        return {
            "face": video.with_values(
                np.column_stack([corner.real, corner.imag, side, side]), found
            ),
            "eyes": video.with_values(points[:, EYES], found),
            "mouth": video.with_values(points[:, MOUTH].mean(1), found),
        }

    def _step(self, picture: np.ndarray, time: float) -> None:
        if self.steady and time - self.time < self.rest:
            return
        elapsed, self.time = time - self.time, time
        self.faces = [face for face in self.faces if self._follow(picture, face)]
        if not self.faces and self.last and (face := self._settle(picture, self.last)):
            self.faces = [face]
        if not self.faces and time - self.searched >= self.retry * min(1 + self.failures / 2, 4):
            self.faces, self.searched = self._search(picture), time
            self.failures = 0 if self.faces else self.failures + 1
        if len(self.faces) > 1:
            for face in self.faces:
                face.watch(elapsed)
            second, first = sorted(self.faces, key=lambda face: face.motion)[-2:]
            if first.motion > max(_SPEAKING, 2 * second.motion):
                self.faces = [first]
        self.steady = False
        if self.faces:
            last, self.last = self.last, self.faces[0].pose
            moved = abs(self.last[1] - last[1]) / abs(last[0]) if last else inf
            self.steady = len(self.faces) == 1 and moved < _STILL

    def _follow(self, picture: np.ndarray, face: _Face) -> bool:
        points, pose, score = self.model.fit(picture, face.pose, 1)
        if score > 0 and abs(pose[1] - face.pose[1]) < 0.1 * abs(pose[0]):
            face.points, face.pose = points, pose
        elif again := self._settle(picture, face.pose):  # it moved further than one scale reaches
            face.points, face.pose = again.points, again.pose
        else:
            return False
        return True

    def _settle(self, picture: np.ndarray, pose: Pose) -> _Face | None:
        for scale in (0, 0, 1, 1):
            _, pose, score = self.model.fit(picture, pose, scale)
            if score < -0.6 or not 4 < abs(pose[0]) < max(picture.shape):
                return None
        if score <= 0:
            return None
        # Later frames refine a video's fit, but a photo has only this one.
        fits = [self.model.fit(picture, (pose[0] * zoom, pose[1]), 1)[0] for zoom in _VIEWS]
        return _Face(np.mean(fits, axis=0), pose)

    def _search(self, picture: np.ndarray) -> list[_Face]:
        """The faces of the largest size that has any, the one nearest the last talker first."""
        faces: list[_Face] = []
        for roll, boxes in searches(picture, self.smallest, neighbours=1):
            for x, y, side, _ in boxes[: 2 * _MOST_FACES].tolist():
                across = side / _BOX * np.exp(1j * roll)
                face = self._settle(
                    picture, (across, complex(x, y) + side / 2 * (1 + 1j) + 1j * _BELOW * across)
                )
                if face and all(
                    abs(face.pose[1] - other.pose[1]) > abs(other.pose[0]) for other in faces
                ):
                    faces.append(face)
            if faces:
                break
        last = self.last
        return sorted(faces, key=lambda f: abs(f.pose[1] - last[1]) if last else -abs(f.pose[0]))[
            :_MOST_FACES
        ]
