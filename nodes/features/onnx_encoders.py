"""Features from a user's own network, which a graph names as it names a plug-in.

    looks: {use: "encoder.onnx:lips", in: mouth.image}
    heard: {use: "encoder.onnx:sound", in: clip.audio}

The file is a program, so a model holds only its digest, and runs it only if given it as a plug-in.
"""

from dataclasses import replace
from functools import cache
from hashlib import file_digest
from math import inf, isinf
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from lipflow.flow.node import Arrays, Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.flow.window import LONGEST_STEP
from lipflow.nodes.kinds import FEATURES, IMAGE, SAMPLE_RATE, SOUND, VIDEO_RATE
from lipflow.nodes.neural.runtime import users_session

_SHORTEST = 0.2  # seconds; less is padded, as a network needs some length


@cache
def _opened(file: Path, changed: int) -> tuple[Any, np.ndarray]:
    with file.open("rb") as opened:
        digest = np.frombuffer(file_digest(opened, "sha256").digest(), np.uint8)
    return users_session(file), digest


class _Encoder(Node):
    outputs = {"features": FEATURES}
    heavy = True
    file: ClassVar[Path]  # set where a graph names it
    rate: ClassVar[float]
    layouts: ClassVar[dict[int, str]]  # the usual one for each number of axes

    layout: str = param("", "Its input's axes, among Batch, Channel, Time, Height and Width.")
    mean: float = param(0.0, "Taken off its input, which has a full scale of 1.")
    spread: float = param(1.0, "What its input is then divided by.", 1e-9)
    chunk: float = param(4.0, "Seconds that it is given at a time.", 0.2, 120)
    context: float = param(0.4, "Seconds that it also sees on each side of those.", 0, 30)

    def describe(self, **inputs: Stream) -> Stream:
        [stream] = inputs.values()
        if not self.file.is_file():
            raise ValueError(f"there is no file {self.file}")
        self.session, self.digest = _opened(self.file, self.file.stat().st_mtime_ns)
        [*_, wanted] = taken = self.session.get_inputs()
        self.axes = self.layout.upper() or self.layouts.get(len(wanted.shape), "")
        own = "THW"[: 1 + len(stream.shape)]
        whole = len(self.axes) == len(wanted.shape) == len({*self.axes})
        if len(taken) > 1 or not (whole and {*own} <= {*self.axes} <= {*own, "B", "C"}):
            shapes = " and ".join(str(own.shape) for own in taken)
            raise ValueError(f"it takes {shapes}; it needs one input, whose axes `layout` names")
        self.sizes = {axis: n for axis, n in zip(self.axes, wanted.shape) if isinstance(n, int)}
        self.step, self.margin = (round(own * self.rate) for own in (self.chunk, self.context))
        self.lookahead = (self.step + self.margin) * (
            1 / stream.rate if stream.rate else LONGEST_STEP
        )
        probe = self._run(np.zeros((round(self.rate), *stream.shape), stream.kind.dtype))
        return Stream(FEATURES, probe.shape[1:])

    def pretrained(self) -> Arrays:
        return {"digest": self.digest}

    def load(self, learnt: Arrays) -> None:
        if not np.array_equal(learnt["digest"], self.digest):
            raise ValueError(f"{self.file.name} has changed; train again")
        self.learnt = learnt

    def begin(self) -> None:
        self.held: list[Block] = []
        self.given = 0  # how many of the held samples are only there as context

    def process(self, **inputs: Block) -> Block | None:
        held, made = concatenate([*self.held, *inputs.values()]), []
        needed = 1 if isinf(held.until) else self.step + self.margin
        while len(held) - self.given >= needed:
            stop = min(len(held), self.given + self.step)
            made.append(self._encoded(held[: stop + self.margin], self.given, stop))
            held, self.given = held[max(0, stop - self.margin) :], min(stop, self.margin)
        self.held = [held]
        return concatenate(made) if made else None

    def finish(self) -> Block | None:
        return self.process(rest=replace(self.held[0][:0], until=inf)) if self.held else None

    def _encoded(self, seen: Block, first: int, stop: int) -> Block:
        """Its outputs are spread evenly over its input, and those of the context are dropped."""
        lack = max(0, round(_SHORTEST * self.rate) - len(seen))
        values = self._run(np.concatenate([seen.values, seen.values[[-1] * lack]]))
        places = (np.arange(len(values)) + 0.5) * (len(seen) + lack) / len(values) - 0.5
        kept = (places >= first - 0.5) & (places < stop - 0.5)
        places = places[kept].clip(first, stop - 1)
        times = np.interp(places, np.arange(len(seen)), seen.times)
        until = (
            seen.times[stop] if stop < len(seen) else inf if isinf(seen.until) else seen.times[-1]
        )
        return Block(times, values[kept], seen.valid[places.round().astype(int)], until)

    def _run(self, samples: np.ndarray) -> np.ndarray:
        """(steps, features)."""
        scaled = ((self._prepared(samples) - self.mean) / self.spread).astype("f4")
        order = "BC" + "THW"[: scaled.ndim]
        full = scaled[None, None].repeat(self.sizes.get("C", 1), 1)
        unused = "".join(axis for axis in order if axis not in self.axes)
        given = full.transpose([order.index(axis) for axis in unused + self.axes])[
            (0,) * len(unused)
        ]
        try:
            result = self.session.run(None, {self.session.get_inputs()[0].name: given})[0]
        except Exception as error:  # ONNX Runtime's errors share no base of their own
            raise ValueError(f"it cannot take {given.shape}: {error}") from error
        if result.ndim not in (2, 3) or (result.ndim == 3 and 1 not in result.shape[:2]):
            raise ValueError(f"it must give (batch, time, features), and gave {result.shape}")
        return np.nan_to_num(result.reshape(-1, result.shape[-1]).astype("f4"))

    def _prepared(self, samples: np.ndarray) -> np.ndarray:
        return samples


class Sound(_Encoder):
    """Runs an ONNX network on 16 kHz sound."""

    inputs = {"audio": SOUND}
    rate = SAMPLE_RATE
    layouts = {1: "T", 2: "BT", 3: "BCT"}


class Lips(_Encoder):
    """Runs an ONNX network on mouth images. One that takes a smaller size gets their middle."""

    inputs = {"image": IMAGE}
    rate = VIDEO_RATE
    layouts = {3: "THW", 4: "TCHW", 5: "BCTHW"}

    def _prepared(self, samples: np.ndarray) -> np.ndarray:
        rows, columns = (self.sizes.get(axis, n) for axis, n in zip("HW", samples.shape[1:]))
        top, left = (samples.shape[1] - rows) // 2, (samples.shape[2] - columns) // 2
        if min(top, left) < 0:
            return np.array([cv2.resize(image, (columns, rows)) for image in samples]) / 255
        return samples[:, top : top + rows, left : left + columns] / 255
