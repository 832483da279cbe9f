"""Phrases of talkers that the ear has not met, each searched under grammars that do and do not
have it. The judge's weights for the ear are fitted to these, and the decoder's costs chosen."""

from typing import NamedTuple

import numpy as np
from datasets import rows
from scipy.signal import fftconvolve, resample_poly

from ear.examples import NOISE_SHARES
from ear.noises import LENGTH, make_noises, room
from ear.speech import HOP, split
from lipflow import Block, run_node
from lipflow.formats.grammars import read_grammar
from lipflow.model import load_graph
from lipflow.nodes.english.pronouncing import in_dictionary
from lipflow.nodes.kinds import SAMPLE_RATE
from lipflow.nodes.neural.second_ear import hear_whole
from lipflow.nodes.search.grammar import Grammar
from lipflow.nodes.search.phones import PHONE_UNITS
from lipflow.nodes.search.word_states import WordStates
from lipflow.nodes.speech.two_pass_decoder import SECOND_SHARE

SIZES = (1, 1, 1, 2, 2, 3, 4, 6, 9, 13)  # words in a phrase
SHORTEST = 28  # frames; a word that is over sooner was never said as a command is
CONDITIONS = ("clean", "room", "noise", "din", "drowned")
# Pairs of phones that some accents of English exchange or merge.
ACCENTS = (
    "IH IY, EH AE, EH IH, EH EY, AE AA, AA AO, AA OW, AO OW, AH UH, AH AA, AH EH, AH IH, UH UW, "
    "EY AY, EY IY, AY AA, AW OW, ER AH, TH T, TH S, DH D, DH Z, V W, Z S, SH CH, T D, NG N"
)
ACCENTED = 0.4  # the share of phrases that get one of those, simulated in their scores
SNRS = {"noise": (5, 20), "din": (-2, 5), "drowned": (-40, -25)}


class Trial(NamedTuple):
    sort: str  # of grammar
    condition: str
    said: tuple[str, ...]
    speaker: str
    sentences: list


def _phrases(random, count):
    """Runs of words, which start and end at a pause where they can."""
    speeches = [speech for name in ("librispeech", "chatter") for speech in split(name)[1]]
    spelt = split("an4")[1]
    made = 0
    while made < count:
        pool = spelt if random.random() < 0.3 else speeches
        speech, size = pool[random.integers(len(pool))], random.choice(SIZES)
        words = [("", -99, -99), *speech.words, ("", 10**6, 10**6)]
        runs = [
            n
            for n in range(1, len(words) - size)
            if words[n + size - 1][2] - words[n][1] >= SHORTEST
        ]
        if not runs:
            continue
        paused = [
            (words[n][1] > words[n - 1][2]) + (words[n + size][1] > words[n + size - 1][2])
            for n in runs
        ]
        odds = 8.0 ** np.array(paused, int)
        first = random.choice(runs, p=odds / odds.sum())
        said = tuple(word for word, *_ in words[first : first + size])
        start = max(words[first - 1][2], words[first][1] - 30, 0)
        stop = min(words[first + size][1], words[first + size - 1][2] + 30)
        if all(map(in_dictionary, said)):
            made += 1
            yield said, speech.samples[start * HOP : stop * HOP].astype("f4"), speech.speaker


def _played(samples, condition, noises, random):
    def noise(sort, level):
        own = noises[sort][random.integers(len(noises[sort]))]
        return level * np.resize(np.roll(own, random.integers(LENGTH)), len(sound))

    samples = resample_poly(samples, 20, random.integers(18, 25))  # commands are said quickly
    sound = np.pad(samples / samples.std(), (random.integers(1000, 16_000), 8000))
    if condition == "room":
        sound = fftconvolve(sound, response := room(random))[: len(sound)] / np.linalg.norm(
            response
        )
    sound = sound + noise("steady", 10 ** random.uniform(-3, -1.7))
    if condition in SNRS:
        sort = random.choice(list(NOISE_SHARES), p=list(NOISE_SHARES.values()))
        sort = "babble" if condition == "drowned" and random.random() < 0.6 else sort
        sound = sound + noise(sort, 10 ** (-random.uniform(*SNRS[condition]) / 20))
    return (sound * 10 ** random.uniform(-1.7, -0.1) / abs(sound).max()).astype("f4")


