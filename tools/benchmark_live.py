"""Replays ten GRID dev clips as one stream of 640×480 at 30 frames a second, in real time.

With --hour, an hour of it runs under a simulated clock instead, with 0.1% of drift.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import numpy as np
from datasets import DATA, rows

import lipflow
from lipflow.flow.clock import Clock, SimulatedClock
from lipflow.manifests import read_manifests
from lipflow.nodes.io import microphone
from lipflow.scoring import word_errors


def real_time(stream, clips):
    ends = {DATA / "grid" / row["path"]: float(row["end"]) for row in rows("grid/word-times.csv")}
    clock, heard, delays, began = Clock(), [], [], None
    for sentence in lipflow.live(camera=stream, microphone=stream, clock=clock):
        began = began or (clock.now(), time.process_time())
        if sentence.final:
            number = int(sentence.words[0].start // 3)
            delays.append(clock.now() - 3 * number - ends[clips[number].path])
            heard += sentence.text.split()
    load = (time.process_time() - began[1]) / (clock.now() - began[0])
    said = [word for clip in clips for word in clip.words]
    offline = " ".join(result.text for result in lipflow.recognize(clips)).split()
    wrong = [len(word_errors(said, words)) for words in (heard, offline)]
    print(f"{len(delays)} utterances; words wrong: {wrong[0]}, offline {wrong[1]}")
    print(f"delay after speech ends, 95th percentile: {np.percentile(delays, 95):.2f} s")
    print(f"load, decoding the file included: {load:.1%}; any dropped frames are reported above")


def hour(stream):
    """The sound is stored 0.1% too short, and delivered as by a microphone with a slow clock."""
    paced = microphone._paced
    microphone._paced = lambda runs: ((arrival * 1.001, run) for arrival, run in paced(runs))
    starts, memory = [], []
    for sentence in lipflow.live(camera=stream, microphone=f"{stream}.wav", clock=SimulatedClock()):
        if sentence.final:
            starts.append(sentence.words[0].start)
            memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    slip = np.median((np.array(starts[-10:]) - starts[:10] + 15) % 30 - 15)
    print(f"{len(starts)} utterances; {memory[120]:.0f} MB at 6 min, {memory[-1]:.0f} at the end")
    print(f"word times have moved against the picture by {1000 * slip:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hour", action="store_true")
    long, clips = parser.parse_args().hour, read_manifests(DATA / "grid/dev.csv")[::10]
    ffmpeg = ["ffmpeg", "-v", "error"]
    with tempfile.TemporaryDirectory() as folder:
        joined = "".join(f"[{n}:v][{n}:a]" for n in range(10)) + "concat=10:1:1[v][a];[v]"
        joined += "null[w]" if long else "scale=600:480,pad=640:480,fps=30[w]"
        inputs = [word for clip in clips for word in ("-i", clip.path)]
        mapped = [
            "-filter_complex",
            joined + ";[a]apad,atrim=0:30[b]",
            "-map",
            "[w]",
            "-map",
            "[b]",
            "-crf",
            "16",
            "-preset",
            "veryfast",
            "-c:a",
            "pcm_s16le",
        ]
        subprocess.run([*ffmpeg, *inputs, *mapped, f"{folder}/ten.mkv"], check=True)
        if not long:
            return real_time(f"{folder}/ten.mkv", clips)
        looped = [*ffmpeg, "-stream_loop", "119", "-i", f"{folder}/ten.mkv"]
        subprocess.run([*looped, "-an", "-c", "copy", f"{folder}/hour.mkv"], check=True)
        slow = "aresample=16000,asetrate=16016,aresample=16000"
        subprocess.run([*looped, "-vn", "-af", slow, f"{folder}/hour.mkv.wav"], check=True)
        hour(f"{folder}/hour.mkv")


if __name__ == "__main__":
    main()
