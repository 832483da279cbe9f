"""Replays ten GRID dev clips as one stream of 640×480 at 30 frames a second, in real time.

With --pushed, the same clips go through a `Listener` as fast as it takes them, as RGB frames and
48 kHz chunks. With --hour, an hour of one clip runs under a simulated clock instead, with 0.1%
of drift.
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
from scipy.signal import resample, resample_poly

import lipflow
from lipflow.flow.clock import Clock, SimulatedClock
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise
from lipflow.nodes.io import camera, microphone
from lipflow.reports.statistics import word_errors


def speech_ends(clips):
    """When each clip's last word ends, in the stream that joins them."""
    ends = {DATA / "grid" / row["path"]: float(row["end"]) for row in rows("grid/word-times.csv")}
    return [3 * number + ends[clip.path] for number, clip in enumerate(clips)]


def real_time(stream, clips):
    ends = speech_ends(clips)
    clock, heard, delays, began = Clock(), [], [], None
    for sentence in lipflow.live(camera=stream, microphone=stream, clock=clock):
        began = began or (clock.now(), time.process_time())
        if sentence.final:
            delays.append(clock.now() - ends[int(sentence.start // 3)])
            heard += sentence.text.split()
    load = (time.process_time() - began[1]) / (clock.now() - began[0])
    said = [word for clip in clips for word in clip.words]
    offline = " ".join(result.text for result in lipflow.recognize(clips)).split()
    wrong = [len(word_errors(said, words)) for words in (heard, offline)]
    print(f"{len(delays)} utterances; words wrong: {wrong[0]}, offline {wrong[1]}")
    print(f"delay after speech ends, 95th percentile: {np.percentile(delays, 95):.3f} s")
    print(f"load, decoding the file included: {load:.1%}; any dropped frames are reported above")


def pushed(clips):
    frames = [frame for clip in clips for _, frame in camera.read_pictures(clip.path, colour=True)]
    sound = np.concatenate([np.resize(read_noise(clip.path), 48_000) for clip in clips])
    chunks = (resample_poly(sound, 3, 1).clip(-1, 1) * 32767).astype("i2").reshape(-1, 960)
    joined, ends = lipflow.Clip(audio=sound, video=np.array(frames)), speech_ends(clips)
    for streams in ("both", "audio", "lips"):
        heard, listener, began = [], lipflow.Listener(), time.process_time()
        for number, chunk in enumerate(chunks):  # of 20 ms, and so two for each frame
            start, now, ready = number / 50, (number + 1) / 50, []
            if streams != "audio" and number % 2 == 0:
                ready += listener.push_video(frames[number // 2], time=start)
            heard += [(sentence, start) for sentence in ready if sentence.final]
            if streams != "lips":
                ready = listener.push_audio(chunk, rate=48_000, time=start)
                heard += [(sentence, now) for sentence in ready if sentence.final]
        heard += [(sentence, now) for sentence in listener.finish() if sentence.final]
        load = (time.process_time() - began) / now
        offline = lipflow.recognize(joined, streams=streams).text.split()
        differing = word_errors(offline, [w.word for sentence, _ in heard for w in sentence.words])
        own = max(at - sentence.end for sentence, at in heard)
        true = max(at - ends[int(sentence.start // 3)] for sentence, at in heard)
        print(f"{streams}: {len(heard)} sentences; words unlike recognize's: {len(differing)}")
        print(f"  longest delay: {own:.2f} s after its last word, {true:.2f} s after GRID's")
        print(f"  load: {load:.1%}")


def hour(path):
    """One clip over and over, from a microphone that gives 0.1% fewer samples than it should."""
    pictures = [picture for _, picture in camera.read_pictures(path, colour=True)]
    sound = resample(np.resize(read_noise(path), 48_000), 47_952).astype("f4")
    camera.read_pictures = lambda *_, **__: ((n / 25, pictures[n % 75]) for n in range(90_000))
    runs, paced = ((47_952 * n, sound) for n in range(1200)), microphone._paced
    microphone._paced = lambda _: ((time * 48_000 / 47_952, run) for time, run in paced(runs))
    phases, memory = [], []
    for sentence in lipflow.live(camera=path, microphone=path, clock=SimulatedClock()):
        if sentence.final:
            phases.append(np.mean([word.start for word in sentence.words]) % 3)
            memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    print(f"{len(phases)} utterances; {memory[120]:.0f} MB at 6 min, {memory[-1]:.0f} at the end")
    print(f"word times against the picture stay within {1000 * np.ptp(phases):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hour", action="store_true")
    parser.add_argument("--pushed", action="store_true")
    options = parser.parse_args()
    clips = read_manifests(DATA / "grid/dev.csv")[::10]
    if options.pushed:
        return pushed(clips)
    if options.hour:
        return hour(clips[0].path)
    joined = "".join(f"[{n}:v][{n}:a]" for n in range(10)) + "concat=10:1:1[v][a];"
    joined += "[v]scale=600:480,pad=640:480,fps=30[w]"
    words = [word for clip in clips for word in ("-i", clip.path)]
    words += ["-filter_complex", joined, "-map", "[w]", "-map", "[a]", "-crf", "16"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["ffmpeg", "-v", "error", *words, f"{folder}/ten.mp4"], check=True)
        real_time(f"{folder}/ten.mp4", clips)


if __name__ == "__main__":
    main()
