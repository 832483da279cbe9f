"""How like the takes themselves a movement is. A network only says which state it is most like.

Likeness is the cosine between a window's motion and each class's mean, once the variation within
classes is whitened (Hatch, Kajarekar and Stolcke's WCCN). It ignores how large the motion is.
"""

from dataclasses import dataclass

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.nodes.neural.novelty import whitening

_RIDGE = 0.02  # of the mean variance; a few takes show only some of the ways in which they vary
_NATS = 16  # that a perfect likeness adds to a frame's scores


def _motion(windows: np.ndarray) -> np.ndarray:
    return windows[:, :-1].reshape(len(windows), -1).astype("f4")


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6))


@dataclass(frozen=True)
class Moments:
    """Of the motion in some windows. Those of several shards add up."""

    counts: np.ndarray  # (classes,)
    sums: np.ndarray  # (classes, motion)
    scatter: np.ndarray  # (motion, motion)

    @classmethod
    def of(cls, windows: np.ndarray, labels: np.ndarray, classes: int) -> "Moments":
        motion = _motion(windows)
        counts = np.bincount(labels, minlength=classes)
        groups = np.split(motion[labels.argsort()], counts.cumsum()[:-1])
        return cls(counts, np.array([own.sum(0, float) for own in groups]), motion.T @ motion)

    def __add__(self, other: "Moments") -> "Moments":
        parts = zip(vars(self).values(), vars(other).values())
        return Moments(*(ours + theirs for ours, theirs in parts))


@dataclass(frozen=True)
class Likeness:
    axes: np.ndarray  # (motion, whitened)
    directions: np.ndarray  # (whitened, classes)

    @classmethod
    def of(cls, moments: Moments) -> "Likeness":
        means = moments.sums / np.maximum(moments.counts, 1)[:, None]
        axes = whitening((moments.scatter - moments.sums.T @ means) / moments.counts.sum(), _RIDGE)
        return cls(axes / abs(axes).max(), _unit(means @ axes).T)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Likeness":
        return cls(arrays["axes"].astype("f4"), arrays["directions"].astype("f4"))

    def as_arrays(self) -> Arrays:
        return {"axes": self.axes.astype("f2"), "directions": self.directions.astype("f2")}

    def credit(self, windows: np.ndarray, log_posteriors: np.ndarray) -> np.ndarray:
        """(n, 1) nats for how like each window is to the classes that a network takes it for.

        All of a frame's scores get the same, which changes no path but tells a judge.
        """
        cosines = _unit(_motion(windows) @ self.axes) @ self.directions
        shares = np.exp(log_posteriors.clip(-40))  # denormal numbers are very slow
        return _NATS * (shares * cosines).sum(1, keepdims=True)
