"""The ears' arithmetic against plain floats, and independence of the stream's age."""

from dataclasses import replace

import librosa
import numpy as np
import pytest
from scipy.special import log_softmax, ndtr, softmax

from lipflow import Block, run_node
from lipflow.commands.demo import GRAMMAR
from lipflow.flow.stream import concatenate
from lipflow.learning.noise import read_noise
from lipflow.nodes import PRETRAINED
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.features.filterbank import Filterbank, slaney_filters
from lipflow.nodes.neural.phone_scores import PRIOR
from lipflow.nodes.neural.second_ear import hear_whole
from lipflow.nodes.neural.transformer import Hearing, Network
from lipflow.nodes.search.phones import PHONE_UNITS, PHONES
from lipflow.nodes.speech.ear import SPECTRUM, Ear, seconds_of_speech

ARRAYS = Ear().pretrained()


@pytest.fixture(scope="module")
def sound():
    said = read_noise(GRAMMAR.with_name("timer.opus"))
    return Block.of(said + np.random.default_rng(0).normal(0, 1e-3, len(said)).astype("f4"), 16000)


@pytest.fixture(scope="module")
def spectrum(sound):
    return run_node(Filterbank(**SPECTRUM), {"audio": sound}, 16000)["features"]


def whole(arrays, spectrum, position):
    """The network as a textbook has it: all at once, in floats, with a mask."""

    def linear(name, rows):
        weights = arrays[f"{name}.weights"] * arrays[f"{name}.scales"]
        return rows * arrays[f"{name}.gains"] @ weights + arrays[f"{name}.biases"]

    def gelu(x):
        return x * ndtr(x)

    def normal(x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)

    def convolved(name, rows):
        padded = np.pad(rows, ((1, 1), (0, 0)))
        return gelu(linear(name, np.hstack([padded[:-2], padded[1:-1], padded[2:]])))

    def attention(name, logits):
        if f"{name}.distances" not in arrays:
            return softmax(logits, 2)
        table = arrays[f"{name}.distances"]
        places = steps - steps[:, None] + table.shape[1] - 1 - arrays[f"{name}.ahead"]
        near = (places >= 0) & (places < table.shape[1])
        logits = np.where(near, logits + table[:, places * near], -np.inf)
        sinks = np.broadcast_to(arrays[f"{name}.sinks"][:, None, None], (6, len(steps), 1))
        return softmax(np.dstack([logits, sinks]), 2)[..., :-1]

    layers = [convolved("second", convolved("first", spectrum))[::2] + position]
    steps = np.arange(len(layers[0]))
    for name in sorted(key.split(".")[0] for key in arrays if key.endswith("look.weights")):
        hidden = layers[-1]
        looked = linear(f"{name}.look", normal(hidden)).reshape(len(steps), 3, -1, 64)
        query, key, value = looked.transpose(1, 2, 0, 3)
        mixed = attention(name, query @ key.swapaxes(1, 2)) @ value
        hidden = hidden + linear(f"{name}.gather", np.hstack(mixed))
        layers.append(
            hidden + linear(f"{name}.narrow", gelu(linear(f"{name}.widen", normal(hidden))))
        )
    joined = gelu(linear("joined", np.hstack([normal(layer) for layer in layers[-2:]])))
    return log_softmax(linear("states", joined + convolved("mixed", joined)).reshape(-1, 118), 1)


def test_integers_in_a_stream_agree_with_floats_all_at_once(spectrum):
    scaled = (spectrum.values / np.log(10) / 4 + 1).astype("f4")
    hearing = Hearing(Network(ARRAYS), ARRAYS["position"])
    pieces = [hearing.push(piece)[0] for piece in np.array_split(scaled, 37)]
    ours = np.concatenate([*pieces, hearing.push(scaled[:0], last=True)[0]])
    ours, truth = log_softmax(ours.reshape(-1, 118), 1), whole(ARRAYS, scaled, ARRAYS["position"])
    assert (np.exp(truth) * (truth - ours)).sum(1).mean() < 0.01


def test_the_second_ear_agrees_with_floats_and_whispers_positions(spectrum):
    arrays, heard = read_arrays(PRETRAINED / "second-ear.npz"), spectrum.values[:251]
    logs = heard / np.log(10)
    angles = np.arange(126)[:, None] * np.exp(-np.log(10_000) / 255 * np.arange(256))
    positions = np.hstack([np.sin(angles), np.cos(angles)])
    truth = whole(arrays, (np.maximum(logs, logs.max() - 8) + 4) / 4, positions)[:251]
    # Silence and each phone's middle state have no neighbours' share in their scores.
    states = [0, *range(2, 118, 3)]
    units = [0, *(PHONE_UNITS.columns[f"{phone}.1"] for phone in PHONES)]
    ours = np.exp(hear_whole(heard)[:, units] + PRIOR * np.log(arrays["state_shares"][states]))
    assert abs(ours - np.exp(truth[:, states])).sum(1).mean() < 0.05


def test_scores_do_not_depend_on_how_long_the_stream_has_run(spectrum):
    once = spectrum[: len(spectrum) // 2 * 2]
    looped = Block.of(np.tile(once.values, (30, 1)), 100)
    turns = run_node(Ear(), {"spectrum": looped}, 100)["scores"].values.reshape(30, len(once), -1)
    np.testing.assert_allclose(turns[28], turns[3], atol=1e-3)


def test_a_gap_in_time_starts_it_afresh(spectrum):
    later = replace(spectrum, times=spectrum.times + 100)
    scores = run_node(Ear(), {"spectrum": concatenate([spectrum, later])}, 100)["scores"]
    np.testing.assert_array_equal(*np.split(scores.values, 2))


def test_it_tells_speech_from_noise(sound):
    noise = np.random.default_rng(0).normal(0, 0.05, len(sound)).astype("f4")
    assert seconds_of_speech(sound.with_values(noise)) < 0.1
    assert 1 < seconds_of_speech(sound.with_values(sound.values + noise)) < 2.5


def test_whispers_filters_are_librosas():
    expected = librosa.filters.mel(sr=16000, n_fft=512, n_mels=80)
    np.testing.assert_allclose(slaney_filters(80, 0, 8000), expected, atol=1e-6)
