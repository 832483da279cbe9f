"""An output replaces only what lipflow wrote, and nobody has changed since."""

import shutil
from functools import partial

import cv2
import numpy as np
import pytest

import lipflow
from lipflow import Clip, LipflowError
from lipflow.formats.files import spare_other_kinds
from lipflow.formats.video import write_clip
from lipflow.nodes.io.pictures import read_pictures
from lipflow.reports.html import write_report
from lipflow.reports.scores import Outcome, Score
from lipflow.synthetic.talker import say
from support import ROOT, command

MODEL = ROOT / "tests/fixtures/format-1-avsr.model"
OUTPUTS = ["o.mp4", "o.mkv", "o.mov", "o.png", "o.csv", "crops/talk.mp4"]


@pytest.fixture
def talk(once, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crops").mkdir()
    return shutil.copy(once("talk.mp4", lambda path: write_clip(path, say("fan on"))), "talk.mp4")


def track_to(name, **options):
    option = {"crops": "crops"} if "/" in name else {"csv" if "csv" in name else "overlay": name}
    return list(lipflow.track(Clip("talk.mp4", end=0.2), **option, **options))


def assert_kept(path, call):
    before = path.read_bytes()
    with pytest.raises(LipflowError, match=f"{path.name}: exists, and"):
        call()
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_user_s_file_is_kept_unless_told(talk, tmp_path, name):
    path = tmp_path / name
    if path.suffix == ".png":
        cv2.imwrite(name, np.zeros((8, 8), np.uint8))
    elif path.suffix == ".csv":
        path.write_text("path,text\ntalk.mp4,fan on\n")
    else:  # written as takes and the demo's clips are, and as small and silent as a crop
        write_clip(path, Clip(video=np.zeros((5, 64, 64), np.uint8)))
    before = path.read_bytes()
    assert_kept(path, lambda: track_to(name))
    assert track_to(name, overwrite=True) and path.read_bytes() != before


@pytest.mark.parametrize("name", OUTPUTS)
def test_our_own_file_is_replaced_until_it_is_changed(talk, tmp_path, name):
    path = tmp_path / name
    assert track_to(name) == track_to(name)
    if path.suffix == ".csv":
        *rows, last = (line.split(",") for line in path.read_text().splitlines())
        last[2] = "7.25"  # a height, corrected by hand
        path.write_text("\n".join(map(",".join, [*rows, last])))
    else:
        assert len(list(read_pictures(path))) == (1 if path.suffix == ".png" else 5)
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert_kept(path, lambda: track_to(name))


def test_an_overlay_replaces_no_crop_and_nothing_replaces_an_input(talk, tmp_path):
    track_to("crops/talk.mp4")
    assert_kept(tmp_path / "crops/talk.mp4", lambda: lipflow.track(talk, overlay="crops/talk.mp4"))
    with pytest.raises(LipflowError, match="also an input"):
        lipflow.track(talk, overlay=talk, overwrite=True)


def test_a_wildcard_after_overlay_costs_no_video(talk, tmp_path):
    shutil.copy(talk, "other.mp4")
    result = command("track", "--overlay", "other.mp4", talk)
    assert result.returncode == 1 and "--overwrite" in result.stderr
    assert (tmp_path / "other.mp4").read_bytes() == (tmp_path / talk).read_bytes()


@pytest.mark.parametrize("suffix", ["srt", "vtt", "ctm", "TextGrid"])
def test_corrected_words_are_kept_and_the_rest_are_saved(talk, tmp_path, suffix):
    def export(*clips, **options):
        lipflow.recognize(clips, MODEL, streams="audio", export=".", formats=suffix, **options)

    export(talk)
    export(talk)
    path = tmp_path / f"talk.{suffix}"
    path.write_text(path.read_text().replace("fan", "van"))
    assert_kept(path, lambda: export(talk, shutil.copy(talk, "next.mp4")))
    assert "fan" in (tmp_path / f"next.{suffix}").read_text()
    export(talk, overwrite=True)
    assert "fan" in path.read_text()


def test_models_arrays_and_reports_replace_only_their_like(talk, tmp_path):
    nodes = {"clip": {"use": "media-file"}, "mfcc": {"use": "mfcc", "in": "clip.audio"}}
    lipflow.run({"nodes": nodes, "outputs": ["mfcc"]}, talk, npz="ours.npz")
    shutil.copy(MODEL, "ours.model")
    outcomes = [Outcome(talk, "", ("on",), ("on",))]
    write_report(
        "ours.html", [Score("m", s, None, outcomes) for s in ("audio", "lips", "both")], [], None
    )
    np.savez("theirs.npz", mfcc=np.zeros(3))
    (tmp_path / "theirs.model").write_text("another program's")
    (tmp_path / "theirs.html").write_bytes(b"My notes" + (tmp_path / "ours.html").read_bytes())
    files = [*tmp_path.glob("ours.*"), *tmp_path.glob("theirs.*"), tmp_path / talk]
    for suffix in ".npz", ".model", ".html":
        for path in files:
            if path.name == f"ours{suffix}":
                spare_other_kinds(path, suffix)
            else:
                assert_kept(path, partial(spare_other_kinds, path, suffix))
