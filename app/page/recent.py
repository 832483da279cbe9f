"""The last seconds of sound and picture, in memory only, so that a sentence can become a take."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from lipflow.capture.takes import Footage
from lipflow.flow.stream import Block, Stream, concatenate, objects
from lipflow.nodes.kinds import SOUND
from lipflow.page.feed import Frame

_KEPT, _MARGIN = 12.0, 0.5  # seconds: in all; on each side of a sentence


@dataclass(frozen=True)
class Excerpt:
    frames: list[Frame]
    sound: Block

    def footage(self) -> Footage:
        times = np.array([frame.time for frame in self.frames])
        pictures = objects([frame.picture() for frame in self.frames])
        return Footage(Block(times, pictures, np.ones(len(times), bool)), self.sound)


class Recent:
    def __init__(self) -> None:
        self.frames: deque[Frame] = deque()
        self.sounds: deque[Block] = deque()

    def add_frame(self, frame: Frame) -> None:
        self.frames.append(frame)
        while self.frames[0].time < frame.time - _KEPT:
            self.frames.popleft()

    def add_sound(self, sound: Block) -> None:
        self.sounds.append(sound)
        while self.sounds[0].times[-1] < sound.times[-1] - _KEPT:
            self.sounds.popleft()

    def excerpt(self, start: float, end: float) -> Excerpt | None:
        """None if it is too long to have been kept whole."""
        start, end = start - _MARGIN, end + _MARGIN
        sound = concatenate([Stream(SOUND).absent(), *self.sounds]).split(start)[1].split(end)[0]
        frames = [frame for frame in self.frames if start <= frame.time < end]
        return Excerpt(frames, sound[np.arange(len(sound))]) if end - start < _KEPT else None
