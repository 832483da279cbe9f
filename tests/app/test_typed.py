"""Typed grammars on the shipped model, with the demo's synthetic voice and with real ones."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import lipflow
from lipflow import Clip, LipflowError, Model
from lipflow.commands.demo import GRAMMAR, hear_typed
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.neural.second_ear import hear_whole
from lipflow.nodes.speech import two_pass_decoder
from lipflow.synthetic.talker import say
from support import DATA, browser_page, command, json_lines, needs_data

VOICE = GRAMMAR.parent


def sound(name):
    return read_noise(VOICE / f"{name}.opus")


def test_the_demo_gives_intents_and_refuses_the_rest():
    results = [result for _, result in hear_typed()]
    assert [[(s.rule, s.slots) for s in result.sentences] for result in results] == [
        [("switch", {"room": "garden", "state": "off"})],
        [("timer", {"minutes": "15"})],
        [("call", {"who": "my daughter"})],
        [],
        [],
    ]
    assert results[3].refused and results[4].refused[0].reason == "not finished"


def test_a_typed_list_on_the_command_line(tmp_path):
    phrases = tmp_path / "phrases.txt"
    phrases.write_text("Wake me in 15 minutes!\nCall Zorblatt\ncall four\nCall for\n")
    result = command(
        "recognize", VOICE / "timer.opus", VOICE / "switch.opus", "--grammar", phrases, "--json"
    )
    timer, other = json_lines(result.stdout)
    [sentence] = timer["sentences"]
    assert sentence["text"] == timer["text"] == "wake me in 15 minutes"
    assert 0.2 < sentence["start"] < 1 < sentence["end"] and sentence["slots"] == {}
    assert not other["text"] and other["refused"][0].keys() == {"start", "end", "reason"}
    assert "sounded out from the spelling: zorblatt (z " in result.stderr
    assert "'call for' and 'call four' sound the same" in result.stderr


def test_a_word_may_be_given_a_sound_or_else_points_to_enroll():
    with pytest.raises(LipflowError, match=r"phrases:2: cannot sound out 'बेटी'.*lipflow enroll"):
        lipflow.recognize(VOICE / "call.opus", grammar=["call me", "call my बेटी"])
    result = lipflow.recognize(VOICE / "call.opus", grammar=["call my बेटी", "बेटी = daw ter"])
    assert result.text == "call my बेटी"


def test_a_command_is_heard_after_other_talk_and_not_within_it():
    talk, call = sound("talk"), sound("call")
    joined = np.concatenate([talk[:-4000], call[4000:]])
    assert lipflow.recognize(Clip(audio=joined), grammar=GRAMMAR).text == "call my daughter"


@pytest.fixture
def heard_again(monkeypatch):
    """The number of frames in each stretch that the second ear is given."""
    lengths = []

    def noted(spectrum):
        lengths.append(len(spectrum))
        return hear_whole(spectrum)

    monkeypatch.setattr(two_pass_decoder, "hear_whole", noted)
    return lengths


def test_only_speech_that_leaves_doubt_is_heard_again(heard_again):
    call = np.pad(sound("call"), 48_000)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(call)).astype("f4")
    clip = Clip(audio=call + noise)
    assert lipflow.recognize(clip, grammar=GRAMMAR).text == "call my daughter"
    assert not heard_again
    assert not lipflow.recognize(clip, grammar=["call my brother"]).text
    assert len(heard_again) == 1 and heard_again[0] < 250  # and not the silence before it


def test_speech_that_never_pauses_is_heard_once(heard_again):
    talk = sound("talk")
    loud = np.flatnonzero(abs(talk) > 0.1)
    endless = np.resize(talk[loud[0] : loud[-1]], 20 * 16_000)
    result = lipflow.recognize(Clip(audio=endless), grammar=GRAMMAR, settings=["search.pause=1"])
    assert result.refused and not result.text and not heard_again


@needs_data
@pytest.mark.parametrize("shift", [-0.3, -0.16, 0.16, 0.3])
def test_lips_that_are_out_of_step_do_not_spoil_clear_sound(shift):
    path = DATA / "grid/s1/bbaf4p.mp4"
    video = np.array([picture for _, picture in read_pictures(path)])
    clip = Clip(video=video, audio=np.roll(read_noise(path), round(shift * 16_000)))
    assert lipflow.recognize(clip).text == "bin blue at f four please"


def test_lips_that_were_not_taught_the_words_say_so():
    result = lipflow.recognize(say("fan on"), grammar=["fan on"], streams="lips")
    assert not result.text and "has not been learnt" in result.refused[0].reason


def test_a_listener_changes_its_grammar_between_sentences():
    heard = []
    with lipflow.Listener(grammar=["call my daughter", "call a nurse"]) as listener:
        for name in "call", "timer", "timer":
            for chunk in np.array_split(sound(name), 40):
                heard += listener.push_audio(chunk)
            if name == "timer":
                listener.set_grammar(GRAMMAR)
        heard += listener.finish()
    assert [(s.text, s.rule) for s in heard if s.final] == [
        ("call my daughter", None),
        ("wake me in 15 minutes", "timer"),
    ]


def test_a_trained_model_keeps_its_words_and_takes_typed_ones(avsr):
    grammar = ["phone low", "fan up", "call my daughter"]
    assert lipflow.recognize(VOICE / "call.opus", avsr, grammar=grammar).text == "call my daughter"
    assert lipflow.recognize(say("fan up", 3), avsr, grammar=grammar[:2]).text == "fan up"


def test_evaluate_counts_false_commands_apart_from_word_errors(tmp_path):
    clips = [
        Clip(VOICE / "call.opus", "call my daughter"),
        Clip(VOICE / "timer.opus", "wake me in 15 minutes"),
        Clip(VOICE / "talk.opus"),
        Clip(VOICE / "switch.opus"),  # a command after all, so it counts as a false one
    ]
    score = lipflow.evaluate(clips, grammar=GRAMMAR, report=tmp_path / "r.html", jobs=1)[0]
    seconds = (len(sound("talk")) + len(sound("switch"))) / 16000
    line = score.as_json()
    assert (line["wer"], line["words"], line["accepted"], line["false_commands"]) == (0, 8, 1, 1)
    assert line["false_per_hour"] == pytest.approx(3600 / seconds, rel=0.01)
    assert score.false_commands(1000) == score.accepted(1000) == 0
    assert "Commands accepted against false" in browser_page((tmp_path / "r.html").as_uri())
    assert lipflow.evaluate(clips[2:], grammar=GRAMMAR, jobs=1)[0].as_json()["wer"] is None


def test_clips_with_no_text_teach_a_model_to_refuse_them(avsr):
    nearly = [replace(say("fan up", seed), text="") for seed in (1, 2)]
    lenient = {"words.strictness": -1000}
    wary = lipflow.train(nearly, start_from=avsr, jobs=1)
    for streams, drop in ("audio", 5), ("lips", 1.5), ("both", 1.5):
        before, after = (
            lipflow.recognize(nearly[0], own, streams=streams, settings=lenient).sentences[0].odds
            for own in (avsr, wary)
        )
        assert before > 0 and after < max(0, before - drop)


@needs_data
def test_real_orders_are_understood_and_real_talk_is_not_a_command():
    model = Model.load().with_grammar(DATA / "orders/coffee.jsgf")
    rows = list(csv.DictReader((DATA / "orders/orders.csv").open()))[:30]
    results = lipflow.recognize([DATA / "orders" / row.pop("path") for row in rows], model)
    slots = [[sentence.slots for sentence in result.sentences] for result in results]
    assert sum(own == [{k: v for k, v in row.items() if v}] for own, row in zip(slots, rows)) >= 27
    talk = read_manifests(DATA / "chatter/chatter.csv")[:20]
    assert not any(result.text for result in lipflow.recognize(talk, model))
