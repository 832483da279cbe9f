"""What the benchmarks share: jobs that take turns on one core, and the rows that they print."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from datasets import DATA, paths

from lipflow.formats.manifests import read_manifests

LIPFLOW = [sys.executable, "-m", "lipflow"]
CORES = os.sched_getaffinity(0)
CLIPS = paths("grid/dev.csv") + paths("grid/train.csv")
TRAINING = read_manifests(DATA / "grid/train.csv")


def process(*words):
    """A job that runs a command, and gives its seconds and its peak memory in megabytes."""

    def job():
        with tempfile.TemporaryDirectory() as empty_cache:
            began, quiet = time.perf_counter(), subprocess.DEVNULL
            environment = os.environ | {"XDG_CACHE_HOME": empty_cache}
            # GNU time, as a child of this large process would report our own peak as its.
            measured = ["time", "-f", "%M", "-o", f"{empty_cache}/peak", *map(str, words)]
            subprocess.run(measured, stdout=quiet, stderr=quiet, env=environment, check=True)
            seconds = time.perf_counter() - began
            return np.array([seconds, int(Path(empty_cache, "peak").read_text()) / 1024])

    return job


def timed(function):
    def job():
        began = time.perf_counter()
        function()
        return np.array([time.perf_counter() - began, 0])

    return job


def race(*jobs, rounds=2):
    """Each job's best of several turns."""
    return np.min([[job() for job in jobs] for _ in range(rounds)], axis=0)


def show(work, ours, theirs, peer, unit="s"):
    ratio = f"{theirs / ours:.1f}× as fast" if ours < theirs else f"{ours / theirs:.2f}× the time"
    print(f"| {work} | {ours:.3g} {unit} | {peer}: {theirs:.3g} {unit} | {ratio} |", flush=True)


def show_growth(work, large, small, smaller):
    cells = [f"{seconds:,.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in (large, small)]
    ratios = "{:.1f}× the time, {:.2f}× the memory".format(*large / small)
    print(f"| {work} | {cells[0]} | {smaller}: {cells[1]} | {ratios} |", flush=True)


def run_races(description, *parts):
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(named), help=", ".join(named))
    for name in parser.parse_args().parts:
        os.sched_setaffinity(0, {min(CORES)})
        named[name]()
