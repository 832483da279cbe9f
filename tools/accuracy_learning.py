"""What one talker's lips learn from five minutes of their own voice, with no text.

The graph is `fresh`, since the shipped lip reader has met this talker.
"""

import time
from dataclasses import replace

from accuracy import DEV, TRAIN
from accuracy_strangers import LENIENT, recorded, wer
from datasets import ROOT, run_parts

import lipflow
from lipflow.commands.evaluate import hear
from lipflow.formats.manifests import read_manifests

GRID = ROOT / "tools/grammars/grid.jsgf"
CLIPS = 100
LEFT_OUT = {"place", "green", "by", "seven", "two", "soon"}


def learnt(name, clips, grammar, settings):
    began = time.monotonic()
    untold = [replace(clip, text="") for clip in clips[:: len(clips) // CLIPS][:CLIPS]]
    model = lipflow.train(untold, grammar=grammar, fresh=True, settings=settings, cache=False)
    seconds, model = time.monotonic() - began, model.with_grammar(GRID)
    dev, lenient = recorded(read_manifests(DEV)), model.with_settings(LENIENT)
    print(
        f"{name}, {len(untold)} clips in {seconds:.0f} s: lips {wer(model, dev, 'lips')},",
        f"with nothing refused {wer(lenient, dev, 'lips')};",
        f"both at 0 dB {wer(model, dev, 'both', 0)}",
    )
    outcomes = [hear(recording.only("lips"), lenient, 0) for recording in dev]
    marks = [word in own.heard for own in outcomes for word in own.said if word in LEFT_OUT]
    print(f"    of {sorted(LEFT_OUT)}, the lips alone find {sum(marks)} of {len(marks)}")


def with_grammar(settings):
    learnt("under GRID's grammar", read_manifests(TRAIN), GRID, settings)


def without_grammar(settings):
    learnt("with no grammar", read_manifests(TRAIN), None, settings)


def left_out(settings):
    clips = [clip for clip in read_manifests(TRAIN) if LEFT_OUT.isdisjoint(clip.words)]
    learnt("with no grammar, and six words never said", clips, None, settings)


if __name__ == "__main__":
    run_parts(__doc__, with_grammar, without_grammar, left_out)
