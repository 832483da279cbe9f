"""The shipped model on typed grammars and voices that it has not met. A refusal counts as wrong."""

from functools import partial
from itertools import product

import numpy as np
from accuracy import print_calibration
from datasets import DATA, rows, run_parts
from scipy.signal import fftconvolve

import lipflow
from lipflow import Clip, Model
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise, stretch
from lipflow.reports.statistics import interval, word_errors

LOUDEST = 2048  # samples; the orders' benchmark compares the loudest stretches of this length
STUDIED = 3  # errors on every third order were looked at while the ear was designed
TUNING_VOICES = ("lombard-s30", "lombard-s31")


def share(marks):
    low, high = interval(marks, [1] * len(marks))
    return f"{np.mean(marks):.1%} ({low:.1%}-{high:.1%}) of {len(marks)}"


def loudest(sound):
    return np.square(sound[: len(sound) // LOUDEST * LOUDEST]).reshape(-1, LOUDEST).sum(1).max()


def in_noise(noise, snr, sound, number):
    noise = stretch(noise, len(sound), np.random.default_rng(number))
    return sound + noise * np.sqrt(loudest(sound) / loudest(noise) / 10 ** (snr / 10), dtype="f4")


def in_room(rooms, sound, number):
    heard = fftconvolve(sound, rooms[number % len(rooms)])
    return heard * (abs(sound).max() / abs(heard).max())


def orders(settings):
    model = Model.load(settings=settings).with_grammar(DATA / "orders/coffee.jsgf")
    labels = rows("orders/orders.csv")
    sounds = [read_noise(DATA / "orders" / label.pop("path")) for label in labels]
    kitchen = read_noise(DATA / "noise/kitchen-eval.opus")
    conditions = {
        "clean": lambda sound, _: sound,
        "kitchen at 12 dB": partial(in_noise, kitchen, 12),
        "kitchen at 6 dB": partial(in_noise, kitchen, 6),
        "rooms": partial(
            in_room, [read_noise(path) for path in sorted((DATA / "rooms").glob("*.wav"))]
        ),
    }
    for name, played in conditions.items():
        clips = [Clip(audio=played(sound, number)) for number, sound in enumerate(sounds)]
        results = list(lipflow.recognize(clips, model))
        marks = [
            len(result.sentences) == 1
            and all(
                result.sentences[0].slots.get(k) == value for k, value in label.items() if value
            )
            for result, label in zip(results, labels)
        ]
        unstudied = np.delete(marks, slice(None, None, STUDIED))
        refused = sum(not result.text for result in results)
        print(f"orders, {name}: {share(marks)}; {refused} refused; unstudied {share(unstudied)}")


def words(settings):
    for name in "commands", "wake":
        clips = read_manifests(DATA / name / f"{name}.csv")
        phrases = sorted({clip.text for clip in clips} - {""})
        results = lipflow.recognize(clips, grammar=phrases, settings=settings)
        heard = [(clip.text, result.text) for clip, result in zip(clips, results)]
        refused = sum(bool(said and not text) for said, text in heard)
        right = [text == said for said, text in heard if said]
        print(f"{name} right: {share(right)}; {refused} refused")
        if others := [bool(text) for said, text in heard if not said]:
            print(f"{name}, other words and silence taken: {share(others)}")


def voices(settings):
    clips = [
        c for c in read_manifests(DATA / "voices/voices.csv") if c.speaker not in TUNING_VOICES
    ]
    results = lipflow.recognize(clips, settings=settings)
    errors = [len(word_errors(c.words, r.text.split())) for c, r in zip(clips, results)]
    counts = [len(clip.words) for clip in clips]
    edges = "{:.1%}-{:.1%}".format(*interval(errors, counts))
    print(f"GRID voices, {len(clips)} clips: WER {sum(errors) / sum(counts):.1%} ({edges})")


def confidence(settings):
    """How well it foretells a right word, under three grammars, clean and in the kitchen."""
    kitchen, marks = read_noise(DATA / "noise/kitchen-eval.opus"), []
    for name in "commands", "wake", "voices":
        clips = [clip for clip in read_manifests(DATA / name / f"{name}.csv") if clip.text]
        phrases = sorted({clip.text for clip in clips}) if name != "voices" else None
        model = Model.load(settings=settings).with_grammar(phrases)
        for snr, (number, clip) in product((60, 3), enumerate(clips)):
            sound = in_noise(kitchen, snr, read_noise(clip.path), number)
            found = lipflow.recognize(Clip(audio=sound), model).words
            marks += [(word.confidence, word.word == said) for word, said in zip(found, clip.words)]
    print_calibration(marks)


if __name__ == "__main__":
    run_parts(__doc__, orders, words, voices, confidence)
