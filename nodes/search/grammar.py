"""The word orders allowed, as an automaton, and how one is learnt from transcripts."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.nodes.search.intents import Intents, Meaning

Place = TypeVar("Place", bound=Hashable)

MOST_ARCS = 250_000
_START, _END = "<s>", "</s>"  # no word has angle brackets
_DAMAGED = "its grammar is not whole"


@dataclass(frozen=True)
class Grammar:
    """Sentences are the paths from node 0 to a final node."""

    arcs: tuple[tuple[int, str, int], ...]  # source, word, target
    finals: tuple[int, ...]
    weights: tuple[float, ...] = ()  # one for each arc, or none if they are all alike
    intents: Intents | None = field(default=None, repr=False)
    sounds_like: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, words: Sequence[str]) -> "Grammar":
        """Exactly one sentence."""
        return cls(tuple((at, word, at + 1) for at, word in enumerate(words)), (len(words),))

    @classmethod
    def explored(
        cls,
        start: Place,
        onward: Callable[[Place], Iterable[tuple[str, Place]]],
        final: Callable[[Place], bool],
    ) -> "Grammar":
        """The automaton of the places that can be reached from `start`."""
        places, numbers, arcs = [start], {start: 0}, []
        for place in places:
            for word, target in onward(place):
                if target not in numbers:
                    numbers[target] = len(places)
                    places.append(target)
                arcs.append((numbers[place], word, numbers[target]))
            if len(arcs) > MOST_ARCS:
                raise LipflowError(f"the grammar is past the limit of {MOST_ARCS:,} arcs")
        return cls(tuple(dict.fromkeys(arcs)), tuple(numbers[p] for p in places if final(p)))

    @cached_property
    def words(self) -> set[str]:
        return {word for _, word, _ in self.arcs}

    def chances(self) -> np.ndarray:
        """Each arc's probability, given its source."""
        sources = np.array([source for source, _, _ in self.arcs], int)
        weights = np.array(self.weights) if self.weights else np.ones(len(sources))
        return weights / np.bincount(sources, weights)[sources]

    def sentences(self, most: int) -> list[str]:
        """All that it allows; or none, if they are more than `most`."""
        onward = defaultdict(list)
        for source, word, target in self.arcs:
            onward[source].append((word, target))
        paths: list[tuple[int, tuple[str, ...]]] = [(0, ())]
        found: list[str] = []
        while paths and len(paths) + len(found) <= 2 * most:
            paths = [(to, (*words, word)) for node, words in paths for word, to in onward[node]]
            found += (" ".join(words) for node, words in paths if node in self.finals)
        return [] if paths or len(found) > most else found

    def meaning(self, words: Sequence[str]) -> Meaning:
        """The public rule that a sentence matches, and its slots."""
        return self.intents.meaning(words) if self.intents else (None, {})

    def as_arrays(self) -> dict[str, np.ndarray]:
        numbers = {word: number for number, word in enumerate(sorted(self.words))}
        arcs = [(source, numbers[word], target) for source, word, target in self.arcs]
        arrays = {
            "vocabulary": np.array(list(numbers), str),
            "arcs": np.array(arcs, int).reshape(-1, 3),
            "finals": np.array(self.finals, int),
        }
        if self.weights:
            arrays["arc_weights"] = np.array(self.weights)
        if self.intents:
            arrays["intents"] = _packed(self.intents.states)
        if self.sounds_like:
            arrays["sounds_like"] = _packed(dict(self.sounds_like))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Grammar":
        """Other arrays may be among them. Damage raises ValueError."""
        try:
            vocabulary, arcs, finals = arrays["vocabulary"], arrays["arcs"], arrays["finals"]
            weights = arrays.get("arc_weights", np.ones(0))
            _check(vocabulary, arcs, finals, weights)
            intents = Intents.checked(_unpacked(arrays["intents"])) if "intents" in arrays else None
            spelt = _unpacked(arrays["sounds_like"]) if "sounds_like" in arrays else {}
            sounds_like = {word: tuple(map(str.strip, ways)) for word, ways in spelt.items()}
        except (KeyError, TypeError, AttributeError, RecursionError):
            raise ValueError(_DAMAGED) from None
        sources, words, targets = arcs.T.tolist()
        named = tuple(zip(sources, map(vocabulary.tolist().__getitem__, words), targets))
        return cls(named, tuple(finals.tolist()), tuple(weights.tolist()), intents, sounds_like)


def _packed(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


def _unpacked(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def _check(
    vocabulary: np.ndarray, arcs: np.ndarray, finals: np.ndarray, weights: np.ndarray
) -> None:
    forms = [(array.dtype.kind, array.ndim) for array in (vocabulary, arcs, finals, weights)]
    if not (
        forms == [("U", 1), ("i", 2), ("i", 1), ("f", 1)]
        and arcs.shape[1] == 3
        and len(arcs) <= MOST_ARCS
        and np.all((arcs >= 0) & (arcs <= [len(arcs), len(vocabulary) - 1, len(arcs)]))
        and np.all((finals >= 0) & (finals <= arcs[:, ::2].max(initial=0)))
        and len(weights) in (0, len(arcs))
        and np.all((weights > 0) & np.isfinite(weights))
    ):
        raise ValueError(_DAMAGED)


def learn_grammar(transcripts: Iterable[tuple[str, ...]]) -> Grammar:
    """A list of phrases where transcripts repeat, and classes of words where they do not.

    The share of transcripts that occur once estimates how often the next will be new (Good, 1953).
    """
    counts = Counter(filter(None, transcripts))
    once = sum(count == 1 for count in counts.values())
    return _phrases(counts) if once <= 0.2 * counts.total() else _word_classes(counts)


def _phrases(phrases: Counter[tuple[str, ...]]) -> Grammar:
    """A place is the set of endings still possible, so phrases share starts and ends."""

    def onward(endings: frozenset) -> list[tuple[str, frozenset]]:
        rests = defaultdict(set)
        for ending in filter(None, endings):
            rests[ending[0]].add(ending[1:])
        return [(word, frozenset(rests[word])) for word in sorted(rests)]

    return Grammar.explored(frozenset(phrases), onward, lambda endings: () in endings)


def _word_classes(sentences: Iterable[tuple[str, ...]]) -> Grammar:
    """Word pairs, where words that are followed by much the same words pool their followers."""
    followers: dict[str, set[str]] = defaultdict(set)
    for sentence in sentences:
        for word, following in zip((_START, *sentence), (*sentence, _END)):
            followers[word].add(following)
    classes = [({word}, followers[word]) for word in sorted(followers)]
    while True:
        merged: list[tuple[set[str], set[str]]] = []
        for members, after in sorted(classes, key=lambda pair: -len(pair[1])):
            for other, pooled in merged:
                if 2 * len(after & pooled) >= len(after):
                    other |= members
                    pooled |= after
                    break
            else:
                merged.append((set(members), set(after)))
        if len(merged) == len(classes):
            break
        classes = merged
    place = {word: frozenset(after) for members, after in classes for word in members}
    return Grammar.explored(
        place[_START],
        lambda after: [(word, place[word]) for word in sorted(after - {_END})],
        lambda after: _END in after,
    )
