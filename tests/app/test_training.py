"""What is learnt belongs to the settings and the clips that made it."""

import tracemalloc
import wave
from dataclasses import replace

import numpy as np
import pytest

import lipflow
from lipflow import Block, Clip, LipflowError, Model
from lipflow.commands.demo import GRAMMAR
from lipflow.flow.stream import Stream
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise, with_noise
from lipflow.learning.recording import Recording
from lipflow.learning.voicing import with_voices_sorted
from lipflow.nodes.arrays import read_arrays
from lipflow.synthetic.talker import SENTENCES, say
from support import ROOT

OLD_AVSR = ROOT / "tests/fixtures/format-1-avsr.model"

SOUNDS = """
import numpy as np
from lipflow import FEATURES, SCORES, Node, Stream, Units

LABELS = "_aeiounlfstm"
SPELT = {"lights": "laits", "music": "miusit", "fan": "fen", "phone": "foun", "on": "on",
         "off": "of", "low": "lou"}


class Sounds(Node):
    '''One Gaussian for each of the synthetic talker's sounds, whichever word it is in.'''

    inputs, outputs = {"features": FEATURES}, {"scores": SCORES}

    def describe(self, features):
        return Stream(SCORES, rate=features.rate, units=Units("sounds", tuple(LABELS), ("_",)))

    def fit(self, corpus):
        taught, frames, labels = corpus.align(), [], []
        spelt = ["_", *(SPELT[word] for word in taught.words[1:])]
        sizes = zip(spelt, np.diff(taught.starts))
        evenly = np.array([s[n * len(s) // size] for s, size in sizes for n in range(size)])
        for utterance in corpus:
            frames.append(utterance.inputs["features"].values)
            labels.append(evenly[utterance.states()])
        frames, labels = np.concatenate(frames), np.concatenate(labels)
        return {"means": np.array([np.median(frames[labels == label], 0) for label in LABELS])}

    def process(self, features):
        distances = ((features.values[:, None] - self.learnt["means"]) ** 2).sum(2)
        return features.with_values(-np.sqrt(distances).astype("f4"))
"""


def test_a_word_that_was_never_in_training_is_built_from_shared_units(tmp_path):
    (tmp_path / "sounds.py").write_text(SOUNDS)
    nodes = {
        "clip": {"use": "media-file"},
        "mfcc": {"use": "mfcc", "in": "clip.audio"},
        "sounds": {"use": f"{tmp_path / 'sounds.py'}:Sounds", "in": "mfcc"},
        "words": {"use": "viterbi-decoder", "in": "sounds", "pronunciations": {"phone": "f o u n"}},
    }
    texts = ["lights on", "music off", "fan low", "fan on", "lights off"]
    clips = [replace(say(text, seed), video=None) for seed, text in enumerate(texts * 3)]
    model = lipflow.train(clips, graph={"nodes": nodes, "outputs": ["words"]}, jobs=1)
    assert "state scores of 12 sounds" in lipflow.check(model)
    grammar = [f"{thing} {how}" for thing in ("lights", "fan", "phone") for how in ("on", "low")]
    for text in "phone on", "phone low", "fan low":
        assert lipflow.recognize(say(text, 99), model, grammar=grammar).text == text


def test_check_catches_a_scorer_that_does_not_fit_its_decoder(tmp_path):
    Model.load(OLD_AVSR).save(tmp_path / "a.model")
    arrays = read_arrays(tmp_path / "a.model")
    arrays["seen:words"] = np.char.add(arrays["seen:words"], [""] + ["s"] * 8)
    np.savez(tmp_path / "b.npz", **arrays)
    with pytest.raises(LipflowError, match=r"its scores are of word states, without 'fan\.0'"):
        lipflow.check(tmp_path / "b.npz")


@pytest.mark.parametrize(
    "setting",
    [
        "words.mixtures=16",
        "dct.symmetric=false",
        "mouth.forest=missing.npz",
        "mouth.span=2",
        "words.in.lips=sound",
    ],
)
def test_a_setting_that_training_depended_on_says_train_again(model_file, setting):
    with pytest.raises(LipflowError, match=r"was trained with .*train again"):
        Model.load(model_file, [setting])


