"""Whether lips and a voice are one person's, and by how much they are out of step.

Both follow from how well the phones that are seen foretell those that are heard, at each lag.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipflow.nodes.neural.perceptron import log_softmax

LAGS = np.arange(-36, 37, 2)  # hundredths of a second by which the sound comes late

_BLIND, _RARE = 0.1, 1e-4  # the share of frames in which lips may show anything; of any one state
_BRIEFEST, _MOSTLY = 15, 0.8  # frames of speech; the share of them in which a mouth must show
_OVERLAP = 8  # frames that count as one, as neighbours say much the same
# Nats that lips claim to tell, for each frame of speech. Below the first they say nothing. Beyond
# the second they are so plain to read that the voice must bear them out.
_STILL, _PLAIN = 0.4, 1.6
_LEAST, _DOUBT = 0.25, 4.0  # nats: that any lips tell in a frame; that the face is let off
_KNOWN, _ALONE = 2.2, 0.4  # what lips that it knows well claim; the share of that in a voice alone
_USUAL, _JITTER = 0.7, 2.5  # the chance that a recording is in step, to within about this lag
_STEADY = 0.9  # the chance that a sentence has the lag of the last one
_AUDIBLE = 5  # the lag from which it is worth mending


@dataclass(frozen=True)
class Pairing:
    """Of the sound and the lips in one stretch of speech."""

    nats: np.ndarray  # for each of `LAGS`, by which the lips foretell the sound better than chance
    seen: float  # the same, if the sound were just as the lips say
    heard: float  # and if the lips were just as the sound says
    speech: float  # frames of it that count

    @property
    def is_crowded(self) -> bool:
        """Whether lips that are easy to read explain only a part of the sound."""
        return self.seen > _KNOWN * self.speech and self.nats.max() < _ALONE * self.seen

    @classmethod
    def of(
        cls, heard: np.ndarray, seen: np.ndarray, sounding: np.ndarray, showing: np.ndarray
    ) -> "Pairing | None":
        """From scores of `PLAIN_UNITS`, and where they are valid. None without voice and face."""
        voice, lips = (np.exp(log_softmax(scores).clip(-30)) for scores in (heard, seen))
        speech = (1 - voice[:, 0]) * sounding
        if speech.sum() < _BRIEFEST or speech @ showing < _MOSTLY * speech.sum():
            return None
        ratios = np.where(showing[:, None], lips / (lips[showing].mean(0) + _RARE), 1)
        padded = np.pad(ratios, ((LAGS[-1], LAGS[-1]), (0, 0)), constant_values=1)
        shifted = sliding_window_view(padded, len(voice), 0)[LAGS[-1] - LAGS]
        chances = _BLIND + (1 - _BLIND) * np.einsum("ts,lst->lt", voice, shifted)
        nats, frames = np.log(chances) @ sounding / _OVERLAP, float(speech.sum()) / _OVERLAP
        return cls(nats, _claimed(lips[showing]), _claimed(voice[sounding]), frames)


def _claimed(posteriors: np.ndarray) -> float:
    """Nats by which a stream would foretell a perfect copy of itself."""
    chances = np.square(posteriors) @ (1 / (posteriors.mean(0) + _RARE))
    return float(np.log(chances).sum()) / _OVERLAP


def _near(lag: float | np.ndarray) -> np.ndarray:
    closeness = np.exp(-0.5 * ((LAGS - lag) / _JITTER) ** 2)
    return closeness / closeness.sum(-1, keepdims=True)


_AT_FIRST = _USUAL * _near(0) + (1 - _USUAL) / len(LAGS)
_DRIFT = _STEADY * _near(LAGS[:, None]) + (1 - _STEADY) * _AT_FIRST


class Offset:
    """A belief in each of `LAGS`, which is carried from one sentence to the next."""

    def __init__(self) -> None:
        self.belief = _AT_FIRST

    def take(self, pairing: Pairing) -> tuple[float, int]:
        """The log-odds that a sentence is one person's, and its lag; 0 if too small to matter.

        Another's voice says nothing of the lag, so the belief then stays as it was.
        """
        best = pairing.nats.max()
        belief = self.belief * np.exp(pairing.nats - best)
        claimed = min(pairing.seen, pairing.heard)
        asked = max(_LEAST * pairing.speech, claimed - _PLAIN * pairing.speech) - _DOUBT
        odds = min(best + np.log(belief.sum()) - asked, pairing.seen - _STILL * pairing.speech)
        if odds >= 0:
            self.belief = belief / belief.sum() @ _DRIFT
        lag = int(LAGS[(belief if odds >= 0 else self.belief).argmax()])
        return float(odds), lag if abs(lag) >= _AUDIBLE else 0
