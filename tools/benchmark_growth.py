"""How time and memory grow with the job. It needs ffmpeg, GNU time and Linux."""

import os
import subprocess
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path
from zlib import crc32

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import numpy as np
from datasets import rows
from timing import CLIPS, LIPFLOW, TRAINING, process, race, run_races, show_growth

from lipflow.formats.manifests import read_manifests, write_manifest


def grammars():
    """16,000 of GRID's sentences, and as many phrases of three words from LibriSpeech."""
    random = np.random.default_rng(0)
    slots = [sorted({clip.words[place] for clip in TRAINING}) for place in range(6)]
    read = sorted({word for row in rows("librispeech/train.csv") for word in row["text"].split()})
    lists = {
        "of GRID's": list(product(*slots))[::4],
        "of any words": random.choice(read, (16_000, 3)).tolist(),
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "phrases.txt"
        for name, phrases in lists.items():
            file.write_text("\n".join(map(" ".join, phrases)), "utf-8")
            one = [*LIPFLOW, "recognize", CLIPS[0]]
            large, small = race(process(*one, "--grammar", file), process(*one), rounds=3)
            show_growth(f"one clip, 16,000 phrases {name}", large, small, "GRID's grammar")


def length(minutes=30):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("short.mp4", "long.mp4")]
        for file, repeats in zip(files, (2 * minutes, 20 * minutes)):
            loop = ["-stream_loop", str(repeats - 1), "-i", CLIPS[0], "-c", "copy", file]
            subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
        short, long = race(*(process(*LIPFLOW, "recognize", file) for file in files), rounds=1)
    show_growth(f"`recognize`, {minutes} minutes", long, short, "a tenth of it")


def alignment(minutes=60):
    """One sentence's sound, over and over."""
    with tempfile.TemporaryDirectory() as folder:
        jobs, clip = [], TRAINING[0]
        for repeats in 20 * minutes, 2 * minutes:
            sound, text = (Path(folder) / f"{repeats}.{suffix}" for suffix in ("wav", "txt"))
            loop = ["-stream_loop", str(repeats - 1), "-i", clip.path, "-ar", "16000", sound]
            subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
            text.write_text(f"{clip.text}\n" * repeats, "utf-8")
            jobs.append(process(*LIPFLOW, "align", sound, "--text-file", text))
        show_growth(f"`align`, {minutes} minutes of sound", *race(*jobs, rounds=1), "a tenth of it")


def relabelled(folder, name, clips, label=lambda word, number: word):
    """A manifest of the clips, with each word replaced by its label."""
    texts = (" ".join(label(word, n) for word in clip.words) for n, clip in enumerate(clips))
    manifest = Path(folder) / f"{name}.csv"
    write_manifest(manifest, [replace(clip, text=text) for clip, text in zip(clips, texts)])
    return manifest


def vocabulary():
    """GRID's 51 words are merged into 10, or each is split into 24. Only the times mean much."""
    words = sorted({word for clip in TRAINING for word in clip.words})
    labels = [lambda w, _: f"w{words.index(w) % 10}", lambda w, n: f"{w}{crc32(b'%d' % n) % 24}"]
    quick = ["--set", "seen.effort=0.1", "--jobs", 1]
    with tempfile.TemporaryDirectory() as folder:
        manifests = [relabelled(folder, n, TRAINING, label) for n, label in enumerate(labels)]
        sizes = [len({w for c in read_manifests(m) for w in c.words}) for m in manifests]
        training = (process(*LIPFLOW, "train", m, "-o", f"{m}.model", *quick) for m in manifests)
        using = (
            process(*LIPFLOW, "recognize", "--model", f"{m}.model", *CLIPS[:60]) for m in manifests
        )
        for work, (few, many) in {
            "brief `train`, 700 clips": race(*training, rounds=1),
            "`recognize`, 60 clips": race(*using),
        }.items():
            show_growth(f"{work}, {sizes[1]:,} words", many, few, f"{sizes[0]} words")


def corpus(graphs=("hough-dct", "avsr")):
    """The large corpus lists each clip ten times, so the cache is off."""
    with tempfile.TemporaryDirectory() as folder:
        manifests = [relabelled(folder, times, TRAINING * times) for times in (1, 10)]
        for graph in graphs:
            train = [*LIPFLOW, "train", "--graph", graph, "--no-cache", "-o", f"{folder}/m"]
            small, big = race(*(process(*train, m, "--jobs", 1) for m in manifests), rounds=1)
            show_growth(f"`train --graph {graph}`, 7,000 clips", big, small, "700 clips")


if __name__ == "__main__":
    run_races(__doc__, grammars, length, alignment, vocabulary, corpus)
