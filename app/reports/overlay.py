"""Draws what `track` found on the video, or on a contact sheet."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import groupby
from math import inf
from operator import itemgetter
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.formats.files import replacing
from lipflow.formats.seals import seal
from lipflow.formats.video import VIDEO_SUFFIXES, sound_frame, video_file
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.io.decoding import DamagedFile, frames, opened, origin, sound_track
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.io.sound import mono_frames
from lipflow.reports.frames import Frame

OVERLAY = "overlay"  # the purpose in its seal
_FACE, _EYES, _MOUTH, _LIPS = (255, 200, 60), (80, 200, 255), (255, 90, 90), (90, 255, 120)  # RGB
_OUTER = (255, 140, 230)
_TILE, _COLUMNS, _ROWS = 256, 6, 4


def check_overlay(path: Path, clips: list[Clip]) -> None:
    if path.suffix.lower() not in (*VIDEO_SUFFIXES, ".png"):
        raise LipflowError(f"{path}: an overlay is {', '.join(VIDEO_SUFFIXES)} or .png")
    if len(clips) != 1:
        raise LipflowError("an overlay shows one file; give just one")


def write_overlay(path: Path, clip: Clip, tracked: list[Frame]) -> None:
    found = [list(faces) for _, faces in groupby(tracked, itemgetter("time"))]
    if path.suffix.lower() == ".png":
        sheet = cv2.cvtColor(_contact_sheet(clip, found), cv2.COLOR_RGB2BGR)
        with replacing(path) as draft:
            draft.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())
            seal(draft, OVERLAY)
        return
    with video_file(path, _sound(clip), purpose=OVERLAY) as video:
        for faces, picture in zip(found, _pictures(clip)):
            video.add(faces[0]["time"], reduce(draw, faces, picture.copy()))


def draw(picture: np.ndarray, frame: Frame, corner: complex = 0j, zoom: float = 1) -> np.ndarray:
    """On an RGB picture that shows the source from `corner`, enlarged by `zoom`."""
    x, y, width, height = frame["face"] or (0, 0, 0, 0)
    line = max(1, round(width * zoom / 250))

    def fine(points: Any) -> np.ndarray:
        shown = (np.array(points) - 0.5 - (corner.real, corner.imag)) * zoom
        return (16 * shown).round().astype(np.int32)  # OpenCV draws to a sixteenth of a pixel

    box = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    for outline, colour in (
        (frame["face"] and box, _FACE),
        (frame["outer"], _OUTER),
        (frame["lips"], _LIPS),
    ):
        if outline:
            cv2.polylines(picture, [fine(outline)], True, colour, line, cv2.LINE_AA, 4)
    dots = [*((eye, _EYES) for eye in frame["eyes"] or ()), (frame["mouth"], _MOUTH)]
    for point, colour in dots:
        if point:
            cv2.circle(picture, fine(point).tolist(), 24 * line, colour, -1, cv2.LINE_AA, 4)
    if frame.get("number"):
        label = f"{frame['number']}{' speaks' * frame['speaking']}"
        at = np.add(fine((x, y)) // 16, (4, 14 * line)).tolist()
        cv2.putText(picture, label, at, cv2.FONT_HERSHEY_PLAIN, line, _FACE)
    return picture


def _contact_sheet(clip: Clip, found: list[list[Frame]]) -> np.ndarray:
    chosen = set(np.linspace(0, len(found) - 1, _COLUMNS * _ROWS).round().astype(int))
    side, tiles = _TILE * (1 if len(found) > 1 else 3), []
    for number, (faces, picture) in enumerate(zip(found, _pictures(clip))):
        if number in chosen:
            alone = len(faces) == 1 and faces[0]["face"]
            x, y, width, height = alone or (0, 0, *picture.shape[1::-1])
            span = 1.2 * max(width, height)
            corner = complex(x + (width - span) / 2, y + (height - span) / 2)
            tile = cut(picture, placement(span / side + 0j, corner), (side, side))
            label = f"{faces[0]['time']:.2f} s"
            cv2.putText(tile, label, (6, 16), cv2.FONT_HERSHEY_PLAIN, 1, (255,) * 3, 1, cv2.LINE_AA)
            tiles.append(reduce(partial(draw, corner=corner, zoom=side / span), faces, tile))
    columns = min(_COLUMNS, len(tiles))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[n : n + columns]) for n in range(0, len(tiles), columns)])


def _pictures(clip: Clip) -> Iterator[np.ndarray]:
    if clip.video is not None:
        return iter(clip.arrays()["colour"].values)
    return (p for _, p in read_pictures(clip.name, clip.start, clip.end or inf, True, clip.fps))


def _sound(clip: Clip) -> Iterator[av.AudioFrame]:
    """The file's own sound, at its own rate."""
    if sound := clip.arrays().get("audio"):
        yield sound_frame(sound.values, sound.times[0])
    elif clip.files and (file := clip.files[-1]).is_file():
        with opened(file) as container, suppress(DamagedFile):
            if not (track := sound_track(container, file, clip.audio_track)):
                return
            decoded = frames(container, track, file, clip.start)
            if track.codec_context and track.codec_context.channels > 2:
                decoded = mono_frames(decoded, track.codec_context.sample_rate)
            for frame in decoded:
                if frame.pts is not None:
                    frame.pts -= round(origin(container) / frame.time_base)
                    if clip.start <= frame.time < (clip.end or inf):
                        yield frame
