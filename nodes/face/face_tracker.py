"""Follows one face by online boosting, and detects again when it loses it.

face: {use: face-tracker, in: clip.video}
"""

from math import inf

import numpy as np

from lipflow.flow.parameters import param
from lipflow.nodes.face.face_detector import FaceDetector, detect, detect_near
from lipflow.nodes.face.online_boosting import MARGIN, SIDE, WINDOW, Booster
from lipflow.nodes.geometry import box_placement, cut


def _window(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    return cut(picture, box_placement(box, SIDE, MARGIN * (1 + 1j)), (WINDOW, WINDOW))


class FaceTracker(FaceDetector):
    """Detects a face once, then follows it by online boosting."""

    confidence: float = param(0.3, "Below this, the face is lost.", -1, 1)
    recheck: float = param(1.0, "Seconds between detections that correct drift and size.", 0, 3600)
    retry: float = param(0.15, "Seconds between searches while there is no face.", 0, 60)
    rest: float = param(0.0, "Seconds for which a face's box stays where it was found.", 0, 2)

    def begin(self) -> None:
        self.box: np.ndarray | None = None
        self.detected = self.checked = self.followed = -inf
        self.frames = 0

    def find(self, picture: np.ndarray, time: float) -> np.ndarray | None:
        if self.box is not None and time - self.followed < self.rest:
            return self.box
        self.followed = time
        if self.box is not None and not self._follow(picture):
            self._restart(picture, detect_near(picture, self.box), time)
        elif self.box is not None and time - self.checked >= self.recheck:
            self.checked = time
            box = detect_near(picture, self.box)
            # Boosting will cling to a wall just as well, so a face must be seen now and then.
            if box is not None or time - self.detected > 3 * self.recheck:
                self._restart(picture, box, time)
        if self.box is None and time - self.checked >= self.retry:
            self.checked = time
            self._restart(picture, detect(picture, self.smallest), time)
        return self.box

    def _restart(self, picture: np.ndarray, box: np.ndarray | None, time: float) -> None:
        self.box = box
        if box is not None:
            self.booster = Booster(_window(picture, box))
            self.detected = self.checked = time

    def _follow(self, picture: np.ndarray) -> bool:
        assert self.box is not None
        across, down, confidence = self.booster.locate(_window(picture, self.box))
        if confidence < self.confidence:
            return False
        self.box = self.box + np.array([across, down, 0, 0]) * self.box[2] / SIDE
        self.frames += 1
        self.booster.learn(_window(picture, self.box), self.frames)
        return True
