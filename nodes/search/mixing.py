"""Several streams of scores as one. Each state of the search reads one column from each stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf

import numpy as np

from lipflow.flow.errors import GraphError
from lipflow.flow.kernel import kernel
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import LEAD_IN, OTHER, SILENCE, Lexicon
from lipflow.nodes.search.phones import LIP_PHONES, PLAIN_UNITS
from lipflow.nodes.search.sheet import Sheet
from lipflow.nodes.search.spelling import Form, Speller

_UNSEEN_SPEECH = -0.5  # nats a frame: where no stream has anything, silence is a little likelier
_LEAD_INS = ("okay", "ok")
_OTHER_PLACES, _OTHER_STAY = 2, 0.9
_HEAVIEST = 1.3  # a stream's weight; far above 1, the beam and the costs would count for too little
_MOUTHED = 1.0  # nats a frame: the most that the ear's silence tells against what the lips may say
# A stream with no unit for other speech gives it its best score, less some nats a frame. Beside one
# that has such a unit it gives up more, so that lips which are hard to read never outvote the ear.
_BELOW_BEST, _FAR_BELOW_BEST = 3.0, 6.0


@dataclass(frozen=True)
class Mixer:
    """A grammar's words in the units of every stream that can spell them all.

    A stream of taught words may borrow the lips' phones for the rest, if most of its own are used.
    """

    sheet: Sheet
    read: tuple[str, ...]  # those streams
    lexicon: Lexicon
    columns: np.ndarray  # (streams read, states) in the sheet
    silent: np.ndarray  # (states,) bool
    taught: frozenset[str]  # the words that may be judged as they were taught

    @classmethod
    def of(cls, grammar: Grammar, spellers: Mapping[str, Speller], sheet: Sheet) -> "Mixer":
        taught = next(iter(spellers.values())).taught
        known = frozenset(taught.words[1:])
        if grammar.words <= known:
            words = list(taught.words[1:])  # a word is judged against all that might have been said
        else:
            words = sorted(grammar.words)
            known = known if 2 * len(known & grammar.words) >= len(known) else frozenset()
        spelt: dict[str, list[list[Form]]] = {}
        readers = [
            name for units in LIP_PHONES for name in spellers if sheet.streams[name] == units
        ]
        lender = readers[-1] if readers else None
        for name in sorted(spellers, key=lambda name: name != lender):
            spare = spelt.get(lender, []) if lender and known else []
            spelt[name] = _spelt(spellers[name], sheet.firsts[name], words, grammar, spare)
        read = tuple(name for name in spellers if spelt[name])
        if not read:
            raise GraphError("no stream of this model has units for every word of the grammar")
        rest = taught.stay[taught.states_of(SILENCE)].tolist()
        ways = [(SILENCE, [_moved(spellers[n].silence, sheet.firsts[n]) for n in read], rest)]
        for number, word in enumerate(words):
            ways += [(word, *way) for way in _side_by_side([spelt[name][number] for name in read])]
        if any(map(sheet.is_open, read)):
            others = [[sheet.others[name]] * _OTHER_PLACES for name in read]
            ways.append((OTHER, others, [_OTHER_STAY] * _OTHER_PLACES))
            if grammar.words.isdisjoint(_LEAD_INS) and any(spellers[n].is_english for n in read):
                lead_ins = [_lead_ins(spellers[name], sheet, name) for name in read]
                ways += [(LEAD_IN, *way) for way in _side_by_side(lead_ins)]
        names, places, stays = zip(*ways)
        columns = np.array([np.fromiter(chain(*own), np.int64) for own in zip(*places)])
        keys = np.ravel_multi_index(tuple(columns), tuple(columns.max(1) + 1))
        _, firsts, states = np.unique(keys, return_index=True, return_inverse=True)
        starts = np.cumsum([0, *map(len, stays)])
        lexicon = Lexicon(names, starts, np.fromiter(chain(*stays), float), states)
        silent = np.isin(np.arange(len(firsts)), states[: starts[1]])
        return cls(sheet, read, lexicon, np.ascontiguousarray(columns[:, firsts]), silent, known)

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """(frames, streams read). Where no ear has sound, the heaviest counts in full."""
        weights = rows[:, [self.sheet.weights[name] for name in self.read]]
        heaviest = weights.max(1, keepdims=True, initial=1e-9)
        heard = weights[:, list(map(self.sheet.is_open, self.read))].any(1, keepdims=True)
        alone = np.count_nonzero(weights, axis=1)[:, None] == 1
        return weights / np.where(alone | ~heard, heaviest, np.maximum(1, heaviest / _HEAVIEST))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(frames, states), from rows of the sheet."""
        sheet, weights = self.sheet, self.weights(rows)
        ears = np.array([sheet.is_open(name) for name in self.read])
        trusted = ~ears & [sheet.streams[name] != PLAIN_UNITS for name in self.read]
        floors = np.full(weights.shape, -inf, np.float32)
        silences = rows[:, self.columns[ears, self.lexicon.states[0]]]
        floors[:, ears] = np.where(
            weights[:, trusted].any(1, keepdims=True), silences - _MOUTHED, -inf
        )
        scores = _mixed(rows, self.columns, weights, floors, self.silent)
        for way in self.lexicon.ways.get(OTHER, ()):
            below = np.where(weights[:, ears].any(1), _FAR_BELOW_BEST, _BELOW_BEST)
            other = self.lexicon.states[self.lexicon.starts[way]]
            scores[:, other] -= below * weights[:, ~ears].sum(1)
        return scores


