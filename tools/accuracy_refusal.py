"""What the shipped model takes for a command where none was said, in sound that it has not met."""

from dataclasses import replace

import numpy as np
from accuracy import arrays, wer
from build_model import is_even
from datasets import BUILD, DATA, ROOT, rows, run_parts

import lipflow
from lipflow import Clip, Model
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise
from lipflow.nodes.kinds import SAMPLE_RATE
from lipflow.playback import run_clip, run_given

GRAMMARS = ROOT / "tools/grammars"
GRID = (GRAMMARS / "grid.jsgf").read_text("utf-8")
DEV = read_manifests(DATA / "grid/dev.csv")


def listed(name):
    return read_manifests(DATA / name, needed=["path"])


def odd(name):
    return [clip for clip in listed(name) if not is_even(clip)]


def false_commands(settings):
    """Each set counts against every grammar that has none of its phrases."""
    sets = {
        "talk": odd("chatter/chatter.csv") + odd("addresses/addresses.csv"),
        "noise": [
            Clip(DATA / "noise" / name) for name in ("babble-eval.flac", "kitchen-eval.opus")
        ],
        "orders": listed("orders/orders.csv"),
        "names": listed("wake/wake.csv"),
        "GRID voices": listed("voices/voices.csv"),
        "short words": listed("commands/commands.csv"),
    }
    own = {"coffee": "orders", "names": "names", "grid": "GRID voices", "robot": "short words"}
    model = Model.load(settings=settings)
    files = [*sorted(GRAMMARS.iterdir()), DATA / "orders/coffee.jsgf"]
    models = {file.stem: model.with_grammar(file) for file in files}
    scorers = list(model.steps["search"].wires.values())
    counts, hours = np.zeros((2, len(models), len(sets)))
    for column, (name, clips) in enumerate(sets.items()):
        for clip in clips:
            scores = run_clip(model, clip, scorers).collect()
            for row, (stem, listener) in enumerate(models.items()):
                if own.get(stem) != name:
                    [said] = (
                        run_given(listener, listener.outputs.values(), scores).collect().values()
                    )
                    counts[row, column] += sum(bool(sentence.words) for sentence in said.values)
                    hours[row, column] += max(map(len, scores.values())) / 360_000
    print(
        "| grammar |",
        " | ".join(f"{n}, {h:.2f} h" for n, h in zip(sets, hours.max(0))),
        "| an hour |",
    )
    for stem, found, spent in zip(models, counts, hours):
        cells = (f"{count:.0f}" if time else "" for count, time in zip(found, spent))
        print(f"| {stem} | {' | '.join(cells)} | {found.sum() / spent.sum():.1f} |")
    overall = counts.sum() / hours.sum()
    rates = (f"{rate:.1f}" for rate in counts.sum(0) / hours.sum(0))
    print(f"| an hour, in {hours.sum():.1f} h | {' | '.join(rates)} | {overall:.1f} |")


def sphinx(_):
    """PocketSphinx on the same talk, under GRID's grammar. Only a whole sentence counts."""
    from pocket_sphinx import read_pcm, transcribe

    clips = odd("chatter/chatter.csv") + odd("addresses/addresses.csv")
    sounds = [read_pcm(clip.path) for clip in clips]
    false = sum(len(text.split()) == 6 for text in transcribe(sounds))
    hours = sum(map(len, sounds)) / 2 / SAMPLE_RATE / 3600
    print(f"PocketSphinx: {false} in {len(clips)} clips, {false / hours:.0f} an hour")


def videos(settings):
    clips = odd("addresses/addresses.csv")
    for streams in "both", "lips":
        results = lipflow.recognize(clips, settings=settings, streams=streams)
        print(f"{streams}: a command in {sum(bool(r.text) for r in results)} of {len(clips)}")


def spoilt(clip, words, random):
    """The ways in which a command falls short. Sound and picture are spoilt together."""
    room = min(np.array_split(clip.audio[1600:-1600], 14), key=np.std)  # 0.2 s without speech

    def spliced(*parts):
        """Times in the clip, and seconds of the room and a still face."""
        sound, frames, at = [], [], 0
        for part in parts:
            if isinstance(part, tuple):
                first, stop = (round(25 * time) for time in part)
                sound.append(clip.audio[640 * first : 640 * stop])
                frames.append(clip.video[first:stop])
                at = min(stop, len(clip.video)) - 1
            else:
                sound.append(np.resize(room, 640 * round(25 * part)))
                frames.append(clip.video[[at] * round(25 * part)])
        return replace(clip, audio=np.concatenate(sound), video=np.concatenate(frames))

    middle = words[random.integers(1, 5)].end
    return {
        "no last word": spliced((0, words[-1].start - 0.04), 1),
        "no first word": spliced(0.5, (words[1].start + 0.04, 3)),
        "a pause of 2 s": spliced((0, middle), 2, (middle, 3)),
        "backwards": replace(clip, audio=clip.audio[::-1], video=clip.video[::-1]),
    }


def near_misses(settings):
    model, random = Model.load(settings=settings), np.random.default_rng(0)
    lenient = model.with_settings(["words.strictness=-1000", "search.tolerance=100"])
    only_bin = model.with_grammar(_bin_grammar())
    taken = {}
    for listed_clip in DEV:
        clip = arrays(listed_clip)
        words = lipflow.recognize(clip, lenient).words
        cases = {name: (own, model) for name, own in spoilt(clip, words, random).items()}
        if clip.words[0] != "bin":
            cases["a word outside the grammar"] = clip, only_bin
        for name, (own, listener) in cases.items():
            whole = " ".join(word.word for word in words) if "pause" in name else ""
            for streams in "audio", "both", "lips":
                text = lipflow.recognize(own, listener, streams=streams).text
                taken.setdefault(name, {}).setdefault(streams, []).append(text not in ("", whole))
    for name, marks in taken.items():
        print(name, {streams: f"{sum(own)} of {len(own)}" for streams, own in marks.items()})


def _bin_grammar():
    path = BUILD / "only-bin.jsgf"
    path.parent.mkdir(exist_ok=True)
    path.write_text(GRID.replace("bin | lay | place | set", "bin"), "utf-8")
    return path


def after_talk(settings):
    """Each dev command starts 0.3 s after a reader stops in mid-passage."""
    model, talk, clips = Model.load(settings=settings), odd("chatter/chatter.csv"), []
    starts = {}
    for row in rows("grid/word-times.csv"):
        starts.setdefault(DATA / "grid" / row["path"], float(row["start"]))
    for number, clip in enumerate(DEV):
        said = read_noise(clip.path)[max(0, round((starts[clip.path] - 0.3) * SAMPLE_RATE)) :]
        before = read_noise(talk[number % len(talk)].path)[: 3 * SAMPLE_RATE]
        clips.append(Clip(audio=np.append(before * (said.std() / before.std()), said)))
    print(
        f"0.3 s after talk: WER {wer(DEV, [r.text for r in lipflow.recognize(clips, model)]):.1%}"
    )


if __name__ == "__main__":
    run_parts(__doc__, false_commands, sphinx, videos, near_misses, after_talk)
