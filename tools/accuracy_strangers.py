"""Lips beside sound: strangers, sound that is out of step, and voices that are not the face's.

Strangers are scored with the lip reader's sibling, which tools/build_reader.py leaves in build/.
"""

from dataclasses import replace
from functools import cache
from itertools import pairwise
from tempfile import TemporaryDirectory

import numpy as np
from accuracy import BABBLE, DEV, TRAIN
from build_model import AS_SHIPPED, is_even
from datasets import BUILD, DATA, STRANGERS, run_parts
from reader.talks import squeezed

import lipflow
from lipflow import Block, Model
from lipflow.commands.evaluate import hear, noisy
from lipflow.formats.manifests import read_manifests
from lipflow.learning.corpus import record_corpus
from lipflow.learning.listening import paired
from lipflow.learning.noise import read_noise, with_noise
from lipflow.model import load_graph
from lipflow.nodes.arrays import read_arrays
from lipflow.nodes.search.synchrony import Offset
from lipflow.parallel.spread import working

OTHERS = read_manifests(DATA / "grid/other-talkers.csv")
TUNED_ON = ("s4", "a01", "a03", "a07", "a11")
LENIENT = ["words.strictness=-1000"]
ADAPTIVE = {
    "fused": {
        "use": "stream-weigher",
        "in": {"audio": "heard", "anyone": "read", "phones": "own", "lips": "seen"},
        "favour": {"audio": 2.2},
    },
    "search": {"trust": None, "in.weights": "fused.weights"},
}


def recorded(clips):
    with working(1) as workers:
        return record_corpus(clips, load_graph("avsr"), workers, True, False).total(list)


@cache
def sibling(adaptive=False):
    """The default graph, on a quarter of one talker's clips and on those of a second."""
    path = BUILD / "models" / f"sibling{'-adaptive' * adaptive}.model"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        graph = load_graph({"extends": "avsr", "nodes": ADAPTIVE if adaptive else {}}, AS_SHIPPED)
        graph.teach({"read": read_arrays(BUILD / "reader/lip-reader.npz")})
        clips = read_manifests(TRAIN)[::4] + [c for c in OTHERS if c.speaker not in STRANGERS]
        lipflow.train(clips, path, graph=graph)
    return Model.load(path)


def stranger(name, times=1):
    """Each copy of a clip has a name of its own, and so gets its own stretch of noise."""
    own = recorded([clip for clip in OTHERS if clip.speaker == name])
    return [replace(r, name=f"{copy}{r.words}") for r in own for copy in range(times)]


def wer(model, recordings, streams="both", snr=None):
    babble = read_noise(BABBLE)
    played = (own if snr is None else noisy(own, babble, snr) for own in recordings)
    outcomes = [hear(own.only(streams), model, 0) for own in played]
    return f"{sum(len(o.errors) for o in outcomes) / sum(len(o.said) for o in outcomes):.1%}"


def with_sound(recording, sound):
    return recording.with_streams(dict.fromkeys(recording.sounds, sound))


def sound_of(recording):
    return next(iter(recording.sounds.values()))


def late(recording, seconds):
    """The sound is late, or else the picture."""
    moved = recording.sounds if seconds > 0 else recording.sights
    return recording.with_streams(
        {port: replace(own, times=own.times + abs(seconds)) for port, own in moved.items()}
    )


def over_another(recordings, voices, snr):
    """A bystander says another command at the same time."""
    mixed = []
    for own, other in zip(recordings, np.resize(np.array(voices, object), len(recordings))):
        noise = np.resize(sound_of(other).values, len(sound_of(own)))
        mixed.append(with_sound(own, with_noise(sound_of(own), noise, snr)))
    return mixed


def strangers(settings):
    model, lenient = (sibling().with_settings([*settings, *more]) for more in ((), LENIENT))
    for name in STRANGERS:
        once, often = stranger(name), stranger(name, 6)
        print(
            f"{name}{' (tuned on)' * (name in TUNED_ON)}: lips, nothing refused,",
            f"{wer(lenient, once, 'lips')}; clean: sound {wer(model, once, 'audio')},",
            f"both {wer(model, once)}",
        )
        for snr in 0, -5:
            sound, both = (wer(model, often, streams, snr) for streams in ("audio", "both"))
            print(f"    {snr} dB: sound {sound}, both {both}")


