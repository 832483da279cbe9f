"""Turns decoded sound into mono samples at our rate, placed by their timestamps."""

from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path
from typing import Any

import av
import numpy as np

from lipflow.nodes.io.decoding import find_track, frames, opened, origin
from lipflow.nodes.kinds import SAMPLE_RATE

_SLACK = 0.03 * SAMPLE_RATE  # timestamps are rounded; a smaller jump than this is no gap


def read_sound(
    path: str | Path, start: float = 0.0, end: float = inf
) -> Iterator[tuple[int, np.ndarray]]:
    """Runs of samples, each with the index in the file of its first. Gaps are left out."""
    with opened(path) as container:
        track = find_track(container, "audio")
        if track is None:
            return
        zero, first = origin(container), round(start * SAMPLE_RATE)
        stop = None if end == inf else round(end * SAMPLE_RATE)
        position = None
        for frame in _resampled(frames(container, track, path, start)):
            stamped = position or 0
            if frame.time is not None:
                stamped = round((frame.time - zero) * SAMPLE_RATE)
            if position is None or abs(stamped - position) > _SLACK:
                if position is not None and position - stamped > SAMPLE_RATE:
                    zero -= (position - stamped) / SAMPLE_RATE  # joined files start again
                else:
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


def _resampled(decoded: Iterable[av.AudioFrame]) -> Iterator[Any]:
    resampler, setup = None, None
    for frame in decoded:
        if setup != (setup := (frame.sample_rate, frame.format.name, frame.layout.name)):
            yield from resampler.resample(None) if resampler else ()
            resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        assert resampler
        yield from resampler.resample(frame)
    yield from resampler.resample(None) if resampler else ()
