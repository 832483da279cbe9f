import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest

import lipflow
from lipflow.demonstration import make_corpus
from lipflow.workers import working


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder with the synthetic talker's train.csv and test.csv."""
    folder = tmp_path_factory.mktemp("corpus")
    with working(1) as workers:
        make_corpus(folder, "train", 3, workers)
        make_corpus(folder, "test", 1, workers)
    return folder


@pytest.fixture(scope="session")
def model_file(corpus):
    path = corpus / "hough-dct.model"
    lipflow.train(corpus / "train.csv", path, graph="hough-dct", jobs=1)
    return path
