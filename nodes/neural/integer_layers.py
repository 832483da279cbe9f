"""Linear layers in 8-bit integers, which are several times as fast as floats.

Each row of input is scaled on its own, so a row's result never depends on the rows beside it.
"""

from functools import cache
from typing import Any

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Arrays
from lipflow.nodes.neural.runtime import session

ZERO = 128  # the byte that stands for an input of 0
# Processors without VNNI add two products in 16 bits, so weights use only half of their range.
LARGEST_WEIGHT = 64

_NORM_EPSILON = 1e-5


@cache
def _multiplier() -> Any:
    return session("multiply.onnx", {})  # one MatMulInteger, whose weights are an input


class IntegerLayer:
    """`normalises` standardises each row of input first, and `bends` ends with a GELU."""

    def __init__(
        self, arrays: Arrays, name: str, normalises: bool = False, bends: bool = False
    ) -> None:
        self.normalises, self.bends = normalises, bends
        self.weights = np.ascontiguousarray(arrays[f"{name}.weights"], np.int8)
        self.inputs, self.outputs = self.weights.shape
        # Inputs are evened out by `gains`, so that a few large ones do not use up the range.
        self.gains = arrays[f"{name}.gains"].astype("f4").reshape(self.inputs)
        self.scales = arrays[f"{name}.scales"].astype("f4").reshape(self.outputs)
        self.biases = arrays[f"{name}.biases"].astype("f4").reshape(self.outputs)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if rows.shape[1] != self.inputs:
            raise ValueError("its layers do not fit together")
        if not len(rows):
            return np.zeros((0, self.outputs), np.float32)
        small, steps = _rounded(np.ascontiguousarray(rows), self.gains, self.normalises)
        [sums] = _multiplier().run(None, {"rows": small, "weights": self.weights})
        return _restored(sums, steps, self.scales, self.biases, self.bends)


@kernel
def normalise(row: np.ndarray, result: np.ndarray) -> None:
    """Zero mean and unit variance."""
    total, squares = np.float32(0), np.float32(0)
    for index in range(len(row)):
        total += row[index]
    mean = total / np.float32(len(row))
    for index in range(len(row)):
        squares += (row[index] - mean) * (row[index] - mean)
    gain = np.float32(1 / np.sqrt(squares / len(row) + _NORM_EPSILON))
    for index in range(len(row)):
        result[index] = (row[index] - mean) * gain


@kernel
def _rounded(
    rows: np.ndarray, gains: np.ndarray, normalises: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Bytes, and what one step of each row's stands for."""
    small, steps = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
    even, normal = np.empty(len(gains), np.float32), np.empty(len(gains), np.float32)
    bits, top = even.view(np.int32), np.empty(1, np.int32)
    for number in range(len(rows)):
        row, result = rows[number], small[number]
        if normalises:
            normalise(row, normal)
            row = normal
        for index in range(len(even)):
            even[index] = row[index] * gains[index]
        largest = np.int32(0)
        for index in range(len(bits)):  # floats order as their bits do, and this vectorises
            largest = max(largest, np.int32(bits[index] & 0x7FFFFFFF))
        top[0] = largest
        steps[number] = max(top.view(np.float32)[0], 1e-20) / (ZERO - 1)
        gain = np.float32(1) / steps[number]
        for index in range(len(even)):
            result[index] = np.int32(even[index] * gain + np.float32(ZERO + 0.5))
    return small, steps


@kernel
def _restored(
    sums: np.ndarray, steps: np.ndarray, scales: np.ndarray, biases: np.ndarray, bends: bool
) -> np.ndarray:
    rows = np.empty(sums.shape, np.float32)
    for number in range(len(rows)):
        row, own, step = rows[number], sums[number], steps[number]
        for index in range(len(row)):
            row[index] = np.float32(own[index]) * step * scales[index] + biases[index]
        for index in range(len(row) if bends else 0):
            row[index] = gelu(row[index])
    return rows


@kernel
def gelu(x: float) -> Any:
    """x Φ(x) to 0.001, by Abramowitz and Stegun's 26.2.18, which needs no exponential."""
    f = np.float32
    size = abs(x)
    base = f(1) + size * (
        f(0.196854) + size * (f(0.115194) + size * (f(0.000344) + size * f(0.019527)))
    )
    square = base * base
    return f(0.5) * (x + size - size / (square * square))
