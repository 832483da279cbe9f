"""Reads the frames and sound that a tab sends.

Each message is a time in seconds (float64), a number (uint32), and then either a JPEG, if the
number is 0, or int16 samples at that rate. All are little-endian.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite

import cv2
import numpy as np

from lipflow.flow.errors import LipflowError

LARGEST, LONGEST = 1920, 1.0  # pixels each way in a frame; seconds in a chunk

_HEADER = struct.Struct("<dI")
_JPEG_SIZE = re.compile(rb"\xff[\xc0-\xc2]\x00[\x0b\x11]\x08(..)(..)", re.DOTALL)
_LATE = 0.25  # seconds behind, from which frames are dropped to catch up
_ASLEEP = 5.0  # seconds behind, which only a clock that has stopped explains


@dataclass(frozen=True)
class Frame:
    time: float
    jpeg: bytes

    def picture(self) -> np.ndarray:
        sizes = [int.from_bytes(side) for pair in _JPEG_SIZE.findall(self.jpeg) for side in pair]
        if max(sizes, default=0) > LARGEST:
            raise LipflowError(f"a frame is past the limit of {LARGEST} pixels each way")
        is_jpeg = sizes and self.jpeg.startswith(b"\xff\xd8")
        read = cv2.imdecode(np.frombuffer(self.jpeg, "u1"), cv2.IMREAD_COLOR) if is_jpeg else None
        if read is None:
            raise LipflowError("a frame was not a JPEG")
        return cv2.cvtColor(read, cv2.COLOR_BGR2RGB)


@dataclass(frozen=True)
class Chunk:
    time: float
    rate: int
    samples: np.ndarray


class Feed:
    """One tab's messages. Their times are moved onto `clock`, so that a reload does not matter."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock, self.offset, self.least_delay = clock, inf, inf
        self.dropped = 0

    def read(self, message: bytes) -> Frame | Chunk | None:
        """None for a frame that is too late."""
        if len(message) <= _HEADER.size or not isfinite((head := _HEADER.unpack_from(message))[0]):
            raise LipflowError("the page sent a frame or a chunk without a time")
        (time, rate), body = head, message[_HEADER.size :]
        delay = self.clock() - time
        if abs(delay - self.offset) > _ASLEEP:
            self.offset = self.least_delay = delay
        self.least_delay = min(delay, self.least_delay + 1e-4)  # clocks drift
        if rate:
            if len(body) % 2 or len(body) > 2 * rate * LONGEST:
                raise LipflowError(f"a chunk must be int16, and within the limit of {LONGEST:g} s")
            return Chunk(time + self.offset, rate, np.frombuffer(body, "<i2"))
        is_late = delay - self.least_delay > _LATE
        self.dropped += is_late
        return None if is_late else Frame(time + self.offset, body)
