"""What a graph is run on: part of a file, or arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block, objects
from lipflow.nodes.io.channels import ChannelMixer
from lipflow.nodes.io.suffixes import SOUNDS, VIDEOS
from lipflow.nodes.kinds import SAMPLE_RATE
from lipflow.progress import note
from lipflow.text import split_words

Streams = Literal["audio", "lips", "both"]
STREAMS: dict[Streams, str] = {"audio": "sound", "lips": "lips", "both": "both"}  # with titles
_MOST_CHANNELS = 64  # more are likely to be samples, in an array that is on its side


@dataclass(frozen=True, eq=False)
class Clip:
    """A file, or `audio` and `video` arrays, and what is said in it if that is known.

    `audio` is (samples,) or (samples, channels), as floats within ±1 or as integers. `video` is
    (frames, rows, columns) grey or (frames, rows, columns, 3) RGB, as uint8.
    """

    path: str | Path | None = None
    text: str = ""
    speaker: str = ""
    start: float = 0.0
    end: float | None = None
    audio: np.ndarray | str | Path | None = None  # or a file, where sound is kept apart
    rate: int = SAMPLE_RATE
    video: np.ndarray | None = None
    fps: float = 25.0
    audio_track: int | None = None  # of a file's sound tracks, from 1; else its default one

    @property
    def name(self) -> str:
        return "arrays" if self.path is None else str(self.path)

    @property
    def words(self) -> tuple[str, ...]:
        return split_words(self.text)

    @property
    def files(self) -> list[Path]:
        return [Path(file) for file in (self.path, self.audio) if isinstance(file, str | Path)]

    def source_parameters(self) -> dict[str, Any]:
        """The parameters with which a media-file node reads this clip."""
        audio = str(self.audio) if isinstance(self.audio, str | Path) else ""
        return {
            "path": str(self.path or audio),
            "audio": audio,
            "start": self.start,
            "end": self.end,
            "fps": self.fps,
        } | ({} if self.audio_track is None else {"audio_track": self.audio_track})

    def arrays(self) -> dict[str, Block]:
        """The streams that were given as arrays, by the name of the source's port."""
        blocks = {}
        if self.audio is not None and not isinstance(self.audio, str | Path):
            blocks["audio"] = _sound(np.asarray(self.audio), self.rate)
        if self.video is not None:
            blocks |= _pictures(np.asarray(self.video), self.fps)
        lasts = [block.times[-1] for block in blocks.values() if len(block)]
        if lasts and not self.files and self.start > max(lasts):
            raise LipflowError(f"start ({self.start:g} s) is past the end of the arrays")
        end = np.inf if self.end is None else self.end
        return {
            port: replace(block.split(self.start)[1].split(end)[0], until=np.inf)
            for port, block in blocks.items()
        }


class Untold(Clip):
    """A clip whose words are not known. One that just has no text is known to hold no command."""


ClipLike = Clip | str | Path


def as_clip(clip: ClipLike) -> Clip:
    if not isinstance(clip, ClipLike):
        raise LipflowError("expected a path, or arrays as lipflow.Clip(audio=..., video=...)")
    return clip if isinstance(clip, Clip) else Clip(clip)


def is_one(given: object) -> bool:
    return isinstance(given, ClipLike | np.ndarray) or not isinstance(given, Iterable)


def as_list(given: Any) -> list:
    """Where the API takes many of something, it also takes just one."""
    return [given] if is_one(given) else list(given)


def as_clips(clips: Any) -> list[Clip]:
    return [as_clip(clip) for clip in as_list(clips)]


def clips_under(folder: Path) -> list[Clip]:
    """Every video and sound file at any depth. A sound beside a video of its name belongs to it."""
    files = files_under(folder)
    videos = [file for file in files if file.suffix.lower() in VIDEOS]
    sounds = [file for file in files if file.suffix.lower() in SOUNDS]
    beside = {file.with_suffix(""): file for file in sounds}
    filmed = {file.with_suffix("") for file in videos}
    clips = [Clip(file, audio=beside.get(file.with_suffix(""))) for file in videos]
    clips += [Clip(file) for file in sounds if file.with_suffix("") not in filmed]
    return sorted(clips, key=lambda clip: clip.files[0])


def files_under(folder: Path) -> list[Path]:
    """All but the hidden ones, through linked folders too."""
    root = folder.resolve()
    return sorted(_walk(folder, root, {root, *root.parents}))


def _walk(folder: Path, root: Path, entered: set[Path]) -> Iterator[Path]:
    """No folder is entered twice, so links can neither loop nor repeat a clip."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if entry.name[0] != ".")
    except PermissionError as error:
        note(f"{folder}: left out: {error.strerror}")
        return
    for entry in entries:
        if not entry.is_dir():
            yield entry
            continue
        real = entry.resolve()
        alias = entry.is_symlink() and root in real.parents and _visible(real.relative_to(root))
        if not alias and real not in entered:  # an alias's clips are found under their own names
            entered.add(real)
            yield from _walk(entry, root, entered)


def _visible(path: Path) -> bool:
    return all(part[0] != "." for part in path.parts)


def _sound(samples: np.ndarray, rate: int) -> Block:
    channels = samples.shape[1] if samples.ndim == 2 else 1
    if samples.ndim not in (1, 2) or not 0 < channels <= _MOST_CHANNELS:
        raise LipflowError(f"audio must be (samples,) or (samples, channels), not {samples.shape}")
    if not 1000 <= rate <= 768_000:
        raise LipflowError(f"audio must be at 1 to 768 kHz, not {rate} Hz")
    mono = ChannelMixer().mix(samples)
    if not np.isfinite(mono).all():
        raise LipflowError("audio holds NaN or infinity")
    if rate != SAMPLE_RATE:
        from scipy.signal import resample_poly

        mono = resample_poly(mono, *Fraction(SAMPLE_RATE, int(rate)).as_integer_ratio())
    return Block.of(mono.astype(np.float32), SAMPLE_RATE)


def _pictures(frames: np.ndarray, fps: float) -> dict[str, Block]:
    import cv2

    if frames.dtype != np.uint8 or frames.ndim < 3 or frames.shape[3:] not in ((), (3,)):
        raise LipflowError("video must be uint8, (frames, rows, columns) or that with 3 colours")
    if not 0 < fps <= 1000:
        raise LipflowError("fps must be above 0, and at most 1000")
    if frames.ndim == 3:
        grey, colour = list(frames), list(np.broadcast_to(frames[..., None], (*frames.shape, 3)))
    else:
        grey, colour = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames], list(frames)
    return {"video": Block.of(objects(grey), fps), "colour": Block.of(objects(colour), fps)}
