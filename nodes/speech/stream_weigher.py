"""Fuses state scores, with weights that follow each stream's reliability from moment to moment.

    fused: {use: stream-weigher, in: {audio: heard, lips: seen}}

A stream is judged by what it says, never by a given SNR: how sure it is, whether it is sure of
states that can follow one another, whether the others agree, whether it finds speech at all, and
how like its training the input is. A stream that is alone gets a fixed weight.
"""

import numpy as np

from lipflow.flow.errors import suggest
from lipflow.flow.kernel import copy_into, kernel
from lipflow.flow.node import ANY_NAME, Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream
from lipflow.nodes.corpus import Corpus, Utterance
from lipflow.nodes.kinds import FEATURES, SCORES, VIDEO_RATE
from lipflow.nodes.neural.gate_learning import Examples, choose_examples, learn_gate
from lipflow.nodes.neural.perceptron import log_softmax
from lipflow.nodes.search.forward_backward import forward_step
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import SILENCE_STATES
from lipflow.nodes.search.network import Network, build_network
from lipflow.nodes.search.spelling import Speller, learn_spellings
from lipflow.nodes.search.word_states import WordStates, learnt_units

_CUES = 5  # sureness, coherence, agreement, speech, familiarity
_MEMORIES = (0.08, 0.6)  # seconds
_PER_STREAM = _CUES * (1 + len(_MEMORIES))
_TRIALS = 600


@kernel
def _coherence(
    network: Network,
    posteriors: np.ndarray,
    valid: np.ndarray,
    belief: np.ndarray,
    nodes: np.ndarray,
) -> np.ndarray:
    """The log probability that each frame's state is one that earlier frames led to expect."""
    result, after = np.zeros(len(valid), np.float32), np.empty_like(belief)
    for frame in range(len(valid)):
        if valid[frame]:
            for position in range(len(belief)):
                belief[position] += 1e-4 / len(belief)  # so that it can find its place again
            expected = forward_step(network, belief, nodes, posteriors[frame], after)
            result[frame] = np.log(expected + 1e-9)
            copy_into(belief, after)
    return result


