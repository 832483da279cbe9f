"""Teaches a perceptron the state of each frame, from freshly augmented utterances."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import add
from zlib import crc32

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.node import Arrays
from lipflow.flow.window import neighbours
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.neural.likeness import Likeness, Moments
from lipflow.nodes.neural.novelty import whitening, widened
from lipflow.nodes.neural.perceptron import Trainer, layer_arrays, read_layers
from lipflow.nodes.neural.windows import Scaling, motion_and_mean
from lipflow.nodes.search.lexicon import SILENCE_STATES

FEWEST_FRAMES = 20  # with fewer, the corpus lacks the stream

_CHUNK = 8192  # examples that are shuffled together
_SPEECH, _SILENCE = 0.5, 0.2  # the shares of an utterance's frames that become examples
_SEED_FRAMES = 99  # of an utterance, which seed that choice
# At an effort of 1, a corpus of n frames is given `_EXAMPLES` × n ** `_GROWTH` examples.
_EXAMPLES, _GROWTH = 1100, 0.6
_AVERAGED = 1 / 8  # the share of all examples over which the weights are averaged
_HELD_STILL, _TREMOR = 0.06, 0.2  # the share of examples that are stilled, and the most motion left
_ADAPTING_RATE = 3e-4
_RETRAINING_RATE = 5e-4
_FEWEST_CHUNKS, _MOST_CHUNKS, _FRAMES_A_CHUNK = 3, 43, 1000  # in adapting

Examples = tuple[np.ndarray, np.ndarray]  # windows, and their classes


def count_frames(corpus: Corpus) -> int:
    return corpus.map(_frames).total()


def count_speech(corpus: Corpus) -> int:
    """The frames whose state is known, and is not silence."""
    return corpus.map(_spoken_frames).total()


def _spoken_frames(utterances: list[Utterance]) -> int:
    spoken = (u.inputs["features"].valid & (u.states() >= SILENCE_STATES) for u in utterances)
    return sum(int(frames.sum()) for frames in spoken)


def _frames(utterances: list[Utterance]) -> int:
    return sum(int(utterance.inputs["features"].valid.sum()) for utterance in utterances)


def _examples(
    utterances: list[Utterance], offsets: np.ndarray, classes: np.ndarray, speech: float = _SPEECH
) -> Examples:
    windows, labels = [], []
    for utterance in utterances:
        block, states = utterance.inputs["features"], utterance.states()
        random = np.random.default_rng(crc32(block.values[:_SEED_FRAMES].tobytes()))
        share = np.where(states < SILENCE_STATES, _SILENCE, speech)
        chosen = block.valid & (states >= 0) & (random.random(len(block)) < share)
        stacks = block.values[neighbours(block.valid, offsets)[chosen]]
        windows.append(motion_and_mean(stacks).astype("f2"))
        labels.append(classes[states[chosen]])
    if not windows:
        return np.zeros(0), np.zeros(0)
    return np.concatenate(windows), np.concatenate(labels)


def _moments(
    utterances: list[Utterance], offsets: np.ndarray, classes: np.ndarray
) -> Moments | None:
    windows, labels = _examples(utterances, offsets, classes, speech=1)
    return Moments.of(windows, labels, classes.max() + 1) if len(labels) else None


def learn_likeness(corpus: Corpus, offsets: np.ndarray) -> Arrays:
    """From the takes as they are. Augmentation would only blur it."""
    moments = filter(None, corpus.lessons(_moments, offsets, _classes(corpus)))
    return Likeness.of(reduce(add, moments)).as_arrays()


def _hold_still(windows: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> None:
    """Make some examples silence, in place. A mouth that stops says nothing, whatever its shape."""
    still = random.random(len(labels)) < _HELD_STILL
    windows[still, :-1] *= random.uniform(0, _TREMOR, (still.sum(), 1, 1))
    labels[still] = 0


def _chunks(corpus: Corpus, offsets: np.ndarray, classes: np.ndarray) -> Iterator[Examples]:
    held: list[Examples] = []
    barren = 0  # shards in a row that gave nothing
    for windows, labels in corpus.varied(_examples, offsets, classes):
        barren = 0 if len(labels) else barren + 1
        if barren > len(corpus.transcripts):
            raise LipflowError("too few clips have this stream to learn from")
        if len(labels):
            held.append((windows, labels))
        if sum(len(labels) for _, labels in held) >= _CHUNK:
            yield np.concatenate([w for w, _ in held]), np.concatenate([n for _, n in held])
            held = []


def _usual_examples(corpus: Corpus) -> float:
    return corpus.effort * _EXAMPLES * count_frames(corpus) ** _GROWTH


def _classes(corpus: Corpus) -> np.ndarray:
    """Of each state. Those of silence are one."""
    return np.maximum(np.arange(len(corpus.align())) - SILENCE_STATES + 1, 0)


class Course:
    """The training of one network, which may be taken in parts."""

    def __init__(
        self,
        corpus: Corpus,
        offsets: np.ndarray,
        hidden: list[int],
        effort: float,
        decay: float,
        dropout: float,
        mean_share: float,
    ) -> None:
        self.classes, self.offsets, self.dropout = _classes(corpus), offsets, dropout
        self.examples = effort * _usual_examples(corpus)
        first = next(_chunks(corpus, offsets, self.classes))[0].astype("f4")
        self.scaling = Scaling.of(first, mean_share)
        self.counts, self.scatter = np.ones(self.classes.max() + 1), np.zeros(first.shape[2:] * 2)
        self.trainer = Trainer(hidden, len(self.counts), decay)

    def take(self, corpus: Corpus, share: float) -> Arrays:
        """Learn from this share of the course's examples."""
        total, done = int(share * self.examples), 0
        random = np.random.default_rng(len(corpus.transcripts))
        for windows, labels in _chunks(corpus, self.offsets, self.classes):
            _hold_still(windows, labels, random)
            inputs = self.scaling.inputs(windows)
            if self.dropout:
                shown = random.integers(0, 256, inputs.shape, np.uint8) >= 256 * self.dropout
                inputs *= shown / np.float32(1 - self.dropout)
            self.trainer.learn(inputs, labels, memory=self.examples * _AVERAGED)
            means = self.scaling.means(windows)
            self.scatter += means.T @ means
            self.counts += np.bincount(labels, minlength=len(self.counts))
            corpus.progress(min(done := done + len(labels), total), total)
            if done >= total:
                break
        facts = {
            "shares": self.counts / self.counts.sum(),
            "classes": self.classes,
            "whitening": whitening(self.scatter / self.counts.sum()),
        }
        return layer_arrays(self.trainer.averaged) | self.scaling.as_arrays() | facts


