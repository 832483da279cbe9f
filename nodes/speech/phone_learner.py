"""Learns one talker's lips from what the ear hears, so that they can mouth what they never said.

own: {use: phone-learner, in: aligned}
"""

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.flow.window import Windowed
from lipflow.nodes.corpus import Corpus
from lipflow.nodes.features.filterbank import RATE
from lipflow.nodes.kinds import FEATURES, SCORES
from lipflow.nodes.neural.novelty import discount
from lipflow.nodes.neural.perceptron import log_softmax, logits, read_layers
from lipflow.nodes.neural.state_learning import Course, count_speech, retrained
from lipflow.nodes.neural.windows import Scaling, motion_and_mean
from lipflow.nodes.search.phones import LEARNT_UNITS

FEWEST_SECONDS, _ENOUGH = 15, 60  # of speech: to learn at all; to count in full

_OFFSETS = np.arange(-12, 13, 4)  # hundredths of a second
_HIDDEN, _DECAY, _DROPOUT = [256, 256], 0.1, 0.1


class PhoneLearner(Windowed):
    """A perceptron that scores English phones from 0.24 s of one talker's lips.

    It learns from voiced clips, with text or without. Until it has heard 15 s, it gives nothing.
    """

    inputs = {"features": FEATURES}
    outputs = {"scores": SCORES}

    effort: float = param(
        0.5, "Scales training time; at 0 it learns nothing.", 0, 100, only="running"
    )
    stride: int = param(
        2, "Score one frame in this many, and repeat it for the rest.", 1, 10, only="running"
    )
    prior: float = param(
        0.8, "The power of the states' prior that is divided out.", 0, 1, only="running"
    )
    strangest: float = param(
        4.0, "Input this many times stranger than usual is void; 0: never.", 0, only="running"
    )

    def describe(self, features: Stream) -> Stream:
        if features.rate != RATE:
            raise ValueError(f"it takes {RATE:g} samples a second, as a rate-aligner gives")
        self.look_at(_OFFSETS, features, self.stride)
        self.window = (len(_OFFSETS) + 1, *features.shape)  # with its mean
        has_learnt = self.learnt and self.learnt["seconds"] > 0
        return Stream(SCORES, rate=RATE, units=LEARNT_UNITS if has_learnt else None)

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.layers = learnt, read_layers(learnt)
        self.share = np.float32(min(1, float(learnt["seconds"]) / _ENOUGH))
        if self.layers:
            self.scaling, self.whitening = (
                Scaling(learnt["centre"], learnt["scale"]),
                learnt["whitening"],
            )
            if (shape := self.scaling.centre.shape) != self.window:
                raise ValueError(f"its windows were {shape}, and are now {self.window}")
            shares = learnt["shares"].reshape(len(LEARNT_UNITS))
            self.log_prior = np.float32(self.prior) * np.log(shares, dtype="f4")

    def process(self, **inputs: Block) -> Block | None:
        return super().process(**inputs) if self.layers else None

    def combine(self, stacks: np.ndarray) -> np.ndarray:
        windows = motion_and_mean(stacks)
        scores = log_softmax(logits(self.layers, self.scaling.inputs(windows))) - self.log_prior
        scores *= self.share
        discount(scores, self.scaling.means(windows), self.whitening, self.strangest)
        return scores

    def fit(self, corpus: Corpus) -> Arrays:
        return self._taught({"seconds": np.zeros(())}, corpus)

    def adapt(self, corpus: Corpus) -> Arrays:
        assert self.learnt
        return self._taught(self.learnt, corpus)

    def _taught(self, start: Arrays, corpus: Corpus) -> Arrays:
        if not self.effort:
            return start
        corpus = corpus.in_phones()
        seconds = count_speech(corpus) / RATE
        if (total := seconds + float(start["seconds"])) < FEWEST_SECONDS or seconds < 1:
            return start
        if read_layers(start):
            learnt = retrained(start, corpus, _OFFSETS, self.effort, (seconds / total) ** 0.5)
        else:
            course = Course(corpus, _OFFSETS, _HIDDEN, self.effort, _DECAY, _DROPOUT, 1.0)
            learnt = course.take(corpus, 1.0)
        return learnt | {"seconds": np.array(total)}
