"""Scores the phones of English in any voice, frame by frame.

    spectrum: {use: filterbank, in: clip.audio, style: whisper, bands: 80, low: 0, high: 8000}
    heard: {use: ear, in: spectrum}

It is Whisper-tiny's encoder, taught to stream. tools/build_ear.py makes it.
"""

from functools import cache
from math import inf, isinf, log

import numpy as np

from lipflow.flow.harness import run_node
from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.features.filterbank import RATE, Filterbank
from lipflow.nodes.kinds import FEATURES, SAMPLE_RATE, SCORES
from lipflow.nodes.neural.phone_scores import CONTEXT, PRIOR, PhoneScorer, as_whisper_scales
from lipflow.nodes.neural.transformer import STRIDE, Hearing
from lipflow.nodes.search.phones import PHONE_UNITS, without_neighbours

SPECTRUM = {"style": "whisper", "bands": 80, "low": 0.0, "high": SAMPLE_RATE / 2}

_AHEAD = 0.25  # seconds
_PIECE = 400  # frames at a time, so that their arrays stay in the cache


@cache
def _shipped() -> Arrays:
    return read_arrays(PRETRAINED / "ear.npz")


def check_spectrum(spectrum: Stream) -> None:
    if (spectrum.shape, spectrum.rate) != ((SPECTRUM["bands"],), RATE):
        settings = ", ".join(f"{key}: {value}" for key, value in SPECTRUM.items())
        raise ValueError(f"it takes a filterbank with {settings}")


class Ear(Node):
    """Hears English phones, each state beside each family of neighbours, 0.25 s after the sound.

    Its unit `<other>` is the likelihood of any phones at all, which a grammar has to compete with.
    """

    inputs = {"spectrum": FEATURES}
    outputs = {"scores": SCORES}
    lookahead = _AHEAD

    prior: float = param(
        PRIOR, "The power of the states' prior that is divided out.", 0, 1, only="running"
    )
    context: float = param(CONTEXT, "How much a phone's neighbours count.", 0, 2, only="running")

    def describe(self, spectrum: Stream) -> Stream:
        check_spectrum(spectrum)
        return Stream(SCORES, rate=RATE, units=PHONE_UNITS)

    def pretrained(self) -> Arrays:
        return _shipped()

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.scorer = learnt, PhoneScorer(learnt, self.prior, self.context)
        self.position = learnt["position"].astype("f4").reshape(self.scorer.network.second.outputs)
        if self.scorer.network.frames_ahead > _AHEAD * RATE:
            raise ValueError(f"it looks more than {_AHEAD} s ahead")

    def begin(self) -> None:
        self.hearing = Hearing(self.scorer.network, self.position)
        self.waiting: list[Block] = []  # the frames that have gone in and not yet come out
        self.beliefs = self.scorer.first_beliefs()

    def process(self, spectrum: Block) -> Block:
        pieces, last = [], self.waiting[-1].times[-1] if self.waiting else inf
        gaps = np.flatnonzero(np.diff(spectrum.times, prepend=last) > 1.5 / RATE).tolist()
        cuts = sorted({*gaps, *range(0, len(spectrum), _PIECE)})
        for first, stop in zip(cuts, [*cuts[1:], len(spectrum)]):
            if first in gaps:
                pieces.append(self._scored(spectrum[:0], last=True))
                self.begin()
            ending = stop == len(spectrum) and isinf(spectrum.until)
            pieces.append(self._scored(spectrum[first:stop], last=ending))
        return concatenate(pieces)

    def finish(self) -> Block | None:
        return self._scored(self.waiting[0][:0], last=True) if self.waiting else None

    def _scored(self, spectrum: Block, last: bool) -> Block:
        states, families = self.hearing.push(as_whisper_scales(spectrum.values), last)
        waiting = concatenate([*self.waiting, spectrum])
        ready = waiting[: STRIDE * len(states)]
        self.waiting = [] if last else [waiting[len(ready) :]]
        scores = self.scorer.scores(states, families, len(ready), self.beliefs)
        return Block(ready.times, scores, ready.valid, inf if last else self.waiting[0].times[0])


def hear_phones(sound: Block, prior: float = PRIOR, context: float = CONTEXT) -> Block:
    """The shipped ear's scores of `PLAIN_UNITS`. With both at 0, they are log posteriors."""
    spectrum = run_node(Filterbank(**SPECTRUM), {"audio": sound}, SAMPLE_RATE)["features"]  # type: ignore[arg-type]
    scores = run_node(Ear(prior=prior, context=context), {"spectrum": spectrum}, RATE)["scores"]
    return scores.with_values(without_neighbours(scores.values))


def seconds_of_speech(sound: Block) -> float:
    """How long the shipped ear hears somebody speak."""
    heard = hear_phones(sound, prior=0, context=0)
    return np.count_nonzero(heard.values[heard.valid, 0] < log(0.5)) / RATE
