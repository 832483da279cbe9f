"""Cuts of speech, each in another voice, pace, room, microphone and noise."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft

from ear.noises import LENGTH, equaliser, log_uniform, make_noises, room
from ear.speech import HOP, UNKNOWN, split
from lipflow.flow.stream import Stream
from lipflow.nodes.features.filterbank import Filterbank
from lipflow.nodes.kinds import SAMPLE_RATE, SOUND

FRAMES = 400
SHARES = {
    "librispeech": 0.45, "chatter": 0.12, "an4": 0.14, "grid": 0.14, "other-talkers": 0.02,
    "synthetic": 0.07, "": 0.06,  # the last is noise alone
}  # fmt: skip
NOISE_SHARES = {
    "babble": 0.22, "recorded": 0.13, "steady": 0.05, "surging": 0.09, "clatter": 0.14,
    "tones": 0.06, "textured": 0.22, "warped": 0.09,
}  # fmt: skip
BROKEN = 0.5  # the share of short sentences that lose words, lest their order be learnt by heart
QUIETER_FOR_TEACHER = 0.4  # the noise's gain, so that the pupil learns to hear through it


def _pick(random, shares):
    return list(shares)[random.choice(len(shares), p=list(shares.values()))]


class Examples:
    def __init__(self, seed, tuning=False):
        self.random = np.random.default_rng(seed)
        sources = {name: split(name) for name in SHARES if name}
        self.speech = {name: parts[tuning] or parts[0] for name, parts in sources.items()}
        voices = [speech for name in ("librispeech", "an4") for speech in sources[name][0]]
        self.noises = make_noises(self.random, voices + 8 * sources["chatter"][0])
        self.bank = Filterbank(bands=80, low=0, high=SAMPLE_RATE / 2, style="whisper")
        self.bank.describe(Stream(SOUND))

    def _stretch(self, name, frames):
        """The samples, states and families of some whole words, or of a whole cut."""
        random = self.random
        speech = self.speech[name][random.integers(len(self.speech[name]))]
        if len(speech.words) > 12 and random.random() < 0.8:
            first = random.integers(max(1, len(speech.states) - frames))
            stop = first + frames
        elif len(speech.words) > 12 or random.random() < BROKEN:
            word = random.integers(len(speech.words))
            run = speech.words[word : word + random.integers(1, 7)]
            first, stop = run[0][1], run[-1][2]
        else:
            first = max(0, speech.words[0][1] - random.integers(5, 70))
            stop = speech.words[-1][2] + random.integers(8, 70)
        stop = min(stop, len(speech.samples) // HOP)
        samples = speech.samples[first * HOP : stop * HOP].astype("f4")
        samples[:80] *= np.linspace(0, 1, 80)
        samples[-80:] *= np.linspace(1, 0, 80)
        return samples / (samples.std() + 1), speech.states[first:stop], speech.families[first:stop]

    def _spoken(self, name, frames):
        random = self.random
        samples = np.zeros((frames, HOP), np.float32)
        states, families = np.zeros(frames, int), np.full(frames, UNKNOWN)
        at = random.integers(150) if random.random() < 0.45 else 0
        while name and at < frames - 30:
            sound, own_states, own_families = self._stretch(name, frames)
            count = min(len(own_states), frames - at)
            samples[at : at + count] = sound.reshape(-1, HOP)[:count] * log_uniform(
                random, 0.7, 1.4
            )
            states[at : at + count] = own_states[:count]
            families[at : at + count] = own_families[:count]
            at += count + int(log_uniform(random, 5, 250))
        return samples.ravel(), states, families

    def _noise(self, sort, length):
        random = self.random
        noise = self.noises[sort][random.integers(len(self.noises[sort]))]
        return np.resize(np.roll(noise, random.integers(LENGTH)), length)

    def _background(self, name, length):
        """At a level for speech of unit power."""
        random = self.random
        noise = self._noise("steady", length) * np.float32(10 ** random.uniform(-4, -1.6))
        if name and random.random() < 0.17:
            return noise
        sort = "babble" if name == "grid" and random.random() < 0.5 else _pick(random, NOISE_SHARES)
        loud = self._noise(sort, length)
        if random.random() < 0.45:
            loud = loud + self._noise(_pick(random, NOISE_SHARES), length) * random.random()
        if name and random.random() < 0.15:  # somebody else talks, further off
            other = self._spoken("chatter", length // HOP + 1)[0][:length]
            other = irfft(rfft(other) * rfft(room(random), length), length)
            noise = noise + other * (10 ** random.uniform(-1.4, -0.6) / (other.std() + 1e-3))
        if random.random() < 0.1:  # it starts or stops partway
            loud = loud * (np.arange(length) > random.integers(length))[:: random.choice([1, -1])]
        lowest = -5 if name == "grid" else 0 if sort in ("babble", "warped") else -3
        snr = lowest + 28 * random.random() ** (2.2 if name == "grid" else 1.5)
        return noise + loud * np.float32(10 ** (-snr / 20) / (loud.std() + 1e-3))

    def _spectrum(self, sound, places):
        frames = sliding_window_view(np.pad(sound.astype("f4"), 200), 400)
        return self.bank.measure(frames[np.minimum(places, len(frames) - 1)])

    def one(self, frames):
        """The pupil's spectrum, the teacher's, and the states and families."""
        random = self.random
        name = _pick(random, SHARES)
        pitch = np.clip(random.lognormal(0, 0.09), 0.8, 1.28)  # it moves pace and formants too
        pace = np.clip(random.lognormal(-0.03, 0.13), 0.65, 1.35)
        size, length = (round(n * frames * pace / 32 + 1.5) * 32 * HOP for n in (1, 1 / pitch))
        samples, states, families = self._spoken(name, size // HOP)
        voice = rfft(samples)[: length // 2 + 1]
        voice = np.pad(voice, (0, length // 2 + 1 - len(voice)))
        if random.random() < 0.35:
            voice *= rfft(room(random), length)
        voice *= equaliser(random, len(voice), random.uniform(0, 5))
        voice /= np.float32(np.linalg.norm(voice) * 2**0.5 / length + 1e-9)
        noise = rfft(self._background(name, length))
        noise *= equaliser(random, len(noise), random.uniform(0, 4))
        channel = np.ones(len(voice), np.float32)
        if random.random() < 0.15:  # a telephone, or a low bit rate
            channel[int(len(channel) * random.uniform(0.42, 0.95)) :] = 10 ** random.uniform(-4, -1)
        if random.random() < 0.2:  # a small microphone
            channel *= (
                np.minimum(1, np.linspace(0, 8000 / random.uniform(100, 500), len(voice))) ** 2
            )
        voice, noise = (irfft(part * channel, length) for part in (voice, noise))
        peak = abs(voice + noise).max()
        limit = peak * (random.uniform(0.15, 0.6) if random.random() < 0.06 else 1)
        gain = 10 ** (-2.3 * random.random() ** 1.5) / limit
        said = np.arange(frames) * pace
        places = (said * HOP * length / size).astype(int)
        spectra = [
            self._spectrum(gain * np.clip(voice + share * noise, -limit, limit), places)
            for share in (1, QUIETER_FOR_TEACHER)
        ]
        for _ in range(random.integers(3) * (random.random() < 0.4)):
            low = random.integers(80)
            masked = spectra[0][:, low : low + random.integers(2, 10)]
            masked[:] = masked.mean()
        said = said.round().astype(int)
        return *spectra, states[said], families[said]

    def batch(self, count, frames=FRAMES):
        return [np.stack(part) for part in zip(*(self.one(frames) for _ in range(count)))]
