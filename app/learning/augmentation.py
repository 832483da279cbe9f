"""Chooses the distortions of each playing of a recording, to learn from or to be tried on."""

from dataclasses import dataclass, replace

import numpy as np

from lipflow.clips import STREAMS
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.learning.distortion import Random, estranged, in_noise, refilmed, respoken
from lipflow.learning.recording import Recording

_TRIAL_STRENGTH = 0.6
_REFILMING = (0.4, 1.7)  # its strength; the milder playings keep the fine detail of the lips
_CONDITIONS = {"both": 0.26, "audio": 0.14, "lips": 0.18, "mouthed": 0.16, "stranger": 0.26}


@dataclass(frozen=True)
class Augmenter:
    noises: list[np.ndarray]
    voices: float  # how far pace and vocal tract are varied, as a log ratio

    def varied(self, recording: Recording, random: Random, strength: float = 1.0) -> Recording:
        """For learning from. Some are noise alone, and are all silence."""
        if recording.made:  # to vary it would mean running a heavy node again
            return recording
        pace = np.exp(np.clip(random.normal(0, self.voices * strength), -0.28, 0.28))
        pace = round(pace * 50) / 50
        streams, alignment = {}, recording.alignment
        for port, block in recording.sights.items():
            streams[port] = replace(block, times=block.times / pace)
        for port in recording.images:
            streams[port] = refilmed(streams[port], random, strength * random.uniform(*_REFILMING))
        alone = not recording.sights and random.random() < 0.04
        for port, block in recording.sounds.items():
            block = respoken(block, pace, random)
            if alone or random.random() < 0.7:
                snr = -60 if alone else random.uniform(-12, 30)
                block = in_noise(block, self.noises, snr, random)
            level = max(float(block.values.std()) if len(block) else 0, 1e-9)
            gain = np.float32(10 ** random.uniform(-3, -0.7) / level)
            streams[port] = block.with_values(block.values * gain)
        if alignment is not None:
            states = alignment.values * (not alone)
            alignment = Block(alignment.times / pace, states, alignment.valid)
        return replace(recording.with_streams(streams), alignment=alignment)

    def trial(self, recording: Recording, random: Random) -> Recording:
        """For learning what to trust. A stream may be missing, or useless."""
        recording = self.varied(recording, random, _TRIAL_STRENGTH)
        heard = any(map(len, recording.sounds.values()))
        seen = any(block.valid.any() for block in recording.sights.values())
        condition = random.choice(list(_CONDITIONS), p=list(_CONDITIONS.values()))
        if condition == "stranger" and seen and heard:
            strange = {port: estranged(block, random) for port, block in recording.images.items()}
            return recording.with_streams(strange)
        if condition == "mouthed" and seen:
            return recording.with_streams(self._room(recording, random))
        return recording.only(condition if condition in STREAMS else "both")

    def _room(self, recording: Recording, random: Random) -> dict[Port, Block]:
        """Noise in place of the voice."""
        loud = {port: in_noise(b, self.noises, -60, random) for port, b in recording.sounds.items()}
        gain = np.float32(10 ** random.uniform(-5, -3))
        return {port: block.with_values(block.values * gain) for port, block in loud.items()}
