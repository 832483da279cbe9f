"""Units, pronunciations and grammar as three things, and a search that follows its beam."""

import tracemalloc
from itertools import product

import numpy as np
import pytest

from lipflow import (
    SCORES,
    Block,
    Grammar,
    LipflowError,
    Stream,
    Units,
    WordStates,
    build_network,
    run_node,
)  # fmt: skip
from lipflow.formats.grammars import read_grammar
from lipflow.nodes.search.beam import searched
from lipflow.nodes.speech.viterbi_decoder import ViterbiDecoder

LETTERS = Units("letters", ("_", "a", "b", "c"), silent=("_",))
OPEN = Units("letters", (*LETTERS.labels, "<other>"), silent=("_",))
SHAPES = Units("shapes", ("rest", "wide", "round"), silent=("rest",))
SPELT = {word: " ".join(np.repeat([*word], 6)) for word in ("ab", "ba", "cab", "c")}


def scores(text, units):
    """A tenth of a second of each label. Other speech scores as well as any letter."""
    labels = np.repeat(text.split() if " " in text else list(text), 10)
    right = np.array(units.labels) == labels[:, None]
    right[:, [label == "<other>" for label in units.labels]] = True
    return Block.of(np.where(right, 0, -8).astype("f4"), 100)


def decoder(phrases, streams, spellings=None, taught=None, **settings):
    node = ViterbiDecoder(**{"pronunciations": SPELT, "pause": 0.2} | settings)
    node.describe(**{name: Stream(SCORES, rate=100, units=own) for name, own in streams.items()})
    rows = spellings or {name: [own.silent[0]] * 3 for name, own in streams.items()}
    arrays = {f"spellings.{name}": np.array([row]) for name, row in rows.items()}
    node.load(
        WordStates.sized(taught or {}, 0.9).as_arrays() | read_grammar(phrases).as_arrays() | arrays
    )
    return node


def heard(node, **inputs):
    units = {name: stream.units for name, stream in node.types.items()}
    blocks = {name: scores(text, units[name]) for name, text in inputs.items()}
    sentences = run_node(node, blocks, 100, units=units)["words"].values
    return [s.refusal.reason if s.refusal else s.text for s in sentences]


def test_words_share_units_and_need_no_training():
    node = decoder(["ab c", "ba", "cab"], {"x": LETTERS})
    assert heard(node, x="__cab___abc___ba_") == ["cab", "ab c", "ba"]


def test_each_place_reads_one_column_from_streams_of_different_units():
    """Neither stream alone tells the three words apart."""
    spellings = {"x": [*"___aabbbb"], "y": ["rest"] * 3 + ["wide"] * 4 + ["round"] * 2}
    taught = dict.fromkeys(("one", "two", "three"), 2)
    node = decoder(
        list(taught), {"x": LETTERS, "y": SHAPES}, spellings, taught, pronunciations=None
    )
    for word, letter, shape in ("one", "a", "wide"), ("two", "b", "wide"), ("three", "b", "round"):
        assert heard(node, x=f"_{letter}_", y=f"rest {shape} rest") == [word]


def test_a_stream_that_cannot_spell_the_grammar_is_left_out():
    streams = {"x": LETTERS, "y": WordStates.sized({"ab": 2}, 0.9).units}
    node = decoder(["ab"], streams, {"x": [*"___ab"]}, {"ab": 2})
    assert not node.idle(set()) - {"weights"}
    node.set_grammar(read_grammar(["ab", "ba"]))
    assert "y" in node.idle(set())
    assert heard(node, x="_ba_", y=".0 ab.0 ab.1 .0") == ["ba"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("__abcab___", ["ab cab"]),
        ("__ab____________________", ["not finished"]),
        ("__abcabaaacc___", ["not in the grammar"]),
        ("__cccaaabcab___", ["not in the grammar"]),
        ("__ccbbaa___abcab___", ["not in the grammar", "ab cab"]),
        ("__ab_____abcab___", ["not finished", "ab cab"]),
        ("__ab_____cab___", ["ab cab"]),
        ("__ab____________________cab___", ["not finished", "not in the grammar"]),
    ],
)
def test_other_speech_competes_with_the_grammar(said, expected):
    assert heard(decoder(["ab cab"], {"x": OPEN}), x=said) == expected


def test_a_new_grammar_starts_with_the_next_sentence():
    node = decoder(["ab c"], {"x": OPEN})
    node.begin()
    first, rest = scores("__abc___ba___", OPEN).split(0.35)
    node.process(x=first)
    node.set_grammar(read_grammar(["ba"]))
    assert [sentence.text for sentence in node.process(x=rest).values] == ["ab c", "ba"]


def test_scores_that_do_not_fit_the_decoder_are_refused():
    with pytest.raises(ValueError, match="do not say what their units are"):
        ViterbiDecoder().describe(x=Stream(SCORES, (7,), 100))
    with pytest.raises(ValueError, match="'ab' is said with 'a', which no input scores"):
        decoder(["ab"], {"x": SHAPES})
    with pytest.raises(LipflowError, match="units for every word"):
        decoder(["abc"], {"x": LETTERS})
    with pytest.raises(ValueError, match="which of their labels are silence"):
        Stream(SCORES, units=Units("letters", ("a",), ()))


def test_memory_follows_the_beam_and_the_beam_keeps_the_best_path():
    taught = WordStates.sized({f"w{n}": 8 for n in range(30)}, 0.6)
    words = taught.words[1:]
    arcs = [(0, word, 1 + n) for n, word in enumerate(words)]
    arcs += [
        (1 + n, word, 31 + 30 * n + m)
        for (n, _), (m, word) in product(*[list(enumerate(words))] * 2)
    ]
    arcs += [(node, word, 931) for node in range(31, 931) for word in words[:10]]
    network = build_network(Grammar(tuple(arcs), (931,)), taught.lexicon)
    states = [0, 1, 2, *(s for word in ("w7", "w21", "w3") for s in taught.states_of(word))]
    right = np.repeat(states, 30)[:, None] == np.arange(len(taught))
    noisy = np.where(right, 0, np.random.default_rng(0).normal(-6, 2, right.shape)).astype("f4")
    exact = searched(network, noisy).path()
    tracemalloc.start()
    path = searched(network, noisy, beam=60).path()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path == exact and [network.words[chain] for chain, _ in path] == [0, 8, 22, 4]
    assert peak < len(noisy) * len(network.states) / 10  # a tenth of a byte for each