def offsets(settings):
    for name, model, recordings in (
        ("dev", Model.load(settings=settings), recorded(read_manifests(DEV)[::2])),
        (STRANGERS[-1], sibling().with_settings(settings), stranger(STRANGERS[-1], 3)),
    ):
        for snr in None, 0:
            both = {s: wer(model, [late(r, s) for r in recordings], "both", snr) for s in LATE}
            print(f"{name}, SNR {snr}: sound {wer(model, recordings, 'audio', snr)}; both {both}")


LATE = (-0.3, -0.16, 0, 0.16, 0.3)


def resting(recording):
    """The frames before the speech, to and fro."""
    [(port, images)] = recording.images.items()
    frames = np.resize([*range(6), *range(4, 0, -1)], len(images))
    return recording.with_streams({port: images.with_values(images.values[frames])})


def whose_voice(settings):
    voices = read_manifests(DATA / "voices/voices.csv")[::3]
    voices = [(clip.words, Block.of(read_noise(clip.path)[:48_000], 16_000)) for clip in voices]
    for name, model, faces in (
        ("dev", Model.load(settings=settings), recorded(read_manifests(DEV)[::2])),
        (STRANGERS[-1], sibling().with_settings(settings), stranger(STRANGERS[-1], 6)),
    ):
        dubbed = [replace(with_sound(r, v), words=words) for r, (words, v) in zip(faces, voices)]
        cases = {"own": faces, "face still": map(resting, dubbed), "face talking": dubbed}
        for case, recordings in cases.items():
            outcomes = [hear(recording, model, 0) for recording in recordings]
            taken = [bool(o.heard) and 2 * len(o.errors) < len(o.said) for o in outcomes]
            print(f"{name}, {case}: the voice's command taken in {sum(taken)} of {len(taken)}")
        mixed = over_another(faces, dubbed, 0)
        print(f"{name}, both speak: sound {wer(model, mixed, 'audio')}, both {wer(model, mixed)}")


def natural_speech(settings):
    """Stretches of the speeches, each with its own face and with the next stretch's."""
    clips = read_manifests(DATA / "addresses/addresses.csv")
    whole = recorded([c for c in clips if not is_even(c) and c.speaker not in TUNED_ON])
    for seconds in 1, 2:
        stretches = [
            own.with_streams({port: _cut(b, start, seconds) for port, b in own.streams.items()})
            for own in whole
            for start in range(0, int(own.seconds) - seconds + 1, seconds)
        ]
        dubbed = [with_sound(r, sound_of(other)) for r, other in pairwise(stretches)]
        for case, recordings in {"own": stretches, "another's": dubbed}.items():
            kept = [not (own := paired(r)) or Offset().take(own[1])[0] >= 0 for r in recordings]
            print(
                f"{seconds} s of {case} voice: taken for the face's in {sum(kept)} of {len(kept)}"
            )


def _cut(block, start, seconds):
    part = block.split(start)[1].split(start + seconds)[0]
    return Block(part.times - start, part.values, part.valid)


def compression(settings):
    model, clips = Model.load(settings=settings), read_manifests(DEV)[::2]
    with TemporaryDirectory() as folder:
        squeezes = {"as it is": clips, "CRF 33": [squeezed(clip, 33, folder) for clip in clips]}
        for name, recordings in zip(squeezes, map(recorded, squeezes.values())):
            lips = [wer(own, recordings, "lips") for own in (model, model.with_settings(LENIENT))]
            print(f"{name}: lips {lips[0]}, with nothing refused {lips[1]};", end=" ")
            print(f"both at 0 dB {wer(model, recordings, 'both', 0)}")


def fusion(settings):
    """Fixed weights against those that follow reliability."""
    known, new = recorded(read_manifests(DEV)[::2]), stranger(STRANGERS[-1], 6)
    cases = {
        "known talker at -10 dB": (known, -10),
        "stranger at 0 dB": (new, 0),
        "known talker and a bystander": (over_another(known, new, 0), None),
        "stranger and a bystander": (over_another(new, known, 0), None),
        "sound 160 ms late, at 0 dB": ([late(own, 0.16) for own in known], 0),
    }
    for case, (recordings, snr) in cases.items():
        fixed, adaptive = (wer(sibling(own), recordings, "both", snr) for own in (False, True))
        print(f"{case}: fixed {fixed}, adaptive {adaptive}")


if __name__ == "__main__":
    run_parts(__doc__, strangers, offsets, whose_voice, natural_speech, compression, fusion)