def heard_phrases(count, settings=(), seed=0):
    """Each phrase in each condition, with its scores once both ears have heard it."""
    random, graph = np.random.default_rng(seed), load_graph("avsr", settings)
    noises = make_noises(random, split("librispeech")[0])
    for said, samples, speaker in _phrases(random, count):
        for condition in CONDITIONS:
            sound = Block.of(_played(samples, condition, noises, random), SAMPLE_RATE)
            [spectrum] = run_node(
                graph.steps["spectrum"].node, {"audio": sound}, SAMPLE_RATE
            ).values()
            [scores] = run_node(graph.steps["heard"].node, {"spectrum": spectrum}, 100).values()
            both = scores.values + SECOND_SHARE * (hear_whole(spectrum.values) - scores.values)
            yield said, speaker, condition, scores.with_values(both)


def _accented(scores, random):
    one, other = (
        [column for label, column in PHONE_UNITS.columns.items() if label.startswith(f"{phone}.")]
        for phone in random.choice(ACCENTS.split(",")).split()
    )
    values = scores.values.copy()
    values[:, one + other] = values[:, other + one]
    return scores.with_values(values)


def typed_decoder(settings):
    """The default graph's decoder, in one pass on the sound alone, and with no taught words."""
    once = {"search.use": "viterbi-decoder", "search.in": {"audio": "heard"}}
    graph = load_graph("avsr", once | dict(settings))
    spellings = {"spellings.audio": np.full((1, 3), "silence")}
    arrays = WordStates.sized({}, 0.85).as_arrays() | Grammar.of(["a"]).as_arrays() | spellings
    graph.teach({"search": arrays})
    return graph.steps["search"].node


def trials(heard, settings=(), seed=0):
    random, decoder = np.random.default_rng(seed), typed_decoder(settings)
    text = [word for row in rows("librispeech/train.csv") for word in row["text"].split()]
    known = {word for word in set(text) if in_dictionary(word)}
    short = sorted(word for word in known if 2 <= len(in_dictionary(word)[0]) <= 5)

    brief = [word for word in short if len(in_dictionary(word)[0]) == 2]

    def decoys(count, said):
        sounds = in_dictionary(said[0]) if len(said) == 1 else []
        for _ in range(count):
            first, size = random.integers(len(text) - 20), random.choice([1, len(said), 2])
            words = text[first : first + size] if size > 1 else [short[random.integers(len(short))]]
            alike = size == 1 and set(sounds) & set(in_dictionary(words[0]))
            if known.issuperset(words) and tuple(words) != said and not alike:
                yield words

    def slots():
        """Countless sentences, so that some long one comes near any sound."""
        count, arcs = random.integers(3, 9), set()
        for at in range(count):
            for word in (text[n] for n in random.integers(len(text), size=random.integers(3, 25))):
                arcs |= {(at, word, at + 1)} if word in known else set()
            arcs.add((at, short[random.integers(len(short))], at + 1))
        return Grammar(tuple(sorted(arcs)), tuple(range(max(3, count - 2), count + 1)))

    for said, speaker, condition, scores in heard:
        scores = _accented(scores, random) if random.random() < ACCENTED else scores
        at, word = (
            random.integers(len(said)),
            str(random.choice(brief if random.random() < 0.6 else short)),
        )
        others = list(decoys(random.choice([5, 20, 60]), said))
        like = [
            (*said[:at], short[n], *said[at + 1 :]) for n in random.integers(len(short), size=99)
        ]
        grammars = {
            "has it": [said, *others],
            "has its like": [said, *like],
            "lacks it": list(decoys(random.choice([10, 40, 120]), said)),
            "another word": [*like[: random.integers(1, 5)], *others],
            "a word more": [(*said, word) if random.random() < 0.6 else (word, *said), *others],
        }
        if size := min(3, len(said) - 1):
            size = random.integers(1, size + 1)
            grammars["a part of it"] = [
                said[:size] if random.random() < 0.5 else said[-size:],
                *others,
            ]
        compiled = {sort: read_grammar(map(" ".join, own)) for sort, own in grammars.items()}
        for sort, grammar in (compiled | {"slots": slots()}).items():
            decoder.set_grammar(grammar)
            decoder.begin()
            given = [*decoder.process(audio=scores).values, *decoder.finish().values]
            truth = () if condition == "drowned" else said
            yield Trial(sort, condition, truth, speaker, [s for s in given if s.words])
