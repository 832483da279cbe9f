"""Writes mouth images as clips, at their own times or a steady rate, and the sound beside them."""

import wave
from collections.abc import Iterable
from math import ceil
from pathlib import Path

import numpy as np

from lipflow.flow.stream import Block
from lipflow.formats.files import replacing
from lipflow.formats.seals import seal
from lipflow.formats.video import VideoWriter
from lipflow.nodes.kinds import SAMPLE_RATE

CROP = "mouth clip"  # the purpose in the seals

_LONGEST_WAIT = 250  # frames that are held back until a first mouth is seen


class CropWriter:
    """With a `rate`, each frame is the nearest. With `fills`, a missing mouth is the last one."""

    def __init__(self, video: VideoWriter, start: float, rate: float | None, fills: bool) -> None:
        self.video, self.start, self.rate, self.fills = video, start, rate, fills
        self.written, self.step = 0, 0.0
        self.last: tuple[float, np.ndarray] | None = None
        self.seen: np.ndarray | None = None
        self.waiting: list[tuple[float, np.ndarray]] = []

    def add(self, images: Block) -> None:
        for time, image, valid in zip(images.times, images.values, images.valid):
            self.seen = image if valid else self.seen
            self.waiting.append((time, image))
            if self.seen is not None or not self.fills or len(self.waiting) > _LONGEST_WAIT:
                self._flush()

    def finish(self) -> None:
        self._flush()
        if self.last:
            self._repeat(self.last[0] + self.step - 1e-3)

    def _flush(self) -> None:
        for time, own in self.waiting:
            image = self.seen if self.fills and self.seen is not None else own
            if not self.rate:
                self.video.add(time, image)
                continue
            if self.last:
                self.step = time - self.last[0]
                self._repeat(time - self.step / 2)
            self.last = time, image
        self.waiting = []

    def _repeat(self, until: float) -> None:
        assert self.last and self.rate
        for _ in range(self.written, max(1, ceil((until - self.start) * self.rate))):
            self.video.add(self.written / self.rate, self.last[1])
            self.written += 1


def write_sound(path: Path, blocks: Iterable[Block], start: float) -> None:
    """16-bit mono WAV, whose first sample is at `start`. Gaps are silent."""
    with replacing(path) as draft:
        with wave.open(str(draft), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            for block in filter(len, blocks):
                places = np.rint((block.times - start) * SAMPLE_RATE).astype(int) - file.tell()
                samples = np.zeros(max(0, places[-1] + 1), "<i2")
                samples[places[places >= 0]] = 32767 * block.values[places >= 0].clip(-1, 1)
                file.writeframes(samples.tobytes())
        seal(draft, CROP)
