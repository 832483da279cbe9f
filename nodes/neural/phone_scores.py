"""From an ear's logits to the scores of `PHONE_UNITS`."""

from math import log

import numpy as np

from lipflow.flow.kernel import copy_into, kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.neural.perceptron import log_softmax
from lipflow.nodes.neural.transformer import STRIDE, Network
from lipflow.nodes.search.forward_backward import forward_step
from lipflow.nodes.search.lexicon import OTHER
from lipflow.nodes.search.network import Network as Loop
from lipflow.nodes.search.phones import FAMILIES, PHONE_UNITS, PHONES, STATES, phone_loop

PRIOR, CONTEXT = 0.5, 0.6

_CLASSES = 1 + STATES * len(PHONES)  # silence, and the states without their neighbours
_EDGES = 2 * len(PHONES)  # the first and last states
_LEAST_SPEECH = 1e-4  # the chance of it, in the plainest silence
_LEAST_LIKELY = -3.0  # nats for a family, however unlikely: speech is not cut into words

Beliefs = tuple[np.ndarray, np.ndarray]  # in each place of the free loop, and in its one node


def as_whisper_scales(spectrum: np.ndarray) -> np.ndarray:
    return spectrum.astype("f4") / np.float32(4 * log(10)) + 1


class PhoneScorer:
    """`prior` is the power of the states' prior to divide out; `context` weighs the neighbours."""

    def __init__(self, arrays: Arrays, prior: float = PRIOR, context: float = CONTEXT) -> None:
        self.network, self.loop, self.context = Network(arrays), phone_loop(), np.float32(context)
        self.state_prior = prior * np.log(arrays["state_shares"], dtype="f4").reshape(_CLASSES)
        self.family_prior = np.log(arrays["family_shares"], dtype="f4").reshape(
            len(FAMILIES), _EDGES
        )
        sizes = self.network.states.outputs, self.network.families.outputs
        if sizes != (STRIDE * _CLASSES, self.family_prior.size):
            raise ValueError("it does not score these phones")

    def first_beliefs(self) -> Beliefs:
        return np.zeros(len(self.loop.states)), np.ones(1)

    def scores(
        self, states: np.ndarray, families: np.ndarray, frames: int, beliefs: Beliefs
    ) -> np.ndarray:
        """Of the first `frames` that these logits cover. It moves `beliefs` on."""
        states = log_softmax(states.reshape(-1, _CLASSES)[:frames]) - self.state_prior
        families = families.reshape(-1, *self.family_prior.shape)
        families = log_softmax(families, axis=1) - self.family_prior
        scores = _in_context(states, self.context * np.maximum(families, _LEAST_LIKELY))
        likelihoods = np.exp(states, dtype=float)
        scores[:, PHONE_UNITS.columns[OTHER]] = _any(self.loop, likelihoods, *beliefs)
        return scores


@kernel
def _in_context(states: np.ndarray, bonuses: np.ndarray) -> np.ndarray:
    """The scores in the order of `PHONE_UNITS`, but for `<other>`."""
    families, edges = bonuses.shape[1:]
    scores = np.empty((len(states), 2 + edges * families + edges // 2), np.float32)
    for frame in range(len(states)):
        row, own, bonus = scores[frame], states[frame], bonuses[frame // STRIDE]
        row[0] = own[0]
        for phone in range(edges // 2):
            state, at = 1 + STATES * phone, 2 + (2 * families + 1) * phone
            row[at + families] = own[state + 1]
            for family in range(families):
                row[at + family] = own[state] + bonus[family, 2 * phone]
                row[at + families + 1 + family] = own[state + 2] + bonus[family, 2 * phone + 1]
    return scores


@kernel
def _any(loop: Loop, likelihoods: np.ndarray, beliefs: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each frame's log-likelihood as speech, given those before it, under a free loop of phones."""
    result, after = np.empty(len(likelihoods), np.float32), np.empty(len(beliefs))
    for frame in range(len(likelihoods)):
        total = forward_step(loop, beliefs, ends, likelihoods[frame], after)
        result[frame] = np.log(total * max(1 - after[0], _LEAST_SPEECH))
        copy_into(beliefs, after)
    return result
