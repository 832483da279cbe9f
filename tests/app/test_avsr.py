"""The default graph, trained on the synthetic talker."""

from dataclasses import replace

import numpy as np
import pytest

import lipflow
from lipflow import Clip, LipflowError
from lipflow.formats.video import write_clip
from lipflow.synthetic.talker import SENTENCES, babble, say
from support import browser_page, end_to_end


def test_both_streams_beat_sound_in_noise_and_the_report_shows_it(corpus, avsr, tmp_path):
    write_clip(tmp_path / "noise.mp4", Clip(audio=babble(5)))
    avsr.save(name := tmp_path / "<b>.model")
    scores = lipflow.evaluate(
        corpus / "test.csv",
        name,
        noise=tmp_path / "noise.mp4",
        snr=[-15],
        report=tmp_path / "r.html",
        jobs=1,
    )
    sound, lips, both, noisy_sound, _, noisy_both = (score.wer for score in scores)
    assert sound == both == 0 and lips < 0.1
    assert noisy_both < 0.1 < noisy_sound
    page = browser_page((tmp_path / "r.html").as_uri())
    assert page.count("<circle") == 6 and "&lt;b&gt;.model" in page and f"{noisy_sound:.1%}" in page


def test_a_knock_in_a_quiet_room_does_not_drown_a_mouthed_phrase(avsr):
    clip = say("music on", 7)
    room = np.random.default_rng(0).normal(0, 1e-4, len(clip.audio)).astype("f4")
    room[12_000:18_000] *= 100
    assert lipflow.recognize(replace(clip, audio=room), avsr).text == "music on"


def test_the_lips_carry_on_when_noise_starts(avsr):
    clip = end_to_end([say("lights low", 1), say("lights low", 1)])
    half = len(clip.audio) // 2
    clip.audio[half:] += 30 * babble(4)[: len(clip.audio) - half]
    assert lipflow.recognize(clip, avsr).text == "lights low lights low"


@pytest.mark.parametrize("fault", ["muted", "mouthed", "covered", "dark"])
def test_one_stream_serves_when_the_other_fails(avsr, fault):
    clip = say("music off", 3)
    if fault == "covered":
        clip.video[:, 118:150, 70:125] = 170
    elif fault == "dark":
        clip.video[:] = 0
    else:
        clip.audio[:] = np.random.default_rng(0).normal(
            0, 0.001 * (fault == "mouthed"), len(clip.audio)
        )
    assert lipflow.recognize(clip, avsr).text == "music off"


def test_silence_noise_and_reversed_speech_give_no_words(avsr):
    takes = [say(text, 7) for text in SENTENCES[::2]]
    backwards = [replace(take, audio=take.audio[::-1], video=take.video[::-1]) for take in takes]
    others = [
        Clip(audio=babble(3)[::-1]),  # forwards, it is made of commands
        Clip(audio=np.zeros(16000)),
        Clip(video=takes[0].video[[0] * 50]),
    ]
    assert sum(bool(result.text) for result in lipflow.recognize(backwards + others, avsr)) <= 1


def test_lips_make_no_command_of_half_of_one_or_of_its_neighbour(avsr):
    for text in SENTENCES[::5]:
        take = replace(say(text, 4), audio=None)
        first, _ = lipflow.recognize(take, avsr).words
        stopped = take.video[np.minimum(np.arange(70), round(25 * (first.end - 0.1)))]
        assert not lipflow.recognize(replace(take, video=stopped), avsr).text
        others = avsr.with_grammar([own for own in SENTENCES if not own.startswith(first.word)])
        assert not lipflow.recognize(take, others).text


def test_lips_do_not_overrule_clear_sound(avsr):
    only = avsr.with_grammar(["lights off"]).with_settings({"search.tolerance": 100})
    dubbed = replace(say("lights off", 2), audio=say("music off", 2).audio)
    assert lipflow.recognize(dubbed, only, streams="lips").text == "lights off"
    assert not lipflow.recognize(dubbed, only).text


def test_a_long_recording_is_cut_into_sentences(avsr):
    clip = end_to_end([say(text, seed) for seed, text in enumerate(SENTENCES[:6])])
    for streams in ("audio", "lips", "both"):
        heard = lipflow.recognize(clip, avsr, streams=streams).sentences
        assert [sentence.text for sentence in heard] == SENTENCES[:6]


def test_adapting_suits_a_new_face_and_keeps_words_that_it_did_not_say(avsr):
    def bearded(text, seed):
        clip = say(text, seed)
        clip.video[:, 141:150, 75:117] //= 2
        return clip

    def right(model):
        clips = [bearded(text, 2) for text in SENTENCES]
        results = lipflow.recognize(clips, model, streams="lips")
        return sum(result.text == text for text, result in zip(SENTENCES, results))

    said = SENTENCES[:12:2]  # without "phone", "off" or "low"
    adapted = lipflow.train([bearded(text, 1) for text in said], start_from=avsr, jobs=1)
    assert right(adapted) > max(right(avsr), 12)
    assert lipflow.recognize(say("phone low", 5), adapted).text == "phone low"
    with pytest.raises(LipflowError, match="the model lacks hello"):
        lipflow.train([replace(say("on"), text="hello")], start_from=avsr, jobs=1)


def test_the_talker_is_followed_rather_than_a_larger_still_face():
    talker = say("fan up lights on").video
    still = say("on", size=240).video[[0] * len(talker)]
    video = np.concatenate(
        [still, np.pad(talker, ((0, 0), (24, 24), (0, 0), (0, 0)), "edge")], axis=2
    )
    sides = [frame["mouth"][0] > 240 for frame in lipflow.track(Clip(video=video))]
    assert not sides[0] and all(sides[20:])
