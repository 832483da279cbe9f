"""Drives the page: through Chromium's fake devices, or with the messages that a tab would send."""

import json
import os
import shutil
import struct
import subprocess
from contextlib import contextmanager

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from lipflow.page.view import Tab

CHROMIUM = shutil.which("chromium")


@contextmanager
def chromium(clip=None, width=1100, **options):
    """A context whose camera and microphone play a file, round and round, or else are refused."""
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--deny-permission-prompts",
    ]
    if clip:
        film, sound = clip.with_suffix(".y4m"), clip.with_suffix(".wav")
        outputs = ["-pix_fmt", "yuv420p", film, "-ar", "48000", sound]
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", clip, *outputs], check=True)
        flags[-1:] = [
            "--use-fake-device-for-media-stream",
            "--use-fake-ui-for-media-stream",
            f"--use-file-for-fake-video-capture={film}",
            f"--use-file-for-fake-audio-capture={sound}",
        ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, chromium_sandbox=os.geteuid() != 0
        )
        yield browser.new_context(viewport={"width": width, "height": 760}, **options)
        browser.close()


def frame_message(time, picture):
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
    return struct.pack("<dI", time, 0) + jpeg.tobytes()


def chunk_message(time, samples):
    return struct.pack("<dI", time, 16000) + (32767 * samples.clip(-1, 1)).astype("<i2").tobytes()


class Carer:
    """A tab of a station, under a clock that only moves as clips are played. Give it `now`."""

    def __init__(self):
        self.time, self.tab = 0.0, Tab()

    def now(self):
        return self.time

    def at(self, station):
        self.station = station
        self.do("claim")
        return self

    def do(self, name, **parts):
        """Gives any complaint."""
        self.station.receive(self.tab, json.dumps({"do": name, **parts}))
        return self.state()["complaint"]

    def state(self):
        return self.station.state(self.tab)

    def play(self, clip):
        """Arrays at 25 frames a second. Gives the sentences that were accepted meanwhile."""
        before = len(self.station.history.entries)
        for number, picture in enumerate(clip.video):
            self.station.receive(self.tab, frame_message(self.time, picture))
            if clip.audio is not None:
                samples = np.resize(clip.audio[640 * number :][:640], 640)
                self.station.receive(self.tab, chunk_message(self.time, samples))
            self.time += 0.04
        return [entry["text"] for entry in self.station.history.since(0)[1][before:]]
