"""Opens media files with PyAV, and decodes one track at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer

from lipflow.flow.errors import LipflowError
from lipflow.nodes.io.joins import Timeline

MOST_PIXELS = 8192 * 8192
_SHORTFALL = 0.5  # seconds by which a track may end before its header says, and be whole
_SETTLING = 1.0  # seconds that are decoded before a start, as the sound's decoder needs them
_INDEXED = (".mp4", ".mov")
_MPEG_STREAMS = ("mpeg", "mpegts")  # they have no index, and may be joined end to end


class DamagedFile(LipflowError):
    """A file that could be read only in part."""


@contextmanager
def opened(path: str | Path) -> Iterator[InputContainer]:
    try:
        if Path(path).stat().st_size == 0:
            raise LipflowError(f"{path}: the file is empty")
        container = _container(Path(path).resolve(), Path(path).suffix.lower() in _INDEXED)
    except OSError as error:
        raise LipflowError(f"{path}: {error.strerror}") from None
    except av.FFmpegError:
        raise LipflowError(f"{path}: not a video, sound or photo, or one cut short") from None
    with container:
        if not (container.streams.video or container.streams.audio):
            raise LipflowError(f"{path}: it has neither picture nor sound")
        yield container


def _container(file: Path, indexed: bool) -> InputContainer:
    """FFmpeg probes a file with decoders, which is most of the work. An index tells as much."""
    # The whitelist keeps a playlist that is dressed up as a video off the network.
    options = {"protocol_whitelist": "file"} | ({"codec_whitelist": "none"} if indexed else {})
    # Without a pattern, `photo%d.jpg` is one photo's name.
    hints = {"max_pixels": str(MOST_PIXELS), "pattern_type": "none"}
    container = av.open(f"file:{file}", container_options=options, options=hints)
    codecs = (track.codec_context for track in container.streams.video)
    if indexed and any(codec and not codec.width for codec in codecs):  # H.263's and MPEG-4's
        container.close()
        return _container(file, indexed=False)
    return container


def find_track(container: InputContainer, kind: Literal["video", "audio"]) -> Any:
    """The track of that kind that is marked default, the first, or None. Cover art is none."""
    marks = av.stream.Disposition
    tracks = [t for t in getattr(container.streams, kind) if not t.disposition & marks.attached_pic]
    return max(tracks, key=lambda track: bool(track.disposition & marks.default), default=None)


def sound_track(container: InputContainer, path: str | Path, number: int | None) -> Any:
    """The sound track of that number, from 1, or else the default one."""
    tracks = container.streams.audio
    if number is None:
        return find_track(container, "audio")
    if number not in range(1, len(tracks) + 1):
        raise LipflowError(f"{path}: there is no sound track {number}; it has {len(tracks)}")
    return tracks[number - 1]


def past_the_end(name: str | Path, start: float, length: float) -> LipflowError:
    return LipflowError(f"{name}: start ({start:g} s) is past its end ({length:.2f} s)")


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
    reached = origin(container)
    damaged_at, step = None, 0.0  # the longest that a frame has lasted
    try:
        for packet in _packets(container, track, Path(path), start):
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
    length = max((container.duration or 0) / av.time_base, reached - origin(container))
    if start and start >= length:
        raise past_the_end(path, start, length)
    if damaged_at is None and reached + step < _promised_end(track) - step - _SHORTFALL:
        damaged_at = reached
    if damaged_at is not None:
        raise DamagedFile(f"{path}: damaged at {max(0, damaged_at - origin(container)):.2f} s")


def _packets(container: InputContainer, track: Any, file: Path, start: float) -> Iterator[Any]:
    """A track's packets, from a key frame before `start`."""
    early = origin(container) + start - _SETTLING
    if container.format.name in _MPEG_STREAMS:
        return _mpeg_packets(container, track, file, early)
    for other in container.streams:
        if other is not track:
            other.discard = av.stream.Discard.all
    if early > origin(container):
        container.seek(int(early * av.time_base))
    return Timeline().placed(container.demux(track))


def _mpeg_packets(container: InputContainer, track: Any, file: Path, early: float) -> Iterator[Any]:
    """FFmpeg's own seeking would land between key frames, or in any piece of a joined file."""
    packets = (p for p in Timeline().placed(_all_packets(container)) if p.stream is track)
    if early <= origin(container):
        return packets
    key_frames, joined = _index(file.resolve(), file.stat().st_mtime_ns)
    latest = early / track.time_base
    key = max((dts for dts in key_frames[track.index] if dts <= latest), default=None)
    if key is None:
        return packets
    if not joined:
        container.seek(int((key * track.time_base - _SETTLING) * av.time_base))
    return dropwhile(lambda packet: packet.dts is None or packet.dts < key, packets)


def _all_packets(container: InputContainer) -> Iterator[Any]:
    return container.demux(*container.streams.video, *container.streams.audio)


@lru_cache(maxsize=16)  # a manifest may cut one file into many clips
def _index(file: Path, modified: int) -> tuple[dict[int, list[int]], bool]:
    """The timestamps of each track's key frames, and whether the file is several joined."""
    key_frames, timeline = defaultdict(list), Timeline()
    with opened(file) as container, suppress(av.FFmpegError):  # decoding will report it
        for packet in timeline.placed(_all_packets(container)):
            if packet.is_keyframe and packet.dts is not None:
                key_frames[packet.stream_index].append(packet.dts)
    return key_frames, timeline.joined
