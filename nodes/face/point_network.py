"""A small convolutional network of 8-bit integers that places points in a window."""

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.nodes.imaging import standardised
from lipflow.nodes.neural.runtime import session

WINDOW = 64  # pixels each way
FACE_SPAN = 2.7  # eye distances across a window on a face
OUTPUTS = 48  # x and y of each point; a face has fewer points, and ends with two logits
UNIT = 8.0  # pixels for an output of 1, from the window's middle


class PointNetwork:
    def __init__(self, arrays: Arrays) -> None:
        weights = {k: array for k, array in arrays.items() if k.startswith("layer")}
        self.session = session("points.onnx", weights)

    def __call__(self, windows: np.ndarray | list[np.ndarray]) -> np.ndarray:
        """(windows, OUTPUTS)."""
        even = np.array([standardised(window) for window in windows])
        return self.session.run(None, {"windows": even[:, None]})[0].astype(float)


def points_of(outputs: np.ndarray, count: int) -> np.ndarray:
    """(windows, count, 2) in the windows' pixels."""
    return outputs[:, : 2 * count].reshape(-1, count, 2) * UNIT + (WINDOW - 1) / 2
