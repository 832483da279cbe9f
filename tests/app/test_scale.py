"""The feature cache, and a real Dask cluster on loopback."""

import json
import shutil
import subprocess
import sys
import time

import pytest

import lipflow
from lipflow import Model
from lipflow.formats.manifests import read_manifests
from lipflow.learning import cache
from lipflow.learning.cache import cache_folder, trim_cache
from lipflow.learning.corpus import record_corpus
from lipflow.model import open_graph
from lipflow.nodes.face.face_tracker import FaceTracker
from lipflow.parallel.spread import working
from support import assert_same, command


def test_the_cache_spares_tracking_and_is_never_stale(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tracked, begin = [], FaceTracker.begin
    monkeypatch.setattr(FaceTracker, "begin", lambda self: tracked.append(1) or begin(self))
    clip = lipflow.Clip(shutil.copy(corpus / "test/000.mp4", tmp_path))

    def tracks(*settings):
        tracked.clear()
        with working(1) as workers:
            record_corpus([clip], open_graph("hough-dct", settings), workers, True, False)
        return bool(tracked)

    assert tracks() and not tracks() and not tracks("dct.coefficients=9")
    assert tracks("mouth.span=1.0")
    shutil.copy(corpus / "test/001.mp4", clip.path)
    assert tracks()
    for file in cache_folder().iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert tracks() and not tracks()
    trim_cache(max(file.stat().st_size for file in cache_folder().iterdir()))
    assert len(list(cache_folder().iterdir())) == 1 and not tracks()
    assert "freed" in command("clear-cache").stdout and not cache_folder().exists()


def test_the_cache_keeps_to_its_cap_while_a_corpus_is_read(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 800_000)
    monkeypatch.setattr(cache, "_SLACK", 200_000)
    with working(1) as workers:
        record_corpus(read_manifests(corpus / "test.csv"), open_graph("avsr"), workers, True, False)
    assert 400_000 < sum(file.stat().st_size for file in cache_folder().iterdir()) <= 800_000


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed")
    shared = [
        "--scheduler-file",
        tmp_path / "s.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL, cwd=tmp_path
        )
        for role in roles
    ]
    try:
        for _ in range(300):
            if (tmp_path / "s.json").exists() and (tmp_path / "s.json").stat().st_size:
                break
            time.sleep(0.1)
        yield json.loads((tmp_path / "s.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(
    corpus, model_file, cluster, monkeypatch
):
    from distributed import Client

    from lipflow.learning.corpus import RecordedCorpus

    address, workers = cluster
    steps = []
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)

    def progress(*_):  # midway through Baum-Welch, when each worker holds a shard's features
        steps.append(1)
        if len(steps) == 3:
            workers[0].kill()

    monkeypatch.setattr(RecordedCorpus, "progress", progress)
    remote = lipflow.train(corpus / "train.csv", graph="hough-dct", cluster=address, cache=False)
    assert workers[0].poll() is not None
    remote.load_pretrained(remote.steps)
    for name, array in Model.load(model_file).arrays().items():
        assert_same(remote.arrays()[name], array)
    clips = read_manifests(corpus / "test.csv")[:3]
    for call in (
        lambda **o: lipflow.recognize(clips, remote, **o),
        lambda **o: lipflow.track(clips, **o),
        lambda **o: lipflow.evaluate(clips, remote, jobs=1, **o),
    ):
        assert list(call(cluster=address)) == list(call())
