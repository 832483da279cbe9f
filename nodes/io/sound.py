"""Turns decoded sound into mono samples at our rate, placed by their timestamps."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import inf, sqrt
from pathlib import Path
from typing import Any

import av
import numpy as np

from lipflow.nodes.io.channels import ChannelMixer
from lipflow.nodes.io.decoding import DamagedFile, frames, opened, origin, sound_track
from lipflow.nodes.kinds import SAMPLE_RATE

_SLACK = 0.03  # seconds; timestamps are rounded, so a smaller jump than this is no gap
_RUN = 1.0  # seconds that are mixed at once, to hide Python's cost
_FLOATS = "fltp"  # as most decoders give them, so that mono at our rate needs no conversion
_GAINS = {"FC": 2.0, "FL": sqrt(2), "FR": sqrt(2)}  # as in FFmpeg's mix, which favours dialogue


def read_sound(
    path: str | Path, start: float = 0.0, end: float = inf, number: int | None = None
) -> Iterator[tuple[int, np.ndarray]]:
    """Runs of samples, each with the index in the file of its first. Gaps are left out.

    `number` chooses among the file's sound tracks, from 1.
    """
    with opened(path) as container:
        track = sound_track(container, path, number)
        if track is None:
            return
        zero, first = origin(container), round(start * SAMPLE_RATE)
        stop = None if end == inf else round(end * SAMPLE_RATE)
        position = None
        for frame in mono_frames(frames(container, track, path, start), SAMPLE_RATE):
            stamped = position or 0
            if frame.time is not None:
                stamped = round((frame.time - zero) * SAMPLE_RATE)
            if position is None or abs(stamped - position) > _SLACK * SAMPLE_RATE:
                position = stamped
            samples = np.frombuffer(frame.planes[0], np.float32, frame.samples)
            begin = max(first, position)
            kept = samples[begin - position : None if stop is None else max(0, stop - position)]
            if len(kept):
                yield begin, kept
                first = begin + len(kept)
            position += len(samples)
            if stop is not None and position >= stop:
                return


def mono_frames(decoded: Iterable[av.AudioFrame], rate: int) -> Iterator[Any]:
    """Frames of any layout, format and rate, which may change midway, as mono floats."""
    for (_, _, layout), alike in groupby(decoded, _setup):
        resampler = av.AudioResampler(_FLOATS, "mono", rate)
        for frame in alike if layout.nb_channels == 1 else _mixed(alike, layout):
            yield from resampler.resample(frame)
        yield from resampler.resample(None)


def _setup(frame: av.AudioFrame) -> tuple[int, str, av.AudioLayout]:
    return frame.sample_rate, frame.format.name, frame.layout


def _mixed(decoded: Iterable[av.AudioFrame], layout: av.AudioLayout) -> Iterator[av.AudioFrame]:
    gains = [_GAINS.get(channel.name, 1.0) for channel in layout.channels]
    mixer = ChannelMixer(sqrt(2) if len(gains) == 2 else np.array(gains))  # a pair may be unnamed
    for run in _runs(decoded):
        first, whole = run[0], np.hstack([frame.to_ndarray() for frame in run])
        samples = whole.T if first.format.is_planar else whole.reshape(-1, len(gains))
        mono = av.AudioFrame.from_ndarray(mixer.mix(samples)[None], _FLOATS, "mono")
        mono.sample_rate, mono.pts, mono.time_base = first.sample_rate, first.pts, first.time_base
        yield mono


def _runs(decoded: Iterable[av.AudioFrame]) -> Iterator[list[av.AudioFrame]]:
    """Frames that follow one another without a gap."""
    run: list[av.AudioFrame] = []
    began = length = 0.0
    try:
        for frame in decoded:
            time = began + length if frame.time is None else frame.time
            if run and (length >= _RUN or abs(time - began - length) > _SLACK):
                yield run
                run = []
            if not run:
                began, length = time, 0.0
            run.append(frame)
            length += frame.samples / frame.sample_rate
    except DamagedFile:
        yield from filter(None, [run])  # what came before the damage is good
        raise
    yield from filter(None, [run])
