"""Writes pictures and sound to a video file, as H.264 and AAC."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from math import inf
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import replacing
from lipflow.formats.seals import seal
from lipflow.nodes.kinds import SAMPLE_RATE, VIDEO_RATE

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
_TICK = Fraction(1, 90_000)
_AAC = {"aac_coder": "fast"}  # the default coder can hang on sound that follows zeros


class VideoWriter:
    """Takes grey or RGB pictures with their times, and lays the sound in between them."""

    def __init__(self, container: Any, sound: Iterable[av.AudioFrame], quality: int) -> None:
        self.container, self.quality, self.sound = container, quality, iter(sound)
        self.next_sound = next(self.sound, None)
        self.early: list[tuple[float, np.ndarray]] = []  # it takes two pictures to tell the rate
        self.video: Any = None
        self.audio: Any = None

    def add(self, time: float, picture: np.ndarray) -> None:
        self.early.append((time, picture))
        if self.video or len(self.early) == 2:
            self._write()

    def finish(self) -> None:
        self._write()
        self._lay_sound(inf)
        for track in filter(None, (self.video, self.audio)):
            self.container.mux(track.encode(None))

    def _write(self) -> None:
        if not self.container.streams:
            self._add_tracks()
        for time, picture in self.early:
            self._lay_sound(time)
            if picture.shape[1::-1] != self.size:
                picture = cv2.resize(picture, self.size)
            layout = "rgb24" if picture.ndim == 3 else "gray"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout)
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            self.container.mux(self.video.encode(frame))
        self.early = []

    def _lay_sound(self, until: float) -> None:
        while self.next_sound is not None and (self.next_sound.time or 0) <= until:
            self.container.mux(self.audio.encode(self.next_sound))
            self.next_sound = next(self.sound, None)

    def _add_tracks(self) -> None:
        if self.early:
            step = self.early[-1][0] - self.early[0][0]
            rate = Fraction(1 / step if step > 1e-3 else VIDEO_RATE).limit_denominator(1001)
            options = {"crf": str(self.quality), "preset": "veryfast"}
            self.video = self.container.add_stream("libx264", rate, options)
            rows, columns = self.early[0][1].shape[:2]
            codec, self.size = self.video.codec_context, (columns + columns % 2, rows + rows % 2)
            (codec.width, codec.height), codec.time_base, codec.thread_count = self.size, _TICK, 1
        if (first := self.next_sound) is not None:
            pitch = first.sample_rate if first.sample_rate in (16_000, 44_100) else 48_000
            layout = "mono" if first.layout.nb_channels == 1 else "stereo"
            self.audio = self.container.add_stream("aac", pitch, _AAC, layout=layout)


@contextmanager
def video_file(
    path: str | Path, sound: Iterable[av.AudioFrame] = (), quality: int = 18, purpose: str = ""
) -> Iterator[VideoWriter]:
    """`quality` is x264's CRF: lower is better. Either track may stay empty.

    A file with a `purpose` is sealed, so that a later run may replace it. A recording has none.
    """
    try:
        with replacing(path) as draft:
            with av.open(str(draft), "w") as container:
                writer = VideoWriter(container, sound, quality)
                yield writer
                writer.finish()
            if purpose:
                seal(draft, purpose)
    except av.FFmpegError as error:
        raise LipflowError(f"{path}: cannot be written: {error.strerror}") from None


def write_clip(path: str | Path, clip: Clip) -> None:
    """Save a clip of arrays."""
    sound = clip.arrays().get("audio")
    with video_file(path, [sound_frame(sound.values, 0)] if sound else ()) as video:
        for number, picture in enumerate(() if clip.video is None else clip.video):
            video.add(number / clip.fps, picture)


def sound_frame(samples: np.ndarray, time: float) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
    frame.pts = round(time * SAMPLE_RATE)
    return frame
