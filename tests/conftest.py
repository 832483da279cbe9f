import os
import signal

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from filelock import FileLock

import lipflow
from english_talker import speak
from lipflow.commands.demo import make_corpus
from lipflow.formats.video import write_clip
from lipflow.parallel.spread import working

# A run in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Makes a file one time for all of the test processes."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def once(name, make):
        with FileLock(folder / f"{name}.lock"):
            if not (folder / name).exists():
                make(folder / name)
        return folder / name

    return once


@pytest.fixture(scope="session", autouse=True)
def private_cache(once):
    os.environ["XDG_CACHE_HOME"] = str(once("cache", os.mkdir))


@pytest.fixture(scope="session")
def corpus(once):
    """A folder with the synthetic talker's train.csv and test.csv."""

    def make(folder):
        with working(1) as workers:
            make_corpus(folder, "train", 3, workers)
            make_corpus(folder, "test", 1, workers)

    return once("corpus", make)


@pytest.fixture(scope="session")
def model_file(once, corpus):
    return once(
        "hough-dct.model",
        lambda path: lipflow.train(corpus / "train.csv", path, graph="hough-dct", jobs=1),
    )


@pytest.fixture(scope="session")
def avsr_file(once, corpus):
    return once("avsr.model", lambda path: lipflow.train(corpus / "train.csv", path, jobs=1))


@pytest.fixture(scope="session")
def avsr(avsr_file):
    return lipflow.Model.load(avsr_file)


@pytest.fixture(scope="session")
def untold_file(once):
    """Trained on a folder of videos with no text, in which nobody says `CALL`."""

    def make(path):
        (folder := path.with_name("untold")).mkdir()
        for seed in range(28):
            write_clip(folder / f"{seed}.mp4", speak((0, 1, 3, 3)[seed % 4], seed))
        lipflow.train(folder, path, fresh=True, jobs=1)

    return once("untold.model", make)
