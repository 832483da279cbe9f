"""Plays a recording as it might have been: another voice, room, microphone, camera and pace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.nodes.kinds import IMAGE, SAMPLE_RATE
from lipflow.nodes.speech.lexicon import SILENCE_STATES
from lipflow.noise import stretch, with_noise
from lipflow.recording import Recording

Random = np.random.Generator

_BANK = 6 * SAMPLE_RATE  # samples in each noise that we make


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
        spectrum[int(len(spectrum) * random.uniform(0.45, 0.9) / pace) :] *= 10 ** random.uniform(
            -4, -2
        )
    samples = irfft(spectrum, round(size / pace))[: round(index[-1] / pace)]
    first = round(sound.times[0] / pace * SAMPLE_RATE)
    return Block(
        (first + np.arange(len(samples))) / SAMPLE_RATE, samples, np.ones(len(samples), bool)
    )


def in_noise(sound: Block, noises: Sequence[np.ndarray], snr: float, random: Random) -> Block:
    """A quarter of the time, the noise starts or stops partway."""
    noise = stretch(noises[int(random.integers(len(noises)))], len(sound), random)
    if len(noise) > 400 and random.random() < 0.7:
        size = next_fast_len(len(noise), real=True)
        noise = irfft(rfft(noise, size) * _colouring(size // 2 + 1, random, 5), size)[: len(noise)]
    if random.random() < 0.25:
        noise = (
            noise
            * (np.arange(len(noise)) > len(noise) * random.uniform(0.2, 0.8))[
                :: random.choice([1, -1])
            ]
        )
    return with_noise(sound, noise, snr)


def refilmed(images: Block, random: Random, strength: float) -> Block:
    """Another crop, light, focus and frame rate, the same throughout the clip."""
    if not len(images):
        return images
    rows, columns = images.values.shape[1:]
    middle = np.array([columns - 1, rows - 1]) / 2
    roll, zoom = random.normal(0, 0.025 * strength, 2)
    linear = np.array([[1 + zoom, -roll], [roll, 1 + zoom]]) + random.normal(
        0, 0.012 * strength, (2, 2)
    )
    linear[:, 0] *= -1 if random.random() < 0.08 else 1
    shift = middle - linear @ middle + random.normal(0, 0.014 * strength * columns, 2)
    move, edge = np.column_stack([linear, shift]), cv2.BORDER_REPLICATE
    if random.random() < 0.15:
        images = images[
            np.flatnonzero(
                np.diff(np.floor(np.arange(len(images) + 1) * random.uniform(0.55, 0.9)))
            )
        ]
    moved = [
        cv2.warpAffine(image, move, (columns, rows), borderMode=edge) for image in images.values
    ]
    if not moved:
        return images
    tones = np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.12 * strength))
    strip = cv2.LUT(np.vstack(moved), (255 * tones).round().astype(np.uint8))
    if random.random() < 0.3:
        strip = cv2.GaussianBlur(strip, (0, 0), random.uniform(0.4, 1.2))
    shade = cv2.resize(
        random.normal(0, 0.025 * strength, (3, 3)), (columns, rows), interpolation=cv2.INTER_CUBIC
    )
    light = np.tile((128 * np.exp(shade - shade.max())).astype(np.uint8), (len(moved), 1))
    return images.with_values(cv2.multiply(strip, light, scale=1 / 128).reshape(-1, rows, columns))


def estranged(images: Block, random: Random) -> Block:
    """What the lips cannot be read from: a face far from any in training, or a covered mouth."""
    images, choice = refilmed(images, random, random.uniform(2, 7)), random.random()
    values = images.values.copy()
    if choice < 0.7 and len(values):  # other features, and other habits of moving them
        marks = cv2.resize(
            random.normal(0, random.uniform(0.1, 0.6), (12, 9)),
            values.shape[:0:-1],
            interpolation=cv2.INTER_CUBIC,
        )
        values = (
            (values[:: random.choice([1, -1, -1])] + marks * values[0].std())
            .clip(0, 255)
            .astype(np.uint8)
        )
    elif len(values):
        cover = cv2.resize(random.uniform(40, 220, (4, 4)), values.shape[:0:-1])
        values[:, values.shape[1] // 4 :] = (
            cover[values.shape[1] // 4 :] + values[:, values.shape[1] // 4 :] / 16
        )
    return images.with_values(values)


def _backwards(block: Block) -> Block:
    return block.with_values(block.values[::-1].copy(), block.valid[::-1])


def _jumbled(block: Block, cuts: np.ndarray, order: np.ndarray) -> Block:
    pieces = np.split(np.arange(len(block)), block.times.searchsorted(cuts))
    index = np.concatenate([pieces[n] for n in order])
    return block.with_values(block.values[index], block.valid[index])


@dataclass(frozen=True)
class Augmenter:
    noises: list[np.ndarray]
    voices: float  # how far pace and vocal tract are varied, as a log ratio

    def varied(self, recording: Recording, random: Random, strength: float = 1.0) -> Recording:
        """For learning from. Some are noise alone, and are all silence."""
        pace = (
            round(np.exp(np.clip(random.normal(0, self.voices * strength), -0.28, 0.28)) * 50) / 50
        )
        streams, alignment = {}, recording.alignment
        for port, block in recording.sights.items():
            block = replace(block, times=block.times / pace)
            streams[port] = (
                refilmed(block, random, 1.35 * strength)
                if recording.types[port].kind == IMAGE
                else block
            )
        alone = not recording.sights and random.random() < 0.04
        for port, block in recording.sounds.items():
            block = respoken(block, pace, random)
            if alone or random.random() < 0.7:
                block = in_noise(
                    block, self.noises, -60 if alone else random.uniform(-12, 30), random
                )
            level = 10 ** random.uniform(-3, -0.7) / max(
                float(block.values.std()) if len(block) else 0, 1e-9
            )
            streams[port] = block.with_values(block.values * np.float32(level))
        if alignment is not None:
            alignment = Block(
                alignment.times / pace, alignment.values * (not alone), alignment.valid
            )
        return replace(recording.with_streams(streams), alignment=alignment)

    def trial(self, recording: Recording, random: Random) -> Recording:
        """For learning what to trust. A stream may be useless, or the speech nonsense."""
        choice = random.random()
        if choice < 0.3:
            recording = self._nonsense(recording, random)
        recording = self.varied(recording, random, 0.6) if recording.words else recording
        choice = random.random()
        if choice < 0.3:
            sights = {p: b for p, b in recording.sights.items() if recording.types[p].kind == IMAGE}
            heard = any(map(len, recording.sounds.values()))
            return recording.with_streams(
                {p: estranged(b, random) for p, b in sights.items() if heard}
            )
        if choice > 0.85 and any(
            block.valid.any() for block in recording.sights.values()
        ):  # mouthed
            return recording.with_streams(self._room(recording, random))
        return recording.only("audio" if choice < 0.42 else "lips" if choice < 0.56 else "both")

    def _room(self, recording: Recording, random: Random) -> dict[Port, Block]:
        """Noise in place of the voice."""
        loud = {port: in_noise(b, self.noises, -60, random) for port, b in recording.sounds.items()}
        gain = np.float32(10 ** random.uniform(-5, -3))
        return {port: block.with_values(block.values * gain) for port, block in loud.items()}

    def _nonsense(self, recording: Recording, random: Random) -> Recording:
        choice = random.random()
        if choice < 0.4:
            streams = {port: _backwards(block) for port, block in recording.streams.items()}
        elif choice < 0.8:  # the talker's own syllables, in another order
            assert recording.alignment
            times = recording.alignment.times[recording.alignment.values >= SILENCE_STATES]
            if len(times) < 2:
                return recording
            cuts = np.linspace(
                times.min(), times.max(), max(5, int(np.ptp(times) / random.uniform(0.08, 0.3)))
            )
            order = np.r_[0, 1 + random.permutation(len(cuts) - 1), len(cuts)]
            streams = {
                port: _jumbled(block, cuts, order) for port, block in recording.streams.items()
            }
        else:  # noise alone, and a face at rest
            streams = self._room(recording, random)
            streams |= {
                p: b.with_values(b.values[np.arange(len(b)) * 0])
                for p, b in recording.sights.items()
            }
        return replace(recording.with_streams(streams), words=(), alignment=None)
