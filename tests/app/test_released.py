"""What has been released keeps working."""

import csv
import resource
import subprocess
import sys
import zipfile
from itertools import product

import cv2
import numpy as np
import pytest

import lipflow
from lipflow import Model
from lipflow.formats.manifests import read_manifests
from lipflow.formats.video import write_clip
from lipflow.nodes.arrays import read_arrays
from lipflow.reports.statistics import word_errors
from lipflow.synthetic.talker import say
from support import DATA, ROOT, command, needs_data

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("name", ["format-1-hough-dct", "format-1-avsr", "format-2-avsr"])
def test_models_of_earlier_formats_open_whole(name, tmp_path):
    """They were trained on the synthetic talker, and are never to be made again."""
    path = FIXTURES / f"{name}.model"
    model = Model.load(path)
    replaced = {"lipflow.json", *["words:sentence"] * ("format-2" in name)}
    assert model.arrays().keys() >= read_arrays(path).keys() - replaced
    model.save(tmp_path / "again.model")
    for streams, own in product(("audio", "lips", "both"), (model, tmp_path / "again.model")):
        assert lipflow.recognize(say("fan low", 77), own, streams=streams).text == "fan low"


def test_a_model_of_format_1_still_refuses_and_can_be_adapted(corpus):
    model, take = FIXTURES / "format-1-avsr.model", say("fan low", 77)
    backwards = lipflow.Clip(audio=take.audio[::-1], video=take.video[::-1])
    assert lipflow.recognize(backwards, model).refused
    adapted = lipflow.train(corpus / "test.csv", start_from=model, jobs=1)
    assert lipflow.recognize(take, adapted).text == "fan low"


def test_the_shipped_model_is_small_and_runs_the_live_graph():
    assert (ROOT / "app/shipped.model").stat().st_size < 10_000_000
    result = command(
        "run", "live", "--set", "clip.camera.device=none", "--set", "clip.microphone.device=none"
    )
    assert result.returncode == 1 and "no camera or microphone" in result.stderr


def test_a_model_from_before_strides_lends_its_arrays_to_a_graph_with_them():
    model = FIXTURES / "format-1-avsr.model"
    graph = Model.load(model).recipe
    [sample] = lipflow.run(graph, say("fan low", 77), model=model, settings={"seen.stride": 3})
    assert sample["value"]["text"] == "fan low"
    with pytest.raises(lipflow.LipflowError, match=r"trained with dct\.width=0\.8, not 0\.5"):
        lipflow.run(graph, say("fan low"), model=model, settings={"dct.width": 0.5})
    with pytest.raises(lipflow.LipflowError, match="train again"):
        Model.load(model, {"dct.coefficients": 20})


def test_recognition_does_not_set_up_the_compiler(tmp_path):
    """That, and the linear algebra that it imports, would be a third of a short run."""
    write_clip(tmp_path / "a.mp4", say("fan low"))
    code = "import sys, lipflow; lipflow.recognize('a.mp4'); list(lipflow.track('a.mp4'));"
    code += "print('scipy.linalg' in sys.modules)"
    runs = [subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) for _ in range(2)]
    assert runs[1].strip() == b"False"


@needs_data
def test_the_shipped_model_on_real_clips():
    clips = read_manifests(DATA / "grid/original.csv")
    heard = [result.text.split() for result in lipflow.recognize(clips)]
    assert sum(len(word_errors(clip.words, words)) for clip, words in zip(clips, heard)) <= 1


@needs_data
def test_awkward_files():
    for name, expected, *_ in list(csv.reader((DATA / "awkward/expected.csv").open()))[1:]:
        [result] = lipflow.recognize([DATA / "awkward" / name])
        assert bool(result.error) == (expected == "ERROR"), name
        if not result.error:
            assert len(word_errors(expected.split(), result.text.split())) <= bool(expected), name


def test_help_and_import_load_nothing_heavy():
    code = "import sys, lipflow.cli.main; print({'numpy', 'numba', 'cv2', 'av'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_input_past_the_limits_is_refused_in_little_time_and_memory(tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (900_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    with (
        zipfile.ZipFile(
            tmp_path / "big.model", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("a.npy", "w") as member,
    ):
        for _ in range(101):
            member.write(bytes(10_000_000))
    (tmp_path / "big.png").write_bytes(cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1])
    (tmp_path / "big.yaml").write_text(
        "a: &a0 [x]\n" + "".join(f"b{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    )
    (tmp_path / "big.jsgf").write_text(
        "public " + "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40)) + "<r40> = a;"
    )
    for words in (
        "check big.model",
        "track big.png",
        "check big.yaml",
        "recognize x --grammar big.jsgf",
    ):
        result = command(*words.split(), cwd=tmp_path, preexec_fn=capped)
        assert result.returncode == 1 and "limit" in result.stderr, result.stderr


def test_a_full_disk_leaves_the_earlier_file_whole(corpus, tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    limit = resource.RLIMIT_FSIZE, (2000, 2000)
    list(lipflow.track(corpus / "test/000.mp4"))  # so that no kernel has yet to be written
    result = command(
        "track",
        corpus / "test/000.mp4",
        "--csv",
        "a.csv",
        "--overwrite",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(*limit),
    )
    assert result.returncode == 1 and "a.csv: cannot be written" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