def _moved(columns: list[int], by: int) -> list[int]:
    return [column + by for column in columns]


def _spelt(
    speller: Speller, first: int, words: Sequence[str], grammar: Grammar, spare: list[list[Form]]
) -> list[list[Form]]:
    """Each word's forms in the sheet, or else its `spare` ones; nothing if any word has neither."""
    spelt = []
    for number, word in enumerate(words):
        forms = speller.forms(word, grammar.sounds_like.get(word, ()))
        if not (forms or spare):
            return []
        spelt.append([(_moved(own, first), stay) for own, stay in forms] or spare[number])
    return spelt


def _lead_ins(speller: Speller, sheet: Sheet, name: str) -> list[Form]:
    """To a stream that is not of English phones, they are other speech."""
    forms = speller.forms(_LEAD_INS[0]) if speller.is_english else []
    own = [(_moved(columns, sheet.firsts[name]), stay) for columns, stay in forms]
    return own or [([sheet.others[name]], [_OTHER_STAY])]


def _side_by_side(forms: list[list[Form]]) -> list[tuple[list[list[int]], list[float]]]:
    """The ways of the stream that has most, with the other streams' forms stretched to fit."""
    ways = []
    most = max(forms, key=lambda own: (len(own), len(own[0][1]) > 1))
    for number, (_, stay) in enumerate(most):
        beside = (own[min(number, len(own) - 1)][0] for own in forms)
        ways.append(([_stretched(columns, len(stay)) for columns in beside], stay))
    return ways


def _stretched(columns: list[int], length: int) -> list[int]:
    if len(columns) == length:
        return columns
    return [columns[int((place + 0.5) * len(columns) / length)] for place in range(length)]


@kernel
def _mixed(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    floors: np.ndarray,
    silent: np.ndarray,
) -> np.ndarray:
    scores = np.zeros((len(rows), len(silent)), np.float32)
    for frame in range(len(rows)):
        row, mixed, known = rows[frame], scores[frame], False
        for stream in range(len(columns)):
            weight, floor, own = weights[frame, stream], floors[frame, stream], columns[stream]
            if weight > 0:
                known = True
                for state in range(len(mixed)):
                    mixed[state] += weight * max(row[np.uint64(own[state])], floor)
        if not known:
            for state in range(len(mixed)):
                mixed[state] = _UNSEEN_SPEECH * (not silent[state])
    return scores