@kernel
def _remembered(
    cues: np.ndarray, valid: np.ndarray, gains: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """(frames, _PER_STREAM): the cues, and their running means, which are kept in `means`."""
    result = np.zeros((len(cues), _PER_STREAM), np.float32)
    for frame in range(len(cues)):
        for cue in range(_CUES if valid[frame] else 0):
            result[frame, cue] = cues[frame, cue]
            for memory in range(len(gains)):
                means[memory, cue] += gains[memory] * (cues[frame, cue] - means[memory, cue])
                result[frame, (memory + 1) * _CUES + cue] = means[memory, cue]
    return result


class StreamWeigher(Node):
    """Adds up streams' scores, each times a weight that is learnt on held-out clips.

    The sum is over the taught states. A decoder can instead take the weights and the streams.
    """

    inputs = {ANY_NAME: SCORES}
    outputs = {"scores": SCORES, "weights": FEATURES}

    adaptive: bool = param(
        True, "If false, each stream gets one fixed weight, also learnt.", only="training"
    )
    favour: dict[str, float] | None = param(
        None, "Multiplies some streams' weights, which are learnt frame by frame.", 0, 100
    )

    def describe(self, **streams: Stream) -> dict[str, Stream]:
        self.types = streams
        for name in (self.favour or {}).keys() - streams.keys():
            raise ValueError(f"'{name}' is favoured but is no input{suggest(name, streams)}")
        self.factors = np.array([(self.favour or {}).get(name, 1) for name in streams], np.float32)
        self.count, rate = len(streams), next(iter(streams.values())).rate
        self.gains = np.minimum(1, 1 / np.array(_MEMORIES) / (rate or VIDEO_RATE))
        return {
            "scores": Stream(SCORES, rate=rate, units=learnt_units(self.learnt)),
            "weights": Stream(FEATURES, (self.count,), rate),
        }

    def load(self, learnt: Arrays) -> None:
        self.learnt, self.taught = learnt, WordStates.from_arrays(learnt)
        self.gate = learnt["gate"].astype("f4").reshape(self.count * _PER_STREAM + 2, self.count)
        loop = Grammar(tuple((0, word, 0) for word in self.taught.words[1:]), (0,))
        self.network = build_network(loop, self.taught.lexicon)
        self.columns: list[list[int] | slice] = []  # of each stream, for the taught states
        for name, stream in self.types.items():
            labels = learnt.get(f"spelling.{name}", np.array(self.taught.units.labels))
            speller = Speller(stream.units or self.taught.units, self.taught, labels[None], {})
            same = speller.units == self.taught.units
            self.columns.append(slice(None) if same else speller.columns(labels.tolist()))

    def begin(self) -> None:
        self.beliefs = np.zeros((self.count, len(self.network.states)))
        self.nodes = np.ones((self.count, 1))
        self.means = np.zeros((self.count, len(_MEMORIES), _CUES))

    def process(self, **streams: Block) -> dict[str, Block]:
        scores, valid, cues = self.read(list(streams.values()))
        weights = np.logaddexp(0, cues @ self.gate) * valid.T * self.factors
        fused = np.einsum("ts,stj->tj", weights, scores)
        block = next(iter(streams.values()))
        known = np.any(valid, axis=0)
        return {
            "scores": block.with_values(fused, known),
            "weights": block.with_values(weights, known),
        }

    def read(self, blocks: list[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(streams, frames, states) log posteriors, (streams, frames) validity, and the cues."""
        valid = np.array([block.valid for block in blocks])
        scores = np.zeros((*valid.shape, len(self.taught)), np.float32)
        levels = np.zeros(valid.shape, np.float32)
        for stream, block in enumerate(blocks):
            if block.valid.any():
                values = block.values[:, self.columns[stream]]
                relative = log_softmax(values)
                levels[stream] = values[:, 0] - relative[:, 0]
                relative.clip(-30, 0, out=scores[stream])
        scores[~valid] = 0
        posteriors = np.exp(scores)
        posteriors[~valid] = 1 / len(self.taught)
        cues = [self._cues(n, posteriors, levels[n], valid[n]) for n in range(len(blocks))]
        together = valid.sum(0)[:, None] > 1
        drives = [np.hstack(cues) * (together & self.adaptive), together, ~together]
        return scores, valid, np.hstack(drives)

    def _cues(
        self, stream: int, posteriors: np.ndarray, level: np.ndarray, valid: np.ndarray
    ) -> np.ndarray:
        """(frames, _PER_STREAM) signs of how far one stream can be trusted, each near ±1."""
        own = posteriors[stream]
        overlaps = np.einsum("tj,stj->st", own, posteriors)
        shared = np.delete(overlaps, stream, 0).mean(0) if self.count > 1 else overlaps[0]
        sureness = np.log(overlaps[stream]) + 2
        coherence = _coherence(self.network, own, valid, self.beliefs[stream], self.nodes[stream])
        agreement = np.log((shared + 1e-5) * len(self.taught))
        speech = 4 * (1 - own[:, :SILENCE_STATES].sum(1))
        familiarity = 3 * np.arcsinh((level - 4) / 8)
        cues = np.column_stack([sureness, coherence + 2, agreement, speech, familiarity]) / 2
        return _remembered(cues.astype("f4"), valid, self.gains, self.means[stream])

    def fit(self, corpus: Corpus) -> Arrays:
        gate = np.zeros((self.count * _PER_STREAM + 2, self.count))
        arrays = corpus.align().as_arrays() | {"gate": gate}
        arrays |= {f"spelling.{n}": own for n, own in learn_spellings(corpus, self.types).items()}
        self.load(arrays)
        pieces = [piece for shard in corpus.trials(_TRIALS, _examples, self) for piece in shard]
        return arrays | {"gate": learn_gate(pieces)} if pieces else arrays


def _examples(utterances: list[Utterance], node: StreamWeigher) -> list[Examples]:
    pieces = []
    for utterance in utterances:
        states = utterance.states()
        if (states >= 0).any():
            node.begin()
            scores, valid, cues = node.read(list(utterance.inputs.values()))
            pieces.append(choose_examples(scores, valid, cues, states, node.taught))
    return pieces
