"""A program pushes frames and chunks, and gets sentences back."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.signal import resample_poly

import lipflow
from lipflow import LipflowError, Listener, Sentence
from lipflow.actions import Actions
from lipflow.flow.clock import SimulatedClock
from lipflow.flow.stream import objects
from lipflow.formats.video import write_clip
from lipflow.nodes.search.sentence import Refusal
from lipflow.nodes.speech.word_judge import WordJudge
from lipflow.page.server import View
from lipflow.synthetic.talker import say
from support import ROOT, end_to_end

TEXTS = ["lights off", "music up", "fan on"]


@cache
def model():
    return lipflow.Model.load(ROOT / "tests/fixtures/format-1-avsr.model")


@cache
def talk():
    return end_to_end([say(text, seed) for seed, text in enumerate(TEXTS)], rest=0.6)


def pushed(listener, chunk=0.04, zero=0.0, sound=(0, 99), video=(0, 99), gain=32767):
    """Each final sentence, with how far the stream had come. Each chunk goes before its frames."""
    samples = (resample_poly(talk().audio, 3, 1) * gain).astype(np.int16)
    buffer, size, heard = np.empty_like(talk().video[0]), round(chunk * 48000), []
    for first in range(0, len(samples), size):
        start, end, ready = first / 48000, (first + size) / 48000, []
        if sound[0] <= start < sound[1]:
            ready += listener.push_audio(samples[first : first + size], 48000, zero + start)
        for number, frame in enumerate(talk().video):
            if max(start, video[0]) <= number / 25 < min(end, video[1]):
                buffer[:] = frame
                ready += listener.push_video(buffer, time=zero + number / 25)
                buffer[:] = 0
        heard += [(sentence, zero + end) for sentence in ready if sentence.final]
    return heard + [(sentence, np.inf) for sentence in listener.finish()]


def texts(heard):
    return [sentence.text for sentence, _ in heard]


@pytest.mark.parametrize(
    ("streams", "options"),
    [
        ("both", {"zero": 1.8e9}),
        ("audio", {"video": (0, 0), "zero": -50.0}),
        ("lips", {"sound": (0, 0)}),
    ],
)
def test_it_gives_the_words_of_recognize_promptly_on_the_callers_clock(streams, options):
    heard = pushed(Listener(model()), **options)
    offline = lipflow.recognize(talk(), model(), streams=streams).sentences
    assert texts(heard) == [sentence.text for sentence in offline] == TEXTS
    ends = [sentence.end - options.get("zero", 0) for sentence, _ in heard]
    assert ends == pytest.approx([sentence.end for sentence in offline], abs=0.03)
    assert max(now - sentence.end for sentence, now in heard) < 0.45


@pytest.mark.parametrize(
    "options", [{"video": (0, 0.9)}, {"sound": (0, 0.9)}, {"video": (2, 99)}, {"sound": (2, 99)}]
)
def test_a_stream_that_stops_or_starts_late_holds_nothing_up(options):
    heard = pushed(Listener(model()), **options)
    assert texts(heard) == TEXTS and max(now - sentence.end for sentence, now in heard) < 0.45


def test_sound_that_is_pushed_a_second_ahead_does_not_cost_the_lips():
    assert texts(pushed(Listener(model()), chunk=1.0, gain=0)) == TEXTS


def test_a_gap_ends_the_sentence_and_leaves_nothing_held():
    clip, listener = say("fan on"), Listener(model())
    for hour in range(3):
        heard = listener.push_audio(clip.audio[:-4000], 16000, time=3600 * hour)
        heard += listener.push_audio(clip.audio[:160], 16000, time=3600 * hour + 1800)
        assert [(s.text, s.start // 3600) for s in heard if s.final] == [("fan on", hour)]
    tasks = listener._engine.tasks.values()
    assert max(len(block) for task in tasks for block in task.junction.waiting.values()) < 100


def test_frames_may_be_grey_and_change_their_size():
    listener, heard = Listener(model()), []
    for number, frame in enumerate(talk().video):
        frame = frame if number > 50 else cv2.resize(frame, (300, 300))[..., 1]
        heard += listener.push_video(frame[:1, :1] if number == 2 else frame, number / 25)
    assert [sentence.text for sentence in heard if sentence.final] == TEXTS


def test_a_mistake_is_refused_and_the_listener_carries_on():
    clip, listener = say("fan on"), Listener(model())
    frame, chunk = clip.video[0], clip.audio[:800]
    listener.push_video(frame, time=7), listener.push_audio(chunk, time=7)
    for message, push, *arguments in [
        ("backwards", listener.push_video, frame, 6.99),
        ("backwards", listener.push_audio, chunk, 16000, 6.5),
        ("number of seconds", listener.push_video, frame, np.nan),
        ("number of seconds", listener.push_video, frame, None),
        ("number of seconds", listener.push_audio, chunk, 16000, 1.8e18),
        ("uint8.*not float64", listener.push_video, frame / 255, 8),
        (r"not uint8 of shape \(3, 192, 192\)", listener.push_video, frame.T, 8),
        (r"shape \(0, 192, 3\)", listener.push_video, frame[:0], 8),
        ("not NoneType", listener.push_video, None, 8),
        ("NaN", listener.push_audio, chunk * np.nan),
        ("within ±1", listener.push_audio, chunk + 32000),
        (r"shape \(2, 800\)", listener.push_audio, np.stack([chunk, chunk])),
        ("int16 or float.*not bytes", listener.push_audio, chunk.tobytes()),
        ("int16 or float", listener.push_audio, [[1.0], []]),
        ("rate must be", listener.push_audio, chunk, 48),
    ]:
        with pytest.raises(LipflowError, match=message):
            push(*arguments)
    heard = listener.push_audio(chunk[:0]) + listener.push_audio(clip.audio[800:])
    assert (heard + listener.finish())[-1].text == "fan on" and listener.finish() == []
    with pytest.raises(LipflowError, match="has finished"):
        listener.push_audio(chunk)


def test_the_grammar_changes_between_sentences_and_only_for_this_listener(tmp_path):
    grammar = tmp_path / "menu.jsgf"
    grammar.write_text("#JSGF V1.0; grammar menu; public <order> = music (up | low);")
    with Listener(model()) as listener:
        with pytest.raises(LipflowError, match=r"absent\.jsgf"):
            listener.set_grammar(tmp_path / "absent.jsgf")
        listener.set_grammar(grammar)
        heard = texts(pushed(listener, chunk=0.5, video=(0, 0)))
    assert "music up" in heard and all(text.startswith("music") for text in heard)
    assert lipflow.recognize(say("fan on"), model()).text == "fan on"


@pytest.mark.parametrize("refused", [False, True])
def test_refusals_are_told_to_those_who_ask(refused, monkeypatch, tmp_path):
    def refuse(_, words):
        verdicts = [
            Sentence((), refusal=Refusal(s.start, s.end, "mumbled")) if s.final and s.words else s
            for s in words.values
        ]
        return words.with_values(objects(verdicts))

    monkeypatch.setattr(WordJudge, "process", refuse)
    clip, listener = say("fan on"), Listener(model(), refused=refused)
    write_clip(file := tmp_path / "talk.mp4", replace(clip, video=None))
    replayed = lipflow.live(model(), microphone=file, refused=refused, clock=SimulatedClock())
    heard = listener.push_audio(clip.audio, time=90) + listener.finish()
    for zero, told in (90, heard), (0, list(replayed)):
        assert told[0].words and not told[-1].words
        assert [zero < s.refusal.start < zero + 1 for s in told if s.final] == [True] * refused


def test_the_page_shows_a_refusal_in_place_of_the_guess():
    page = View(None, Actions())
    guess = Sentence((lipflow.Word("fan", 0, 1, 1),), final=False)
    shown = []
    for sentence in guess, Sentence((), refusal=Refusal(0, 1, "mumbled")), guess:
        page.tell([sentence])
        shown.append((page.guess, page.refusal))
    assert shown[:2] == [("fan", None), ("", {"reason": "mumbled"})] and shown[2][0] == "fan"