def adapted(learnt: Arrays, corpus: Corpus, offsets: np.ndarray) -> Arrays:
    """Only the first layer moves, so that words which the new talker has not said are kept."""
    scaling, classes = Scaling(learnt["centre"], learnt["scale"]), learnt["classes"]
    *hidden, (weights, biases) = read_layers(learnt)
    # The new clips have some words often and others never. Shifting the last layer by that
    # difference, while it adapts, leaves the first layer no reason to learn it.
    counts = 1 + np.bincount(next(_chunks(corpus, offsets, classes))[1], minlength=len(biases))
    shift = np.log(counts / counts.sum() / learnt["shares"], dtype="f4")
    trainer = Trainer.resumed([*hidden, (weights, biases + shift)], _ADAPTING_RATE)
    chunks = min(_FEWEST_CHUNKS + count_frames(corpus) // _FRAMES_A_CHUNK, _MOST_CHUNKS)
    for windows, labels in islice(_chunks(corpus, offsets, classes), chunks):
        trainer.learn(scaling.inputs(windows), labels, first_layer_only=True)
    familiar = {"whitening": widened(learnt["whitening"], scaling.means(windows))}
    return learnt | layer_arrays(trainer.averaged[:1]) | familiar


def retrained(
    learnt: Arrays, corpus: Corpus, offsets: np.ndarray, effort: float, share: float
) -> Arrays:
    """Every layer learns, and then keeps a `share` of its change (Wortsman's WiSE-FT)."""
    scaling, classes = Scaling(learnt["centre"], learnt["scale"]), _classes(corpus)
    before, random = read_layers(learnt), np.random.default_rng(0)
    trainer, counts = Trainer.resumed(before, _RETRAINING_RATE), np.ones(len(learnt["shares"]))
    total = int(effort * _usual_examples(corpus))
    for windows, labels in _chunks(corpus, offsets, classes):
        _hold_still(windows, labels, random)
        trainer.learn(scaling.inputs(windows), labels, memory=total * _AVERAGED)
        counts += np.bincount(labels, minlength=len(counts))
        corpus.progress(min(trainer.seen, total), total)
        if trainer.seen >= total:
            break
    layers = (
        (weights + share * (new[0] - weights), biases + share * (new[1] - biases))
        for (weights, biases), new in zip(before, trainer.averaged)
    )
    shares = learnt["shares"] ** (1 - share) * (counts / counts.sum()) ** share
    familiar = {"whitening": widened(learnt["whitening"], scaling.means(windows))}
    return learnt | layer_arrays(layers) | familiar | {"shares": shares / shares.sum()}
