"""Scores the HMM states with a small neural network (Bourlard and Morgan's hybrid).

heard: {use: state-network, in: spectrum, step: 0.02}

The window is short on purpose: given the neighbouring words, it learns the training sentences.
"""

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.flow.window import Windowed
from lipflow.nodes.corpus import Corpus
from lipflow.nodes.kinds import FEATURES, SCORES, VIDEO_RATE
from lipflow.nodes.neural.likeness import Likeness
from lipflow.nodes.neural.novelty import discount
from lipflow.nodes.neural.perceptron import log_softmax, logits, read_layers
from lipflow.nodes.neural.state_learning import (
    FEWEST_FRAMES,
    Course,
    adapted,
    count_frames,
    learn_likeness,
)
from lipflow.nodes.neural.windows import Scaling, motion_and_mean
from lipflow.nodes.search.word_states import learnt_units

_FINISHING = 0.2  # the share of training that comes last, and includes the held-out clips


class StateNetwork(Windowed):
    """A perceptron that sees a window of features, and gives each state's posterior over its prior.

    It learns from freshly augmented utterances throughout. A stream that it never met is invalid.
    """

    inputs = {"features": FEATURES}
    outputs = {"scores": SCORES}

    before: float = param(0.08, "Seconds of the past that it sees.", 0, 2, only="training")
    after: float = param(0.08, "Seconds of the future.", 0, 2, only="training")
    step: float = param(0.04, "Seconds between the samples that it sees.", 0.01, 1, only="training")
    stride: int = param(
        1, "Score one frame in this many, and repeat it for the rest.", 1, 10, only="running"
    )
    width: int = param(384, "Units in each hidden layer.", 8, 4096, only="training")
    depth: int = param(2, "Hidden layers.", 1, 8, only="training")
    effort: float = param(
        1.0, "Scales training time, which follows the corpus's size.", 0.01, 100, only="training"
    )
    dropout: float = param(
        0.1, "The share of inputs hidden at random in training.", 0, 0.9, only="training"
    )
    decay: float = param(0.03, "The penalty on weights.", 0, 100, only="training")
    static: float = param(
        1.0, "How much the window's mean counts beside its changes.", 0, 10, only="training"
    )
    prior: float = param(
        0.8, "The power of the states' prior that is divided out.", 0, 1, only="running"
    )
    strangest: float = param(
        0.0, "Input this many times stranger than usual is void; 0: never.", 0, only="running"
    )

    def describe(self, features: Stream) -> Stream:
        rate = features.rate or VIDEO_RATE
        before, after = (int(seconds / self.step + 1e-6) for seconds in (self.before, self.after))
        offsets = {round(tap * self.step * rate) for tap in range(-before, after + 1)}
        self.look_at(np.array(sorted(offsets)), features, self.stride)
        self.window = (len(offsets) + 1, *features.shape)  # with its mean
        return Stream(SCORES, rate=features.rate, units=learnt_units(self.learnt))

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.layers = learnt, read_layers(learnt)
        if self.layers:
            self.scaling = Scaling(learnt["centre"], learnt["scale"])
            if (shape := self.scaling.centre.shape) != self.window:
                raise ValueError(f"its windows were {shape}, and are now {self.window}")
            self.log_prior = np.float32(self.prior) * np.log(learnt["shares"], dtype="f4")
            self.classes, self.whitening = learnt["classes"], learnt["whitening"]
            self.likeness = Likeness.from_arrays(learnt)

    def process(self, **inputs: Block) -> Block | None:
        return super().process(**inputs) if self.layers else None

    def combine(self, stacks: np.ndarray) -> np.ndarray:
        windows = motion_and_mean(stacks)
        scores = log_softmax(logits(self.layers, self.scaling.inputs(windows)))
        scores += self.likeness.credit(windows, scores) - self.log_prior
        discount(scores, self.scaling.means(windows), self.whitening, self.strangest)
        return scores.take(self.classes, 1)

    def fit(self, corpus: Corpus) -> Arrays:
        states = corpus.align().as_arrays()
        if count_frames(corpus) < FEWEST_FRAMES or not any(corpus.transcripts):
            return states
        hidden = [self.width] * self.depth
        self.course = Course(
            corpus, self.offsets, hidden, self.effort, self.decay, self.dropout, self.static
        )
        return states | self._take(corpus, 1 - _FINISHING)

    def refit(self, corpus: Corpus) -> Arrays:
        assert self.learnt
        return self.learnt | (self._take(corpus, _FINISHING) if self.layers else {})

    def _take(self, corpus: Corpus, share: float) -> Arrays:
        return self.course.take(corpus, share) | learn_likeness(corpus, self.offsets)

    def adapt(self, corpus: Corpus) -> Arrays:
        assert self.learnt
        usable = self.layers and count_frames(corpus) >= FEWEST_FRAMES
        return adapted(self.learnt, corpus, self.offsets) if usable else self.learnt
