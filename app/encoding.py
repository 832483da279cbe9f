"""Writes pictures and sound to a video file."""

from collections.abc import Iterable
from fractions import Fraction
from heapq import merge
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from lipflow.clips import Clip
from lipflow.files import replacing
from lipflow.flow.errors import LipflowError
from lipflow.nodes.kinds import SAMPLE_RATE

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
_TICK = Fraction(1, 90_000)


def write_video(
    path: str | Path,
    pictures: Iterable[tuple[float, np.ndarray]],
    sound: Iterable[av.AudioFrame] = (),
    quality: int = 18,
) -> None:
    """H.264 and AAC. Pictures are grey or RGB, each with its time; either track may be empty."""
    try:
        with replacing(path) as draft, av.open(str(draft), "w") as container:
            tracks = [
                _picture_track(container, iter(pictures), quality),
                _sound_track(container, iter(sound)),
            ]
            for _, track, frame in merge(*tracks, key=lambda item: item[0]):
                container.mux(track.encode(frame))
            for track in container.streams:
                container.mux(track.encode(None))  # type: ignore[attr-defined]
    except av.FFmpegError as error:
        raise LipflowError(f"{path}: cannot be written: {error.strerror}") from None


def write_clip(path: str | Path, clip: Clip) -> None:
    """Save a clip of arrays."""
    pictures = () if clip.video is None else ((n / clip.fps, p) for n, p in enumerate(clip.video))
    sound = clip.arrays().get("audio")
    write_video(path, pictures, [sound_frame(sound.values, 0)] if sound else ())


def sound_frame(samples: np.ndarray, time: float) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
    frame.pts = round(time * SAMPLE_RATE)
    return frame


def _picture_track(container: Any, pictures: Any, quality: int) -> Iterable[tuple]:
    head = [first for first in (next(pictures, None), next(pictures, None)) if first]
    if not head:
        return ()
    step = head[-1][0] - head[0][0]
    rate = Fraction(1 / step if step > 1e-3 else 25).limit_denominator(1001)
    track = container.add_stream("libx264", rate, {"crf": str(quality), "preset": "veryfast"})
    size = tuple(side + side % 2 for side in head[0][1].shape[1::-1])
    track.codec_context.width, track.codec_context.height = size
    track.codec_context.time_base, track.codec_context.thread_count = _TICK, 1

    def frame(time: float, picture: np.ndarray) -> av.VideoFrame:
        picture = picture if picture.shape[1::-1] == size else cv2.resize(picture, size)
        made = av.VideoFrame.from_ndarray(
            np.ascontiguousarray(picture), "rgb24" if picture.ndim == 3 else "gray"
        )
        made.pts, made.time_base = round(time / _TICK), _TICK
        return made

    return ((time, track, frame(time, picture)) for time, picture in chain(head, pictures))


def _sound_track(container: Any, frames: Any) -> Iterable[tuple]:
    first = next(frames, None)
    if first is None:
        return ()
    rate = first.sample_rate if first.sample_rate in (16_000, 44_100) else 48_000
    track = container.add_stream(
        "aac", rate, layout="mono" if first.layout.nb_channels == 1 else "stereo"
    )
    return ((frame.time or 0, track, frame) for frame in chain([first], frames))
