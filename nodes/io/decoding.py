"""Opens media files with PyAV, and decodes one track at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer

from lipflow.flow.errors import LipflowError

MOST_PIXELS = 8192 * 8192
_SHORTFALL = 0.5  # seconds by which a track may end before its header says, and be whole


class DamagedFile(LipflowError):
    """A file that could be read only in part."""


@contextmanager
def opened(path: str | Path) -> Iterator[InputContainer]:
    file, codecs = Path(path), {"max_pixels": str(MOST_PIXELS)}
    if file.suffix.lower() in (".mp4", ".mov"):
        codecs["skip_frame"] = "all"  # their index tells all that probing would decode a frame for
    try:
        if file.stat().st_size == 0:
            raise LipflowError(f"{path}: the file is empty")
        # The whitelist keeps a playlist that is dressed up as a video off the network.
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{file.resolve()}", container_options=options, options=codecs)
    except OSError as error:
        raise LipflowError(f"{path}: {error.strerror}") from None
    except av.FFmpegError:
        raise LipflowError(f"{path}: not a video, sound or photo, or one cut short") from None
    with container:
        if not (container.streams.video or container.streams.audio):
            raise LipflowError(f"{path}: it has neither picture nor sound")
        yield container


def find_track(container: InputContainer, kind: Literal["video", "audio"]) -> Any:
    """The first track of that kind, or None. Cover art is no picture."""
    tracks = getattr(container.streams, kind)
    cover = av.stream.Disposition.attached_pic
    return next((track for track in tracks if not track.disposition & cover), None)


def origin(container: InputContainer) -> float:
    """The container's time of its first sample, which is time zero for us."""
    return (container.start_time or 0) / av.time_base


def _promised_end(track: Any) -> float:
    """When the track ends, if the file's header says; other durations are only estimates."""
    if track.frames > 1 and track.duration:
        return float(((track.start_time or 0) + track.duration) * track.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.metadata.get("DURATION", "")):
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])  # Matroska's
    return 0.0


def frames(container: InputContainer, track: Any, path: str | Path, start: float) -> Iterator[Any]:
    """A track's frames, from `start` or before. Raises DamagedFile after the last good one."""
    if track.codec_context is None:
        raise LipflowError(f"{path}: there is no decoder for its {track.type} track")
    track.codec_context.thread_count = 1
    for other in container.streams:
        if other is not track:
            other.discard = av.stream.Discard.all
    reached = origin(container)
    damaged_at, step = None, 0.0  # the longest that a frame has lasted
    try:
        if start > 1:  # a second early, so that the sound's decoder has settled
            container.seek(int((reached + start - 1) * av.time_base))
        for packet in container.demux(track):
            try:
                decoded = packet.decode()
            except av.InvalidDataError:  # later packets may still be good
                damaged_at = reached if damaged_at is None else damaged_at
                continue
            for frame in decoded:
                time = frame.time or 0
                step, reached = max(step, time - reached), max(reached, time)
                yield frame
    except av.FFmpegError:
        damaged_at = reached if damaged_at is None else damaged_at
    if damaged_at is None and reached + step < _promised_end(track) - step - _SHORTFALL:
        damaged_at = reached
    if damaged_at is not None:
        raise DamagedFile(f"{path}: damaged at {max(0, damaged_at - origin(container)):.2f} s")
