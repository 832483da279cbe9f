"""Cuts takes out of live input, by sound and lip motion, before there is a model to do it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.flow.wiring import Port
from lipflow.formats.video import sound_frame, video_file
from lipflow.nodes.kinds import IMAGE

_TICK = 0.1  # seconds
_LEAD, _TRAIL, _WAIT, _LONGEST = 0.5, 0.7, 8.0, 7.0  # seconds
_VOICED, _MOUTHED = 2, 4  # the fewest ticks of sound, or of motion, in a phrase
_MOUTHED_BY_A_SPEAKER = 7  # whose silent motion is more likely a swallow
_LOUDER = 12.0  # decibels over the room
_SKIPPED, _LOST = 2.6, 0.15  # usual steps between frames that make a gap; the most time in gaps
_SETTLING = 0.3  # seconds in which the room's own noise is measured
_SIDE = 64  # pixels, at which motion is measured
_LIPS = np.s_[16:48, 12:52]  # within a mouth image of that size


@dataclass
class Footage:
    pictures: Block
    sound: Block

    def save(self, path: Path) -> None:
        pictures, sound = self.pictures[self.pictures.valid], self.sound
        start = min(block.times[0] for block in (pictures, sound) if len(block))
        frames = [sound_frame(sound.values, sound.times[0] - start)] if sound.valid.any() else []
        with video_file(path, frames) as video:
            for time, picture in zip(pictures.times, pictures.values):
                video.add(time - start, picture)


@dataclass
class Take(Footage):
    crops: Block
    moved: bool
    rested: bool  # False where the input ended in the middle of it

    @property
    def empty(self) -> bool:
        return not (self.pictures.valid.any() or self.sound.valid.any())

    def fault(self, needs_face: bool) -> str | None:
        """Why it should be taken again."""
        steps = np.diff(self.pictures.times[self.pictures.valid])
        if len(steps) and steps[steps > _SKIPPED * np.median(steps)].sum() > _LOST * steps.sum():
            return "the computer was too busy, and lost frames; close other programs"
        if needs_face and (not len(self.crops) or self.crops.valid.mean() < 0.8):
            return "no face was seen; face the camera, in good light"
        if np.count_nonzero(abs(self.sound.values) > 0.985) > 0.002 * max(len(self.sound), 1):
            return "the sound was clipped; speak more softly, or turn the microphone down"
        return None if self.moved else "nothing was heard or seen"


class TakeCutter:
    """Reads a run's rounds. `ports` names those of the `pictures`, `sound` and any `crops`."""

    def __init__(
        self, rounds: Iterator[dict[Port, Block]], ports: dict[str, Port], types: dict[Port, Stream]
    ) -> None:
        self.rounds, self.names = rounds, {port: name for name, port in ports.items()}
        self.held = {name: types[port].absent(until=-np.inf) for name, port in ports.items()}
        self.held.setdefault("crops", Stream(IMAGE).absent())
        self.time, self.least_motion = 0.0, _MOUTHED
        self.levels: deque[float] = deque(maxlen=200)
        self.motions: deque[float] = deque(maxlen=200)

    def settle(self) -> None:
        """Only get to know the room, from wherever the streams have got to."""
        self._tick()
        self.time = max([self.time, *(own.times[0] for own in self.held.values() if len(own))])
        end = self.time + _SETTLING - _TICK
        while self.time < end and self._tick():
            self._activity()

    def next(self) -> Take | None:
        """From just before the next activity until it has rested. None when the input has ended."""
        asked = last = self.time
        began, voiced, moved, said = None, 0, 0, False
        while self._tick():
            loud, moving = self._activity()
            voiced, moved = voiced + loud, moved + moving
            # Lips may close long after a voice has stopped, so they count only while it has not.
            if loud or (moving and voiced < _VOICED):
                began, last = began or self.time, self.time
            said, rested = (
                voiced >= _VOICED or moved >= self.least_motion,
                self.time - last >= _TRAIL,
            )
            if began and said and (rested or self.time - began >= _LONGEST):
                if voiced >= _VOICED:
                    self.least_motion = _MOUTHED_BY_A_SPEAKER
                return self._cut(True)
            if rested or not began:  # at most a click or a twitch
                began, voiced, moved = None, 0, 0
                self._before(self.time - _LEAD - _TICK)
                if self.time - asked >= _WAIT:
                    return self._cut(False)
        return self._cut(True, self.time - last >= _LEAD / 2) if said else None

    def stretch(self, seconds: float) -> Take | None:
        """Whatever comes in the next seconds. None if the input ends first."""
        self._before(self.time)
        whole = all(self._tick() for _ in range(max(1, round(seconds / _TICK))))
        return self._cut(True) if whole else None

    def _cut(self, moved: bool, rested: bool = True) -> Take:
        return Take(**self._before(self.time), moved=moved, rested=rested)

    def _before(self, time: float) -> dict[str, Block]:
        """What is held from before `time`, which is then let go."""
        taken = {}
        for name, block in self.held.items():
            taken[name], self.held[name] = block.split(time)
        return taken

    def _tick(self) -> bool:
        self.time += _TICK
        while min(block.until for block in self.held.values()) < self.time:
            for port, block in next(self.rounds).items():
                name = self.names[port]
                self.held[name] = concatenate([self.held[name], block])
        return any(
            block.until < np.inf or (len(block) and block.times[-1] >= self.time)
            for block in self.held.values()
        )

    def _activity(self) -> tuple[bool, bool]:
        """Whether the last tick was loud, and whether the lips moved in it."""
        sound, crops = (
            self.held[name].split(self.time)[0].split(self.time - span)[1]
            for name, span in (("sound", _TICK), ("crops", 1.7 * _TICK))
        )
        loud = moving = False
        if (heard := sound.values[sound.valid & (sound.values != 0)]).size:  # zeros are no room
            self.levels.append(10 * np.log10(np.var(heard) + 1e-10))
            loud = bool(self.levels[-1] > np.percentile(self.levels, 20) + _LOUDER)
        if crops.valid.sum() > 1:
            first, last = map(_lips, crops.values[crops.valid][[0, -1]])
            self.motions.append((last - first).std() / (last.std() + 1))
            moving = bool(self.motions[-1] > 0.12 + 2 * np.percentile(self.motions, 20))
        return loud, moving


def _lips(crop: np.ndarray) -> np.ndarray:
    return cv2.resize(crop.astype(float), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)[_LIPS]
