"""The talker's face, eyes and mouth, by a learnt model of facial points.

points: {use: landmark-tracker, in: clip.video}
"""

from cmath import rect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from math import inf

import cv2
import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, objects
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.face.crowd import COVERED, Crowd, Sighting, apart
from lipflow.nodes.face.descent_fitter import DescentFitter
from lipflow.nodes.face.face_detector import ROUGH, bands, is_blank, search_band
from lipflow.nodes.face.landmarks import COUNT, MOUTH, PUPILS, Fit, Fitter, Pose
from lipflow.nodes.face.network_fitter import NetworkFitter
from lipflow.nodes.kinds import BOX, EYES, FACES, POINT, VIDEO, VISIBILITY

_BOX = 2.7  # eye distances across the detector's box
_BELOW = 0.14  # eye distances from the box's middle down to the points' middle
_MOST_TRIED = 30  # poses from one way of searching
_STILL = 0.025  # eye distances between two fits
_LOOK_AROUND = 1.5  # seconds between searches for newcomers
_SILENT = 1.0  # seconds after the talker's last word, from which they are looked for
_FARTHEST = 0.4  # the size of a newcomer, over that of the largest face in view
_SHORT_REST, _LONG_REST = 2.5, 10.0  # seconds
_GLANCE, _SHADES, _STIRRED = (32, 24), 12, 0.01  # pixels; what counts as a change; a share of them

Way = Callable[[], Iterable[Pose]]  # of searching a picture


class LandmarkTracker(Node):
    """Detects faces, then follows their points from frame to frame.

    It gives the face that is speaking, or spoke last, or else the largest. `faces` has them all.
    A mouth that is covered is not given.
    """

    inputs = {"video": VIDEO}
    outputs = {"face": BOX, "eyes": EYES, "mouth": POINT, "visibility": VISIBILITY, "faces": FACES}

    smallest: float = param(0.045, "The smallest face, over the picture's shorter side.", 0.01, 1)
    retry: float = param(0.15, "Seconds between searches while a face is missing.", 0, 60)
    rest: float = param(0.15, "Seconds for which a still face is not fitted again.", 0, 2)
    everyone: bool = param(False, "Look for faces of all sizes, even while somebody speaks.")

    def pretrained(self) -> Arrays:
        return read_arrays(PRETRAINED / "face.npz")

    def load(self, learnt: Arrays) -> None:
        self.learnt = learnt
        self.fitter: Fitter = DescentFitter(learnt) if "steps" in learnt else NetworkFitter(learnt)

    def begin(self) -> None:
        self.crowd = Crowd(self.fitter)
        self.talker: Fit | None = None
        self.searched, self.turn, self.steady = -inf, 0, False
        self.combed, self.scene = -inf, np.zeros(_GLANCE[::-1])  # at the last slow search

    def process(self, video: Block) -> dict[str, Block]:
        fits: list[Fit | None] = [None] * len(video)
        sightings: list[list[Sighting]] = [[]] * len(video)
        for index in np.flatnonzero(video.valid):
            self._step(video.values[index], video.times[index])
            fits[index], sightings[index] = self.talker, self.crowd.sightings()
        return self.streams_of(video, fits) | {"faces": video.with_values(objects(sightings))}

    @staticmethod
    def streams_of(video: Block, fits: Sequence[Fit | None]) -> dict[str, Block]:
        """The outputs that describe one face."""
        nobody = Fit(np.zeros((COUNT, 2)), (0j, 0j), 0.0)
        points, poses, visibility = map(np.array, zip(*(fit or nobody for fit in fits)))
        found, side = poses[:, 0] != 0, _BOX * abs(poses[:, 0])
        corner = poses[:, 1] - 1j * _BELOW * poses[:, 0] - side / 2 * (1 + 1j)
        boxes = np.column_stack([corner.real, corner.imag, side, side])
        return {
            "face": video.with_values(boxes, found),
            "eyes": video.with_values(points[:, PUPILS], found),
            "mouth": video.with_values(points[:, MOUTH].mean(1), visibility >= COVERED),
            "visibility": video.with_values(visibility, found),
        }

    def _step(self, picture: np.ndarray, time: float) -> None:
        crowd, last = self.crowd, self.talker
        if self.steady and time - crowd.time < self.rest:
            return
        crowd.follow(picture, time)
        if time - self.searched >= self._wait() and not is_blank(picture):
            self._search(picture)
            self.searched = time
        talker = crowd.choose_talker()
        self.talker = now = talker.fit if talker else None
        self.steady = bool(
            last and now and len(crowd.faces) == 1 and not apart(now.pose, last.pose, _STILL)
        )

    def _wait(self) -> float:
        crowd = self.crowd
        if not crowd.present or len(crowd.present) < len(crowd.faces):
            return self.retry
        quiet = all(crowd.time - face.spoke > _SILENT for face in crowd.faces)
        return _LOOK_AROUND if quiet or self.everyone else inf

    def _search(self, picture: np.ndarray) -> None:
        """A photo has one chance. Later pictures get the quickest way, and one other in turn."""
        crowd = self.crowd
        largest = max((abs(face.fit.pose[0]) for face in crowd.present), default=0)
        near = 0 if self.everyone else _FARTHEST * _BOX * largest / min(picture.shape)
        first, *others = self._ways(picture, max(self.smallest, near))
        if self.turn and others:
            resting = not crowd.faces and self._rests(picture, self.turn % len(others) == 0)
            others = [] if resting else [others[self.turn % len(others)]]
        self.turn += bool(others) or not self.turn
        for way in first, *others:
            wary, known = way is not first or bool(crowd.present), len(crowd.present)
            for pose in islice(filter(crowd.is_vacant, way()), _MOST_TRIED):
                fit = self.fitter.settle(picture, pose, wary)
                if fit and crowd.is_vacant(fit.pose):
                    crowd.admit(picture, fit)
            if len(crowd.present) > known and not self.everyone:
                return

    def _rests(self, picture: np.ndarray, between_rounds: bool) -> bool:
        """Where nobody is, the slow ways rest once each has been tried; longer if nothing moves."""
        scene = cv2.resize(picture, _GLANCE, interpolation=cv2.INTER_AREA).astype(float)
        stirred = (abs(scene - self.scene) > _SHADES).mean() > _STIRRED
        if between_rounds and self.crowd.time - self.combed < (
            _SHORT_REST if stirred else _LONG_REST
        ):
            return True
        self.combed, self.scene = self.crowd.time, scene
        return False

    def _ways(self, picture: np.ndarray, smallest: float) -> list[Way]:
        """The detector is quick, but misses faces that are turned or on their side."""

        def detected(roll: float, side: float) -> list[Pose]:
            return [_pose_in(box, roll) for box in search_band(picture, roll, side, ROUGH).tolist()]

        swept = [partial(self.fitter.sweep, picture, roll) for roll in self.fitter.sweeps]
        ways = [partial(detected, *band) for band in bands(picture, smallest, rolled=not swept)]
        return [*ways[:2], *swept, *ways[2:]]


def _pose_in(box: list[float], roll: float) -> Pose:
    x, y, side, _ = box
    across = rect(side / _BOX, roll)
    return across, complex(x, y) + side / 2 * (1 + 1j) + 1j * _BELOW * across
