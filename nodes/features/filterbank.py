"""The log mel spectrum, 100 times a second.

spectrum: {use: filterbank, in: clip.audio}
"""

from math import inf

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.nodes.kinds import FEATURES, SAMPLE_RATE, SOUND

RATE = 100
_HOP, _WIDTH, _FFT = SAMPLE_RATE // RATE, 400, 512  # samples
_FLOOR = 1e-10  # of power; below the rounding noise of 16-bit sound


def mel_filters(bands: int, low: float, high: float) -> np.ndarray:
    """(bands, bins) triangles of height 1, evenly spaced on HTK's mel scale between two pitches."""
    edges = 700 * (np.geomspace(1 + low / 700, 1 + high / 700, bands + 2) - 1)
    pitches = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    triangles = [np.interp(pitches, edges[band : band + 3], (0, 1, 0)) for band in range(bands)]
    return np.array(triangles, np.float32)


class Filterbank(Node):
    """Log power in mel bands, under 25 ms Hamming windows centred on each hundredth of a second.

    A window with no sound in it, or only zeros as from a muted microphone, is invalid.
    """

    inputs = {"audio": SOUND}
    outputs = {"features": FEATURES}
    lookahead = (_WIDTH // 2 + _HOP) / SAMPLE_RATE

    bands: int = param(40, "Mel filters.", 2, 80)
    low: float = param(60.0, "The lowest frequency, in Hz.", 0, 1000)
    high: float = param(7600.0, "The highest frequency, in Hz.", 2000, SAMPLE_RATE / 2)

    def describe(self, audio: Stream) -> Stream:
        self.filters = mel_filters(self.bands, self.low, self.high)
        self.taper = np.hamming(_WIDTH + 1)[:-1].astype(np.float32)
        return Stream(FEATURES, (self.bands,), RATE)

    def measure(self, frames: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(frames), _FFT), np.float32)
        np.multiply(frames, self.taper * _FFT, out=padded[:, :_WIDTH])
        spectra = np.fft.rfft(padded, norm="forward")  # unscaled, numpy works in double precision
        power = np.square(spectra.real) + np.square(spectra.imag)
        return np.log(np.maximum(power @ self.filters.T, _FLOOR))

    def begin(self) -> None:
        self.frame: int | None = None  # the next to give
        self.held = np.zeros(0, np.float32)  # samples from the start of that frame's window

    def process(self, audio: Block) -> Block:
        index = np.rint(audio.times * SAMPLE_RATE).astype(np.int64)
        samples = np.where(audio.valid, audio.values, np.float32(0))
        breaks = np.flatnonzero(np.diff(index) > 1) + 1
        pieces = []
        for first, run in zip(index[np.r_[0, breaks]].tolist(), np.split(samples, breaks)):
            if self.frame is not None and first - self._held_end() > SAMPLE_RATE:
                pieces.append(self.finish())  # a long gap is left empty rather than filled
            if self.frame is None:
                self.frame, self.held = -(-first // _HOP), self.held[:0]
            gap = np.zeros(first - self._held_end(), np.float32)
            self.held = np.concatenate([self.held, gap, run])
            pieces.append(self._give())
        return concatenate(pieces)

    def finish(self) -> Block:
        self.held = np.concatenate([self.held, np.zeros(_WIDTH // 2 - 1, np.float32)])
        block, self.frame = self._give(), None
        return Block(block.times, block.values, block.valid, inf)

    def _held_end(self) -> int:
        return (self.frame or 0) * _HOP - _WIDTH // 2 + len(self.held)

    def _give(self) -> Block:
        frames = np.zeros((0, _WIDTH), np.float32)
        if len(self.held) >= _WIDTH:
            frames = sliding_window_view(self.held, _WIDTH)[::_HOP]
        first = self.frame or 0
        self.frame, self.held = first + len(frames), self.held[len(frames) * _HOP :]
        times = np.arange(first, self.frame) / RATE
        return Block(times, self.measure(frames), np.any(frames, axis=1), self.frame / RATE)
