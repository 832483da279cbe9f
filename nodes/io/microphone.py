"""Sound from a microphone, through PyAudio.

microphone: {use: microphone, device: default}
"""

import os
import queue
from collections.abc import Generator, Iterator
from contextlib import suppress
from math import inf
from typing import Any

import numpy as np

from lipflow.flow.errors import LipflowError, suggest
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.nodes.io.channels import ChannelMixer
from lipflow.nodes.io.device import Device, is_file, without_secrets
from lipflow.nodes.io.feeds import STALL, Capture, Feed, Replay, log
from lipflow.nodes.io.resampler import Resampler
from lipflow.nodes.io.sound import read_sound
from lipflow.nodes.io.timelines import SoundTimeline
from lipflow.nodes.kinds import SAMPLE_RATE, SOUND

_CHUNK = 0.03  # seconds
_BACKLOG = 2000  # chunks: a minute, so that in practice only the device itself loses sound
_DEAD, _MUTE = 2.0, 3.0  # seconds: without a chunk; of zeros from the start


def start_portaudio() -> Any:
    try:
        import pyaudio
    except ImportError:
        raise LipflowError(
            "the microphone needs PortAudio (apt install portaudio19-dev, or brew install "
            "portaudio), and then, in lipflow's folder: pip install '.[live]'"
        ) from None
    # ALSA prints a line for every device that it fails to find.
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            return pyaudio.PyAudio()
        finally:
            os.dup2(kept, 2)
            os.close(kept)


def microphones(system: Any) -> list[dict[str, Any]]:
    devices = map(system.get_device_info_by_index, range(system.get_device_count()))
    return [device for device in devices if device["maxInputChannels"] > 0]


def _choose(system: Any, wanted: str) -> dict[str, Any]:
    found = microphones(system)
    if wanted == "default":
        with suppress(OSError):
            return system.get_default_input_device_info()
    exact = [device for device in found if wanted in (device["name"], str(device["index"]))]
    for device in exact or (d for d in found if wanted.lower() in d["name"].lower()):
        return device
    if not found:
        raise LipflowError("there is none; plug one in, and allow microphone access")
    near = suggest(wanted, (device["name"] for device in found))
    raise LipflowError(f"none is called '{without_secrets(wanted)}'{near}")


class Microphone(Device):
    """A microphone at its own rate, resampled; or a file replayed at its real pace.

    Its drift against the shared clock is corrected. Lost sound becomes invalid samples.
    """

    outputs = {"audio": SOUND}

    device: str | int = param("default", "A name, part of one, a number, a file or 'none'.")

    def describe(self) -> Stream:
        return Stream(SOUND, rate=SAMPLE_RATE)

    def open(self) -> Feed | None:
        if str(self.device).lower() == "none":
            return None
        if is_file(self.device):
            return Replay(_paced(read_sound(str(self.device))), self.clock, 10**9)
        return Capture("microphone", self._connect, self.clock, _BACKLOG)

    def _connect(self) -> Generator:
        system = start_portaudio()
        import pyaudio

        chunks: queue.SimpleQueue = queue.SimpleQueue()

        def deliver(data: bytes, frames: int, times: dict, status: int) -> tuple[None, int]:
            chunks.put((data, status & pyaudio.paInputOverflow))
            return None, pyaudio.paContinue

        try:
            device = _choose(system, str(self.device))
            rate, channels = int(device["defaultSampleRate"]), min(2, device["maxInputChannels"])
            stream = system.open(
                rate,
                channels,
                pyaudio.paFloat32,
                input=True,
                stream_callback=deliver,
                input_device_index=device["index"],
                frames_per_buffer=round(_CHUNK * rate),
            )
        except (OSError, LipflowError) as error:
            system.terminate()
            advice = "; close other programs that use it, and allow microphone access"
            raise LipflowError(
                f"cannot open the microphone: {error}{advice * isinstance(error, OSError)}"
            ) from None
        return _captured(system, stream, chunks, rate, channels)

    def read(self, port: str) -> Iterator[Block]:
        timeline = SoundTimeline()
        while self.running:
            assert self.feed
            blocks = []
            for arrival, samples in self.feed.take():
                if samples is None:
                    timeline.restart()
                else:
                    blocks.append(timeline.add(arrival, samples))
            if blocks:
                yield concatenate(blocks)
            elif (overdue := self.clock.now() - STALL) > timeline.until:
                yield timeline.absence(overdue)


def _paced(runs: Iterator[tuple[int, np.ndarray]]) -> Iterator[tuple[float, np.ndarray]]:
    size = round(_CHUNK * SAMPLE_RATE)
    for first, samples in runs:
        for start in range(0, len(samples), size):
            chunk = samples[start : start + size]
            yield (first + start + len(chunk)) / SAMPLE_RATE, chunk


def _captured(
    system: Any, stream: Any, chunks: queue.SimpleQueue, rate: int, channels: int
) -> Generator:
    """Runs of samples at our rate, and None where the device overflowed."""
    mixer, resampler, zeros = ChannelMixer(), Resampler(), 0.0
    try:
        while True:
            data, overflowed = chunks.get(timeout=_DEAD)
            if overflowed:
                yield None
            mono = mixer.mix(np.frombuffer(data, np.float32).reshape(-1, channels))
            zeros = -inf if mono.any() else zeros + len(mono) / rate
            if zeros >= _MUTE:
                log.warning("the microphone gives only zeros; unmute it, or allow access to it")
                zeros = -inf
            yield resampler.convert(mono, rate)
    except queue.Empty:
        return
    finally:
        with suppress(OSError):
            stream.close()
        system.terminate()
