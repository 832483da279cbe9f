"""What the lips must show of a taught sentence."""

import numpy as np
import pytest

from lipflow.nodes.neural.likeness import Likeness, Moments
from lipflow.nodes.search.evidence import Evidence, Trace
from lipflow.nodes.search.taught_fit import LEAST_SPEECH, fit, fit_to_ask, margin
from lipflow.nodes.search.word_states import WordStates

UNITS = WordStates.sized({"word": 3}, 0.5).units
GOOD = ([4, 4, 4], 8.0, 8.0, 0.0)  # frames in each place; scores of the path, the best, silence


def margin_of(*words):
    dwells = [np.array(word[0]) for word in words]
    edges = np.cumsum([0, *map(sum, dwells)])
    path, best, silence = (
        np.concatenate([np.repeat(np.resize(word[n], len(word[0])), word[0]) for word in words])
        for n in (1, 2, 3)
    )
    lips = Trace(path, best, silence, np.ones(len(path)), UNITS, np.zeros(len(path), int))
    spans = list(map(slice, edges, edges[1:]))
    return margin(Evidence(spans, dwells, [12] * len(words), [lips], True), lips, 4, LEAST_SPEECH)


@pytest.mark.parametrize(
    "word",
    [
        pytest.param(([4, 4, 4], 8, 8, 8), id="on a mouth at rest"),
        pytest.param(([4, 4, 4], 2, 14, -9), id="more like another"),
        pytest.param(([4, 90, 4], 8, 8, 0), id="on a mouth that has stopped"),
        pytest.param(([1, 1, 40], [-8, -8, 8], 8, -20), id="mostly skipped"),
    ],
)
def test_one_bad_word_is_not_made_up_for_by_good_ones(word):
    assert margin_of(*[GOOD] * 6) > 0 > margin_of(*[GOOD] * 5, word)


def test_only_a_word_within_the_sentence_may_be_skipped_through():
    skipped, rest = ([1, 1, 1], 8, 8, 0), [GOOD] * 4
    ends = margin_of(skipped, GOOD, *rest), margin_of(*rest, GOOD, skipped)
    assert margin_of(GOOD, skipped, *rest) > 0 > max(ends)


def test_a_sentence_must_fit_as_a_whole_and_take_its_time():
    poor, hasty = ([4, 4, 4], 3, 3, -5), ([1, 2, 1], 8, 8, 0)
    assert margin_of(GOOD, poor) > 0 > max(margin_of(poor, poor), margin_of(hasty, hasty))


def test_less_is_asked_where_takes_vary_but_not_for_one_spoilt_take():
    steady, varied = np.array([7.5, 8, 8.5] * 3), np.array([5, 8, 11] * 3)
    spoilt = np.append(steady, -20)
    assert fit_to_ask(varied, 9) < fit_to_ask(steady, 9) == fit_to_ask(spoilt, 9) < 7.5


def test_a_few_poor_takes_do_not_open_the_door_but_many_are_believed():
    poor, usual = np.array([-6.0, -4, 0, 3]), fit_to_ask(np.array([5.0]), 0)
    assert fit_to_ask(poor, 4) > usual - 1.5 and fit_to_ask(poor, 1000) < -6
    assert fit_to_ask(np.array([14.0, 15]), 2) > 10  # takes that are all alike
    assert fit_to_ask(poor - 60, 4) < -66  # as a mixture of Gaussians would score them


def test_a_phrase_fits_less_as_a_part_of_more_mouthing():
    def fit_between(best):
        path, frames = np.repeat([0.0, 8, 0], [30, 12, 30]), np.ones(72)
        lips = Trace(path, np.maximum(path, best), 0 * path, frames, UNITS, np.zeros(72, int))
        return fit(Evidence([slice(30, 42)], [np.full(3, 4)], [12], [lips], True), lips)

    assert fit_between(0) == 8 and fit_between(4) < 0


def test_likeness_follows_the_way_of_a_movement_and_not_its_size():
    random = np.random.default_rng(0)
    moves, labels = random.normal(0, 1, (3, 5, 20)), np.arange(400) % 2
    takes = moves[labels] + random.normal(0, 0.3, (400, 5, 20))
    moments = Moments.of(takes[:90], labels[:90], 2) + Moments.of(takes[90:], labels[90:], 2)
    likeness = Likeness.from_arrays(Likeness.of(moments).as_arrays())
    windows = np.array([moves[0], moves[0] / 3, moves[1], moves[2]])
    same, smaller, *others = likeness.credit(windows, np.array([[0, -30]] * 4)).ravel()
    assert smaller == pytest.approx(same, rel=1e-3) and same > 3 * max(np.abs(others))
