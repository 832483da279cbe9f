"""The faces in a video: who is who from frame to frame, and who is speaking."""

from dataclasses import dataclass
from itertools import count
from math import dist, inf
from typing import NamedTuple

import numpy as np

from lipflow.nodes.face.landmarks import LOWER_LIP, UPPER_LIP, Fit, Fitter, Pose
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.imaging import standardised

MOST_FACES = 8
COVERED = 0.5  # the visibility below which a mouth is not read
FORGOTTEN = 5.0  # seconds for which a lost face keeps its number

_WAITED_FOR = 1.0  # seconds for which a lost talker is not replaced by a silent face
_MEMORY = 0.4  # seconds, of how much a mouth has moved
_SPEAKING = 0.022  # eye distances by which the lips' gap varies in speech, at least
_STIRRING = 0.012  # the same as it begins; a later change of talker would cost the first word
_LIVELIER = 2  # times as much as any other mouth, for its face to become the talker
_PORTRAIT, _PORTRAIT_SPAN = 16, 2.2  # pixels; eye distances
_ALIKE = 0.6  # the correlation of two portraits of one face
_NEAR = 1.5  # eye distances from where a face was lost
_BESIDE = 3.0  # eye distances, within which one head may hide part of another


class Sighting(NamedTuple):
    number: int  # from 1, in the order that faces were first seen
    fit: Fit
    speaking: bool


@dataclass(eq=False)
class Face:
    number: int
    fit: Fit
    seen: float  # the last time
    portrait: np.ndarray  # from when it last stood clear of others
    gap: float | None = None  # the running mean of that between its lips
    motion: float = 0.0  # its running deviation
    spoke: float = -inf  # the last time

    def move(self, fit: Fit, time: float) -> None:
        gain = min(1, (time - self.seen) / _MEMORY)
        self.fit, self.seen = fit, time
        if fit.visibility < COVERED:
            self.gap, self.motion = None, 0.0
            return
        gap = dist(fit.points[UPPER_LIP], fit.points[LOWER_LIP]) / abs(fit.pose[0])
        self.gap = gap if self.gap is None else self.gap + gain * (gap - self.gap)
        self.motion += gain * (abs(gap - self.gap) - self.motion)
        if self.motion > _SPEAKING:
            self.spoke = time

    def likeness(self, picture: np.ndarray, fit: Fit) -> float:
        return float((self.portrait * _portrait(picture, fit.pose)).mean())


def _portrait(picture: np.ndarray, pose: Pose) -> np.ndarray:
    step, middle = pose[0] * _PORTRAIT_SPAN / _PORTRAIT, (_PORTRAIT - 1) / 2 * (1 + 1j)
    return standardised(cut(picture, placement(step, pose[1], middle), (_PORTRAIT, _PORTRAIT)))


def apart(pose: Pose, other: Pose, eyes: float = 1.0) -> bool:
    return abs(pose[1] - other[1]) > eyes * abs(other[0])


class Crowd:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter, self.numbers, self.time = fitter, count(1), -inf
        self.faces: list[Face] = []  # those that are lost, too
        self.talker: Face | None = None

    @property
    def present(self) -> list[Face]:
        return [face for face in self.faces if face.seen == self.time]

    def follow(self, picture: np.ndarray, time: float) -> None:
        """Where two have come to follow one face, it is that of the one whom it looks like."""
        self.faces = [face for face in self.faces if time - face.seen < FORGOTTEN]
        fits = []
        for face in self.faces:
            find = self.fitter.follow if face.seen == self.time else self.fitter.settle
            if fit := find(picture, face.fit.pose):
                fits.append((face, fit))
        self.time = time
        if len(self.faces) > 1:
            fits.sort(key=lambda pair: -pair[0].likeness(picture, pair[1]))
        for face, fit in fits:
            if self.is_vacant(fit.pose):
                face.move(fit, time)
        for face in self.present if len(self.faces) > 1 else ():
            others = (other.fit.pose for other in self.faces if other is not face)
            if all(apart(other, face.fit.pose, _BESIDE) for other in others):
                face.portrait = _portrait(picture, face.fit.pose)

    def is_vacant(self, pose: Pose) -> bool:
        return all(apart(pose, face.fit.pose) for face in self.present)

    def admit(self, picture: np.ndarray, fit: Fit) -> None:
        """A face that was found afresh is a lost one, if it is like that or in its place."""
        lost = {f: f.likeness(picture, fit) for f in self.faces if f.seen < self.time}
        known = [f for f in lost if lost[f] > _ALIKE or self._could_be(fit.pose, f.fit.pose)]
        if known:
            max(known, key=lost.__getitem__).move(fit, self.time)
        elif len(self.present) < MOST_FACES:
            face = Face(next(self.numbers), fit, self.time, _portrait(picture, fit.pose))
            face.move(fit, self.time)
            self.faces.append(face)

    def _could_be(self, found: Pose, lost: Pose) -> bool:
        """Whether it is where that face was lost, or comes from behind one that hid it."""
        return not apart(found, lost, _NEAR) or any(
            not (apart(found, face.fit.pose, _BESIDE) or apart(lost, face.fit.pose, _BESIDE))
            for face in self.present
        )

    def choose_talker(self) -> Face | None:
        """Whoever speaks now; else whoever spoke last; else the largest. None if out of view."""
        present = self.present
        for face in present:
            others = (_LIVELIER * other.motion for other in present if other is not face)
            if face.motion > max([_STIRRING, *others]):
                self.talker = face
        if present and not (self.talker and self.time - self.talker.seen <= _WAITED_FOR):
            self.talker = max(present, key=lambda face: abs(face.fit.pose[0]))
        return self.talker if self.talker in present else None

    def sightings(self) -> list[Sighting]:
        return [Sighting(f.number, f.fit, bool(f.motion > _SPEAKING)) for f in self.present]
