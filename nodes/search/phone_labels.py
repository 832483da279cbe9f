"""The state of each frame that the ear hears clearly, by the words if they are known."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from lipflow.nodes.english.pronouncing import in_dictionary
from lipflow.nodes.neural.perceptron import log_softmax
from lipflow.nodes.search.beam import best_path
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import SILENCE, Lexicon
from lipflow.nodes.search.network import Network, build_network
from lipflow.nodes.search.phones import PHONES, RESTING, STATES, STAY, phone_loop

_CLEAR = 0.3  # the least posterior of a frame's phone
_PHONE_OF = np.append(0, 1 + np.arange(len(PHONES)).repeat(STATES))  # 0 is silence


def phone_labels(scores: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """From scores of `PLAIN_UNITS`, the column of each frame's, or -1 where in doubt."""
    network = _said(words) if words and all(map(in_dictionary, words)) else phone_loop()
    positions = best_path(network, np.ascontiguousarray(scores))
    if positions is None:
        return np.full(len(scores), -1)
    labels = network.states[positions]
    sure = (np.exp(log_softmax(scores)) * (_PHONE_OF[labels, None] == _PHONE_OF)).sum(1)
    return np.where(sure >= _CLEAR, labels, -1)


def _said(words: Sequence[str]) -> Network:
    ways = [(word, way) for word in dict.fromkeys(words) for way in in_dictionary(word)]
    firsts = [[1 + STATES * PHONES.index(phone) for phone in way] for _, way in ways]
    states = np.append(0, np.add.outer(list(chain(*firsts)), np.arange(STATES)))
    starts = np.cumsum([0, 1, *(STATES * len(own) for own in firsts)])
    stay = np.where(states, STAY, RESTING)
    lexicon = Lexicon((SILENCE, *(word for word, _ in ways)), starts, stay, states)
    return build_network(Grammar.of(words), lexicon)
