"""What the lip reader learns from: mouth images, and the phones that the ear hears beside them."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from build_model import is_even
from datasets import DATA, paths
from face.portraits import SCORING
from joblib import Parallel, delayed

from lipflow import Clip
from lipflow.flow.wiring import Port
from lipflow.formats.manifests import read_manifests
from lipflow.model import load_graph
from lipflow.nodes.speech.ear import hear_phones
from lipflow.playback import run_clip

PLENTY = "s1"  # the talker with 700 clips, of which only every third is also compressed
SQUEEZES = (29, 33, 37)  # x264's constant rate factors
MOSTLY_SEEN = 0.97


def _stream(clip, port):
    return run_clip(load_graph("crops", ["mouth.rest=0.15"]), clip, [port]).collect()[port]


def _mouths(clip):
    cv2.setNumThreads(1)
    return _stream(clip, Port("mouth/crop", "image"))


def squeezed(clip, factor, folder):
    path = Path(folder) / f"{factor}-{clip.speaker}-{Path(clip.path).name}"
    arguments = ["-i", clip.path, "-c:a", "copy", "-crf", str(factor), "-threads", "1", path]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)
    return replace(clip, path=path)


def _talk(number, clip):
    """Its films at 25 frames a second, as it came and compressed; its phones at 100 a second."""
    factors = SQUEEZES if clip.speaker != PLENTY else SQUEEZES[number % 9 :][:1]
    with tempfile.TemporaryDirectory() as folder:
        blocks = [_mouths(own) for own in (clip, *(squeezed(clip, f, folder) for f in factors))]
    times = np.arange(blocks[0].times[0], blocks[0].times[-1] + 0.02, 0.04)
    films = [
        block.values[block.times.searchsorted(times - 0.02).clip(max=len(block) - 1)]
        for block in blocks
        if block.valid.mean() > MOSTLY_SEEN
    ]
    heard = hear_phones(_stream(clip, Port("clip", "audio")), prior=0, context=0)
    ticks = heard.times.searchsorted(times[0] + np.arange(4 * len(times)) / 100 - 0.005)
    return films, np.exp(heard.values[ticks.clip(max=len(heard) - 1)]).astype("f2")


def _photos():
    """The mouths of the London set, and of FairFace but for its scoring photos."""
    files = [file for n, file in enumerate(paths("fairface/labels.csv")) if n % SCORING]
    files += sorted((DATA / "london").glob("*/*.jpg"))
    blocks = Parallel(-1, batch_size=32)(delayed(_mouths)(Clip(file)) for file in files)
    return np.concatenate([block.values[block.valid] for block in blocks])


def gathered():
    """Each row of `films` is a first image, a number of images, and a first row of `phones`."""
    clips = read_manifests([DATA / "grid/train.csv", DATA / "grid/other-talkers.csv"])
    clips += filter(is_even, read_manifests(DATA / "addresses/addresses.csv"))
    talks = Parallel(-1, batch_size=4)(delayed(_talk)(*own) for own in enumerate(clips))
    heard_from = np.cumsum([0, *(len(phones) for _, phones in talks)])
    owners, films = zip(*((n, film) for n, (own, _) in enumerate(talks) for film in own))
    lengths = np.array([len(film) for film in films])
    return {
        "images": np.concatenate(films),
        "phones": np.concatenate([phones for _, phones in talks]),
        "films": np.column_stack([lengths.cumsum() - lengths, lengths, heard_from[list(owners)]]),
        "talkers": np.array([clips[n].speaker for n in owners]),
        "photos": _photos(),
    }
