"""The drawn face, moved by the phones of the package's synthetic English voice."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import resample_poly

from lipflow import Block, Clip
from lipflow.commands.demo import GRAMMAR
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise
from lipflow.nodes.search.phone_labels import phone_labels
from lipflow.nodes.search.phones import PLAIN_UNITS
from lipflow.nodes.speech.ear import hear_phones
from lipflow.synthetic.talker import Gesture, draw_face

SAID = read_manifests(GRAMMAR.with_name("said.csv"))
SWITCH, TIMER, CALL = (" ".join(clip.words) for clip in SAID[:3])
SHAPES = {  # opening, spread, teeth
    "silence": (0, 0, 0), "P B M": (-0.2, -0.2, 0), "F V": (0.1, 0.3, 1),
    "S Z T D TH DH": (0.2, 0.6, 1), "N L": (0.35, 0.2, 0.4), "K G NG HH": (0.45, 0.2, 0.2),
    "SH ZH CH JH R ER": (0.3, -0.6, 0.8), "W UW UH": (0.2, -1, 0), "AO OW OY": (0.6, -0.7, 0),
    "IY IH Y": (0.35, 1, 1), "EH EY AE": (0.65, 0.6, 0.6), "AA AH AY AW": (0.9, 0.1, 0.3),
}  # fmt: skip
SHAPE_OF = {phone: shape for phones, shape in SHAPES.items() for phone in phones.split()}


@cache
def _heard(number):
    sound = np.pad(read_noise(SAID[number].path), (8000, 12000))
    labels = phone_labels(hear_phones(Block.of(sound, 16000)).values, SAID[number].words)
    known = np.maximum.accumulate(np.arange(len(labels)) * (labels >= 0))
    shapes = [SHAPE_OF[PLAIN_UNITS.labels[label].split(".")[0]] for label in labels[known]]
    return sound, gaussian_filter1d(np.array(shapes, float), 2.5, 0).clip([0, -1, 0])


def speak(number, seed=0, size=192):
    """One of `SAID`. Each seed gives another pace and head movement."""
    random, (sound, shapes) = np.random.default_rng(seed), _heard(number)
    slower = int(random.integers(47, 55))
    sound = resample_poly(sound, slower, 50).astype("f4")
    times, phase = np.arange(len(sound) // 640) / 25, random.uniform(0, 6, 3)
    ticks = (100 * (times * 50 / slower + 0.03)).astype(int).clip(max=len(shapes) - 1)
    video = np.array([
        draw_face(Gesture(0, 0, 0, 0, 0, *shape), np.sin(2 * time + phase), size)
        for time, shape in zip(times, shapes[ticks])
    ])  # fmt: skip
    video = (video + random.integers(-2, 3, (*video.shape[:3], 1))).clip(0, 255).astype(np.uint8)
    sound = sound[: 640 * len(video)] + random.normal(0, 2e-4, 640 * len(video)).astype("f4")
    return Clip(text=SAID[number].text, audio=sound, video=video)
