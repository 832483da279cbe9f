"""Cuts takes out of live input, by sound and lip motion, before there is a model to do it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipflow.encoding import sound_frame, video_file
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.flow.wiring import Port

_TICK = 0.1  # seconds
_LEAD, _TRAIL, _WAIT, _LONGEST = 0.5, 0.7, 8.0, 7.0  # seconds
_LOUDER = 12.0  # decibels over the room


@dataclass
class Take:
    pictures: Block
    sound: Block
    crops: Block
    moved: bool
    rested: bool  # False where the input ended in the middle of it

    def fault(self, camera: bool) -> str | None:
        """Why it should be taken again."""
        if camera and (not len(self.crops) or self.crops.valid.mean() < 0.8):
            return "no face was seen; face the camera, in good light"
        if np.count_nonzero(abs(self.sound.values) > 0.985) > 0.002 * max(len(self.sound), 1):
            return "the sound was clipped; speak more softly, or turn the microphone down"
        return None if self.moved else "nothing was heard or seen"

    def save(self, path: Path) -> None:
        pictures, sound = self.pictures[self.pictures.valid], self.sound
        start = min(block.times[0] for block in (pictures, sound) if len(block))
        frames = [sound_frame(sound.values, sound.times[0] - start)] if sound.valid.any() else []
        with video_file(path, frames) as video:
            for time, picture in zip(pictures.times, pictures.values):
                video.add(time - start, picture)


class TakeCutter:
    """Reads a run's rounds. `ports` names those of the `pictures`, `sound` and `crops`."""

    def __init__(
        self, rounds: Iterator[dict[Port, Block]], ports: dict[str, Port], types: dict[Port, Stream]
    ) -> None:
        self.rounds, self.names = rounds, {port: name for name, port in ports.items()}
        self.held = {name: types[port].absent(until=-np.inf) for name, port in ports.items()}
        self.time = 0.0
        self.levels: deque[float] = deque(maxlen=200)
        self.motions: deque[float] = deque(maxlen=200)

    def wait(self, seconds: float) -> None:
        """Only get to know the room."""
        while self.time < seconds and self._tick():
            self._active()

    def next(self) -> Take | None:
        """From just before the next activity until it has rested. None when the input has ended."""
        asked, began, last, ticks = self.time, None, self.time, 0
        while self._tick():
            if self._active():
                began, last, ticks = began or self.time, self.time, ticks + 1
            if began and self.time - last >= _TRAIL and ticks < 2:  # only a click
                began, ticks = None, 0
            if began is None:
                self._before(self.time - _LEAD - _TICK)
                if self.time - asked >= _WAIT:
                    return self._cut(False)
            elif self.time - last >= _TRAIL or self.time - began >= _LONGEST:
                return self._cut(True)
        return self._cut(True, self.time - last >= _LEAD / 2) if ticks >= 2 else None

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

    def _active(self) -> bool:
        sound, crops = (
            self.held[name].split(self.time)[0].split(self.time - span)[1]
            for name, span in (("sound", _TICK), ("crops", 1.7 * _TICK))
        )
        loud = moving = False
        if sound.valid.any():
            self.levels.append(10 * np.log10(np.var(sound.values[sound.valid]) + 1e-10))
            loud = bool(self.levels[-1] > np.percentile(self.levels, 20) + _LOUDER)
        if crops.valid.sum() > 1:
            first, last = crops.values[crops.valid][[0, -1], 16:48, 12:52].astype(float)
            self.motions.append((last - first).std() / (last.std() + 1))
            moving = bool(self.motions[-1] > 0.12 + 2 * np.percentile(self.motions, 20))
        return loud or moving
