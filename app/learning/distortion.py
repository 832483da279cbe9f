"""Sound and mouth images as they might have been: another voice, room, microphone or camera."""

from collections.abc import Sequence
from dataclasses import replace

import av
import cv2
import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from lipflow.flow.stream import Block
from lipflow.learning.noise import stretch, with_noise
from lipflow.nodes.kinds import SAMPLE_RATE

Random = np.random.Generator

_BANK = 6 * SAMPLE_RATE  # samples in each noise that we make
_SQUEEZED, _QUANTISERS = 0.15, (24, 35)  # the share of clips that are compressed, and how hard


def make_noises(sounds: Sequence[np.ndarray], random: Random) -> list[np.ndarray]:
    """Babble mixed from the corpus itself, and steady or throbbing noise of several colours."""
    voices = [sound / sound.std() for sound in sounds if sound.any()]
    noises = []
    for talkers in (4, 8, 20) if voices else ():
        babble = np.zeros(_BANK, np.float32)
        for _ in range(talkers * 2):  # each fills about half the time
            voice = voices[random.integers(len(voices))]
            places = np.arange(0, len(voice) - 1, np.exp(random.uniform(-0.2, 0.3)))[:_BANK]
            heard = np.interp(places, np.arange(len(voice)), voice[:: random.choice([1, -1])])
            babble[(random.integers(_BANK) + np.arange(len(heard))) % _BANK] += heard
        noises.append(babble)
    for throb in (0.0, 0.7):
        spectrum = rfft(random.standard_normal(_BANK, np.float32))
        spectrum /= (np.linspace(1, 80, len(spectrum)) ** random.uniform(0, 1.2)).astype("f4")
        swell = np.interp(np.arange(_BANK), np.linspace(0, _BANK, 40), random.normal(0, throb, 40))
        noises.append(irfft(spectrum) * np.exp(swell, dtype="f4"))
    return noises


def _colouring(bins: int, random: Random, decibels: float) -> np.ndarray:
    """A random smooth frequency response."""
    knots = random.normal(0, decibels / 8.7, 9)
    return np.exp(np.interp(np.sqrt(np.linspace(0, 64, bins)), np.arange(9), knots), dtype="f4")


