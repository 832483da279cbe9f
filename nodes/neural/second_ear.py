"""A larger ear, which hears a finished stretch of sound whole. tools/build_ear.py makes it."""

from functools import cache
from math import log

import numpy as np

from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.neural.phone_scores import PhoneScorer, as_whisper_scales
from lipflow.nodes.neural.transformer import STRIDE, Hearing

MOST_FRAMES = 1500  # attention's cost grows with their square

_RANGE = 8 * log(10)  # Whisper hears 80 dB below the loudest band
_SLOWEST = 10_000  # steps in a radian of the slowest of the waves that tell positions


@cache
def _shipped() -> tuple[PhoneScorer, np.ndarray]:
    scorer = PhoneScorer(read_arrays(PRETRAINED / "second-ear.npz"))
    speeds = np.geomspace(1, 1 / _SLOWEST, scorer.network.second.outputs // 2)
    angles = np.arange(MOST_FRAMES // STRIDE)[:, None] * speeds
    return scorer, np.hstack([np.sin(angles), np.cos(angles)]).astype("f4")


def hear_whole(spectrum: np.ndarray) -> np.ndarray:
    """(frames, phone units), for at most `MOST_FRAMES` of the ear's spectrum."""
    scorer, positions = _shipped()
    hearing = Hearing(scorer.network, positions[: -(-len(spectrum) // STRIDE)])
    scaled = as_whisper_scales(np.maximum(spectrum, spectrum.max() - _RANGE))
    return scorer.scores(*hearing.push(scaled, last=True), len(spectrum), scorer.first_beliefs())
