"""The phones of English, as CMUdict writes them, and the three states that each is heard in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipflow.flow.stream import Units
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.lexicon import OTHER, SILENCE, Lexicon
from lipflow.nodes.search.network import Network, build_network
from lipflow.nodes.search.word_states import WordStates

# A phone's edges sound different beside different neighbours, and alike beside those of a family.
FAMILIES = {
    "edge": [],  # of the word
    "lips": ["P", "B", "M", "F", "V"],
    "tip": ["T", "D", "N", "S", "Z", "TH", "DH"],
    "blade": ["SH", "ZH", "CH", "JH", "Y"],
    "back": ["K", "G", "NG"],
    "r": ["R", "ER"],
    "lw": ["L", "W"],
    "front": ["IY", "IH", "EY", "EH", "AE"],
    "open": ["AA", "AH", "AY", "AW", "HH"],
    "round": ["AO", "OW", "OY", "UH", "UW"],
}
FAMILY_OF = {phone: family for family, phones in FAMILIES.items() for phone in phones}
PHONES = sorted(FAMILY_OF)
STATES = 3
STAY = 0.62  # the probability of a state's loop to itself: a phone lasts about 80 ms
RESTING = 0.95  # the same in silence


def states_in_context(phones: Sequence[str], plain: bool = False) -> list[tuple[str, int, str]]:
    """Each state of a word: its phone, its place in that, and the family on that side of it."""
    families = ["edge", *(FAMILY_OF[phone] for phone in phones), "edge"]
    return [
        (phone, place, "" if plain else beside)
        for phone, before, after in zip(phones, families, families[2:])
        for place, beside in enumerate((before, "", after))
    ]


def label(phone: str, place: int, beside: str) -> str:
    return f"{phone}.{place}.{beside}" if beside else f"{phone}.{place}"


_SIDES = (FAMILIES, [""], FAMILIES)  # of each of a phone's states
_LABELS = [
    label(phone, place, beside)
    for phone in PHONES
    for place, families in enumerate(_SIDES)
    for beside in families
]
PHONE_UNITS = Units("phone states", ("silence", OTHER, *_LABELS), silent=("silence",))
_PLAIN = [label(phone, place, "") for phone in PHONES for place in range(STATES)]
# Lips show too little, in the talk that they can be learnt from, to tell a phone's neighbours.
PLAIN_UNITS = Units("plain phone states", ("silence", *_PLAIN), silent=("silence",))
LEARNT_UNITS = replace(PLAIN_UNITS, name="plain phone states of a known talker")
LIP_PHONES = (PLAIN_UNITS, LEARNT_UNITS)
# For each of those, its first column among the ear's, which is at the edge of a word.
_PLAIN_COLUMNS = np.array([
    PHONE_UNITS.columns.get(name, PHONE_UNITS.columns.get(f"{name}.edge"))
    for name in PLAIN_UNITS.labels
])  # fmt: skip
# The same states as those of taught words, so that what learns words can learn phones.
PHONE_STATES = WordStates.sized(dict.fromkeys(PHONES, STATES), STAY)
# Silence and other speech count as one more phone, the last.
PHONE_OF_UNIT = np.append([-1, -1], np.arange(len(PHONES)).repeat(len(_LABELS) // len(PHONES)))
IS_VOWEL = np.array([phone[0] in "AEIOU" for phone in PHONES] + [False])


def without_neighbours(scores: np.ndarray) -> np.ndarray:
    """The ear's scores as those of `PLAIN_UNITS`: each state's best, beside any family."""
    plain = np.maximum.reduceat(scores, _PLAIN_COLUMNS, axis=1)
    plain[:, 0] = scores[:, 0]
    return plain


def phone_loop() -> Network:
    """Any phones in any order. It reads silence from column 0, and then each phone's states."""
    starts = np.append(0, 1 + STATES * np.arange(len(PHONES) + 1))
    stay = np.append(RESTING, np.full(starts[-1] - 1, STAY))
    lexicon = Lexicon((SILENCE, *PHONES), starts, stay, np.arange(starts[-1]))
    return build_network(Grammar(tuple((0, phone, 0) for phone in PHONES), (0,)), lexicon)
