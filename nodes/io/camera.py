"""Pictures from a camera or a stream, through OpenCV.

camera: {use: camera, device: 0}
"""

import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from math import inf
from time import sleep

import cv2
import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Kind, Stream, objects
from lipflow.nodes.io.device import Device, is_file, without_secrets
from lipflow.nodes.io.feeds import STALL, Capture, Feed, Replay, log
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.kinds import COLOUR, VIDEO

_BACKLOG = 8  # frames; under overload, older ones are dropped
_FOR_STREAMS = [
    *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 5000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 2000),
    *(cv2.CAP_PROP_N_THREADS, 1),  # each further one would hold a frame back
]
_ASKING, _ASK_EVERY = 30.0, 0.5  # seconds; macOS fails an opening while it asks for permission


def open_camera(device: int | str) -> cv2.VideoCapture:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if "://" in str(device):
        capture = cv2.VideoCapture(str(device), cv2.CAP_FFMPEG, _FOR_STREAMS)
        advice = "check the address, and that the stream is running"
    else:
        capture = cv2.VideoCapture(int(device) if str(device).isdecimal() else str(device))
        advice = (
            "`lipflow devices` lists what there is. Close other programs that use it, and allow "
            "camera access (on Linux, join the group 'video')"
        )
    if not capture.isOpened():
        raise LipflowError(f"cannot open camera {without_secrets(device)}: {advice}")
    return capture


def pictures_as(kind: Kind, pictures: Block) -> Block:
    """Grey or RGB pictures as grey `VIDEO`, or as `COLOUR`."""
    axes, code = (3, cv2.COLOR_GRAY2RGB) if kind == COLOUR else (2, cv2.COLOR_RGB2GRAY)
    converted = [
        cv2.cvtColor(picture, code) if valid and picture.ndim != axes else picture
        for picture, valid in zip(pictures.values, pictures.valid)
    ]
    return pictures.with_values(objects(converted))


class Camera(Device):
    """A camera, a stream's URL, or a file replayed at its real pace.

    Frames are timed by the shared clock as they arrive. While there are none, they are invalid.
    """

    outputs = {"video": VIDEO, "colour": COLOUR}

    device: str | int = param("0", "A number, a URL, a file or 'none'.")
    width: int = param(640, "The width to ask a camera for.", 64, 8192)
    height: int = param(480, "The height to ask for.", 64, 8192)
    latency: float = param(0.0, "Seconds that a picture takes to arrive.", 0, 0.2)

    def describe(self) -> dict[str, Stream]:
        return {"video": Stream(VIDEO), "colour": Stream(COLOUR)}

    def open(self) -> Feed | None:
        self.waiting: dict[str, deque[Block]] = {}
        self.given, self.seen = -inf, 0.0
        if str(self.device).lower() == "none":
            return None
        if is_file(self.device):
            return Replay(read_pictures(str(self.device), colour=True), self.clock, _BACKLOG)
        asks = sys.platform == "darwin" and "://" not in str(self.device)
        for attempt in range(round(_ASKING / _ASK_EVERY) if asks else 0):
            with suppress(LipflowError):
                return Capture("camera", self._connect, self.clock, _BACKLOG)
            if not attempt:
                log.warning("waiting for the camera; allow it, if you are asked")
            sleep(_ASK_EVERY)
        return Capture("camera", self._connect, self.clock, _BACKLOG)

    def _connect(self) -> Generator:
        capture = open_camera(self.device)
        if "://" not in str(self.device):  # DirectShow wants this on the thread that opened it
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.height)
        return self._frames(capture)

    def _frames(self, capture: cv2.VideoCapture) -> Generator:
        try:
            while (frame := capture.read())[0]:
                yield cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        finally:
            capture.release()

    def read(self, port: str) -> Iterator[Block]:
        waiting = self.waiting[port] = deque()
        while waiting or self.running:
            if not waiting:
                block = self._next()
                for queue in self.waiting.values() if len(block) else ():
                    queue.append(block)
            else:
                yield pictures_as(self.outputs[port], waiting.popleft())

    def _next(self) -> Block:
        assert self.feed
        times, pictures = [], []
        arrivals = self.feed.take()
        if arrivals:
            self.seen = self.clock.now()
        elif self.clock.now() - self.seen > STALL:
            arrivals = [(self.clock.now() - 0.02, None)]
        for time, picture in arrivals:
            self.given = max(time - self.latency, self.given + 1e-4)
            times.append(self.given)
            pictures.append(picture)
        valid = np.array([picture is not None for picture in pictures], bool)
        return Block(np.array(times), objects(pictures), valid, self.given + 1e-6)

    def close(self) -> None:
        super().close()
        if self.feed and self.feed.dropped:
            log.warning("dropped %d video frames to keep up", self.feed.dropped)
