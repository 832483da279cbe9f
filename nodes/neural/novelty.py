"""How unlike its training a network's input is. A network is sure of itself even on nonsense."""

import numpy as np

_RIDGE = 1e-4  # of the mean variance, added to each so that none is zero
_NATS = 10  # taken off every score, for each factor of e by which the input is stranger than usual


def whitening(covariance: np.ndarray, ridge: float = _RIDGE) -> np.ndarray:
    """The map under which inputs like those of training have unit variance in every direction."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes / np.sqrt(variances + ridge * variances.mean() + 1e-12)).astype("f4")


def widened(whitened: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A whitening under which these inputs are as familiar as the earlier ones."""
    earlier = np.linalg.inv(whitened @ whitened.T)
    return whitening((earlier + means.T @ means / len(means)) / 2)


def discount(scores: np.ndarray, means: np.ndarray, whitened: np.ndarray, most: float) -> None:
    """Lower each frame's scores, in place, by how strange its input is.

    Strangeness is the squared Mahalanobis distance for each dimension, about 1 in training. All of
    a frame's scores fall alike, which changes no path but tells a weigher or a judge. From half of
    `most` they also flatten, until at `most` they favour no state. A `most` of 0 never flattens.
    """
    strangeness = np.square(means @ whitened).mean(1)
    if most:
        scores *= (2 - 2 * strangeness / most).clip(0, 1)[:, None]
    scores -= _NATS * np.log(np.maximum(strangeness, 1))[:, None]
