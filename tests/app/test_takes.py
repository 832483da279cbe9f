from math import inf

import numpy as np
import pytest

from lipflow import COLOUR, IMAGE, SOUND, Block, Stream
from lipflow.capture.takes import TakeCutter

TYPES = {"pictures": Stream(COLOUR), "sound": Stream(SOUND), "crops": Stream(IMAGE, (64, 64))}


def takes(script, side):
    """Each character is a tenth of a second: `v` has voice and motion, `m` motion, `.` neither."""
    random = np.random.default_rng(0)
    levels = np.repeat([{"v": 0.1, "0": 0}.get(tick, 1e-3) for tick in script], 1600)
    shapes = np.cumsum(np.repeat([tick in "vm" for tick in script], 3))
    blocks = {
        "pictures": TYPES["pictures"].absent(until=inf),
        "sound": Block.of(levels * random.normal(size=len(levels)), 16000),
        "crops": Block.of(random.integers(0, 256, (shapes[-1] + 1, side, side))[shapes], 30),
    }
    cutter = TakeCutter(iter([blocks]), {name: name for name in TYPES}, TYPES)
    cutter.settle()
    return [round(take.sound.times[-1], 1) for take in iter(cutter.next, None)]


@pytest.mark.parametrize(
    ("script", "ends"),
    [
        ("..........vvvvv..........mmmmmmmm..........", [2.2, 4.1]),
        ("000.......vvvvv..........", [2.2]),  # Bluetooth microphones start with zeros
        ("..........mm..........mmmmm..........", [3.5]),  # a twitch is no take
        ("..........vvvvv..........mmmm..........", [2.2]),  # nor a speaker's swallow
        ("..........vvvvvmmmmmmmmmvvvvv..........", [2.2, 3.6]),  # restless lips join no takes
    ],
)
@pytest.mark.parametrize("side", [16, 64, 96])
def test_takes_end_a_pause_after_each_phrase(script, ends, side):
    assert takes(script, side) == pytest.approx(ends, abs=0.11)