def respoken(sound: Block, pace: float, random: Random) -> Block:
    """Played `pace` times as fast, which moves its formants, in another room and microphone."""
    if len(sound) < 400 or not sound.values.any():
        return replace(sound, times=sound.times / pace)[:0]
    index = np.rint((sound.times - sound.times[0]) * SAMPLE_RATE).astype(int)
    size = 1600 * next_fast_len(index[-1] // 1600 + 2)
    samples = np.zeros(size, np.float32)
    samples[index] = sound.values
    spectrum = rfft(samples)
    if random.random() < 0.2:
        echo = random.standard_normal(6000) * np.exp(-np.arange(6000) / random.uniform(200, 1400))
        echo *= random.uniform(0.1, 0.9) / np.linalg.norm(echo)
        spectrum *= 1 + rfft(echo.astype("f4"), size)
    spectrum *= _colouring(len(spectrum), random, random.uniform(0, 6))
    if random.random() < 0.1:  # a telephone, or a low bit rate
        cutoff = int(len(spectrum) * random.uniform(0.45, 0.9) / pace)
        spectrum[cutoff:] *= 10 ** random.uniform(-4, -2)
    samples = irfft(spectrum, round(size / pace))[: round(index[-1] / pace)]
    first = round(sound.times[0] / pace * SAMPLE_RATE)
    times = (first + np.arange(len(samples))) / SAMPLE_RATE
    return Block(times, samples, np.ones(len(samples), bool))


def in_noise(sound: Block, noises: Sequence[np.ndarray], snr: float, random: Random) -> Block:
    """A quarter of the time, the noise starts or stops partway."""
    noise = stretch(noises[int(random.integers(len(noises)))], len(sound), random)
    if len(noise) > 400 and random.random() < 0.7:
        size = next_fast_len(len(noise), real=True)
        noise = irfft(rfft(noise, size) * _colouring(size // 2 + 1, random, 5), size)[: len(noise)]
    if random.random() < 0.25:
        late = np.arange(len(noise)) > len(noise) * random.uniform(0.2, 0.8)
        noise = noise * late[:: random.choice([1, -1])]
    return with_noise(sound, noise, snr)


def _blotches(knots: np.ndarray, images: Block) -> np.ndarray:
    """A smooth surface of the images' size."""
    return cv2.resize(knots, images.values.shape[:0:-1], interpolation=cv2.INTER_CUBIC)


def refilmed(images: Block, random: Random, strength: float) -> Block:
    """Another crop, light, focus and frame rate, the same throughout the clip."""
    if not len(images):
        return images
    rows, columns = images.values.shape[1:]
    middle = np.array([columns - 1, rows - 1]) / 2
    roll, zoom = random.normal(0, 0.025 * strength, 2)
    linear = np.array([[1 + zoom, -roll], [roll, 1 + zoom]])
    linear += random.normal(0, 0.012 * strength, (2, 2))
    linear[:, 0] *= -1 if random.random() < 0.08 else 1
    shift = middle - linear @ middle + random.normal(0, 0.014 * strength * columns, 2)
    move, edge = np.column_stack([linear, shift]), cv2.BORDER_REPLICATE
    if random.random() < 0.15:
        slower = np.floor(np.arange(len(images) + 1) * random.uniform(0.55, 0.9))
        images = images[np.flatnonzero(np.diff(slower))]
    size = columns, rows
    moved = [cv2.warpAffine(image, move, size, borderMode=edge) for image in images.values]
    if not moved:
        return images
    tones = np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.12 * strength))
    strip = cv2.LUT(np.vstack(moved), (255 * tones).round().astype(np.uint8))
    if random.random() < 0.3:
        strip = cv2.GaussianBlur(strip, (0, 0), random.uniform(0.4, 1.2))
    shade = _blotches(random.normal(0, 0.025 * strength, (3, 3)), images)
    light = np.tile((128 * np.exp(shade - shade.max())).astype(np.uint8), (len(moved), 1))
    lit = cv2.multiply(strip, light, scale=1 / 128).reshape(-1, rows, columns)
    squeezed = random.random() < _SQUEEZED and not (rows % 2 or columns % 2)
    return images.with_values(_compressed(lit, random) if squeezed else lit)


def _compressed(images: np.ndarray, random: Random) -> np.ndarray:
    """Through H.264, which drops first the small movements that lips are read by."""
    coder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(coder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    coder.height, coder.width = images.shape[1:]
    coder.pix_fmt, coder.thread_count, decoder.thread_count = "gray", 1, 1
    coder.options = {"qp": str(random.integers(*_QUANTISERS)), "preset": "superfast"}
    frames = [av.VideoFrame.from_ndarray(image, "gray") for image in images]
    packets = [packet for frame in [*frames, None] for packet in coder.encode(frame)]
    decoded = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return np.array([frame.to_ndarray()[: coder.height] for frame in decoded])


def estranged(images: Block, random: Random) -> Block:
    """What the lips cannot be read from: a face far from any in training, or a covered mouth."""
    images, choice = refilmed(images, random, random.uniform(2, 7)), random.random()
    values = images.values.copy()
    if choice < 0.7 and len(values):  # other features, and other habits of moving them
        marks = _blotches(random.normal(0, random.uniform(0.1, 0.6), (12, 9)), images)
        marked = values[:: random.choice([1, -1, -1])] + marks * values[0].std()
        values = marked.clip(0, 255).astype(np.uint8)
    elif len(values):
        cover = cv2.resize(random.uniform(40, 220, (4, 4)), values.shape[:0:-1])
        top = values.shape[1] // 4
        values[:, top:] = cover[top:] + values[:, top:] / 16
    return images.with_values(values)