def test_settings_for_running_and_other_ways_to_find_the_mouth_are_taken(model_file):
    settings = ["words.beam=200", "words.weights={audio: 0.9, lips: 0.1}", "mouth.use=track-mouth"]
    assert lipflow.recognize(say("fan on"), model_file, settings=settings).text == "fan on"
    with pytest.raises(LipflowError, match=r"seen\.step=0\.03, not 0\.02"):
        lipflow.run("avsr", say("on"), settings=["seen.step=0.02"])


def test_run_needs_only_what_its_outputs_need(corpus):
    clips = read_manifests(corpus / "test.csv")[:4]
    settings = {"archetype.count": 2, "centred.memory": 2}
    model = lipflow.train(clips, graph="templates-multi", settings=settings, jobs=1)
    graph = {"extends": "templates-multi", "outputs": ["cavity"]}
    samples = list(lipflow.run(graph, clips[0], model=model, settings={"archetype.count": 2}))
    assert len(samples) > 20 and len(samples[9]["value"]) == 2
    with pytest.raises(LipflowError, match=r"archetype\.count=2, not 1; train again"):
        Model.load(model, ["archetype.count=1"])


def test_a_mixture_model_adapts_to_a_new_voice(model_file):
    def higher(text, seed):
        return replace(say(text, seed), rate=21000, video=None)

    def right(model):
        results = lipflow.recognize([higher(text, 2) for text in SENTENCES], model)
        return sum(result.text == text for text, result in zip(SENTENCES, results))

    adapted = lipflow.train([higher(t, 1) for t in SENTENCES], start_from=model_file, jobs=1)
    assert right(model_file) < right(adapted) >= 15


def test_what_aligns_is_a_choice(model_file):
    clips = [say(text, seed) for seed, text in enumerate(["fan on", "music"] * 3)]
    model = lipflow.train(clips, aligner=model_file, settings={"seen.effort": 0.05}, jobs=1)
    lent = Model.load(model_file).arrays()["words/search:starts"]
    np.testing.assert_array_equal(model.arrays()["seen:starts"], lent)
    assert lipflow.recognize(say("music", 9), model).text == "music"


def test_a_voice_in_loud_noise_is_kept_and_a_room_is_not():
    voice = Block.of(read_noise(GRAMMAR.with_name("switch.opus")), 16000)
    noise = np.random.default_rng(0).normal(0, 1, len(voice)).astype("f4")
    types = {"sound": Stream(lipflow.SOUND), "mouth": Stream(lipflow.IMAGE, (2, 2))}
    mouth = Block.of(np.zeros((50, 2, 2), np.uint8), 25)
    sounds = with_noise(voice, noise, -5), voice.with_values(noise / 50)
    clips = [
        Recording(0, "", words, "", {"sound": sound, "mouth": mouth}, types)
        for words in (("on",), ())
        for sound in sounds
    ]
    kept = [(bool(len(r.streams["sound"])), r.other_talk) for r in with_voices_sorted(clips)]
    assert kept == [(True, False), (False, False), (True, True), (True, False)]


def test_guesses_are_not_scored(corpus):
    clips = read_manifests(corpus / "test.csv")[:4]
    guessing = lipflow.evaluate(clips, OLD_AVSR, settings=["search.partial=0.2"], jobs=1)
    assert [score.errors for score in guessing] == [0, 0, 0]


def test_a_long_recording_is_refused_without_being_read(tmp_path):
    with wave.open(str(tmp_path / "long.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 16000 * 3600))
    tracemalloc.start()
    with pytest.raises(LipflowError, match=r"long\.wav: past the limit of 120 s"):
        lipflow.train([Clip(tmp_path / "long.wav", "on")], graph="hough-dct", jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(
    ("key", "spoil", "message"),
    [
        ("heard:weights0", lambda array: array * np.nan, "NaN"),
        ("search:words", lambda array: np.char.replace(array, "fan", "\x1b[2J"), "control"),
        ("search:words", lambda array: np.char.replace(array, "fan", "a\n\nb"), "control"),
        ("search:words", lambda array: np.char.replace(array, "fan", "a\u2028b"), "space"),
    ],
)
def test_a_model_with_spoilt_contents_is_refused(tmp_path, key, spoil, message):
    arrays = read_arrays(OLD_AVSR)
    np.savez(tmp_path / "bad.npz", **arrays | {key: spoil(arrays[key])})
    with pytest.raises(LipflowError, match=message):
        Model.load(tmp_path / "bad.npz")
