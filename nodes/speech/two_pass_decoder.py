"""A Viterbi decoder that listens again, with a larger ear, to whatever leaves it in doubt.

    search: {use: two-pass-decoder, in: {audio: heard, spectrum: spectrum}}

The ear that streams hears a quarter of a second ahead. The second hears the whole sentence, which
is worth most in noise and with accents. It takes three times as long, so a plain one is spared it.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lipflow.flow.stream import Block, Stream, concatenate
from lipflow.nodes.kinds import FEATURES
from lipflow.nodes.neural.second_ear import MOST_FRAMES, hear_whole
from lipflow.nodes.search.beam import searched
from lipflow.nodes.search.cues import is_plain, overrules_the_ear, suits_the_ear
from lipflow.nodes.search.phones import LIP_PHONES, PHONE_UNITS, without_neighbours
from lipflow.nodes.search.sentence import Sentence
from lipflow.nodes.search.synchrony import Offset, Pairing
from lipflow.nodes.speech.ear import check_spectrum
from lipflow.nodes.speech.viterbi_decoder import ViterbiDecoder

_LEAD = 0.6  # seconds before the speech, from which the room's own sound is learnt
_MUTE = -100.0  # a band's log power where there is no sound
_ROOM_AND_SPEECH, _QUIET = (15, 90), 30  # percentiles of the power; their ratio, which is 15 dB
SECOND_SHARE = 0.75  # of the scores, after a second hearing


class TwoPassDecoder(ViterbiDecoder):
    """Searches as `viterbi-decoder` does, and again with a larger ear where that leaves doubt.

    `spectrum` is the ear's own input. Speech of more than 15 s without a pause is heard only once.
    Given a lip reader's scores, it puts each sentence's lips in step with its sound, and tells
    the judge whether the two are one person's.
    """

    inputs = {**ViterbiDecoder.inputs, "spectrum": FEATURES}

    def describe(  # type: ignore[override]
        self, spectrum: Stream, weights: Stream | None = None, **streams: Stream
    ) -> Stream:
        check_spectrum(spectrum)
        ears = [name for name, stream in streams.items() if stream.units == PHONE_UNITS]
        if not ears:
            raise ValueError("none of its inputs is an ear's; viterbi-decoder takes any scores")
        self.ear, self.bands = ears[0], spectrum.shape[0]
        return super().describe(weights, **streams)

    def _rows(self, streams: Mapping[str, Block], weights: Block | None) -> Block:
        rows, spectrum = self.sheet.filled(streams, weights, self.bands), streams["spectrum"]
        rows.values[:, -self.bands :] = np.where(spectrum.valid[:, None], spectrum.values, _MUTE)
        return rows

    def begin(self) -> None:
        super().begin()
        self.offset = Offset()

    def _conclude(self, heard: Block) -> tuple[Sentence, Block]:
        sentence, rest = super()._conclude(heard)
        if self.ear not in self.reader.mixer.read or (start := _start(sentence)) is None:
            return sentence, rest
        lips = [name for name in self.reader.mixer.read if name != self.ear]
        pairing = self._pairing(heard[: len(heard) - len(rest)].split(start - _LEAD)[1].values)
        rows, agreement = heard, None
        if pairing:
            agreement, lag = self.offset.take(pairing)
            if lag:
                rows = heard.with_values(self.sheet.delayed(heard.values, lips, lag))
                sentence, rest = self._searched(rows)
        others = []
        if not is_plain(sentence) and (again := self._heard_again(rows, sentence)):
            rows, (sentence, rest) = again, self._searched(again)
        seen = any(self.sheet.valid(rows.values, name).any() for name in lips)
        overruled = seen and overrules_the_ear(sentence) and self._is_quiet(rows, start)
        if overruled or (seen and not is_plain(sentence)):
            # Lips that are misread must not spoil clear speech.
            by_ear, left = self._without(rows, lips)
            is_settled = overruled and is_plain(by_ear) and len(left) == len(rest)
            if suits_the_ear(by_ear) and (is_settled or not sentence.words):
                sentence, rest = by_ear, left
            elif suits_the_ear(by_ear) and len(left) == len(rest):
                others.append(_with(by_ear, agreement))
        said = len(heard) - len(rest)
        if pairing and (pairing.is_crowded or (agreement or 0) < 0):  # the face may say its own
            others.append(self._without(heard[:said], [self.ear])[0])
        return replace(_with(sentence, agreement), otherwise=tuple(others)), heard[said:]

    def _pairing(self, rows: np.ndarray) -> Pairing | None:
        sheet = self.sheet
        for name in self.reader.mixer.read:
            if sheet.streams[name] in LIP_PHONES:
                voice = without_neighbours(sheet.scores(rows, self.ear))
                valid = sheet.valid(rows, self.ear), sheet.valid(rows, name)
                return Pairing.of(voice, sheet.scores(rows, name), *valid)
        return None

    def _is_quiet(self, heard: Block, start: float) -> bool:
        """Whether the speech stands far above the room's own sound."""
        powers = np.exp(heard.split(start - _LEAD)[1].values[:, -self.bands :]).sum(1)
        room, speech = np.percentile(powers, _ROOM_AND_SPEECH)
        return bool(speech > _QUIET * room)

    def _heard_again(self, heard: Block, sentence: Sentence) -> Block | None:
        before, doubted = heard.split((_start(sentence) or 0) - _LEAD)
        scores = self.sheet.scores(doubted.values, self.ear)
        if len(doubted) > MOST_FRAMES or not (scores.argmax(1) > 0).any():  # it was only mouthed
            return None
        second = hear_whole(doubted.values[:, -self.bands :])
        rows = self.sheet.blended(doubted.values, self.ear, second, SECOND_SHARE)
        return concatenate([before, doubted.with_values(rows)])

    def _without(self, heard: Block, names: list[str]) -> tuple[Sentence, Block]:
        return self._searched(heard.with_values(self.sheet.without(heard.values, names)))

    def _searched(self, heard: Block) -> tuple[Sentence, Block]:
        scores = self.reader.mixer.scores(heard.values)
        return self._read(heard, searched(self.reader.network, scores, self.beam))


def _start(sentence: Sentence) -> float | None:
    return sentence.refusal.start if sentence.refusal else sentence.start


def _with(sentence: Sentence, agreement: float | None) -> Sentence:
    evidence = sentence.evidence
    return replace(sentence, evidence=evidence and replace(evidence, agreement=agreement))
