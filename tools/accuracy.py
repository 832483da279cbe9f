"""Reproduces the accuracy tables of docs/accuracy.md. Name parts to run only those."""

import argparse
from dataclasses import replace

import numpy as np
from build_model import NOISES
from datasets import DATA, rows

import lipflow
from lipflow import Block, Clip, Model
from lipflow.clips import STREAMS
from lipflow.commands.evaluate import USUAL_SNRS, noisy
from lipflow.flow.wiring import Port
from lipflow.formats.manifests import read_manifests
from lipflow.learning.corpus import record_corpus
from lipflow.learning.noise import read_noise, stretch, with_noise
from lipflow.model import open_graph
from lipflow.parallel.spread import working
from lipflow.playback import run_clip
from lipflow.reports.statistics import word_errors
from lipflow.reports.tables import score_table

TRAIN, DEV, BABBLE = DATA / "grid/train.csv", DATA / "grid/dev.csv", DATA / "noise/babble-eval.flac"
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
HINDI_DIGITS = ["शून्य", "एक", "दो", "तीन", "चार", "पाँच", "छह", "सात", "आठ", "नौ"]


def wer(clips, texts):
    errors = sum(len(word_errors(clip.words, text.split())) for clip, text in zip(clips, texts))
    return errors / sum(len(clip.words) for clip in clips)


def arrays(clip):
    ports = [Port("clip", "video"), Port("clip", "audio")]
    video, audio = run_clip(open_graph("track"), clip, ports).collect().values()
    return Clip(text=clip.text, video=np.stack(video.values), audio=audio.values)


def grid():
    print(score_table(lipflow.evaluate(DEV, noise=BABBLE), False))


def sphinx():
    """PocketSphinx on the very sound that `grid` scores."""

    from pocket_sphinx import transcribe

    def pcm(recording):
        [samples] = (sound.values for sound in recording.sounds.values())
        return (32767 * samples / max(1, abs(samples).max())).astype("i2").tobytes()

    clips, babble = read_manifests(DEV), read_noise(BABBLE)
    with working(1) as workers:
        clean = record_corpus(clips, Model.load(), workers, True, False).total(list)
    for snr in (None, *USUAL_SNRS):
        heard = clean if snr is None else [noisy(recording, babble, snr) for recording in clean]
        print(f"PocketSphinx, SNR {snr}: {wer(heard, transcribe(map(pcm, heard))):.1%}")


def late_noise(clip, random):
    noise = stretch(read_noise(BABBLE), len(clip.audio), random)
    noise = noise * (np.arange(len(noise)) > 22_000)
    return replace(clip, audio=with_noise(Block.of(clip.audio, 16000), noise, -10).values)


def covered(clip, random):
    video = clip.video.copy()
    video[:, 190:250, 110:220] = random.normal(140, 4, (60, 110))
    return replace(clip, video=video)


def mouthed(clip, random):
    return replace(clip, audio=stretch(read_noise(NOISES[1]), len(clip.audio), random) / 10)


def spoilt_wer(clips, spoil, model, streams="both"):
    random = np.random.default_rng(0)
    spoilt = (spoil(arrays(clip), random) for clip in clips)
    return wer(clips, [lipflow.recognize(clip, model, streams=streams).text for clip in spoilt])


def conditions():
    """Both streams against each alone, where one of them is spoilt."""
    model, clips = Model.load(), read_manifests(DEV)[::2]
    for spoil in (late_noise, covered, mouthed):
        print(spoil.__name__, {s: f"{spoilt_wer(clips, spoil, model, s):.1%}" for s in STREAMS})


def confidence():
    """How well confidence foretells a right word."""
    clips = [arrays(clip) for clip in read_manifests(DEV)[::2]]
    babble = read_noise(BABBLE)
    random = np.random.default_rng(0)
    model, marks = Model.load(), []
    for snr in (20, 0, -10):
        noisy = [
            replace(
                c,
                audio=with_noise(
                    Block.of(c.audio, 16000), stretch(babble, len(c.audio), random), snr
                ).values,
            )
            for c in clips
        ]
        for clip, result in zip(clips, lipflow.recognize(noisy, model, jobs=2)):
            marks += [
                (word.confidence, word.word == said) for word, said in zip(result.words, clip.words)
            ]
    print_calibration(marks)


def print_calibration(marks):
    sure, right = np.array(marks).T
    for low, high in ((0, 0.7), (0.7, 0.95), (0.95, 1.01)):
        band = (sure >= low) & (sure < high)
        print(f"{band.sum()} words: sure {sure[band].mean():.2f}, right {right[band].mean():.2f}")


def letters():
    model = lipflow.train(DATA / "avletters/train.csv", settings={"mouth.use": "cropped-mouth"})
    print("AVLetters", score_table(lipflow.evaluate(DATA / "avletters/dev.csv", model), False))


def digit_takes(manifest):
    listed = {row["path"] for row in rows(f"grid/{manifest.name}")}
    words = [r for r in rows("grid/word-times.csv") if r["path"] in listed and r["word"] in DIGITS]
    return [
        Clip(DATA / "grid" / r["path"], r["word"], "", float(r["start"]), float(r["end"]))
        for r in words
    ]


def digits():
    takes = digit_takes(TRAIN)
    five = [clip for word in DIGITS for clip in [c for c in takes if c.text == word][::13][:5]]
    for names in DIGITS, HINDI_DIGITS:  # no dictionary has the second, so only the takes can tell
        taught, later = (
            [replace(clip, text=names[DIGITS.index(clip.text)]) for clip in clips]
            for clips in (five, digit_takes(DEV))
        )
        print(
            f"five takes of {names[0]}...",
            score_table(lipflow.evaluate(later, lipflow.train(taught)), False),
        )


def aligned():
    """Against GRID's own times."""
    clips, starts = read_manifests(DEV), {}
    for row in rows("grid/word-times.csv"):
        starts.setdefault(DATA / "grid" / row["path"], []).append(float(row["start"]))
    for streams in STREAMS:
        results = list(lipflow.align(clips, streams=streams))
        whole = [(clip, own) for clip, own in zip(clips, results) if not own.error]
        gaps = np.array([[w.start for w in own.words] for _, own in whole])
        gaps -= [starts[clip.path] for clip, _ in whole]
        others = [replace(clip, text=other.text) for clip, other in zip(clips, clips[50:])]
        misfits = sum(bool(own.error) for own in lipflow.align(others, streams=streams))
        print(
            f"{streams}: {len(whole)} of {len(clips)} fit; starts are {np.median(abs(gaps)):.3f} s",
            f"off, and {np.median(gaps):+.3f} s late; {misfits} of {len(others)} wrong texts fail",
        )


def awkward():
    model = Model.load()
    for row in rows("awkward/expected.csv"):
        results = [
            next(lipflow.recognize([DATA / "awkward" / row["path"]], model, streams=s))
            for s in ("both", "lips")
        ]
        both, lips = ("ERROR" if result.error else result.text for result in results)
        wrong = [len(word_errors(row["expected"].split(), text.split())) for text in (both, lips)]
        print(f"{row['path']:22} words wrong: both {wrong[0]}, lips {wrong[1]}")


if __name__ == "__main__":
    every = grid, sphinx, conditions, confidence, letters, digits, aligned, awkward
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for part in parser.parse_args().parts:
        print(f"\n# {part}", flush=True)
        parts[part]()
