"""A few takes of a few phrases, from lips alone: later takes that are right, and others taken.

Settings were chosen on two of MIRACL's talkers, who are left out, and on GRID's training clips.
"""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from accuracy import DEV, TRAIN, arrays
from datasets import DATA, rows, run_parts

import lipflow
from lipflow.formats.manifests import read_manifests

TUNED_ON = ("f01", "m01")
TAKES = 5
VERBS = ("set", "bin", "lay", "place")
BEFORE, AFTER = 0.3, 0.04  # seconds kept beside two words; the third follows at once


def tally(phrases, later, untaught, settings):
    """Later takes that are right, of how many; untaught ones that are taken, of how many."""
    model = lipflow.train(phrases, settings=settings, jobs=1)
    heard, false = (
        [result.text for result in lipflow.recognize(clips, model, streams="lips", jobs=1)]
        for clips in (later, untaught)
    )
    right = sum(text == clip.text for text, clip in zip(heard, later))
    return right, len(later), sum(map(bool, false)), len(untaught)


def report(tallies):
    counts = []
    for name, own in tallies:
        counts.append(own)
        print("{}: {} of {} later takes right; {} of {} untaught taken".format(name, *own))
    right, later, taken, untaught = map(sum, zip(*counts))
    print(f"all: {right / later:.1%} right; {taken / untaught:.1%} taken")


def by_text(clips):
    ordered = sorted(clips, key=lambda clip: clip.text)
    return [list(takes) for _, takes in groupby(ordered, lambda clip: clip.text)]


def miracl(settings, count=TAKES):
    """Ten phrases are taught, and ten words are not."""
    clips = read_manifests(DATA / "miracl/takes.csv")

    def of(talker):
        own = [clip for clip in clips if clip.speaker == talker]
        phrases = [clip for clip in own if Path(clip.name).name.startswith("p")]
        first = [clip for takes in by_text(phrases) for clip in takes[:count]]
        later, words = [c for c in phrases if c not in first], [c for c in own if c not in phrases]
        return tally(first, later, words, ["mouth.use=cropped-mouth", *settings])

    report((talker, of(talker)) for talker in sorted({c.speaker for c in clips} - {*TUNED_ON}))


def two_takes(settings):
    miracl(settings, 2)


def shared_words(settings):
    """Three of GRID's verbs are taught with four colours each, and the fourth is mouthed."""
    times = {
        DATA / "grid" / path: list(words)
        for path, words in groupby(rows("grid/word-times.csv"), lambda row: row["path"])
    }

    def opening(clip):
        return replace(clip, text=" ".join(clip.words[:2]))

    def mouthed(clip):
        verb, colour = times[clip.path][:2]
        start, end = max(0, float(verb["start"]) - BEFORE), float(colour["end"]) + AFTER
        return replace(arrays(clip), audio=None, start=start, end=end)

    takes = by_text(map(opening, read_manifests(TRAIN)))
    first = [mouthed(clip) for own in takes for clip in own[:: len(own) // TAKES][:TAKES]]
    later = [mouthed(opening(clip)) for clip in read_manifests(DEV)]

    def without(verb):
        taught, known = ([c for c in clips if c.words[0] != verb] for clips in (first, later))
        return tally(taught, known, [clip for clip in later if clip not in known], settings)

    report((f"without '{verb}'", without(verb)) for verb in VERBS)


if __name__ == "__main__":
    run_parts(__doc__, miracl, two_takes, shared_words)
