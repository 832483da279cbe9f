"""Lips beside a voice: whose it is, whether they are in step, and what one teaches the other."""

from dataclasses import replace

import numpy as np
import pytest

import lipflow
from english_talker import CALL, SWITCH, TIMER, speak
from lipflow import Clip, LipflowError, Model
from lipflow.flow.clock import SimulatedClock
from lipflow.formats.video import write_clip
from lipflow.learning import pupil
from lipflow.nodes.search.synchrony import Offset, Pairing
from support import command, end_to_end

PHRASES = [SWITCH, TIMER]
FOREIGN = "not the voice of the face in view"


def late(clip, seconds):
    return replace(clip, audio=np.roll(clip.audio, round(16000 * seconds)))


@pytest.fixture(scope="module")
def typed():
    return Model.load().with_grammar(PHRASES)


@pytest.mark.parametrize("lag", [-30, -16, 0, 16, 30])
def test_the_lag_between_two_copies_is_found(lag):
    states = np.random.default_rng(0).integers(1, 118, 25).repeat(8)
    scores = 8 * np.eye(118)[np.pad(states, 50)]
    valid, offset = np.ones(len(scores), bool), Offset()
    odds, found = offset.take(Pairing.of(np.roll(scores, lag, 0), scores, valid, valid))
    assert odds > 0 and found == lag
    assert offset.take(Pairing.of(scores[::-1], scores, valid, valid)) < (0, lag)


@pytest.mark.parametrize("seconds", [-0.3, 0, 0.3])
def test_the_face_is_believed_though_its_sound_is_out_of_step(typed, seconds):
    assert lipflow.recognize(late(speak(0), seconds), typed).text == SWITCH


@pytest.mark.parametrize("face", ["still", "talking"])
def test_a_voice_from_out_of_view_is_refused(typed, face):
    clip = speak(0)
    video = clip.video[[0]] if face == "still" else speak(3).video
    dubbed = replace(clip, video=np.resize(video, clip.video.shape))
    result = lipflow.recognize(dubbed, typed)
    assert not result.text and [refusal.reason for refusal in result.refused] == [FOREIGN]
    assert lipflow.recognize(dubbed, typed, streams="audio").text == SWITCH
    dubbed.video[:, 112:155, 62:130] = 170
    assert (
        lipflow.recognize(dubbed, typed).text == SWITCH
    )  # a covered mouth says nothing against it


def test_lips_that_have_not_been_learnt_are_never_enough(typed):
    mouthed = replace(speak(0), audio=None)
    assert not lipflow.recognize(mouthed, typed).text
    assert lipflow.recognize(mouthed, typed, settings=["words.strictness=-1000"]).text == SWITCH


def test_what_was_never_said_can_be_mouthed_after_videos_with_no_text(untold_file):
    model = Model.load(untold_file)
    assert "read" not in model.steps and model.arrays()["seen:words"].tolist() == [""]
    said, new = (replace(speak(number, 99), audio=None) for number in (0, 2))
    others = ["open the window", "I need some water", "fetch me a blanket", TIMER]
    assert lipflow.recognize(said, model, grammar=[SWITCH, *others]).text == SWITCH
    assert not lipflow.recognize(said, model, grammar=others).text
    # Three sentences hold too few phones for it to be sure of a fourth, and none begins "okay".
    new = replace(new, start=lipflow.align(speak(2, 99)).words[1].start - 0.1)
    phrase = CALL.removeprefix("okay ")
    lenient = model.with_settings(["words.strictness=-1000", "search.tolerance=100"])
    assert lipflow.recognize(new, lenient, grammar=[phrase, SWITCH, *others]).text == phrase


def test_a_grammar_turns_one_long_video_with_late_sound_into_taught_words(tmp_path):
    write_clip(tmp_path / "a.mp4", late(end_to_end([speak(n % 2, n) for n in range(6)]), 0.2))
    (tmp_path / "phrases.txt").write_text("\n".join(PHRASES))
    words = "train a.mp4 --grammar phrases.txt -o me.model --effort 0.5 --jobs 1"
    assert "heard 6 sentences" in command(*words.split(), cwd=tmp_path).stderr
    result = lipflow.recognize(replace(speak(1, 99), audio=None), tmp_path / "me.model")
    heard = lipflow.recognize(replace(speak(1, 99), video=None), tmp_path / "me.model")
    assert result.text == TIMER and result.words[2].start == pytest.approx(
        heard.words[2].start, abs=0.12
    )


def test_too_little_to_learn_from_is_said():
    with pytest.raises(LipflowError, match="needs 15 s of clear speech from a face in view"):
        lipflow.train([replace(speak(0), text="")], jobs=1)
    with pytest.raises(LipflowError, match="nothing was heard"):
        lipflow.train([Clip(video=speak(0).video)], jobs=1)


def test_live_learns_and_keeps_the_model_only_if_it_is_no_worse(tmp_path, capsys, monkeypatch):
    write_clip(file := tmp_path / "a.mp4", end_to_end([speak(n % 2, n) for n in range(16)]))
    lessons, learn = [], pupil.Pupil._learn
    monkeypatch.setattr(
        pupil.Pupil, "_learn", lambda *given: (lessons.append(given), learn(*given))
    )
    devices = {"camera": file, "microphone": file, "clock": SimulatedClock()}
    heard = lipflow.live(grammar=PHRASES, learn=(path := tmp_path / "me.model"), **devices)
    assert sum(sentence.final for sentence in heard) == 16
    assert sorted(own.name for own in tmp_path.iterdir()) == ["a.mp4", "me.model"]
    assert Model.load(path).arrays()["own:seconds"] > 15
    before = path.read_bytes()
    monkeypatch.setattr(pupil, "_adapted", lambda model, _: model.with_grammar(["open the window"]))
    learn(*lessons[0])
    assert "it was worse" in capsys.readouterr().err and path.read_bytes() == before
