"""Times lipflow and its peers alternately, on one core, and prints the ratios of docs/speed.md.

Needs `make peers`, ffmpeg, GNU time and Linux. Name parts to run only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import av
import numpy as np
from datasets import DATA, FACE_MESH, ROOT, paths
from timing import (
    CLIPS,
    CORES,
    LIPFLOW,
    process,
    race,
    run_races,
    show,
    timed,
)

import lipflow
from lipflow import Block, Clip, Model, Utterance
from lipflow.flow.wiring import Port
from lipflow.model import open_graph
from lipflow.nodes.hmm import baum_welch
from lipflow.nodes.hmm.mixtures import Mixtures
from lipflow.nodes.search.network import Network
from lipflow.nodes.search.word_states import WordStates
from lipflow.playback import run_clip


def frames():
    def mesh():
        words = [*FACE_MESH, "time", *map(str, CLIPS[:15])]
        seconds, count = subprocess.run(words, capture_output=True, check=True).stdout.split()
        return 1000 * float(seconds) / int(count)

    def nodes(graph, port, *prefixes):
        def job():
            runs = [run_clip(graph, Clip(path), [port]) for path in CLIPS[:15]]
            count = sum(len(run.collect()[port]) for run in runs)
            return (
                1000
                * sum(s for run in runs for n, s in run.seconds.items() if n.startswith(prefixes))
                / count
            )

        return job

    crop, track = Port("mouth/crop", "image"), open_graph("track-templates")
    jobs = {
        "frame to mouth crop, `avsr`": nodes(Model.load(), crop, "mouth/"),
        "frame to mouth crop, `hough-dct`": nodes(open_graph("hough-dct"), crop, "mouth/"),
        "classify and fit, six templates": nodes(
            track, Port("contour", "contour"), "archetype", "contour"
        ),
    }
    theirs, *ours = race(mesh, *jobs.values(), rounds=3)
    for work, own in zip(jobs, ours):
        show(work, own, theirs, "Face Mesh", "ms")


def commands():
    clips = CLIPS[:60]
    jobs = {
        "`track`": process(*LIPFLOW, "track", "--json", *clips),
        "`recognize`": process(*LIPFLOW, "recognize", *clips),
        "`lipflow.track`": timed(lambda: list(lipflow.track(clips))),
        "`lipflow.recognize`": timed(lambda: list(lipflow.recognize(clips))),
    }
    mesh, *ours = race(process(*FACE_MESH, "time", *clips), *jobs.values(), rounds=3)
    for work, own in zip(jobs, ours):
        show(f"{work}, 60 clips", own[0], mesh[0], "PyAV and Face Mesh")
    talks = paths("addresses/addresses.csv")
    mesh, own = race(
        process(*FACE_MESH, "time", *talks), process(*LIPFLOW, "track", "--json", *talks)
    )
    show(f"`track`, {len(talks)} speeches", own[0], mesh[0], "PyAV and Face Mesh")


def sound():
    jobs = {
        "`recognize --streams audio`, 200 clips": (ROOT / "tools/grammars/grid.jsgf", CLIPS[:200]),
        "`recognize --grammar`, 196 orders": (
            DATA / "orders/coffee.jsgf",
            paths("orders/orders.csv"),
        ),
    }
    for work, (grammar, clips) in jobs.items():
        sphinx, ours = race(
            process(sys.executable, ROOT / "tools/pocket_sphinx.py", grammar, *clips),
            process(*LIPFLOW, "recognize", "--streams", "audio", "--grammar", grammar, *clips),
        )
        show(work, ours[0], sphinx[0], "PocketSphinx")


def start():
    asked = {
        "one clip in a new process": ["recognize", CLIPS[0]],
        "`--help`": ["--help"],
        "`nodes`": ["nodes"],
        "`check avsr`": ["check", "avsr"],
    }
    floor, *ours = race(
        process(sys.executable, "-c", "import av, cv2, numba"),
        *(process(*LIPFLOW, *words) for words in asked.values()),
        rounds=3,
    )
    for work, own in zip(asked, ours):
        show(work, own[0], floor[0], "`import av, cv2, numba`")


def large():
    path, model, graph = DATA / "awkward/wide-1080p.mp4", Model.load(), open_graph("track")

    def decode():
        with av.open(path) as file:
            file.streams.video[0].codec_context.thread_count = 1
            for _ in file.decode():
                pass

    jobs = {
        "`lipflow.track`": timed(lambda: list(lipflow.track(path, graph=graph))),
        "`lipflow.recognize`": timed(lambda: lipflow.recognize(path, model)),
    }
    theirs, *ours = race(timed(decode), *jobs.values(), rounds=5)
    for work, own in zip(jobs, ours):
        show(f"{work}, 1080 lines", own[0], theirs[0], "decoding alone")


def scenes():
    """Thirty seconds of a clip, or of a test pattern, as ffmpeg lays them out."""
    filters = {
        "1080 lines at 60 fps": "scale=-2:1080,pad=1920:1080:300,fps=60",
        "four faces": "split[a][b];[a][b]hstack,split[c][d];[c][d]vstack",
        "no face": "nullsink;testsrc2=640x480:d=30",
    }
    with tempfile.TemporaryDirectory() as folder:
        file, source = Path(folder) / "scene.mp4", ["-stream_loop", "9", "-i", CLIPS[0]]
        for name, graph in filters.items():
            output = ["-filter_complex", graph, "-preset", "veryfast", "-y", file]
            subprocess.run(["ffmpeg", "-v", "error", *source, *output], check=True)
            jobs = {own: process(*LIPFLOW, own, "--json", file) for own in ("track", "recognize")}
            mesh, *ours = race(process(*FACE_MESH, "time", file), *jobs.values(), rounds=1)
            for work, own in zip(jobs, ours):
                show(f"`{work}`, {name}", own[0], mesh[0], "PyAV and Face Mesh")


def first_run():
    with tempfile.TemporaryDirectory() as empty:
        job = process("env", f"NUMBA_CACHE_DIR={empty}", *LIPFLOW, "recognize", CLIPS[0])
        show("the first run", job()[0], job()[0], "the second")


def engine():
    model, inside = Model.load(), [0.0]

    def clocked(method):
        def call(*arguments, **options):
            began = time.thread_time()
            result = method(*arguments, **options)
            inside[0] += time.thread_time() - began
            return result

        return call

    lipflow.recognize(CLIPS[0], model)
    kinds = {type(step.node) for step in model.steps.values() if step.wires}
    saved = [
        (kind, name, getattr(kind, name))
        for kind in kinds
        for name in ("begin", "process", "finish")
    ]
    for kind, name, method in saved:
        setattr(kind, name, clocked(method))
    began = time.thread_time()
    for path in CLIPS[:30]:
        run = run_clip(model, Clip(path), model.outputs.values())
        run.collect()
        inside[0] += run.seconds["clip"]
    share = (time.thread_time() - began) / inside[0] - 1
    print(f"| the engine's own share | {share:.1%} | the nodes' time | |")
    for kind, name, method in saved:
        setattr(kind, name, method)


def training():
    """One HMM of 9 states and 4 Gaussians, 200 sequences of 40 synthetic frames, 10 iterations."""
    from hmmlearn.hmm import GMMHMM

    from lipflow.nodes.hmm import pomegranate_trainer

    random = np.random.default_rng(0)
    centres = random.normal(size=(4, 12, 39))
    data = [
        (
            centres[random.integers(4, size=40), 3 + np.arange(40) * 9 // 40]
            + random.normal(size=(40, 39))
        ).astype("f4")
        for _ in range(200)
    ]
    weights, means = np.full((4, 12), 0.25), centres + random.normal(0, 0.3, centres.shape)
    first = WordStates.sized({"word": 9}, 0.75), [Mixtures(weights, means, np.ones_like(means))]
    takes = baum_welch.group_takes(
        [Utterance("", ("word",), {"x": Block.of(x, 100)}) for x in data], [np.zeros(39)]
    )

    single = np.array([0]), np.array([0]), np.array([1]), np.ones(1), np.array([False, True])
    chain = Network(np.arange(3, 12), np.full(9, 0.75), np.array([0, 9]), *single)  # no silence

    def ours():
        hmm = first
        for _ in range(10):
            hmm = hmm[0], [Mixtures.estimated(baum_welch.expect(takes, hmm).moments[0], 0.01, 0)]

    def hmmlearn():
        model = GMMHMM(
            9,
            4,
            covariance_type="diag",
            n_iter=10,
            tol=-np.inf,
            init_params="",
            implementation="scaling",
        )
        model.startprob_, model.transmat_ = np.eye(9)[0], 0.75 * np.eye(9) + 0.25 * np.eye(9, k=1)
        model.transmat_[-1, -1] = 1
        model.weights_, model.means_ = weights.T[3:], means.swapaxes(0, 1)[3:]
        model.covars_ = np.ones_like(model.means_)
        model.fit(np.concatenate(data), [40] * 200)

    def pomegranate():
        model = pomegranate_trainer.as_pomegranate(chain, first[1][0])
        model.max_iter, model.tol = 10, -np.inf
        model.fit(np.array(data))

    own, one, other = race(timed(ours), timed(pomegranate), timed(hmmlearn))[:, 0]
    show("Baum-Welch", own, one, "pomegranate")
    show("Baum-Welch", own, other, "hmmlearn")


def jobs():
    os.sched_setaffinity(0, CORES)
    one, two = race(
        *(process(*LIPFLOW, "recognize", "--jobs", n, *CLIPS[:500]) for n in (1, 2)), rounds=3
    )
    show("`recognize --jobs 2`, 500 clips", two[0], one[0], "`--jobs 1`")


if __name__ == "__main__":
    run_races(
        __doc__, frames, commands, sound, start, large, scenes, first_run, engine, training, jobs
    )
